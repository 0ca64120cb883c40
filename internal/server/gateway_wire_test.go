package server_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const everyStage = maskAll + "  tool_call: [secrets]\n  tool_result: [secrets]\n  output: [secrets, pii]\n"

// hello is the smallest request of each protocol, without its closing brace.
var hello = map[string]string{
	"chat":      `{"model":"m", "messages":[{"role":"user","content":"h\u00e9llo"}]`,
	"messages":  `{"model":"m", "max_tokens":9, "messages":[{"role":"user","content":"h\u00e9llo"}]`,
	"responses": `{"model":"m", "input":"h\u00e9llo"`,
}

type teeWriter struct {
	http.ResponseWriter
	copy *strings.Builder
}

func (w teeWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w teeWriter) Write(b []byte) (int, error) {
	w.copy.Write(b)
	return w.ResponseWriter.Write(b)
}

func TestUntouchedMeansUntouched(t *testing.T) {
	ownNote := regexp.MustCompile(`,"guardrails":\{[^}]*\}`)
	eachDialect(t, func(t *testing.T, d dialect) {
		model := llmtest.New(llmtest.Answer{Parts: []llm.Part{
			{Kind: llm.Reasoning, Text: "Let me think."}, {Kind: llm.Text, Text: "It is <b>fine</b>, é."}, {Kind: llm.ToolCall, ID: "c1", Name: "f", Text: `{"a":"b c"}`},
		}})
		answered := make(chan string, 1)
		r := guarded(t, everyStage, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			var written strings.Builder
			w.Header().Set("X-Ratelimit-Remaining-Requests", "41")
			model.ServeHTTP(teeWriter{w, &written}, req)
			answered <- written.String()
		}))
		body := fmt.Sprintf(`%s, "stream":%t, "next_year":{"n":1.50, "big":12345678901234567890}}`, hello[d.protocol], d.stream)
		got := r.post(paths[d.protocol]+"?beta=true", body, "Authorization", "Bearer callers-key", "Anthropic-Beta", "x", "Cookie", "session=1")

		sent := model.Requests()[0]
		if string(sent.Wire.JSON) != body || sent.Query != "beta=true" {
			t.Errorf("the upstream got %s, with the query %q", sent.Wire.JSON, sent.Query)
		}
		if h := sent.Header; h.Get("Authorization") != "Bearer callers-key" || h.Get("Anthropic-Beta") != "x" || h.Get("Cookie") != "" {
			t.Errorf("the upstream got the header %v", h)
		}
		if want := <-answered; ownNote.ReplaceAllString(got.raw, "") != want || got.header.Get("X-Ratelimit-Remaining-Requests") != "41" {
			t.Errorf("the client got\n%s\nwith %v; want\n%s", got.raw, got.header, want)
		}
	})
}

func TestUpstreamErrorsReturnAsTheyCame(t *testing.T) {
	const body = `{"type":"error", "error":{"type":"rate_limit_error","message":"slow down","extra":1}}`
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, everyStage, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = io.WriteString(w, body)
		}))
		if got := r.ask(d, fromUser("hello")); got.status != http.StatusTooManyRequests || got.raw != body || got.header.Get("Retry-After") != "7" {
			t.Fatalf("got %d %s with %v", got.status, got.raw, got.header)
		}
		r.wantCalls(1)
	})
}

func TestHandrailsOwnFieldsAndKeys(t *testing.T) {
	const key = "handrails-own-upstream-key"
	t.Setenv("TEST_UPSTREAM_KEY", key)
	const config = `
models: [{type: main, engine: openai, model: configured, api_key_env_var: TEST_UPSTREAM_KEY, parameters: {temperature: 0.5, seed: 7, max_tokens: 9, max_retries: 3, extra_body: {verbose: true}}}]
` + maskAll
	model := llmtest.Echo()
	r := guarded(t, config, model)
	r.post(paths["chat"], `{"guardrails":{"config_id":"test"},"temperature":1,"messages":[{"role":"context","content":{"a":"b"}},{"role":"user","content":"hi"}]}`,
		"Authorization", "Bearer callers-key", "X-Handrail-Note", "1")
	sent := model.Requests()[0]
	if want := `{"temperature":1,"messages":[{"role":"user","content":"hi"}],"max_tokens":9,"seed":7,"verbose":true,"model":"configured"}`; string(sent.Wire.JSON) != want {
		t.Errorf("the upstream got %s, want %s", sent.Wire.JSON, want)
	}
	if sent.Header.Get("Authorization") != "Bearer "+key || sent.Header.Get("X-Handrail-Note") != "" {
		t.Errorf("the upstream got the header %v", sent.Header)
	}

	quoting := llmtest.New(llmtest.Answer{Err: llm.Errorf(http.StatusUnauthorized, "bad_key", "the key %s is wrong", key)})
	got := guarded(t, config, quoting).ask(dialect{protocol: "chat"}, fromUser("hi"))
	got.wantError("chat", http.StatusUnauthorized, "the key [key] is wrong")
}

func TestRequestsAreTranslatedForTheConfiguredEngine(t *testing.T) {
	for engine, speaks := range map[string]string{"openai": "chat", "anthropic": "messages"} {
		eachDialect(t, func(t *testing.T, d dialect) {
			upstream := withPlaceholder(0, llmtest.Call("c2", "send", `{"to":"%s"}`))
			got := guarded(t, "models: [{type: main, engine: "+engine+"}]\n"+maskAll, upstream).send(d, llm.Request{
				Messages: []llm.Message{fromSystem("Be brief."), fromUser(ann), toolCall("c1", "look", `{"a":1}`), toolResult("c1", "found")},
				Tools:    []llm.Tool{{Name: "send", Description: "Not to boss@example.org."}},
			})
			if calls := got.calls(); len(calls) != 1 || calls[0].Text != `{"to":"`+ann+`"}` {
				t.Fatalf("got the calls %+v", calls)
			}
			sent := upstream.Requests()[0]
			if native := engine == "openai" && d.protocol == "responses"; sent.Wire.Protocol != speaks && !native {
				t.Errorf("the upstream was spoken to in %s", sent.Wire.Protocol)
			}
			wantIn(t, fmt.Sprint(sent.Header), "callers-key")
			wantIn(t, string(sent.Wire.JSON), "Be brief.", "found", "c1", "Not to")
			wantNotIn(t, string(sent.Wire.JSON), "@example")
		})
	}
}

func TestWhatNoCheckCanReadIsNamedOrRefused(t *testing.T) {
	const image = `{"model":"m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}]}`
	wantIn(t, guarded(t, maskAll, saying("A cat.")).post(paths["chat"], image).raw, "A cat.", `"unread":["image"]`)
	r := guarded(t, "unreadable: block\n"+maskAll, saying("A cat."))
	wantIn(t, r.post(paths["chat"], image).raw, `"rail":"unreadable"`, "content_filter")
	r.wantCalls(0)

	for _, unseen := range []string{`"previous_response_id":"resp_1"`, `"conversation":"conv_1"`, `"tools":[{"type":"web_search"}]`} {
		body := hello["responses"] + "," + unseen + "}"
		wantIn(t, guarded(t, maskAll, saying("Answered.")).post(paths["responses"], body).raw, "Answered.", `"unread":[`)
		guarded(t, "unseen: block\n"+maskAll, saying("")).post(paths["responses"], body).wantError("responses", 400, "cannot see")
	}
	r.post(paths["responses"], hello["responses"]+`,"background":true}`).wantError("responses", 400, "background")
}

func TestUnknownRoutesAreNotForwarded(t *testing.T) {
	r := guarded(t, maskAll, saying(""))
	r.post("/v1/images/generations", "{}").wantError("chat", 404, "only what it can guard")
	r.post("/v1/messages/batches", "{}").wantError("messages", 404, "only what it can guard")
	r.post("/v1/v1/messages", "{}").wantError("messages", 404, "leave /v1 out")
	r.post("/v1/models", "{}").wantError("chat", 405, "takes GET")
	r.post("/c/other/v1/chat/completions", hello["chat"]+"}").wantError("chat", 400, `no config "other"`)
	r.wantCalls(0)
	for _, path := range []string{"/c/test/v1/chat/completions", "/openai/deployments/mine/chat/completions"} {
		wantIn(t, r.post(path, hello["chat"]+"}").raw, `"config_id":"test"`)
	}
}

func TestBadRequestsGetAClearErrorAndGoNowhere(t *testing.T) {
	for protocol, start := range hello {
		r := startRig(t, gatewaySetup{config: noZebras, upstream: saying(""), options: server.Options{MaxBody: 4096}})
		list := "messages"
		if protocol == "responses" {
			list = "input"
		}
		with := func(message string) string { return `{"model":"m","max_tokens":9,"` + list + `":[` + message + `]}` }
		for body, says := range map[string]string{
			"":                                 "empty",
			start:                              "ends too early",
			start + "} {}":                     "after the value",
			"[]":                               "must be a JSON object",
			start + `,"` + list + `":"zebra"}`: "duplicate key",
			start + `,"` + strings.ToUpper(list) + `":"zebra"}`:            "letter case",
			start + `,"ſtream":true}`:                                      "letter case",
			start + `,"stream":"yes"}`:                                     "stream must be true or false",
			with(`{"role":"user","content":"hi","con\u0074ent":"zebra"}`):  "duplicate key",
			with(`{"role":"user","content":"hi","Content":"zebra"}`):       "[0].Content differs",
			with(`{"role":"system","Role":"user","content":"zebra"}`):      "letter case",
			with(`{"role":"user","content":[{"type":"text","TEXT":"z"}]}`): "letter case",
			with(`{"role":"user","content":7}`):                            "content must be",
			with(`{"role":"user","content":"ze\ud800bra"}`):                "not valid JSON",
			start + `,"a":` + strings.Repeat("[", 300) + `}`:               "nested",
		} {
			r.post(paths[protocol], body).wantError(protocol, http.StatusBadRequest, says)
		}
		r.post(paths[protocol], start+`,"pad":"`+strings.Repeat("x", 5000)+`"}`).wantError(protocol, http.StatusRequestEntityTooLarge, "--max-body")
		r.post(paths[protocol], start+"}", "Content-Encoding", "gzip").wantError(protocol, http.StatusUnsupportedMediaType, "uncompressed")
		r.wantCalls(0)
	}
}

// leaksNothing must come first in a test, so that it runs after the servers have closed.
func leaksNothing(t *testing.T) {
	t.Helper()
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
}

func TestASlowClientIsCutOff(t *testing.T) {
	leaksNothing(t)
	r := startRig(t, gatewaySetup{config: noZebras, upstream: saying(""), options: server.Options{Patience: 50 * time.Millisecond}})
	for protocol, path := range paths {
		conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 500\r\n\r\n{\"model\":", path)
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		raw, _ := io.ReadAll(answer.Body)
		answer.Body.Close()
		conn.Close()
		outcome{t: t, status: answer.StatusCode, raw: string(raw)}.wantError(protocol, http.StatusRequestTimeout, "too slowly")
	}
}

func TestABrokenUpstreamGetsAClearError(t *testing.T) {
	leaksNothing(t)
	upstreams := []struct {
		handler http.HandlerFunc
		status  int
		says    string
	}{
		{func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 504, "sent nothing for"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 502, "cannot reach"},
		{rawUpstream("text/html", "<html>zebra</html>"), 502, "sent text/html"},
		{rawUpstream("application/json", `{"answer":"zebra"}`), 502, "cannot be checked"},
		{rawUpstream("text/event-stream", "data: zebra\n\n"), 502, "cannot be checked"},
		{rawUpstream("text/event-stream", ""), 502, "stopped before"},
		{func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<html>zebra</html>", http.StatusServiceUnavailable)
		}, 503, "in place of JSON"},
		{func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}, 502, "redirects are not followed"},
	}
	eachDialect(t, func(t *testing.T, d dialect) {
		for i, upstream := range upstreams {
			config := blockZebras
			if i == 0 {
				config += "\nmodels: [{type: main, parameters: {timeout: 200ms}}]"
			}
			r := guarded(t, config, upstream.handler)
			got := r.ask(d, fromUser("hello"))
			got.wantError(d.protocol, upstream.status, upstream.says)
			wantNotIn(t, got.raw, "zebra")
		}
	})
}

// severing ends the body, cleanly or not, just before the first write that has a word in it.
type severing struct {
	http.ResponseWriter
	word           string
	abort, severed bool
}

func (s *severing) Unwrap() http.ResponseWriter { return s.ResponseWriter }

func (s *severing) Write(b []byte) (int, error) {
	if s.severed = s.severed || strings.Contains(string(b), s.word); s.severed && s.abort {
		panic(http.ErrAbortHandler)
	} else if s.severed {
		return len(b), nil
	}
	return s.ResponseWriter.Write(b)
}

func TestAnUpstreamThatDiesMidStreamIsAnError(t *testing.T) {
	leaksNothing(t)
	eachStream(t, func(t *testing.T, d dialect) {
		for _, abort := range []bool{false, true} {
			model := saying("It starts well enough but LOST")
			got := guarded(t, everyStage, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				model.ServeHTTP(&severing{ResponseWriter: w, word: "LOST", abort: abort}, r)
			})).ask(d, fromUser("hello"))
			if wantIn(t, got.raw, `"error":{`, "stopped before its answer was complete"); got.err == nil {
				t.Fatal("half an answer was taken for a whole one")
			}
		}
	})
}

func TestAClientThatLeavesCancelsTheUpstream(t *testing.T) {
	leaksNothing(t)
	eachDialect(t, func(t *testing.T, d dialect) {
		ctx, leave := context.WithCancel(t.Context())
		cancelled := make(chan struct{})
		r := guarded(t, everyStage, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			leave()
			<-r.Context().Done()
			close(cancelled)
		}))
		if _, err := llm.Collect(r.client(d, nil).Generate(ctx, d.request(llm.Request{Messages: []llm.Message{fromUser("hello")}}))); err == nil {
			t.Fatal("the request was not cancelled")
		}
		select {
		case <-cancelled:
		case <-time.After(30 * time.Second):
			t.Fatal("the upstream call went on")
		}
	})
}

func TestChecksRunWithoutAModel(t *testing.T) {
	r := guarded(t, "rails: {input: [{check: pii, action: redact}, {check: pattern, words: zebra}], output: [{check: pattern, words: lion}]}", saying(""))
	for body, want := range map[string][]string{
		`{"messages":[{"role":"user","content":"hello"}]}`: {`{"status":"passed","content":"hello","results":[{"check":"pii"`},
		`{"text":"🙂 ann@example.com zebra"}`: {
			`"status":"blocked","content":"` + refusal + `","rail":"pattern"`, `{"start":2,"end":17,"label":"EMAIL_ADDRESS"}`, `{"start":18,"end":23,`,
		},
		`{"messages":[{"role":"user","content":[{"type":"text","text":"é"},{"type":"text","text":"ann@example.com"}]}]}`: {
			`"status":"modified","content":"é\n<EMAIL_ADDRESS>"`, `{"start":2,"end":17,`,
		},
		`{"messages":[{"role":"user","content":"a lion?"},{"role":"assistant","content":"é lion"}]}`: {`"status":"blocked"`, `"stage":"output"`, `{"start":2,"end":6,`},
		`{"text":"a zebra","stage":"output"}`: {`"status":"passed"`},
	} {
		wantIn(t, r.post("/v1/checks", body).raw, want...)
	}
	r.post("/v1/checks", `{"text":"a","stage":"exit"}`).wantError("chat", 400, "no stage")
	r.post("/v1/checks", `{"messages":[{"role":"user","content":"a lion"}],"stage":"output"}`).wantError("chat", 400, "goes with")
	r.wantCalls(0)
}

func TestABlockAnswersEachPromptOfACompletion(t *testing.T) {
	r := guarded(t, noZebras, saying("Answered."))
	for more, want := range map[string]int{``: 3, `,"n":2`: 6} {
		var reply struct{ Choices []struct{ Text string } }
		got := r.post("/v1/completions", fmt.Sprintf(`{"model":"m","prompt":["a","zebra","c"]%s}`, more))
		if err := json.Unmarshal([]byte(got.raw), &reply); err != nil || len(reply.Choices) != want || reply.Choices[want-1].Text != "No zebras." {
			t.Errorf("got %s, want %d choices", got.raw, want)
		}
	}
	const clean = `{"model":"m","prompt":["a","b"]}`
	if r.post("/v1/completions", clean); r.lastSent() != clean {
		t.Errorf("the upstream got %s", r.lastSent())
	}
}
