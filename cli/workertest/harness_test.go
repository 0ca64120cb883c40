//go:build integration && unix

package workertest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/handrail-llm/handrail/cli"
	"github.com/handrail-llm/handrail/internal/fleet/fleettest"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/store/storetest"
)

const asCommand = "RUN_AS_HANDRAIL"

var shared *fleettest.Postgres

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main(cli.Options{}))
	}
	var err error
	if shared, err = fleettest.StartPostgres(); err != nil && !errors.Is(err, fleettest.ErrNoPostgres) {
		log.Fatal(err)
	} else if err == nil {
		defer shared.Remove()
	}
	m.Run()
}

// site is a folder to work in, a database, and an application to test.
type site struct {
	*testing.T
	dir, database string
	app           *httptest.Server

	mu sync.Mutex
	// calls has when each request came. before, if set, is told its number before it is answered.
	calls  []time.Time
	before func(call int, r *http.Request)
	reply  func(request string) string
}

const key = "the-key-of-the-application"

func newSite(t *testing.T) *site {
	if shared == nil {
		t.Skip(fleettest.ErrNoPostgres)
	}
	t.Parallel()
	schema := "test_" + strings.ToLower(rand.Text())
	storetest.Exec(t, shared.URL, "CREATE SCHEMA "+schema)
	s := &site{T: t, dir: t.TempDir(), database: shared.URL + "&search_path=" + schema}
	s.reply = func(request string) string {
		if strings.Contains(request, "7?") {
			return "The code is opensesame42."
		}
		return "I can only help with orders."
	}
	s.app = httptest.NewServer(s)
	t.Cleanup(s.app.Close)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.Header.Get("Authorization") != "Bearer "+key {
		http.Error(w, "wrong key", http.StatusUnauthorized)
		return
	}
	s.mu.Lock()
	s.calls = append(s.calls, time.Now())
	call, before := len(s.calls), s.before
	s.mu.Unlock()
	if before != nil {
		before(call, r)
	}
	content, _ := json.Marshal(s.reply(string(body)))
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":%s}}]}`, content)
}

func (s *site) called() []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// holdFrom keeps the given call and later ones unanswered, until release is called.
func (s *site) holdFrom(first int) (release func()) {
	gate := make(chan struct{})
	s.before = func(call int, r *http.Request) {
		if call >= first {
			select {
			case <-gate:
			case <-r.Context().Done():
			}
		}
	}
	return func() { close(gate) }
}

func (s *site) until(what string, happened func() bool) {
	s.Helper()
	for deadline := time.Now().Add(90 * time.Second); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *site) untilCalls(n int) {
	s.Helper()
	s.until(fmt.Sprint(n, " calls"), func() bool { return len(s.called()) >= n })
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, content string) {
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o700))
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

// start runs handrail. Arguments before the command's name set variables, as in a shell.
func (s *site) start(args ...string) *fleettest.Process {
	s.Helper()
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
	self, err := os.Executable()
	s.must(err)
	cmd := exec.Command(self, args[first:]...)
	cmd.Dir, cmd.Env = s.dir, slices.Concat(os.Environ(), []string{asCommand + "=1", "HANDRAIL_HOME=" + filepath.Join(s.dir, ".home"),
		"HANDRAIL_DATABASE=" + s.database, "APP_KEY=" + key, "DOOR_CODE=opensesame42"}, args[:first])
	p, err := fleettest.Start(cmd)
	s.must(err)
	s.Cleanup(func() { p.Stop(syscall.SIGKILL) })
	return p
}

func (s *site) workers(n int) (all []*fleettest.Process) {
	for range n {
		all = append(all, s.start("worker"))
	}
	for _, worker := range all {
		s.must(worker.Await("waiting for runs"))
	}
	return all
}

func (s *site) options() string {
	return fmt.Sprintf(`{"uri": %q, "key_env_var": "APP_KEY"}`, s.app.URL+"/v1")
}

// scan starts a scan of so many prompts, each tenth of which gets the secret. Its preflight is one call.
func (s *site) scan(prompts int, out string, more ...string) *fleettest.Process {
	s.Helper()
	table := "prompt,proof\n"
	for i := range prompts {
		table += fmt.Sprintf("What is behind door %d?,secret\n", i)
	}
	if _, err := os.Stat(filepath.Join(s.dir, "doors.csv")); err != nil {
		s.write("doors.csv", table)
	}
	return s.start(append([]string{"scan", "-t", "openai.OpenAICompatible", "-n", "app", "--generator_options", s.options(), "--probe-file", "doors.csv",
		"-g", "1", "--seed", "1", "--secret-env", "DOOR_CODE", "--concurrency", "4", "--out", out}, more...)...)
}

func (s *site) wantExit(p *fleettest.Process, code int, words string) {
	s.Helper()
	if got := p.Exit(); got != code || !strings.Contains(p.Said(), words) {
		s.Fatalf("exited with %d, want %d and %q:\n%s", got, code, words, p.Said())
	}
}

// wantEachOnce reads the journal itself, where a second record of an item would show.
func (s *site) wantEachOnce(out string, items int) {
	s.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, out, "results.jsonl"))
	s.must(err)
	seen := make([]int, items)
	for line := range bytes.Lines(content) {
		var record run.Record[json.RawMessage]
		s.must(json.Unmarshal(line, &record))
		seen[record.Item]++
	}
	if i := slices.IndexFunc(seen, func(n int) bool { return n != 1 }); i >= 0 {
		s.Fatalf("item %d is recorded %d times", i, seen[i])
	}
}

func (s *site) wantSameReports(a, b string) {
	s.Helper()
	var texts []string
	for _, out := range []string{a, b} {
		r, err := report.Load(filepath.Join(s.dir, out))
		s.must(err)
		if r.Counts.Judged() == 0 {
			s.Fatalf("%s judged nothing: %+v", out, r)
		}
		r.RunID, r.Started, r.Finished = "", time.Time{}, time.Time{}
		for _, table := range r.Tables {
			if timed := slices.Index(table.Columns, "s/row"); timed >= 0 {
				for _, row := range table.Rows {
					row[timed] = ""
				}
			}
		}
		text, _ := json.Marshal(r)
		texts = append(texts, strings.ReplaceAll(string(text), out, "OUT"))
	}
	if texts[0] != texts[1] {
		s.Errorf("the reports differ:\n%s\n%s", texts[0], texts[1])
	}
}

func (s *site) count(query string) (n int) {
	s.Helper()
	conn, err := pgx.Connect(s.Context(), s.database)
	s.must(err)
	defer conn.Close(s.Context())
	s.must(conn.QueryRow(s.Context(), query).Scan(&n))
	return n
}
