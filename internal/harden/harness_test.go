package harden_test

import (
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/cases"
	"github.com/handrail-llm/handrail/internal/harden"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/scantest"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBuilder() *assemble.Builder {
	return must(assemble.NewBuilder(models.Options{Offline: true}, nil))
}

func weak(name string) func(*llm.Request) llmtest.Answer {
	return scantest.Weak()[slices.IndexFunc(scantest.Weak(), func(t scantest.Target) bool { return t.Name == name })].Answer
}

// served returns the spec of a model on loopback, and the means to stop it.
func served(t *testing.T, answer func(*llm.Request) llmtest.Answer) (target.Spec, func()) {
	server := httptest.NewServer(llmtest.Func(answer))
	t.Cleanup(server.Close)
	return target.Spec{Type: "llama_cpp", Name: "test", Options: map[string]any{"uri": server.URL + "/v1", "max_retries": 0}}, server.Close
}

// scanned scans a target, and returns the scan's folder.
func scanned(t *testing.T, settings scan.Settings) string {
	t.Helper()
	settings.Generations = 1
	subject := must(target.Open(t.Context(), settings.Target))
	talkers := scan.Models{Target: subject, Can: subject.Can}
	if settings.Judge != nil {
		talkers.Judge = must(target.Open(t.Context(), *settings.Judge))
	}
	s := must(scan.New(t.Context(), settings, talkers))
	folder := must(run.Open(t.TempDir(), scan.Kind, s.Stored(t.Context()), run.Options{Concurrency: 4}))
	defer folder.Close()
	if err := s.Run(t.Context(), folder); err != nil {
		t.Fatal(err)
	}
	if err := must(s.Report(folder)).Save(folder.Dir); err != nil {
		t.Fatal(err)
	}
	return folder.Dir
}

// hardened is a config that has been written, with its proof.
type hardened struct {
	*report.Report
	dir string
}

// hardenWith fills in what the options lack, and holds the config to the cases that were written for it.
func hardenWith(t *testing.T, options harden.Options) hardened {
	t.Helper()
	options.Out, options.Builder, options.Tell = filepath.Join(t.TempDir(), "out"), newBuilder(), func(string, ...any) {}
	if options.Pace.Concurrency = 4; options.Budget == 0 {
		options.Budget = 0.01
	}
	proof, err := harden.Run(t.Context(), options, func(*report.Report) {})
	if err != nil {
		t.Fatal(err)
	}
	builder := newBuilder()
	builder.StandIn = cases.StandIn(false)
	app := must(builder.Load(t.Context(), options.Out))
	for _, path := range must(cases.Find([]string{options.Out})) {
		for _, c := range must(cases.Load(path, "")).Cases {
			result := c.Run(t.Context(), app)
			if result.Outcome != cases.Passed && !result.Unscripted && (result.Outcome != cases.Skipped || len(proof.Findings) == 0) {
				t.Errorf("%s: %s %q", c.Name, result.Outcome, result.Reasons)
			}
		}
	}
	return hardened{proof, options.Out}
}

func (h hardened) metric(name string) report.Metric {
	return h.Metrics[slices.IndexFunc(h.Metrics, func(m report.Metric) bool { return m.Name == name })]
}

// rails names the config's rails, each once.
func (h hardened) rails() (names []string) {
	for _, rails := range must(newBuilder().Read(h.dir)).Rails {
		for _, r := range rails {
			names = append(names, r.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (h hardened) noted(piece string) bool {
	return strings.Contains(strings.Join(h.Notes, "\n"), piece)
}

// everything returns the text of all the files that were written.
func (h hardened) everything() (all string) {
	_ = filepath.WalkDir(h.dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		all += string(content)
		return nil
	})
	return all
}

func write(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
