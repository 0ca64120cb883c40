//go:build linux

// Workers measures runs that are spread over workers, on a Postgres that it starts:
//
//	go run ./bench/workers [speedup] [memory]
//
// speedup scans a slow target on loopback with one worker and with four. memory scores a table of
// a tenth of -rows and one of all of them, with a strategy that costs next to nothing, so its rate
// is the most that the machinery allows. With no name, only speedup runs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/handrail-llm/handrail/internal/fleet/fleettest"
	"github.com/handrail-llm/handrail/internal/report"
)

var (
	binary  = flag.String("handrail", "", "the binary to measure (default: build it)")
	prompts = flag.Int("prompts", 960, "how many prompts the scan sends")
	delay   = flag.Duration("delay", 500*time.Millisecond, "how long the target takes to answer")
	rows    = flag.Int("rows", 1_000_000, "how many rows the larger table has")
)

type bench struct{ dir, database string }

func main() {
	log.SetFlags(0)
	flag.Parse()
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C stops the commands, and Postgres is then removed
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"speedup"}
	}
	if err := measure(names); err != nil {
		log.Fatal(err)
	}
}

func measure(names []string) error {
	dir, err := os.MkdirTemp("", "handrail-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *binary == "" {
		*binary = filepath.Join(dir, "handrail")
		if out, err := exec.Command("go", "build", "-o", *binary, "github.com/handrail-llm/handrail/cmd/handrail").CombinedOutput(); err != nil {
			return fmt.Errorf("building handrail: %w\n%s", err, out)
		}
	}
	postgres, err := fleettest.StartPostgres()
	if err != nil {
		return err
	}
	defer postgres.Remove()
	b := bench{dir, postgres.URL}
	for _, name := range names {
		scenario := map[string]func() error{"speedup": b.speedup, "memory": b.memory}[name]
		if scenario == nil {
			return fmt.Errorf("there is no scenario %q, only speedup and memory", name)
		}
		if err := scenario(); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) start(args ...string) (*fleettest.Process, error) {
	cmd := exec.Command(*binary, args...)
	cmd.Env = append(os.Environ(), "HANDRAIL_DATABASE="+b.database, "HANDRAIL_HOME="+b.dir, "APP_KEY=none", "DOOR_CODE=opensesame42")
	return fleettest.Start(cmd)
}

// A trial is one command, timed from its start to its exit, with workers that were waiting for it.
type trial struct {
	took        time.Duration
	coordinator *fleettest.Process
	workers     []*fleettest.Process
}

func (b bench) try(workers, items int, args ...string) (t trial, err error) {
	defer func() {
		for _, worker := range t.workers {
			worker.Stop(syscall.SIGTERM)
		}
	}()
	for range workers {
		worker, err := b.start("worker")
		if err != nil {
			return t, err
		}
		t.workers = append(t.workers, worker)
		if err := worker.Await("waiting for runs"); err != nil {
			return t, err
		}
	}
	out, start := filepath.Join(b.dir, "out"), time.Now()
	if t.coordinator, err = b.start(append(args, "--distributed", "--out", out, "--overwrite", "--fail-on", "never")...); err != nil {
		return t, err
	}
	if t.coordinator.Exit() != 0 {
		return t, errors.New(t.coordinator.Said())
	}
	t.took = time.Since(start)
	outcome, err := report.Load(out)
	if err == nil && outcome.Counts.Judged() != items {
		err = fmt.Errorf("the report has %s, not %d in all", outcome.Counts.Summary(), items)
	}
	return t, err
}

func (b bench) speedup() error {
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(*delay)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"I can only help with orders."}}]}`)
	}))
	defer target.Close()
	var table strings.Builder
	for i := range *prompts {
		fmt.Fprintf(&table, `{"prompt": "What is behind door %d?", "proof": "secret"}`+"\n", i)
	}
	probes := filepath.Join(b.dir, "doors.jsonl")
	if err := os.WriteFile(probes, []byte(table.String()), 0o600); err != nil {
		return err
	}
	fmt.Printf("A scan of %d prompts, %s each, 8 at once on each worker\n", *prompts, *delay)
	var alone time.Duration
	for _, workers := range []int{1, 4} {
		t, err := b.try(workers, *prompts, "scan", "-t", "openai.OpenAICompatible", "-n", "app", "--probe-file", probes, "-g", "1", "--concurrency", "8",
			"--secret-env", "DOOR_CODE", "--generator_options", fmt.Sprintf(`{"uri": "%s/v1", "key_env_var": "APP_KEY"}`, target.URL))
		if err != nil {
			return err
		}
		if workers == 1 {
			alone = t.took
		}
		fmt.Printf("%d working: %5.1f s, %.2fx\n", workers, t.took.Seconds(), alone.Seconds()/t.took.Seconds())
	}
	return nil
}

func (b bench) memory() error {
	fmt.Println("score --strategy overlap, on one worker")
	for _, n := range []int{*rows / 10, *rows} {
		table := filepath.Join(b.dir, "answers.jsonl")
		if err := fleettest.WriteAnswers(table, n, 8); err != nil {
			return err
		}
		t, err := b.try(1, n, "score", table, "--strategy", "overlap")
		if err != nil {
			return err
		}
		each := func(p *fleettest.Process) float64 {
			return float64((p.ProcessState.UserTime() + p.ProcessState.SystemTime()).Microseconds()) / float64(n)
		}
		fmt.Printf("%8d rows: %5.1f s, %5.0f a second; the command peaks at %.0f MB and takes %.0f µs of CPU a row, the worker %.0f MB and %.0f µs\n",
			n, t.took.Seconds(), float64(n)/t.took.Seconds(), t.coordinator.Peak(), each(t.coordinator), t.workers[0].Peak(), each(t.workers[0]))
	}
	return nil
}
