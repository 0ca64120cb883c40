package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/hub"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

type object = map[string]any

// verbatim keeps 2.0 from becoming 2.
type verbatim = map[string]json.RawMessage

type testCase struct {
	Name, Folder string
	Files        map[string]string
	Guardrails   verbatim
	Turns        []turn
}

type turn struct {
	User            *string
	Messages, Model []any
	History         *bool
	Guardrails      verbatim
	Request         object
	Path            string
	Expect          struct {
		Status       int
		Reply, Calls any
		Rails        []string
		Fields       object
		Prompts      []struct {
			Call       int
			Has, Lacks []string
			Body       object
		}
	}
}

const (
	absent    = "(absent)"
	replyPath = "choices.0.message.content"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(v T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func TestCases(t *testing.T) {
	model := &scripted{}
	upstream := httptest.NewServer(model)
	defer upstream.Close()
	t.Setenv("OPENAI_API_KEY", "test-key")
	if !integration {
		t.Setenv("HF_HUB_CACHE", t.TempDir())
	}
	builder := must[*assemble.Builder](t)(assemble.NewBuilder(models.Options{Offline: !integration}, nil))
	defer builder.Library.Close()
	builder.Upstream = upstream.URL + "/v1"

	files := must[[]string](t)(filepath.Glob("cases/*.yml"))
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		var document struct{ Cases []testCase }
		source := must[[]byte](t)(os.ReadFile(file))
		source = bytes.ReplaceAll(source, []byte("${MODEL_URL}"), []byte(builder.Upstream))
		if err := json.Unmarshal(must[[]byte](t)(yaml.YAMLToJSON(source)), &document); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, c := range document.Cases {
			t.Run(filepath.Base(file)+"/"+c.Name, func(t *testing.T) { c.play(t, c.serve(t, builder), model) })
		}
	}
}

// serve returns a server for which the case's folder is one of several.
func (c *testCase) serve(t *testing.T, builder *assemble.Builder) http.Handler {
	dir := filepath.Join(t.TempDir(), "case")
	if c.Folder != "" {
		if err := os.CopyFS(dir, os.DirFS(filepath.Join("cases", c.Folder))); err != nil {
			t.Skipf("the folder is another project's, and is not at hand: %v", err)
		}
	}
	for name, text := range c.Files {
		if filepath.Ext(name) == ".py" {
			pythontest.Need(t)
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	set := &assemble.Set{Apps: map[string]*assemble.App{}, Broken: map[string]error{}}
	app, err := builder.Load(t.Context(), dir)
	switch {
	case errors.Is(err, hub.ErrOffline):
		t.Skip("it needs the embedding model, and so the build tag integration")
	case err != nil:
		t.Log(err)
		set.Broken["case"] = err
	default:
		set.Apps["case"] = app
		t.Cleanup(set.Close)
	}
	return server.New(set, server.Options{})
}

// scripted is a model whose script is replaced for each turn.
type scripted struct {
	mu sync.Mutex
	*llmtest.Model
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	model := s.Model
	s.mu.Unlock()
	model.ServeHTTP(w, r)
}

var word = regexp.MustCompile(`\s*\S+|\s+`)

func (s *scripted) load(script []any) {
	var answers []llmtest.Answer
	for _, reply := range script {
		answer := llmtest.Answer{}
		if text, ok := reply.(string); ok {
			answer = llmtest.Text(text)
			answer.Cut, answer.Usage = func(s string) []string { return word.FindAllString(s, -1) }, llm.Usage{Input: 7, Output: 3}
		} else {
			answer.Err = llm.Errorf(int(pick(reply, "status").(float64)), "scripted", "a scripted failure")
		}
		answers = append(answers, answer)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Model = llmtest.New(answers...)
}

func (c *testCase) play(t *testing.T, gateway http.Handler, model *scripted) {
	var history []any
	for i, turn := range c.Turns {
		if turn.History != nil && !*turn.History {
			history = nil
		}
		messages := append(append([]any{}, history...), turn.Messages...)
		if turn.User != nil {
			messages = append(messages, object{"role": "user", "content": *turn.User})
		}
		guardrails := verbatim{"config_id": json.RawMessage(`"case"`)}
		maps.Copy(guardrails, c.Guardrails)
		maps.Copy(guardrails, turn.Guardrails)
		request := object{"model": "test-model", "messages": messages, "guardrails": guardrails}
		maps.Copy(request, turn.Request)

		model.load(turn.Model)
		w := httptest.NewRecorder()
		body := bytes.NewReader(must[[]byte](t)(json.Marshal(request)))
		gateway.ServeHTTP(w, httptest.NewRequest(http.MethodPost, cmp.Or(turn.Path, "/v1/chat/completions"), body))
		response := decode(t, w)
		if faults := turn.mismatches(w.Code, response, model.Requests()); faults != nil {
			t.Fatalf("turn %d:\n%s\nthe response was %.600s", i+1, strings.Join(faults, "\n"), w.Body)
		}
		if reply := pick(response, replyPath); reply != absent {
			history = slices.Concat(messages, []any{object{"role": "assistant", "content": reply}})
		}
	}
}

// decode reads a response. A stream is folded into one completion, with any error that it had.
func decode(t *testing.T, w *httptest.ResponseRecorder) any {
	parse := func(source string) (v any) {
		if err := json.Unmarshal([]byte(source), &v); err != nil {
			t.Fatalf("%v in %q", err, source)
		}
		return v
	}
	if w.Header().Get("Content-Type") != "text/event-stream" {
		return parse(w.Body.String())
	}
	events, ended := strings.CutSuffix(w.Body.String(), "data: [DONE]\n\n")
	if !ended {
		t.Fatalf("the stream does not end with [DONE]: %s", events)
	}
	folded, text := object{}, ""
	for line := range strings.Lines(events) {
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			if delta, _ := pick(parse(data), "choices.0.delta.content").(string); delta != absent {
				text += delta
			}
			if failure := pick(parse(data), "error"); failure != absent {
				folded["error"] = failure
			}
		}
	}
	folded["choices"] = []any{object{"message": object{"content": text}}}
	return folded
}

// pick follows a dotted path of keys and indexes.
func pick(v any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		fields, _ := v.(object)
		items, _ := v.([]any)
		if field, ok := fields[step]; ok {
			v = field
		} else if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			v = items[i]
		} else {
			return absent
		}
	}
	return v
}

func (turn *turn) mismatches(status int, response any, calls []*llm.Request) (faults []string) {
	same := func(what string, got, want any) {
		if !reflect.DeepEqual(got, want) {
			faults = append(faults, fmt.Sprintf("%s: got %#v, want %#v", what, got, want))
		}
	}
	expect := turn.Expect
	same("status", status, cmp.Or(expect.Status, http.StatusOK))
	if expect.Calls != "any" {
		same("calls", float64(len(calls)), expect.Calls)
	}
	if variants, _ := expect.Reply.([]any); expect.Reply != nil && !slices.Contains(variants, pick(response, replyPath)) {
		same("reply", pick(response, replyPath), expect.Reply)
	}
	if expect.Rails != nil {
		got := []string{}
		logged, _ := pick(response, "guardrails.log.activated_rails").([]any)
		for _, rail := range logged {
			if kind := pick(rail, "type"); kind == "input" || kind == "output" {
				got = append(got, fmt.Sprint(kind, "/", pick(rail, "name"), map[any]string{true: "/stop"}[pick(rail, "stop")]))
			}
		}
		same("rails", got, expect.Rails)
	}
	for path, want := range expect.Fields {
		same(path, pick(response, path), want)
	}
	for _, p := range expect.Prompts {
		if p.Call > len(calls) {
			return append(faults, fmt.Sprintf("call %d was never made", p.Call))
		}
		var texts []string
		for _, m := range calls[p.Call-1].Messages {
			texts = append(texts, m.Text())
		}
		prompt := strings.Join(texts, "\n")
		for _, part := range slices.Concat(p.Has, p.Lacks) {
			same(fmt.Sprintf("whether %q is in %q", part, prompt), strings.Contains(prompt, part), slices.Contains(p.Has, part))
		}
		var body any
		same("decoding the call", json.Unmarshal(calls[p.Call-1].Wire.JSON, &body), nil)
		for path, want := range p.Body {
			same(fmt.Sprintf("call %d: %s", p.Call, path), pick(body, path), want)
		}
	}
	return faults
}
