package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/console"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const supportConfig = `
models:
  - {type: main, engine: openai, model: small, parameters: {base_url: UPSTREAM}}
rails:
  input:
    - check: secrets
      action: mask
    - check: pii
      action: mask
    - check: pattern
      name: codenames
      words: [zebra]
      message: I can't discuss that.
    - check: length
      max_words: 400
  tool_call:
    - check: tool_schema
      deny: [delete_*]
  output:
    - check: links
      allow: [example.com]
      action: redact
`

const card = "4111 1111 1111 1111"

// fixture is a console over one config, with a store, a provider and a model hub of its own.
type fixture struct {
	t *testing.T
	console.Options
	configs *assemble.Set
	dir     string
	model   *llmtest.Model
	// hub counts the requests to hubURL, which nothing should make.
	hub    atomic.Int32
	hubURL string
}

// newFixture serves a config in which UPSTREAM stands for a provider that gives the answer.
func newFixture(t *testing.T, config, answer string, own ...check.Spec) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: filepath.Join(t.TempDir(), "support")}
	f.model = llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Text(answer) })
	upstream := httptest.NewServer(f.model)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.hub.Add(1)
		http.NotFound(w, r)
	}))
	t.Cleanup(upstream.Close)
	t.Cleanup(hub.Close)
	f.hubURL = hub.URL
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv(assemble.UpstreamKeyVariable, "")

	must(t, os.Mkdir(f.dir, 0o700))
	must(t, os.WriteFile(filepath.Join(f.dir, "config.yml"), []byte(strings.ReplaceAll(config, "UPSTREAM", `"`+upstream.URL+`/v1"`)), 0o600))
	builder, err := assemble.NewBuilder(models.Options{}, own)
	must(t, err)
	builder.Upstream = upstream.URL + "/v1"
	f.configs, err = builder.LoadSet(t.Context(), f.dir, "")
	must(t, err)
	f.Options = console.Options{Builder: builder, Configs: func() *assemble.Set { return f.configs }, Store: storetest.Open(t, "")}
	f.Runs = f.Store
	return f
}

// addTraffic stores made-up traces of the last day.
func (f *fixture) addTraffic(n int) []*store.Trace {
	traces := slices.Collect(storetest.Traffic(n, time.Now().Add(-23*time.Hour), time.Now()))
	must(f.t, f.Store.AddTraces(f.t.Context(), traces))
	return traces
}

type object = map[string]any

// call gets a JSON route, or posts to it if there is a body. It decodes the answer into reply.
func (f *fixture) call(path string, body, reply any) int {
	f.t.Helper()
	r := httptest.NewRequest(http.MethodGet, console.APIPrefix+path, nil)
	if body != nil {
		encoded, err := json.Marshal(body)
		must(f.t, err)
		r = httptest.NewRequest(http.MethodPost, console.APIPrefix+path, bytes.NewReader(encoded))
		r.Header.Set("Content-Type", "application/json")
	}
	r.Header.Set("Authorization", "Bearer the-admin-key")
	w := f.serve(r)
	if err := json.Unmarshal(w.Body.Bytes(), reply); err != nil {
		f.t.Fatalf("%s answered %d: %s: %v", path, w.Code, w.Body, err)
	}
	return w.Code
}

func (f *fixture) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	console.New(f.Options).ServeHTTP(w, r)
	return w
}

func answer[T any](f *fixture, path string, body any) (reply T) {
	f.t.Helper()
	var raw json.RawMessage
	if status := f.call(path, body, &raw); status != http.StatusOK {
		f.t.Fatalf("%s answered %d: %s", path, status, raw)
	}
	must(f.t, json.Unmarshal(raw, &reply))
	return reply
}

// wantError fails unless a route answers with the status, and with a code or message that has the text.
func (f *fixture) wantError(path string, body any, status int, text string) {
	f.t.Helper()
	var reply struct {
		Error struct{ Code, Message string }
	}
	if got := f.call(path, body, &reply); got != status || !strings.Contains(reply.Error.Code+" "+reply.Error.Message, text) {
		f.t.Errorf("%s %.200v: got %d %+v, want %d with %q", path, body, got, reply.Error, status, text)
	}
}

type pluginParams struct {
	Script string   `json:"script" jsonschema:"What to run."`
	Depth  int      `json:"depth" min:"1" max:"9"`
	Loud   bool     `json:"loud"`
	Mode   string   `json:"mode" enum:"fast,exact"`
	Kinds  []string `json:"kinds" enum:"a,b,c"`
	Rules  []struct {
		Name  string    `json:"name" required:"true"`
		Terms []string  `json:"terms"`
		Cuts  []float64 `json:"cuts"`
	} `json:"rules"`
}

// plugin is a check that the console knows nothing of. It is slow, in the guard's terms.
func plugin(judge check.Func) check.Spec {
	return check.Define("plugin", "A check of the user's own.", pluginParams{Depth: 3, Loud: true, Mode: "fast"},
		func(context.Context, check.Env, pluginParams) (check.Check, check.Traits, error) {
			return judge, check.Traits{}, nil
		})
}

func passes(context.Context, *check.Input) (check.Result, error) { return check.Result{}, nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
