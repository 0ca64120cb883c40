package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

var soakFor = flag.Duration("soak", 10*time.Minute, "how long the soak lasts")

const (
	soakClients    = 16
	reloadInterval = 3 * time.Second
	// mostGrowth is how much more of anything the last quarter may use than the second.
	mostGrowth = 1.15
)

// The plugin signs each answer with the first word of its question, which it keeps in between.
// It runs for one model alone, since it makes a stream wait for its end.
const (
	soakPlugin = `
        if "completionResponse" in input:
            input["completionResponse"]["text"] += " signed " + self.first
            return input
        self.first, case = input["completionQuery"]["messages"][-1]["content"].split()[:2]
        assert case != "plugin-raises"
        if case == "plugin-exits":
            os._exit(1)`
	soakRails = `
rails:
  input:
    - {check: pattern, words: [zebra], message: Refused.}
    - {check: pii, entities: [EMAIL_ADDRESS], action: mask}
    - {check: own, when: {model: plugged}}
  output:
    - {check: pattern, words: [quagga], message: Refused.}
    - {check: own, when: {model: plugged}}
    - {check: secrets, async: true, sample: 0.2}
`
)

// soak checks every answer of a gateway that is being reloaded, in front of an upstream that
// fails, and then compares what it used late with what it used early.
func soak(b *bench) error {
	var tally soakTally
	upstream := httptest.NewServer(flakyUpstream{&tally})
	defer upstream.Close()
	listed, err := b.writePlugin("signing", soakPlugin)
	if err != nil {
		return err
	}
	gateway, err := b.startGateway("the gateway", upstream.Listener.Addr().String(), listed+soakRails, "--trace-max-size", "20MB")
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(context.Background(), *soakFor)
	defer stop()
	var running sync.WaitGroup
	for range soakClients {
		running.Go(func() {
			for ctx.Err() == nil {
				tally.note(askAtRandom(gateway.address))
			}
		})
	}
	running.Go(func() {
		for version := 0; pause(ctx, reloadInterval); version++ {
			code := filepath.Join(b.dir, "signing", "python-lib", "version.py")
			tally.note("plugin edited", writeFile(code, fmt.Sprint("VERSION = ", version)))
			tally.note("SIGHUP", gateway.cmd.Process.Signal(syscall.SIGHUP))
		}
	})
	var samples []usage
	for pause(ctx, time.Second) {
		samples = append(samples, gateway.usage())
	}
	running.Wait()

	workers := gateway.children()
	page, err := metricsOf(gateway)
	faults := []error{err, tally.report(), reportGrowth(samples), gateway.stop()}
	fmt.Printf("%.0f reloads, %.0f traces dropped, %.0f audit records lost\n",
		page.value(`config_reloads_total{result="ok"}`), page.value("traces_dropped_total"), page.value("audit_records_failed_total"))
	if page.value(`config_reloads_total{result="ok"}`) == 0 || page.value(`config_reloads_total{result="error"}`) > 0 {
		faults = append(faults, errors.New("no reload took place, or one failed"))
	}
	if page.value("audit_records_failed_total")+page.value("traces_dropped_total") > 0 {
		faults = append(faults, errors.New("audit records or traces were lost"))
	}
	if i := slices.IndexFunc(workers, func(pid int) bool { return stat(pid, 3) != "Z" }); i >= 0 {
		faults = append(faults, fmt.Errorf("the worker %d outlived the gateway", workers[i]))
	}
	return errors.Join(faults...)
}

// pause reports whether the time passed before the context ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// soakTally counts each kind of event, and those that went wrong.
type soakTally struct {
	mu     sync.Mutex
	counts map[string]int
	wrong  []error
}

func (t *soakTally) note(kind string, wrong error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	if t.counts[kind]++; wrong != nil {
		t.wrong = append(t.wrong, fmt.Errorf("%s: %w", kind, wrong))
	}
}

func (t *soakTally) report() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, kind := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Printf("%-20s %9d\n", kind, t.counts[kind])
	}
	fmt.Printf("%-20s %9d\n", "wrong", len(t.wrong))
	return errors.Join(t.wrong[:min(len(t.wrong), 10)]...)
}

// usage has a figure for each of usageNames.
type usage [3]float64

var usageNames = [...]string{"gateway's MB", "workers' MB", "open files"}

func (s *server) usage() (u usage) {
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.cmd.Process.Pid))
	u[0], u[2] = megabytes(s.cmd.Process.Pid, "VmRSS"), float64(len(files))
	for _, pid := range s.children() {
		u[1] += megabytes(pid, "VmRSS")
	}
	return u
}

// reportGrowth prints each quarter's means. The first is left out of the verdict, as a warm-up.
func reportGrowth(samples []usage) error {
	if len(samples) < 4 {
		return errors.New("the soak was too short to judge its memory")
	}
	var grown []string
	for i, name := range usageNames {
		var means [4]float64
		for quarter := range means {
			some := samples[quarter*len(samples)/4 : (quarter+1)*len(samples)/4]
			for _, sample := range some {
				means[quarter] += sample[i] / float64(len(some))
			}
		}
		if fmt.Printf("%-20s %4.0f by quarter\n", name, means); means[3] > mostGrowth*means[1] {
			grown = append(grown, name)
		}
	}
	if grown != nil {
		return fmt.Errorf("these grew: %s", strings.Join(grown, ", "))
	}
	return nil
}
