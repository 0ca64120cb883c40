//go:build linux

package servetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/cli"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// TestMain lets the test binary stand in for handrail.
func TestMain(m *testing.M) {
	if os.Getenv("BE_HANDRAIL") != "" {
		os.Exit(cli.Main(cli.Options{}))
	}
	os.Exit(m.Run())
}

const masking = "rails: {input: [{check: pii, action: mask}, {check: pattern, words: [zebra]}]}\n"

// site is a home, a config and an upstream that echoes.
type site struct {
	*testing.T
	home, config string
	env          []string
	model        *llmtest.Model
	upstream     *httptest.Server
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, home: filepath.Join(t.TempDir(), "home"), config: t.TempDir(), model: llmtest.Echo()}
	s.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.model.ServeHTTP(w, r) }))
	t.Cleanup(s.upstream.Close)
	s.write("config.yml", masking)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// write replaces a file of the config in one step.
func (s *site) write(name, content string) {
	s.Helper()
	path, draft := filepath.Join(s.config, name), filepath.Join(s.config, ".draft")
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(draft, []byte(content), 0o600))
	s.must(os.Rename(draft, path))
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), os.Args[0], args...)
	cmd.Env = append([]string{"BE_HANDRAIL=1", "HANDRAIL_HOME=" + s.home}, s.env...)
	return cmd
}

// run returns what a command that must succeed prints.
func (s *site) run(args ...string) string {
	s.Helper()
	var said bytes.Buffer
	cmd := s.command(args...)
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%q: %v\n%s", args, err, &said)
	}
	return strings.TrimSpace(string(out))
}

func (s *site) refuses(says string, args ...string) {
	s.Helper()
	cmd := s.command(args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), says) {
		s.Errorf("%q exited with %d, saying %s; want 2 and %q", args, cmd.ProcessState.ExitCode(), out, says)
	}
}

// process is a running server.
type process struct {
	*site
	cmd    *exec.Cmd
	url    string
	client *http.Client

	mu  sync.Mutex
	out bytes.Buffer
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.Write(b)
}

// log is what has come through the pipe so far, which is all of it only once the process has been waited for.
func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.String()
}

// logs waits for each text, since a line can reach the test after a reply or a metric that followed it.
func (p *process) logs(texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.eventually(fmt.Sprintf("%q is logged", text), func() bool { return strings.Contains(p.log(), text) })
	}
}

func (s *site) launch(flags ...string) *process {
	p := &process{site: s, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}}
	p.cmd = s.command(append([]string{"serve", "--port", "0", "--config", s.config, "--upstream", s.upstream.URL + "/v1"}, flags...)...)
	p.cmd.Stdout, p.cmd.Stderr = p, p
	s.must(p.cmd.Start())
	s.Cleanup(func() { _ = p.cmd.Wait() }) // the test's context has killed it
	return p
}

var listening = regexp.MustCompile(`listening on (https?)://\S+:(\d+)`)

func (p *process) started() *process {
	p.Helper()
	p.eventually("the server listens", func() bool { return listening.MatchString(p.log()) })
	found := listening.FindStringSubmatch(p.log())
	p.url = found[1] + "://127.0.0.1:" + found[2]
	return p
}

func (s *site) serve(flags ...string) *process { return s.launch(flags...).started() }

func (p *process) stop() {
	p.Helper()
	p.client.CloseIdleConnections()
	p.must(p.cmd.Process.Signal(syscall.SIGTERM))
	p.must(p.cmd.Wait())
}

func (p *process) eventually(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("it never came about that %s; the log:\n%s", what, p.log())
		}
	}
}

// reply has a status of 0 if the request failed.
type reply struct {
	status        int
	body, traceID string
}

// call is a POST if it has a body. header is names and values in turn.
func (p *process) call(path, body string, header ...string) reply {
	r, _ := http.NewRequest(map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""], p.url+path, strings.NewReader(body))
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	answer, err := p.client.Do(r)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer answer.Body.Close()
	content, err := io.ReadAll(answer.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	return reply{answer.StatusCode, string(content), answer.Header.Get("X-Handrail-Trace-Id")}
}

func chatBody(text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"model":"small","messages":[{"role":"user","content":%s}]}`, quoted)
}

func (p *process) chat(text string, header ...string) reply {
	return p.call("/v1/chat/completions", chatBody(text), header...)
}

func (p *process) blocks(text string) bool { return strings.Contains(p.chat(text).body, `"blocked"`) }

func (p *process) hasMetric(line string) bool {
	return strings.Contains(p.call("/metrics", "").body, "\nhandrail_"+line+"\n")
}

func (p *process) wants(status int, got reply, says ...string) reply {
	p.Helper()
	if got.status != status {
		p.Fatalf("got %+v, want %d; the log:\n%s", got, status, p.log())
	}
	p.has(got.body, says...)
	return got
}

func (s *site) has(text string, wanted ...string) {
	s.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			s.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func (s *site) lacks(text string, unwanted ...string) {
	s.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			s.Errorf("%q should not be in:\n%.2000s", bad, text)
		}
	}
}

// load sends a text over several connections, until the function that it returns is called.
func (p *process) load(connections int, text string, sent *atomic.Int64) (stop func() []reply) {
	var (
		stopped atomic.Bool
		running sync.WaitGroup
		replies = make([][]reply, connections)
	)
	for i := range replies {
		running.Go(func() {
			for !stopped.Load() {
				replies[i] = append(replies[i], p.chat(text))
				sent.Add(1)
			}
		})
	}
	stop = func() []reply {
		stopped.Store(true)
		running.Wait()
		return slices.Concat(replies...)
	}
	p.Cleanup(func() { stop() })
	return stop
}
