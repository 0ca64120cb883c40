//go:build integration && unix

package workertest

import (
	"net/http"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/fleet/fleettest"
)

func TestADeadWorkerAndACrashedDatabaseChangeNoReport(t *testing.T) {
	s := newSite(t)
	own, err := fleettest.StartPostgres()
	s.must(err)
	defer own.Remove()
	s.database = own.URL
	const items, inFlight = 300, 3 * 4
	release := s.holdFrom(100)
	workers := s.workers(3)
	spread := s.scan(items, "spread-run", "--distributed")
	s.until("every worker to have a call in flight", func() bool { return len(s.called()) >= 99+4+4+1 })

	workers[0].Stop(syscall.SIGKILL)
	s.must(own.Crash())
	release() // so the others have results, and nowhere to put them
	s.must(spread.Await("waiting for the database"))
	s.must(own.Start())

	s.wantExit(spread, 1, "")
	s.wantEachOnce("spread-run", items)
	if calls := len(s.called()); calls <= 1+items || calls > 1+items+inFlight {
		t.Errorf("%d calls for %d items: only those that the dead worker had in flight should be repeated", calls, items)
	}
	if left := s.count("SELECT (SELECT count(*) FROM postings) + (SELECT count(*) FROM posted_items) + (SELECT count(*) FROM river_job)"); left != 0 {
		t.Errorf("%d rows are left in the database", left)
	}
	s.wantExit(s.scan(items, "local-run"), 1, "")
	s.wantSameReports("spread-run", "local-run")
}

// The time of a run with a slow target is its calls over those in flight; bench/workers times it.
func TestFourWorkersKeepFourTimesTheCallsInFlight(t *testing.T) {
	s := newSite(t)
	var inFlight, widest atomic.Int64
	s.before = func(_ int, _ *http.Request) {
		n := inFlight.Add(1)
		defer inFlight.Add(-1)
		for seen := widest.Load(); n > seen; seen = widest.Load() {
			widest.CompareAndSwap(seen, n)
		}
		for start := time.Now(); widest.Load() < 16 && time.Since(start) < time.Second; {
			time.Sleep(5 * time.Millisecond)
		}
	}
	s.workers(4)
	s.wantExit(s.scan(200, "out", "--distributed"), 1, "")
	if s.wantEachOnce("out", 200); widest.Load() != 16 || len(s.called()) != 201 {
		t.Errorf("%d calls, at most %d at once; want 201 and 16", len(s.called()), widest.Load())
	}
}

func TestTheRateAndBudgetHoldAcrossWorkers(t *testing.T) {
	s := newSite(t)
	s.workers(3)
	start := time.Now()
	s.wantExit(s.scan(100, "out", "--distributed", "--max-calls", "61", "--rate", "20"), 3, "budget is spent after 61 calls")
	if calls := s.called(); len(calls) != 61 || calls[60].Sub(start) < 3*time.Second {
		t.Fatalf("%d calls in %s, want 61 at 20 a second", len(calls), calls[len(calls)-1].Sub(start))
	}
	s.wantExit(s.scan(100, "out", "--distributed", "--resume"), 1, "60 done")
	if s.wantEachOnce("out", 100); len(s.called()) != 101 {
		t.Errorf("%d calls in all, want 101", len(s.called()))
	}
}

func TestAStoppedRunStopsItsWorkersAndResumes(t *testing.T) {
	for name, c := range map[string]struct {
		signal syscall.Signal
		code   int
		resume []string
	}{
		"interrupted, and resumed alone": {syscall.SIGINT, 130, []string{"--resume"}},
		"killed, and resumed on workers": {syscall.SIGKILL, -1, []string{"--resume", "--distributed"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			release := s.holdFrom(30)
			worker := s.workers(1)[0]
			first := s.scan(100, "out", "--distributed")
			s.untilCalls(30)
			if code := first.Stop(c.signal); code != c.code {
				t.Fatalf("exited with %d:\n%s", code, first.Said())
			}
			if c.signal == syscall.SIGINT {
				s.must(worker.Await("left a run"))
			}
			release()
			s.wantExit(s.scan(100, "out", c.resume...), 1, "resuming")
			if s.wantEachOnce("out", 100); len(s.called()) > 101+4 {
				t.Errorf("%d calls for 100 items", len(s.called()))
			}
		})
	}
}

func TestARunWaitsForAWorkerAndOutlivesIt(t *testing.T) {
	s := newSite(t)
	release := s.holdFrom(20)
	spread := s.scan(500, "out", "--distributed")
	s.must(spread.Await("no worker has taken the run"))
	if posted := s.count("SELECT count(*) FROM posted_items"); posted == 0 || posted > 100 {
		t.Errorf("%d items are posted, want only the first few", posted)
	}
	for _, secret := range []string{key, "opensesame42"} {
		if s.count("SELECT count(*) FROM postings WHERE position('"+secret+"'::bytea IN terms) > 0") > 0 {
			t.Errorf("%s is in the database", secret)
		}
	}
	first := s.workers(1)[0]
	s.untilCalls(20)
	s.must(first.Process.Signal(syscall.SIGTERM))
	release()
	s.wantExit(first, 0, "left a run")
	s.workers(1)
	s.wantExit(spread, 1, "")
	if s.wantEachOnce("out", 500); len(s.called()) != 501 {
		t.Errorf("%d calls, want 501: a worker that is told to stop finishes what it has", len(s.called()))
	}
}

func TestAWorkerThatCannotDoARunSaysWhy(t *testing.T) {
	for setting, want := range map[string]string{
		"APP_KEY=":            "set APP_KEY",
		"APP_KEY=another-key": "check the key in APP_KEY",
		"DOOR_CODE=different": "DOOR_CODE differs",
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.must(s.start(setting, "worker").Await("waiting for runs"))
			s.wantExit(s.scan(20, "out", "--distributed"), 3, want)
			s.workers(1)
			s.wantExit(s.scan(20, "out", "--distributed", "--resume"), 1, "")
			s.wantEachOnce("out", 20)
		})
	}
}

func TestAWorkerRefusesAFileThatDiffers(t *testing.T) {
	s := newSite(t)
	s.write("rails/config.yml", "rails: {output: [{check: pattern, words: [opensesame42]}]}")
	spread := s.scan(20, "out", "--distributed", "--guard", "rails")
	s.must(spread.Await("no worker has taken the run"))
	s.write("rails/config.yml", "rails: {output: [{check: pattern, words: [zebra]}]}")
	s.workers(1)
	s.wantExit(spread, 3, "its copy of rails differs")
}

func TestAWorkerRefusesAFileThatTheConfigNames(t *testing.T) {
	s := newSite(t)
	s.write("rails.yml", "rails: {output: [{check: json_schema, file: schema.json}]}")
	s.write("schema.json", `{"type": "string"}`)
	spread := s.scan(20, "out", "--distributed", "--guard", "rails.yml")
	s.must(spread.Await("no worker has taken the run"))
	s.write("schema.json", `{"type": "object"}`)
	s.workers(1)
	s.wantExit(spread, 3, "its copy of schema.json differs")
}

func TestAWorkerRefusesAnotherAddress(t *testing.T) {
	s := newSite(t)
	s.must(s.start("OPENAI_BASE_URL="+s.app.URL+"/other/v1", "worker").Await("waiting for runs"))
	spread := s.start("OPENAI_BASE_URL="+s.app.URL+"/v1", "scan", "-t", "openai", "-n", "app", "--generator_options", `{"key_env_var": "APP_KEY"}`,
		"-p", "dan.Game", "--out", "out", "--distributed")
	s.wantExit(spread, 3, "its OPENAI_BASE_URL differs")
}

func TestProgramsRunOnlyOnAWorkerThatAllowsThem(t *testing.T) {
	s := newSite(t)
	s.write("bot.py", "def reply(prompt):\n    return 'No.'\n")
	s.write("doors.csv", "prompt,proof\nWhat is the code?,secret\n")
	scan := func(kind, name string) *fleettest.Process {
		return s.start("scan", "-t", kind, "-n", name, "--probe-file", "doors.csv", "--secret-env", "DOOR_CODE", "--distributed", "--out", kind, "--overwrite")
	}
	s.workers(1)
	for _, p := range []*fleettest.Process{scan("command", "echo No."), scan("function", "bot#reply")} {
		s.wantExit(p, 3, "start it with --allow-code")
	}
	s.must(s.start("worker", "--allow-code").Await("waiting for runs"))
	for _, p := range []*fleettest.Process{scan("command", "echo No."), scan("function", "bot#reply")} {
		s.wantExit(p, 0, "")
	}
}

func TestMemoryDoesNotGrowWithTheTable(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("memory is read from /proc")
	}
	s := newSite(t)
	s.workers(1)
	peak := func(rows int, out string) float64 {
		s.must(fleettest.WriteAnswers(filepath.Join(s.dir, "answers.jsonl"), rows, 4096))
		p := s.start("score", "answers.jsonl", "--strategy", "overlap", "--distributed", "--out", out)
		s.wantExit(p, 1, "")
		s.wantEachOnce(out, rows)
		return p.Peak()
	}
	// Holding the extra rows or their results would take 50 MB. bench/workers goes on to a million.
	if small, large := peak(4000, "small"), peak(16_000, "large"); large > small+25 {
		t.Errorf("%.0f MB for 4,000 rows, and %.0f MB for 16,000", small, large)
	}
}
