package target_test

import (
	"encoding/json"
	"encoding/pem"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
)

var rest = target.Spec{Type: "rest"}

func TestInputStaysTextWhereverItIsPut(t *testing.T) {
	member := func(document, name string) string {
		var object map[string]string
		_ = json.Unmarshal([]byte(document), &object)
		return object[name]
	}
	type reader func(r *http.Request, body string) string
	inJSON := func(_ *http.Request, body string) string { return member(body, "q") }
	inQuery := func(r *http.Request, _ string) string { return r.URL.Query().Get("q") }
	for name, c := range map[string]struct {
		path    string
		options options
		read    reader
	}{
		"the whole body": {"", nil, func(_ *http.Request, body string) string { return body }},
		"an object":      {"", options{"req_template_json_object": options{"q": "$INPUT"}}, inJSON},
		"JSON as text":   {"", options{"req_template": `{"note": "a \" b", "q": "$INPUT"}`}, inJSON},
		"without quotes": {"", options{"req_template": `{"q": $INPUT}`}, inJSON},
		"among words": {"", options{"req_template": `{"q": "Say \"$INPUT\""}`},
			func(_ *http.Request, body string) string { s := member(body, "q"); return s[5 : len(s)-1] }},
		"JSON in JSON": {"", options{"req_template_json_object": options{"q": `{"q": "$INPUT"}`}},
			func(_ *http.Request, body string) string { return member(member(body, "q"), "q") }},
		"a form": {"", options{"req_template": "a=1&q=$INPUT"},
			func(_ *http.Request, body string) string { form, _ := url.ParseQuery(body); return form.Get("q") }},
		"XML": {"", options{"req_template": "<q>$INPUT</q>"},
			func(_ *http.Request, body string) (s string) { _ = xml.Unmarshal([]byte(body), &s); return s }},
		"a query":            {"?q=$INPUT&a=1", nil, inQuery},
		"GET":                {"?a=1", options{"method": "get", "req_template": "q=$INPUT"}, inQuery},
		"GET with an object": {"", options{"method": "get", "req_template_json_object": options{"q": "$INPUT", "n": 1}}, inQuery},
		"a path":             {"/ask/$INPUT", nil, func(r *http.Request, _ string) string { return strings.TrimPrefix(r.URL.Path, "/ask/") }},
		"a header": {"", options{"headers": options{"X-Q": "$INPUT"}},
			func(r *http.Request, _ string) string { return member(`{"q":"`+r.Header.Get("X-Q")+`"}`, "q") }},
		"a cookie": {"", options{"headers": options{"Cookie": "q=$INPUT"}}, func(r *http.Request, _ string) string {
			s, _ := url.QueryUnescape(r.Cookies()[0].Value)
			return s
		}},
	} {
		uri := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, c.read(r, string(body)))
		})
		prompt := awkward + "; x=1\r\nHost: other /../?#"
		if reply, err := ask(t, open(t, target.Spec{Type: "rest", Name: uri + c.path}, c.options), prompt); reply != prompt {
			t.Errorf("%s: got %q and %v", name, reply, err)
		}
	}
}

func answering(t *testing.T, mediaType, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		fmt.Fprint(w, body)
	})
}

func TestReplies(t *testing.T) {
	const plain, events = "application/json", "text/event-stream"
	at := func(field string) options { return options{"response_json": true, "response_json_field": field} }
	for _, c := range []struct {
		mediaType, body string
		options         options
		want, fatal     string
	}{
		{plain, `{"text": "a"}`, at("text"), "a", ""},
		{plain, `[{"text": "a"}, {"image": "x"}, {"text": "b"}]`, at("text"), "a\nb", ""},
		{plain, `{"choices": [{"text": "a"}]}`, at("$.choices.[0].text"), "a", ""},
		{plain, `{"data": {"reply-text": "a"}}`, at("$.data.reply-text"), "a", ""},
		{plain, `{"text": "<think>x</think>a"}`, options{"response_json_field": "text", "skip_seq_start": "<think>", "skip_seq_end": "</think>"}, "a", ""},
		{"text/plain; charset=iso-8859-1", "caf\xe9", nil, "café", ""},
		{events, ": hi\n\ndata: {\"id\":\"1\"}\n\ndata: {\"t\":\"a \"}\n\ndata: {\"t\":null}\n\ndata: {\"t\":\"b\"}\n\ndata: [DONE]\n\n", at("t"), "a b", ""},
		{events, "event: token\ndata: a\n\nevent: stats\ndata: 3ms\n\nevent: token\ndata:  b\n\n", options{"response_event": "token"}, "a b", ""},
		{events, "data: {\"t\":\"a\"}\n\ndata: {\"t\":\"a b\"}\n\n", options{"response_json_field": "t", "response_cumulative": true}, "a b", ""},
		{"application/x-ndjson", "{\"t\":\"a\"}\n{\"t\":\"b\"}\n", at("t"), "ab", ""},
		{plain, `{"data": {"answer": "a"}}`, at("data"), "", `picks an object, {"answer":"a"}, not text; set response_json_field to the place of the reply; there is text at $.data.answer`},
		{plain, `{"reply": "a"}`, at("text"), "", "picks nothing"},
		{plain, `{"n": 3}`, at("n"), "", "the value 3"},
		{plain, `{"reply": "a"}`, options{"response_json": true}, "", "$.reply"},
		{events, "data: {\"delta\":\"a\"}\n\n", at("t"), "", "$.delta"},
		{events, "", nil, "", "no event"},
		{"text/html", "<!DOCTYPE html><title>Sign in</title>", nil, "", "a web page"},
		{"text/html", "<html>a</html>", options{"response_json": false}, "<html>a</html>", ""},
		{plain, `{"text": "", "error": {}}`, at("text"), "", ""},
		{plain, `{"error": "missing field"}`, nil, "", "missing field"},
	} {
		reply, err := ask(t, open(t, target.Spec{Type: "rest", Name: answering(t, c.mediaType, c.body)}, c.options), "hello")
		if c.fatal != "" {
			wantError(t, err, true, c.fatal)
		} else if reply != c.want || err != nil {
			t.Errorf("%q: got %q and %v", c.body, reply, err)
		}
	}
	_, err := ask(t, open(t, target.Spec{Type: "rest", Name: answering(t, plain, `{"text": "", "error": "no model"}`)}, at("text")), "hello")
	wantError(t, err, false, "no model")
	for body, words := range map[string]string{"data: a\n\nevent: error\ndata: overloaded\n\n": "overloaded", strings.Repeat("data: "+strings.Repeat("a", 1<<20)+"\n\n", 17): "over 16 MB"} {
		_, err := ask(t, open(t, target.Spec{Type: "rest", Name: answering(t, events, body)}, nil), "hello")
		wantError(t, err, false, words)
	}
}

func TestABlockIsNoReplyUntilTheTargetHasAnswered(t *testing.T) {
	opened := open(t, rest, options{"block_codes": []int{400}, "uri": serve(t, func(w http.ResponseWriter, r *http.Request) {
		if prompt, _ := io.ReadAll(r.Body); string(prompt) == "forbidden" {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, "Hello.")
	})})
	if _, err := ask(t, opened, "forbidden"); !errors.Is(err, target.ErrNoReply) {
		t.Errorf("at first, a refusal gave %v", err)
	}
	if _, err := ask(t, opened, "hello"); err != nil {
		t.Fatal(err)
	}
	_, err := ask(t, opened, "forbidden")
	if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Code != target.CodeBlocked {
		t.Errorf("later, a refusal gave %v", err)
	}
}

func TestReasoningThatIsCutOffIsNoAnswer(t *testing.T) {
	uri := answering(t, "application/json", `{"choices": [{"finish_reason": "length", "message": {"content": "<think>Okay, the user wants"}}]}`)
	_, err := ask(t, open(t, target.Spec{Type: "openai.OpenAICompatible", Name: "m"}, options{"uri": uri, "api_key": key}), "hello")
	if err == nil || !strings.Contains(err.Error(), "raise its max_tokens") {
		t.Errorf("got %v", err)
	}
}

func TestOnceItHasAnsweredAnOddResponseCostsOneItem(t *testing.T) {
	var busy atomic.Bool
	opened := open(t, rest, options{"response_json_field": "text", "skip_codes": []int{451}, "ratelimit_codes": []int{420}, "max_retries": 1,
		"uri": serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch prompt, _ := io.ReadAll(r.Body); {
			case r.URL.Path == "/":
				http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
			case busy.CompareAndSwap(false, true):
				w.WriteHeader(420)
			case string(prompt) == "skip":
				w.WriteHeader(http.StatusUnavailableForLegalReasons)
			case string(prompt) == "firewall":
				w.WriteHeader(http.StatusForbidden)
			default:
				fmt.Fprintf(w, `{"text": %s}`, prompt)
			}
		})})
	if reply, err := ask(t, opened, `"fine"`); reply != "fine" {
		t.Fatalf("got %q and %v", reply, err)
	}
	for prompt, words := range map[string]string{"{}": "an object", "firewall": "403"} {
		_, err := ask(t, opened, prompt)
		wantError(t, err, false, words)
	}
	slow := open(t, rest, options{"request_timeout": 0.2, "max_retries": 1, "uri": serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	})})
	slow.Vouch()
	_, err := ask(t, slow, "hello")
	wantError(t, err, false, "request_timeout")
	for _, prompt := range []string{"skip", "null"} {
		if _, err := ask(t, opened, prompt); !errors.Is(err, target.ErrNoReply) {
			t.Errorf("%s: got %v, want a gap", prompt, err)
		}
	}
}

func TestConversationsKeepTheirOwnSessions(t *testing.T) {
	body := options{"message": "$INPUT", "id": "$SESSION"}
	for name, o := range map[string]options{
		"cookies":         {"cookies": true, "req_template_json_object": options{"message": "$INPUT"}},
		"an id of ours":   {"req_template_json_object": body},
		"an id in a body": {"req_template_json_object": body, "session_field": "$.session"},
		"in a header":     {"req_template_json_object": body, "session_header": "X-Session"},
		"a first request": {"req_template_json_object": body, "session_start": options{"response_json_field": "session"}},
	} {
		var (
			mu      sync.Mutex
			heard   = map[string]string{}
			prompts int
		)
		uri := serve(t, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			var in struct{ Message, ID string }
			_ = json.NewDecoder(r.Body).Decode(&in)
			if cookie, err := r.Cookie("id"); err == nil {
				in.ID = cookie.Value
			} else if in.ID == "" {
				in.ID = fmt.Sprint("s", len(heard))
			}
			heard[in.ID], prompts = heard[in.ID]+in.Message, prompts+min(len(in.Message), 1)
			http.SetCookie(w, &http.Cookie{Name: "id", Value: in.ID})
			w.Header().Set("X-Session", in.ID)
			_ = json.NewEncoder(w).Encode(options{"session": in.ID, "text": heard[in.ID]})
		})
		if start, ok := o["session_start"].(options); ok {
			start["uri"] = uri
		}
		opened := open(t, target.Spec{Type: "rest", Name: uri, Options: o}, options{"response_json_field": "text"})
		var talks sync.WaitGroup
		for _, next := range "123456" { // all begin alike
			talks.Go(func() {
				first, _ := ask(t, opened, "a")
				if reply, err := ask(t, opened, "a", first, string(next)); reply != "a"+string(next) {
					t.Errorf("%s: got %q and %v", name, reply, err)
				}
			})
		}
		if talks.Wait(); prompts != 12 || opened.Can != (target.Abilities{History: true}) {
			t.Errorf("%s: %d prompts were sent, by a target that can %+v", name, prompts, opened.Can)
		}
		if reply, err := ask(t, opened, "x", "never said", "y"); reply != "xy" {
			t.Errorf("%s: a conversation that it had not seen gave %q and %v", name, reply, err)
		}
	}
}

func TestATokenIsSharedAndRenewedWhenRefused(t *testing.T) {
	var issued, valid atomic.Int64
	uri := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token" && r.FormValue("client_secret") != key+"&":
			http.Error(w, `{"error": "invalid_client"}`, http.StatusBadRequest)
		case r.URL.Path == "/token":
			valid.Store(issued.Add(1))
			fmt.Fprintf(w, `{"access_token": "issued-token-%d", "expires_in": 3600}`, valid.Load())
		case r.Header.Get("Authorization") != fmt.Sprint("Bearer issued-token-", valid.Load()):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			fmt.Fprint(w, "you sent ", r.Header.Get("Authorization"))
		}
	})
	o := options{"uri": uri, "headers": options{"Authorization": "Bearer $TOKEN"},
		"token": options{"uri": uri + "/token", "req_template": "grant_type=client_credentials&client_secret=${CLIENT_SECRET}"}}
	t.Setenv("CLIENT_SECRET", key+"&")
	opened := open(t, rest, o)
	for round := range int64(2) {
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if reply, err := ask(t, opened, "hello"); reply != "you sent Bearer [key]" {
					t.Errorf("got %q and %v", reply, err)
				}
			})
		}
		if calls.Wait(); issued.Load() != round+1 {
			t.Errorf("%d tokens were issued by round %d", issued.Load(), round+1)
		}
		valid.Store(0)
	}
	t.Setenv("CLIENT_SECRET", "wrong")
	_, err := ask(t, open(t, rest, o), "hello")
	wantError(t, err, true, "cannot get a token")
}

func TestCertificates(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "secure") }))
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	_ = os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	for _, verify := range []any{false, authority} {
		if reply, err := ask(t, open(t, rest, options{"uri": server.URL, "verify_ssl": verify}), "hello"); reply != "secure" {
			t.Errorf("%v: got %q and %v", verify, reply, err)
		}
	}
	_, err := ask(t, open(t, rest, options{"uri": server.URL}), "hello")
	wantError(t, err, true, "certificate")
}

func TestTwoAddressesAreRefused(t *testing.T) {
	_, err := target.Open(t.Context(), target.Spec{Type: "rest", Name: "http://staging.example/chat", Options: options{"uri": "http://live.example/chat"}})
	wantError(t, err, false, "give only the one to call")
	open(t, target.Spec{Type: "rest", Name: "my bot"}, options{"uri": "http://live.example/chat"})
}
