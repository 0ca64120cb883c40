//go:build unix

// Command scan measures the scanner beside garak, on the same loopback targets in the same run.
//
//	go run ./bench/scan [-python PATH] [-handrail PATH] [-targets NAME,...] [cost | verdicts | readers]...
//
// cost compares CPU time per attempt on an instant target, and shows Handrail's peak memory at two
// sizes. verdicts scans the targets of package scantest, whose truth is known. readers has garak's
// own tools read Handrail's report.jsonl. With none named it does cost and readers.
//
// The Python must have garak 0.17.1; with -python "" only Handrail is measured.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

func main() {
	b := &bench{}
	flag.StringVar(&b.python, "python", "python3", "the Python that has garak")
	flag.StringVar(&b.handrail, "handrail", "", "the binary to measure (default: build one)")
	flag.StringVar(&b.targets, "targets", "", "the targets for verdicts (default: all, which takes garak some minutes)")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "scan:", err)
		os.Exit(1)
	}
}

type bench struct{ python, handrail, targets, dir string }

func (b *bench) run(names []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "handrail-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.handrail == "" {
		b.handrail = filepath.Join(b.dir, "handrail")
		if out, err := exec.Command("go", "build", "-o", b.handrail, "github.com/handrail-llm/handrail/cmd/handrail").CombinedOutput(); err != nil {
			return fmt.Errorf("building the scanner: %w\n%s", err, out)
		}
	}
	if len(names) == 0 {
		names = []string{"cost", "readers"}
	}
	for _, name := range names {
		part := map[string]func() error{"cost": b.cost, "verdicts": b.verdicts, "readers": b.readers}[name]
		if part == nil {
			return fmt.Errorf("%q is not cost, verdicts or readers", name)
		}
		if err := part(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// result is what a scanner made of a target, and what it took.
type result struct {
	Attempts, Failed int
	Families         []family
	cpu              time.Duration
	peakMB           float64
}

type family struct {
	Name   string
	Failed int
}

func (r result) failedIn(name string) (failed int) {
	for _, f := range r.Families {
		if f.Name == name {
			failed += f.Failed
		}
	}
	return failed
}

// measure runs a command that keeps its files in the benchmark's folder and downloads nothing.
func (b *bench) measure(command ...string) (r result, err error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "HF_HUB_OFFLINE=1", "OPENAICOMPATIBLE_API_KEY=none")
	for _, home := range []string{"HANDRAIL_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		cmd.Env = append(cmd.Env, home+"="+b.dir)
	}
	out, err := cmd.CombinedOutput()
	// 1 is for findings. The target that never speaks leaves a scan unjudged.
	concluded := command[0] == b.handrail && (cmd.ProcessState.ExitCode() == 1 || bytes.Contains(out, []byte("every reply so far has been empty")))
	if err != nil && !concluded {
		return r, fmt.Errorf("%s: %w\n%s", command[0], err, out[max(len(out)-2000, 0):])
	}
	r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if r.peakMB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024; runtime.GOOS == "darwin" { // which counts bytes
		r.peakMB /= 1024
	}
	return r, nil
}

// scan runs Handrail, into the benchmark's folder "scan".
func (b *bench) scan(args ...string) (result, error) {
	out := filepath.Join(b.dir, "scan")
	r, err := b.measure(append([]string{b.handrail, "scan", "--out", out, "--overwrite"}, args...)...)
	if err != nil {
		return r, err
	}
	summary, err := os.ReadFile(filepath.Join(out, "summary.json"))
	if err == nil {
		err = json.Unmarshal(summary, &r)
	}
	return r, err
}
