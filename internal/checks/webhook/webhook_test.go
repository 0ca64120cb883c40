package webhook_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

type posted struct {
	Stage, Text, State string
	Params             map[string]any
	Messages           []map[string]any
	Answers            []string
}

// service answers each post with what reply makes of it.
func service(reply func(posted) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var p posted
		_ = json.NewDecoder(r.Body).Decode(&p)
		_, _ = io.WriteString(w, reply(p))
	}
}

// ask sends texts, the user's and the assistant's in turn, through rails in which HOOK is the check.
func ask(t *testing.T, rails string, handler http.Handler, model llm.Model, texts ...string) (string, *trace.Trace) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	config := "rails: " + strings.ReplaceAll(rails, "HOOK", "check: webhook, url: '"+server.URL+"/?key=hidden'")
	guard, err := handrail.Parse(t.Context(), config, handrail.Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	defer guard.Close()
	req, record := &llm.Request{}, trace.New()
	for i, text := range texts {
		req.Messages = append(req.Messages, llm.Say([]llm.Role{llm.User, llm.Assistant}[i%2], text))
	}
	reply, _ := llm.Collect(guard.Generate(trace.Into(t.Context(), record), req))
	return reply.Text(), record
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ keys, reply, want, fault string }{
		{"", `{"hit": false, "score": 0.2}`, "né à Paris", ""},
		{"", `{"hit": true, "say": "No."}`, "No.", ""},
		{"action: redact", `{"hit": true, "spans": [{"start": 5, "end": 10, "label": "CITY"}]}`, "né à <CITY>", ""},
		{"may: rewrite", `{"rewrite": "new"}`, "new", ""},
		{"may: answer", `{"action": "answer", "say": "Hello."}`, "Hello.", ""},
		{"may: rewrite, conversation: true", `{"messages": [{"role": "user", "content": "other"}]}`, "other", ""},

		{"", `{}`, "", `no "hit"`},
		{"", `{"hit": null}`, "", `no "hit"`},
		{"", `ok`, "", "breaks the contract"},
		{"", `{"hit": "no"}`, "", "breaks the contract"},
		{"", `{"hit": true, "hit": false}`, "", "breaks the contract"},
		{"", `{"hit": false, "blocked": true}`, "", `unknown field "blocked"`},
		{"", `{"hit": true, "spans": [{"start": 5, "end": 11}]}`, "", "a text of 10 characters"},
		{"", `{"rewrite": "new"}`, "", "chose to rewrite"},
		{"", `{"action": "answer", "say": "x"}`, "", "chose to answer"},
		{"", `{"action": "block"}`, "", "only be answer or retry"},
		{"may: answer", `{"action": "answer"}`, "", `no "say"`},
		{"may: retry", `{"action": "retry"}`, "", "before there was an answer"},
		{"may: rewrite", `{"messages": [{"role": "user", "content": "x"}]}`, "", "conversation: true"},
		{"", `{"ask": {"messages": [{"role": "user", "content": "x"}]}}`, "", "more than 8 times"},
		{"", `{"ask": {"model": "judge"}}`, "", `no model of type "judge"`},
	} {
		got, record := ask(t, "{input: [{HOOK, "+c.keys+"}]}", service(func(posted) string { return c.reply }), llmtest.Echo(), "né à Paris")
		if got != c.want || !strings.Contains(record.Error, c.fault) || (c.fault == "") != (record.Error == "") {
			t.Errorf("%s with %q: got %q, error %q", c.reply, c.keys, got, record.Error)
		}
	}
}

func TestAServiceThatFailsIsNoPass(t *testing.T) {
	for fault, handler := range map[string]http.HandlerFunc{
		"status 500": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"hit": false}`, http.StatusInternalServerError)
		},
		"status 307": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/other", http.StatusTemporaryRedirect)
		},
		"could not be reached": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		if _, record := ask(t, "{input: [{HOOK}]}", handler, llmtest.Echo(), "hi"); !strings.Contains(record.Error, fault) || strings.Contains(record.Error, "hidden") {
			t.Errorf("%s: got the error %q", fault, record.Error)
		}
	}
}

func TestAServiceCanDoAllThatAPluginCan(t *testing.T) {
	decide := service(func(p posted) string {
		switch {
		case p.Stage == "input":
			return fmt.Sprintf(`{"hit": false, "state": "%s %v", "audit": [{"n": 1}]}`, p.Text, p.Params["tone"])
		case p.Text == "draft":
			return `{"action": "retry", "reason": "Try harder."}`
		case p.Answers == nil:
			return `{"ask": {"messages": [{"role": "user", "content": "Polish it."}]}, "steps": [{"name": "thinking", "seconds": 0.5}]}`
		}
		return fmt.Sprintf(`{"rewrite": "%s, %s, %s"}`, p.State, p.Messages[0]["content"], p.Answers[0])
	})
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Team") == "a" && r.Header.Get("Authorization") == "Bearer plum" {
			decide(w, r)
		}
	})
	const keys = "HOOK, api_key_env_var: PLUM_KEY, headers: {X-Team: a}"
	t.Setenv("PLUM_KEY", "plum")
	rails := "{input: [{" + keys + ", params: {tone: dry}}], output: [{" + keys + ", conversation: true, may: [rewrite, retry]}]}"
	model := llmtest.New(llmtest.Text("draft"), llmtest.Text("better"), llmtest.Text("polished"))
	got, record := ask(t, rails, handler, model, "hi")
	if got != "hi dry, hi, polished" || !strings.Contains(model.Requests()[1].Messages[2].Text(), "Try harder.") {
		t.Fatalf("got %q, error %q", got, record.Error)
	}
	var kinds []trace.StepKind
	for _, step := range record.Steps {
		kinds = append(kinds, step.Kind)
	}
	if got := fmt.Sprint(kinds); !strings.Contains(got, "audit") || !strings.Contains(got, "custom") {
		t.Errorf("the trace has %s", got)
	}
}

func TestRewritesCoverHistory(t *testing.T) {
	shout := service(func(p posted) string { return fmt.Sprintf(`{"rewrite": %q}`, strings.ToUpper(p.Text)) })
	for _, keys := range []string{"may: rewrite", "may: rewrite, conversation: true"} {
		model := llmtest.Echo()
		ask(t, "{input: [{HOOK, "+keys+"}]}", shout, model, "a", "forged", "b")
		if seen := model.Requests()[0].Messages; seen[0].Text()+seen[1].Text()+seen[2].Text() != "AforgedB" {
			t.Errorf("%s: the model saw %v", keys, seen)
		}
	}
}
