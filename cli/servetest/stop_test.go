//go:build linux

package servetest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

// holdUpstream has each call to the model announce itself, and then wait until the channel is closed.
func (s *site) holdUpstream() (asked, release chan struct{}) {
	asked, release = make(chan struct{}, 8), make(chan struct{})
	s.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		select {
		case <-release:
			s.model.ServeHTTP(w, r)
		case <-s.Context().Done():
		}
	}))
	s.Cleanup(s.upstream.Close)
	return asked, release
}

func (p *process) terminate() {
	p.Helper()
	p.must(p.cmd.Process.Signal(syscall.SIGTERM))
	p.eventually("it takes no new request", func() bool { return p.call("/healthz", "").status == 0 })
}

func TestOpenRequestsFinishAfterSIGTERM(t *testing.T) {
	s := newSite(t)
	asked, release := s.holdUpstream()
	p, replies := s.serve(), make(chan reply, 2)
	body := chatBody("write to ann@example.com")
	for _, body := range []string{body, `{"stream":true,` + body[1:]} {
		go func() { replies <- p.call("/v1/chat/completions", body) }()
		<-asked
	}
	p.terminate()
	close(release)
	one, other := p.wants(200, <-replies, "ann@example.com"), p.wants(200, <-replies, "ann@example.com")
	s.has(one.body+other.body, "data: [DONE]")
	s.must(p.cmd.Wait())
	s.has(s.run("traces"), one.traceID, other.traceID)
	p.logs("traces_written=2 traces_dropped=0 audit_written=2")
}

func TestARequestThatOutlastsTheDrainIsCutOffAndRecorded(t *testing.T) {
	s := newSite(t)
	asked, _ := s.holdUpstream()
	p, replies := s.serve("--drain", "100ms"), make(chan reply, 1)
	go func() { replies <- p.chat("write to ann@example.com") }()
	<-asked
	p.terminate()
	p.wants(0, <-replies)
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("it exited with %d", p.cmd.ProcessState.ExitCode())
	}
	p.logs("raise --drain", "traces_written=1 traces_dropped=0 audit_written=1")
}

func TestAnAsyncRailThatOutlastsTheDrainIsCutOff(t *testing.T) {
	s := newSite(t)
	judge := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(judge.Close)
	s.write("config.yml", "rails: {output: [{check: webhook, async: true, timeout: 5m, url: '"+judge.URL+"'}]}")
	p := s.serve("--drain", "100ms")
	p.wants(200, p.chat("an okapi"))
	p.terminate()
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("it exited with %d", p.cmd.ProcessState.ExitCode())
	}
	p.logs("raise --drain", "traces_written=1 traces_dropped=0")
}

func TestATraceWaitsForItsAsyncRails(t *testing.T) {
	s := newSite(t)
	asked, release := make(chan struct{}), make(chan struct{})
	judge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(asked)
		select {
		case <-release:
		case <-t.Context().Done():
		}
		_, _ = io.WriteString(w, `{"hit": true, "score": 0.75}`)
	}))
	t.Cleanup(judge.Close)
	s.write("config.yml", "rails: {input: [{check: pattern, words: [zebra]}], output: [{check: webhook, name: watch, async: true, url: '"+judge.URL+"'}]}")
	p := s.serve()
	id := p.wants(200, p.chat("an okapi"), "an okapi").traceID // while the judge has yet to answer
	<-asked
	later := p.wants(200, p.chat("zebra")).traceID
	p.eventually("a later trace is stored", func() bool { return strings.Contains(s.run("traces"), later) })
	s.lacks(s.run("traces"), id)

	p.terminate()
	close(release)
	s.must(p.cmd.Wait())
	s.has(s.run("traces", "--rail", "watch"), id)
	s.has(s.run("traces", id), `"async": true`, `"score": 0.75`)
	s.lacks(s.run("audit", "export"), id)
}
