//go:build linux

package servetest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func TestKillKeepsEveryAcknowledgedAuditRecord(t *testing.T) { killUnderLoad(newSite(t)) }

func killUnderLoad(s *site) {
	var sent atomic.Int64
	p := s.serve()
	stop := p.load(16, "write to ann@example.com", &sent)
	p.eventually("the load is under way", func() bool { return sent.Load() > 400 })
	s.must(p.cmd.Process.Kill())
	replies, audit, acknowledged := stop(), s.run("audit", "export"), 0
	for _, r := range replies {
		if r.status == 200 {
			if acknowledged++; !strings.Contains(audit, `"trace_id":"`+r.traceID+`"`) {
				s.Fatalf("request %s was answered, and has no audit record", r.traceID)
			}
		}
	}
	if acknowledged < 400 {
		s.Errorf("only %d requests were answered", acknowledged)
	}
	again := s.serve()
	again.wants(200, again.chat("zebra"))
}

func TestReplicasGiveTheSamePlaceholders(t *testing.T) { twoReplicas(newSite(t)) }

func twoReplicas(s *site) {
	placeholder := func(p *process) string {
		defer p.stop()
		return regexp.MustCompile(`EMAIL_ADDRESS_\w+`).FindString(p.wants(200, p.call("/v1/checks", `{"text":"ann@example.com"}`)).body)
	}
	one, other := s.launch(), s.launch() // both find the database empty
	first, second := placeholder(one.started()), placeholder(other.started())
	s.env = append(s.env, "HANDRAIL_MASK_KEY=another key")
	if own := placeholder(s.serve()); first == "" || first != second || own == first {
		s.Errorf("two replicas gave %q and %q, and one with its own key %q", first, second, own)
	}
	if listed := s.run("traces", "--status", "modified", "--format", "jsonl"); strings.Count(listed, `"preview":"[EMAIL_ADDRESS]"`) != 3 {
		s.Errorf("the traces of all three should have been drained:\n%s", listed)
	}
}

func TestProcessesUnderLoadShareOneFile(t *testing.T) {
	var sent, alsoSent atomic.Int64
	s := newSite(t)
	one, other := s.serve(), s.serve()
	stop, stopOther := one.load(8, "zebra", &sent), other.load(8, "zebra", &alsoSent)
	s.run("keys", "list")
	one.eventually("both have answered many", func() bool { return min(sent.Load(), alsoSent.Load()) > 500 })
	replies := append(stop(), stopOther()...)
	for _, r := range replies {
		one.wants(200, r)
	}
	one.stop()
	other.stop()
	for _, listed := range []string{s.run("audit", "export"), s.run("traces", "--limit", "1000000", "--format", "jsonl")} {
		if lines := strings.Count(listed, "\n") + 1; lines != len(replies) {
			t.Errorf("%d requests left %d records such as %.100s", len(replies), lines, listed)
		}
	}
}

// whileDown holds a server whose database has just failed to what the docs say.
func whileDown(p *process) {
	p.Helper()
	p.eventually("it is not ready", func() bool { return p.call("/readyz", "").status == 503 })
	p.wants(200, p.call("/healthz", ""))
	p.wants(200, p.chat("hello"), "hello")
	p.wants(503, p.chat("zebra"), "audit_failed")
	p.wants(503, p.call("/v1/checks", chatBody("ann@example.com")), "audit_failed")
	p.eventually("the metrics show it", func() bool {
		return p.hasMetric("store_up 0") && p.hasMetric("audit_records_failed_total 2") && p.hasMetric("traces_dropped_total 3")
	})
	p.logs("the database is not taking writes")
}

func onceBack(p *process) {
	p.Helper()
	p.eventually("it is ready again", func() bool { return p.call("/readyz", "").status == 200 && p.hasMetric("store_up 1") })
	id := p.wants(200, p.chat("zebra")).traceID
	p.has(p.run("audit", "export"), id)
}

func TestAFullDisk(t *testing.T) {
	p := newSite(t).serve()
	p.wants(200, p.call("/readyz", ""))
	limitFiles := func(size uint64) { // past which the process's writes fail, as on a full disk
		p.must(unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	limitFiles(0)
	whileDown(p)
	limitFiles(unix.RLIM_INFINITY)
	onceBack(p)
}

func TestADeletedDatabase(t *testing.T) {
	p := newSite(t).serve()
	p.must(os.Remove(filepath.Join(p.home, "handrail.db")))
	whileDown(p)
	p.write("config.yml", masking+"audit: best_effort")
	p.eventually("best_effort answers all the same", func() bool { return p.blocks("zebra") })
}

func TestRetentionFlags(t *testing.T) {
	s := newSite(t)
	p := s.serve()
	id := p.wants(200, p.chat("zebra")).traceID
	p.stop()
	s.has(s.run("traces", "--since", "1d"), id)
	s.lacks(s.run("traces", "--until", "1h")+s.run("audit", "export", "--until", "2020-01-01"), id)
	s.serve("--trace-max-size", "1B").eventually("the trace is gone", func() bool { return !strings.Contains(s.run("traces"), id) })
	s.has(s.run("audit", "export"), id)
	s.refuses("there is no database", "audit", "export", "--database", "mistyped.db")
	s.refuses("such as 90m", "serve", "--trace-max-age", "-1d")
	s.refuses("such as 500MB", "serve", "--trace-max-size", "lots")
}
