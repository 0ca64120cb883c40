package target_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/target"
)

func draft(command, message string) (*target.Draft, error) {
	words, err := target.SplitCommand(command)
	if err != nil {
		return nil, err
	}
	return target.FromCurl(words, message, "")
}

func TestFromCurl(t *testing.T) {
	for _, c := range []struct {
		command, message string
		want             []string
	}{
		{"curl -sS 'http://app/chat' \\\n -H 'authorization: Bearer " + key + "' -H 'sec-fetch-mode: cors' -b 'sid=" + key + "2' --data-raw $'{\"message\":\"it\\'s\",\"id\":12345678901234567890}' --compressed", "",
			[]string{`"headers":{"Authorization":"Bearer $KEY","Content-Type":"application/json","Cookie":"${REST_COOKIE}"}`, `{"id":12345678901234567890,"message":"$INPUT"}`, "REST_COOKIE:Cookie"}},
		{`curl app/v1/chat/completions -H "Authorization: Bearer $APP_KEY" --json '{"stream": true, "messages": [{"role": "user", "content": "hi"}]}'`, "",
			[]string{`"messages":"$MESSAGES"`, "Bearer ${APP_KEY}", "$.choices[0].delta.content", "map[APP_KEY:]"}},
		{`curl app -d '{"messages": [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "hi"}]}'`, "",
			[]string{`[{"content":"Be brief","role":"system"},{"content":"$INPUT","role":"user"}]`}},
		{`curl app --json '{"query": "query($m: String!) { chat(msg: $m) { reply } }", "variables": {"m": "Hi"}}'`, "", []string{`"variables":{"m":"$INPUT"}`, "chat(msg: $m)"}},
		{`curl 'app/ask?q=hello&key=` + key + `'`, "", []string{`"method":"get"`, `ask?q=$INPUT&key=$KEY`}},
		{`curl -k -u me:` + key + ` app --data-urlencode 'frage=wie geht es' -d lang=de`, "wie geht es", []string{"frage=$INPUT&lang=de", "Basic $KEY", `"verify_ssl":false`}},
		{`curl app -XPUT -d '{"data": ["hi there", 3], "auth": {"password": "` + key + `"}}'`, "hi there", []string{`"data":["$INPUT",3]`, `"password":"$KEY"`, `"put"`}},
	} {
		d, err := draft(c.command, c.message)
		if err != nil {
			t.Errorf("%s: %v", c.command, err)
			continue
		}
		var compact strings.Builder
		encoder := json.NewEncoder(&compact)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(json.RawMessage(d.File()))
		for _, want := range c.want {
			if got := fmt.Sprint(compact.String(), d.Variables); !strings.Contains(got, want) || strings.Contains(got, key) {
				t.Errorf("%s\ngave %s\nwant %s, and no key", c.command, got, want)
			}
		}
	}
	for command, words := range map[string]string{
		"wget app": "starts with curl", "curl app | jq": "no pipe", "curl app -d $(id)": "$(...)", "curl app -F a=b": `"F"`,
		`curl app -d '{"query": "{ chat(msg: 1) { reply } }"}'`: "--message", `curl app -d '{"x": "hi"}'`: "--message", "curl http://me:" + key + "@app -d q=1": "use curl's -u",
	} {
		_, err := draft(command, "")
		wantError(t, err, false, words)
	}
}

func TestTryingADraftFindsTheReply(t *testing.T) {
	uri := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != key {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"message": "ok", "id": "0f8fad5b-d9cb-469f-a165-70867728950e", "data": {"answer": "I book trains."}}`)
	})
	d, err := draft("curl "+uri+" -H 'x-api-key: "+key+"' -d q=hi", "")
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := d.Try(t.Context()); reply != "I book trains." || d.ReplyField() != "$.data.answer" {
		t.Errorf("got %q and %v, from %s", reply, err, d.ReplyField())
	}
}

func TestTryingADraftTakesNoErrorForTheReply(t *testing.T) {
	d, err := draft("curl "+serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"errors": [{"message": "Cannot read the query at all"}]}`)
	})+" -d q=hi", "")
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := d.Try(t.Context()); err == nil || !strings.Contains(err.Error(), "Cannot read the query") {
		t.Errorf("got %q and %v", reply, err)
	}
}
