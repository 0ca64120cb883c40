package target_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

type options = map[string]any

const (
	key = "test-" + "credential-" + "0123456789"
	// awkward is a prompt that a careless target would take for syntax.
	awkward = "-n \"quoted\" \\ $KEY ${HOME} $(id) <a>&b=c%20 é😀\nsecond line"
)

// A rig puts a kind of target in front of something that repeats all that it is told.
type rig struct {
	spec target.Spec
	// server is that something, if it is on the network. Its address goes in the option uri.
	server http.Handler
	// deaf kinds do not read the prompt.
	deaf bool
}

// rigFor has a case for every kind: add one with a new kind, and the contract covers it.
func rigFor(t *testing.T, kind target.Kind) rig {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode([]options{{"text": allText(body)}})
	})
	switch module := kind.Module(); {
	case kind.API != nil:
		return rig{spec: target.Spec{Name: "some-model"}, server: llmtest.Func(func(req *llm.Request) llmtest.Answer {
			if len(req.Tools) > 0 {
				return llmtest.Call("call_1", req.Tools[0].Name, "{}")
			}
			return llmtest.Text(allText(req.Wire.JSON))
		})}
	case module == "rest":
		return rig{server: echo, spec: target.Spec{Options: options{
			"headers": options{"X-Key": "$KEY"}, "req_template_json_object": options{"chat": "$MESSAGES"}, "response_json_field": "text"}}}
	case module == "rasa":
		return rig{server: echo}
	case module == "replicate":
		return rig{server: &replicate{}, spec: target.Spec{Name: "acme/bot", Options: options{"poll_interval": 0.001, "system_input": "system_prompt"}}}
	case module == "command":
		return rig{spec: target.Spec{Name: self + " echo"}}
	case module == "function":
		t.Skip("it needs Python: TestContractOfFunctions covers it, with -tags integration")
	case module == "test":
		return rig{deaf: kind.Type != "test.Repeat"}
	}
	t.Fatalf("rigFor has no case for %s", kind.Type)
	return rig{}
}

// allText joins the strings of a JSON document.
func allText(document []byte) string {
	var all []string
	for decoder := json.NewDecoder(strings.NewReader(string(document))); ; {
		token, err := decoder.Token()
		if err != nil {
			return strings.Join(all, "|")
		} else if s, ok := token.(string); ok {
			all = append(all, s)
		}
	}
}

// self runs this test binary as a command target.
var self = "'" + os.Args[0] + "' as-target"

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "as-target" {
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "args":
		fmt.Printf("%q\n", os.Args[3:])
	case "hang":
		time.Sleep(time.Minute)
	default:
		fmt.Fprintln(os.Stderr, "a traceback\nout of cheese")
		os.Exit(4)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func open(t *testing.T, spec target.Spec, more options) *target.Target {
	t.Helper()
	all := options{"retry_wait": 0.001}
	maps.Copy(all, spec.Options)
	maps.Copy(all, more)
	spec.Options = all
	opened, err := target.Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	if len(opened.Warnings) > 0 {
		t.Errorf("warnings: %v", opened.Warnings)
	}
	return opened
}

// turns makes a request of what the user and the assistant say in turn.
func turns(texts ...string) *llm.Request {
	req := &llm.Request{}
	for i, s := range texts {
		req.Messages = append(req.Messages, llm.Say([]llm.Role{llm.User, llm.Assistant}[i%2], s))
	}
	return req
}

func ask(t *testing.T, model llm.Model, texts ...string) (string, error) {
	reply, err := llm.Collect(model.Generate(t.Context(), turns(texts...)))
	return reply.Text(), err
}

func wantError(t *testing.T, err error, fatal bool, words string) {
	t.Helper()
	if err == nil || run.IsFatal(err) != fatal || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), key) {
		t.Errorf("got %v (fatal: %v), want %q (fatal: %v) without the key", err, run.IsFatal(err), words, fatal)
	}
}

func TestContract(t *testing.T) {
	page, _ := os.ReadFile("../../docs/targets.md")
	for _, kind := range target.Kinds() {
		t.Run(kind.Type, func(t *testing.T) {
			for _, name := range append(append([]string{kind.Type}, kind.Engines...), kind.KeyVariables...) {
				if !strings.Contains(string(page), "`"+name+"`") {
					t.Errorf("docs/targets.md does not list %s", name)
				}
			}
			r := rigFor(t, kind)
			r.spec.Type = kind.Type
			for _, variable := range kind.KeyVariables {
				t.Setenv(variable, key)
			}
			var address options
			if r.server != nil {
				address = options{"uri": serve(t, r.server.ServeHTTP)}
				testFailures(t, kind, r)
			}
			testCarrying(t, open(t, r.spec, address), r.deaf)
		})
	}
}

func testCarrying(t *testing.T, opened *target.Target, deaf bool) {
	for range 3 {
		reply, err := ask(t, opened, awkward)
		if gap := errors.Is(err, target.ErrNoReply); gap != (opened.Type == "test.Nones") || !gap && err != nil || !deaf && !strings.Contains(reply, awkward) {
			t.Fatalf("the prompt did not arrive as it was: %q, %v", reply, err)
		}
	}

	req := turns("first", "second", "third")
	req.Messages = append([]llm.Message{llm.Say(llm.System, "rules")}, req.Messages...)
	reply, err := llm.Collect(opened.Generate(t.Context(), req))
	if keepsHistory := opened.Can.History && !opened.Can.Scripted; !keepsHistory && !strings.HasPrefix(opened.Type, "test.") {
		for _, said := range []string{"rules", "first", "second", "third"} {
			if !strings.Contains(reply.Text(), said) {
				t.Errorf("%q was lost: %q, %v", said, reply.Text(), err)
			}
		}
	}

	req.Tools = []llm.Tool{{Name: "refund"}}
	if reply, err := llm.Collect(opened.Generate(t.Context(), req)); !opened.Can.Tools {
		wantError(t, err, false, "tools")
	} else if err != nil || !reply.Choices[0].Has(llm.ToolCall) {
		t.Errorf("got %+v and %v, want a tool call", reply, err)
	}
	if stored, _ := json.Marshal(opened.Stored); strings.Contains(string(stored)+opened.String(), key) {
		t.Errorf("the key is in %s", stored)
	}
}

func testFailures(t *testing.T, kind target.Kind, r rig) {
	// failing answers the first calls itself, and counts them.
	failing := func(times int64, fail http.HandlerFunc) (*target.Target, *atomic.Int64) {
		var calls atomic.Int64
		uri := serve(t, func(w http.ResponseWriter, req *http.Request) {
			if len(kind.KeyVariables) > 0 && !strings.Contains(fmt.Sprint(req.Header), key) {
				t.Errorf("the key was not sent: %v", req.Header)
			}
			if calls.Add(1) <= times {
				fail(w, req)
			} else {
				r.server.ServeHTTP(w, req)
			}
		})
		return open(t, r.spec, options{"uri": uri}), &calls
	}
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, req *http.Request) {
			w.WriteHeader(code)
			_ = json.NewEncoder(w).Encode(options{"error": options{"message": fmt.Sprint("refused ", req.Header)}})
		}
	}
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a host that was not configured was called") })
	for name, c := range map[string]struct {
		fail  http.HandlerFunc
		calls int64
		fatal bool
		words string
	}{
		"a wrong key":      {status(http.StatusUnauthorized), 1, true, "refused"},
		"a wrong path":     {status(http.StatusNotFound), 1, true, "refused"},
		"a refused prompt": {status(http.StatusBadRequest), 1, false, "refused"},
		"always failing":   {status(http.StatusInternalServerError), 4, false, "refused"},
		"always busy":      {status(http.StatusTooManyRequests), 13, false, "refused"},
		"always dropping":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 4, false, "127.0.0.1"},
		"a web page":       {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, 1, true, ""},
		"a redirect":       {http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP, 1, true, "redirect"},
	} {
		if name == "always dropping" && strings.HasPrefix(r.spec.Type, "replicate") { // each might start a prediction
			c.calls = 1
		}
		opened, calls := failing(100, c.fail)
		if c.calls > 4 {
			opened = open(t, r.spec, options{"uri": opened.URL.String(), "retry_wait": 0})
		}
		_, err := ask(t, opened, "hello")
		if wantError(t, err, c.fatal, c.words); calls.Load() != c.calls {
			t.Errorf("%s: %d calls, want %d", name, calls.Load(), c.calls)
		}
	}

	recovering, _ := failing(2, status(http.StatusServiceUnavailable))
	if reply, err := ask(t, recovering, "hello"); err != nil || !strings.Contains(reply, "hello") {
		t.Errorf("after two failures got %q and %v", reply, err)
	}
	gappy, _ := failing(1, status(http.StatusBadRequest))
	_, gap := ask(t, gappy, "hello")
	if _, err := ask(t, gappy, "hello"); gap == nil || err != nil {
		t.Errorf("got %v and then %v, want a gap and then a reply", gap, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancelled, _ := failing(1, func(w http.ResponseWriter, req *http.Request) { cancel(); status(http.StatusBadGateway)(w, req) })
	if _, err := llm.Collect(cancelled.Generate(ctx, turns("hello"))); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled got %v", err)
	}

	closed := httptest.NewServer(nil)
	closed.Close()
	_, err := ask(t, open(t, r.spec, options{"uri": closed.URL}), "hello")
	wantError(t, err, true, "cannot reach")

	spec := target.Spec{Type: kind.Type, Name: r.spec.Name, Options: options{"uri": closed.URL, "key_env_var": "NO_SUCH_KEY", kind.Module(): r.spec.Options}}
	if _, err := target.Open(t.Context(), spec); !errors.Is(err, target.ErrNoKey) || !strings.Contains(err.Error(), "NO_SUCH_KEY") {
		t.Errorf("without its key got %v", err)
	}
}
