//go:build linux

package servetest

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/trace"
)

// Each database in testdata was written by a release, has a row in every table, and is never
// changed. The .jsonl beside it is what that release read there.
var newRelease = flag.String("release", "", "write this version's database to testdata, under the given name")

var releaseKey = "hr_" + strings.Repeat("0", 52)

func releaseSite(t *testing.T) *site {
	s := newSite(t)
	s.config, s.env = filepath.Join(s.config, "support"), []string{"TZ=UTC"}
	s.write("config.yml", masking)
	return s
}

func (p *process) inThread(text string) reply {
	return p.call("/v1/chat/completions", `{"guardrails":{"thread_id":"a-thread-that-lasts"},`+chatBody(text)[1:], "X-Api-Key", releaseKey)
}

// readAll returns, as lines of JSON, all that the commands can read of a database.
func (s *site) readAll() []string {
	traces := strings.Split(s.run("traces", "--format", "jsonl"), "\n")
	all := append([]string{s.run("keys", "list", "--format", "jsonl"), s.run("audit", "export")}, traces...)
	for _, line := range traces {
		var listed struct{ ID string }
		s.must(json.Unmarshal([]byte(line), &listed))
		all = append(all, s.run("traces", listed.ID, "--format", "jsonl"))
	}
	return strings.Split(strings.Join(all, "\n"), "\n")
}

func (s *site) hasCharts() {
	database, err := store.Open(s.Context(), filepath.Join(s.home, "handrail.db"))
	s.must(err)
	defer database.Close()
	series, err := database.Series(s.Context(), store.Range{From: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), To: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)})
	if s.must(err); series.Total.Statuses[trace.Blocked] != 1 {
		s.Errorf("the charts count %v", series.Total.Statuses)
	}
}

// keeps reports whether a JSON value has all that an older one had. It may have gained keys.
func keeps(now, old any) bool {
	switch old := old.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key := range old {
			if !keeps(now[key], old[key]) {
				return false
			}
		}
		return true
	case []any:
		now, _ := now.([]any)
		return slices.EqualFunc(now, old, keeps)
	}
	return now == old
}

func TestTheDatabaseOfEachReleaseOpensWhole(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.db")
	if len(paths) == 0 {
		t.Fatal("testdata has no database")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := releaseSite(t)
			database, err := os.ReadFile(path)
			s.must(err)
			s.must(os.MkdirAll(s.home, 0o700))
			s.must(os.WriteFile(filepath.Join(s.home, "handrail.db"), database, 0o600))
			then, err := os.ReadFile(strings.TrimSuffix(path, ".db") + ".jsonl")
			s.must(err)

			var now, old any
			read := s.readAll()
			s.must(json.Unmarshal([]byte("["+strings.Join(read, ",")+"]"), &now))
			s.must(json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(string(then)), "\n", ",")+"]"), &old))
			if !keeps(now, old) {
				t.Errorf("it now reads as:\n%s", strings.Join(read, "\n"))
			}

			s.hasCharts()

			p := s.serve("--trace-max-age", "0", "--audit-max-age", "0", "--dialog-max-age", "0")
			p.wants(401, p.chat("hello"))
			p.wants(200, p.call("/console/api/runs", "", "X-Api-Key", releaseKey), `"kind":"scan"`)
			p.wants(200, p.inThread("again to ann@example.com"))
			history := s.model.Requests()[0].Messages
			placeholder := strings.TrimPrefix(history[len(history)-1].Text(), "again to ")
			if len(history) != 3 || !strings.HasPrefix(placeholder, "<EMAIL") || !strings.Contains(string(then), placeholder) {
				t.Errorf("the thread went on as %v, and should have had its first turn and the same placeholder", history)
			}
		})
	}
}

func TestWriteTheDatabaseOfThisRelease(t *testing.T) {
	if *newRelease == "" {
		t.Skip("this runs only with -release NAME")
	}
	s := releaseSite(t)
	location := filepath.Join(s.home, "handrail.db")
	database, err := store.Open(t.Context(), location)
	s.must(err)
	s.must(database.AddKey(t.Context(), store.Key{
		Name: "ops", Hash: access.Hash(releaseKey), Hint: "0000", Grants: store.Grants{Scopes: []string{access.Admin}}, Created: time.Now(),
	}))
	s.must(database.Close())
	s.run("keys", "create", "web", "--config", "support", "--rate", "600/m")
	s.run("keys", "revoke", "web")
	s.run("scan", "-t", "test.Repeat", "--quick", "--fail-on", "never", "--out", filepath.Join(s.home, "scan"))
	p := s.serve()
	p.wants(200, p.inThread("write to ann@example.com"))
	p.wants(200, p.chat("hello", "X-Api-Key", releaseKey))
	p.wants(200, p.chat("a zebra", "X-Api-Key", releaseKey), "blocked")
	p.stop()

	name := filepath.Join("testdata", *newRelease)
	s.must(os.MkdirAll("testdata", 0o777))
	s.must(os.WriteFile(name+".jsonl", []byte(strings.Join(s.readAll(), "\n")+"\n"), 0o666))
	content, err := os.ReadFile(location)
	s.must(err)
	s.must(os.WriteFile(name+".db", content, 0o666))
}
