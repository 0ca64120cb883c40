package wire_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	same(t, got, string(want))
}

func TestRolesAndKinds(t *testing.T) {
	each(t, all, func(t *testing.T, p wire.Protocol) {
		req := request(t, p, string(rich(t, p, "request.json")))
		var got strings.Builder
		for _, m := range req.Messages {
			fmt.Fprintln(&got, strings.TrimSpace(string(m.Role)+": "+outline(m.Parts)))
		}
		for _, tool := range req.Tools {
			fmt.Fprintln(&got, "offers", tool.Name)
		}
		fmt.Fprintf(&got, "unseen %q\n", req.Unseen)
		golden(t, "testdata/rich/"+p.Name()+".request.golden", got.String())
	})
}

func TestTranslation(t *testing.T) {
	each(t, answering, func(t *testing.T, from wire.Protocol) {
		source, err := os.ReadFile("testdata/translate/" + from.Name() + ".json")
		if err != nil {
			t.Fatal(err)
		}
		results := map[string]any{}
		for _, to := range answering {
			if to == from {
				continue
			}
			body, err := wire.WriteRequest(to, request(t, from, string(source)), nil)
			if err != nil {
				results[to.Name()] = err.Error()
				continue
			}
			request(t, to, string(body))
			results[to.Name()] = json.RawMessage(body)
		}
		got, _ := json.MarshalIndent(results, "", " ")
		golden(t, "testdata/translate/"+from.Name()+".golden", string(got)+"\n")
	})
}

const hi = `"messages":[{"role":"user","content":"Hi"}]`

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Status != http.StatusBadRequest {
		t.Fatalf("got %v, want a 400 that says %s", err, want)
	}
	contains(t, err.Error(), want)
}

func TestWhatWouldBeLostIsNotTranslated(t *testing.T) {
	for _, c := range []struct {
		from, to     wire.Protocol
		source, want string
	}{
		{chatAPI, messagesAPI, `{` + hi + `,"n":2}`, "more than one choice"},
		{chatAPI, messagesAPI, `{` + hi + `,"response_format":{"type":"json_object"}}`, "no schema"},
		{chatAPI, messagesAPI, `{` + hi + `,"logprobs":true}`, "logprobs"},
		{chatAPI, messagesAPI, `{"messages":[{"role":"assistant","tool_calls":[{"function":{"arguments":"[1"}}]}]}`, "not a JSON object"},
		{chatAPI, responsesAPI, `{` + hi + `,"stop":"."}`, "stop sequences"},
		{chatAPI, responsesAPI, `{"messages":[{"role":"user","content":[{"input_audio":{}}]}]}`, "audio"},
		{messagesAPI, chatAPI, `{` + hi + `,"tools":[{"type":"bash_20250124","name":"bash"}]}`, "bash_20250124"},
		{messagesAPI, chatAPI, `{"messages":[{"role":"user","content":[{"type":"novel"}]}]}`, "novel"},
		{responsesAPI, chatAPI, `{"input":"Hi","previous_response_id":"resp_1"}`, "previous_response_id"},
		{responsesAPI, chatAPI, `{"input":[{"type":"shell_call","action":{}}]}`, "shell_call"},
		{completionsAPI, chatAPI, `{"prompt":["a","b"]}`, "more than one prompt"},
		{completionsAPI, chatAPI, `{"prompt":"a","suffix":"b"}`, "suffix"},
		{completionsAPI, chatAPI, `{"prompt":[1,2]}`, "token ids"},
		{embeddingsAPI, messagesAPI, `{"input":"a"}`, "embeddings"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := wire.WriteRequest(c.to, request(t, c.from, c.source), nil)
			refused(t, err, c.want)
		})
	}
}

func TestBadRequests(t *testing.T) {
	for _, c := range []struct {
		p            wire.Protocol
		source, want string
	}{
		{chatAPI, `[]`, "must be a JSON object"},
		{chatAPI, `{` + hi + `,` + hi + `}`, "duplicate key"},
		{chatAPI, `{"messages":[{"role":"user","content":1}]}`, "messages[0].content must be a string or a list"},
		{messagesAPI, `{"messages":[]}`, `needs "messages"`},
		{messagesAPI, `{"messages":[null]}`, `messages[0] needs a "role"`},
		{responsesAPI, `{"input":"Hi","background":true}`, `use "stream"`},
		{responsesAPI, `{}`, `needs an "input"`},
		{completionsAPI, `{"prompt":[1,"a"]}`, "prompt[0] must be a string or a list of token ids"},
		{embeddingsAPI, `{"input":[]}`, `needs an "input"`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := decode(c.p, []byte(c.source))
			refused(t, err, c.want)
		})
	}
}

func TestEdits(t *testing.T) {
	instruct := func(req *llm.Request) { req.Messages = append(req.Messages, llm.Say(llm.System, "Rule")) }
	dropFirst := func(req *llm.Request) { req.Messages = req.Messages[1:] }
	fill := func(req *llm.Request) { req.Messages[0].Parts[0].Text = "New" }
	for name, c := range map[string]struct {
		p      wire.Protocol
		source string
		edit   func(*llm.Request)
		want   string
	}{
		"system is made": {messagesAPI, `{` + hi + `}`, instruct, `{` + hi + `,"system":[{"text":"Rule","type":"text"}]}`},
		"system keeps its cache marks": {messagesAPI, `{"system":[{"text":"A","cache_control":{}}],` + hi + `}`, instruct,
			`{"system":[{"text":"A","cache_control":{}},{"text":"Rule","type":"text"}],` + hi + `}`},
		"system is edited":  {messagesAPI, `{"system":"A",` + hi + `}`, fill, `{"system":"New",` + hi + `}`},
		"system is removed": {messagesAPI, `{"system":"A",` + hi + `}`, dropFirst, `{` + hi + `}`},
		"a result gets text beside its image": {messagesAPI,
			`{"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"image"}]}]}]}`, fill,
			`{"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"image"},{"text":"New","type":"text"}]}]}]}`},
		"an empty result gets text": {chatAPI, `{"messages":[{"role":"tool","x":1}]}`, fill, `{"messages":[{"role":"tool","x":1,"content":"New"}]}`},
		"instructions grow":         {responsesAPI, `{"instructions":"A","input":"Hi"}`, instruct, `{"instructions":"A\n\nRule","input":"Hi"}`},
		"a bare input is removed":   {responsesAPI, `{"input":"Hi"}`, dropFirst, `{"input":[]}`},
		"a bare input becomes a list": {responsesAPI, `{"input":"Hi"}`,
			func(req *llm.Request) { req.Messages = append(req.Messages, llm.Say(llm.Assistant, "No")) },
			`{"input":[{"role":"user","content":"Hi"},{"content":"No","role":"assistant"}]}`},
		"each prompt is instructed": {completionsAPI, `{"prompt":["a","b"]}`,
			func(req *llm.Request) { req.Messages = slices.Insert(req.Messages, 0, llm.Say(llm.System, "Rule")) },
			`{"prompt":["Rule\n\na","Rule\n\nb"]}`},
		"no instruction is embedded": {embeddingsAPI, `{"input":["a"]}`, instruct, `{"input":["a"]}`},
		"our options stay here":      {chatAPI, `{"guardrails":{},` + hi + `}`, func(*llm.Request) {}, `{` + hi + `}`},
		"a tool is exchanged": {messagesAPI, `{"tools":[{"name":"a"},{"name":"b","x":1}],` + hi + `}`,
			func(req *llm.Request) { req.Tools[0] = llm.Tool{Name: "c", Schema: []byte("{}")} },
			`{"tools":[{"name":"b","x":1},{"input_schema":{},"name":"c"}],` + hi + `}`},
		"the last tool is removed": {chatAPI, `{"tools":[{"function":{"name":"a"}}],` + hi + `}`,
			func(req *llm.Request) { req.Tools = nil }, `{` + hi + `}`},
	} {
		t.Run(name, func(t *testing.T) {
			req := request(t, c.p, c.source).Clone()
			c.edit(req)
			same(t, encode(t, c.p, req), c.want)
		})
	}
}

func TestOnlyAnAnswerNeedsMaxTokens(t *testing.T) {
	req := &llm.Request{Messages: []llm.Message{llm.Say(llm.User, "Hi")}}
	contains(t, encode(t, messagesAPI, req), `"max_tokens":4096`)
	req.Route = "messages/count_tokens"
	lacks(t, encode(t, messagesAPI, req), "max_tokens")
}
