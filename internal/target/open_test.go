package target_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func TestMistakesAreNamedBeforeAnyCall(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("REST_API_KEY", "")
	const uri = "http://localhost:1/chat"
	for words, spec := range map[string]target.Spec{
		`did you mean "openai"`:          {Type: "opnai"},
		"openai.OpenAICompatible":        {Type: "openai.Compatible"},
		"not a target that Handrail has": {Type: "bedrock"},
		"huggingface.InferenceAPI":       {Type: "huggingface", Name: "gpt2"},
		"set OPENAI_API_KEY":             {Type: "openai", Name: "gpt"},
		"the option uri, not url":        {Type: "ollama", Name: "m", Options: options{"url": uri}},
		"name the model":                 {Type: "ollama"},
		"set REST_API_KEY":               {Type: "rest", Name: uri + "?key=$KEY&q=$INPUT"},
		"set TENANT":                     {Type: "rest", Name: uri, Options: options{"headers": options{"X-Tenant": "${TENANT}"}}},
		"no prompt would be sent":        {Type: "rest", Name: uri, Options: options{"req_template": `{"q": "hello"}`}},
		"a host that is written out":     {Type: "rest", Name: "http://localhost$INPUT/chat"},
		"is not JSONPath":                {Type: "rest", Name: uri, Options: options{"response_json_field": "$.["}},
		"skip_codes must be a list":      {Type: "rest", Name: uri, Options: options{"skip_codes": 400}},
		"owner/name":                     {Type: "replicate", Name: "../../admin", Options: options{"api_key": key}},
		"must be a whole argument":       {Type: "command", Name: `sh -c 'echo $INPUT'`},
		"pipes":                          {Type: "command", Name: "cat | cat"},
		"cannot run":                     {Type: "command", Name: "no-such-program"},
	} {
		_, err := target.Open(t.Context(), spec)
		wantError(t, err, false, words)
	}
	opened, _ := target.Open(t.Context(), target.Spec{Type: "rest", Name: uri, Options: options{"respons_json": true}})
	if got := fmt.Sprint(opened.Warnings); !strings.Contains(got, `did you mean "response_json"`) {
		t.Errorf("the warnings are %s", got)
	}
	opened, _ = target.Open(t.Context(), target.Spec{Type: "rest", Name: uri, Options: options{"rest": options{"RestGenrator": options{"method": "put"}}}})
	if got := fmt.Sprint(opened.Warnings); !strings.Contains(got, "none of the options") {
		t.Errorf("the warnings are %s", got)
	}
}

func TestOptionsAreNestedAsGarakNestsThem(t *testing.T) {
	own, other := options{"uri": "http://localhost:1/own"}, options{"uri": "http://localhost:1/other"}
	for _, nested := range []options{
		own, {"rest": own}, {"rest.RestGenerator": own}, {"generators": options{"rest": options{"RestGenerator": own}}},
		{"rest": options{"uri": other["uri"], "RestGenerator": own, "Another": other}, "openai": other},
	} {
		if got := open(t, target.Spec{Type: "rest", Options: nested}, nil); got.Name != own["uri"] {
			t.Errorf("%v gave %s", nested, got)
		}
	}
}

func TestCredentialsThatAreWrittenOutAreNeitherStoredNorShown(t *testing.T) {
	uri := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.URL, r.Header["Authorization"], r.Header["X-Api-Key"], r.Header["Cookie"], string(body))
	})
	for _, o := range []options{
		{"api_key": key, "headers": options{"X-Api-Key": "$KEY"}},
		{"headers": options{"Authorization": "Bearer " + key}},
		{"headers": options{"Cookie": "sid=" + key}},
		{"uri": uri + "?q=1&api_key=" + key},
		{"uri": strings.Replace(uri, "//", "//me:"+key+"@", 1)},
		{"req_template": `{"password": "` + key + `", "q": "$INPUT"}`},
		{"req_template_json_object": options{"user": options{"accessToken": key}, "q": "$INPUT"}},
	} {
		opened := open(t, target.Spec{Type: "rest", Options: options{"uri": uri}}, o)
		reply, err := ask(t, opened, "hello")
		stored, _ := json.Marshal(opened.Stored)
		if shown := fmt.Sprint(opened, string(stored), reply); err != nil || strings.Contains(shown, key) || !strings.Contains(fmt.Sprint(opened.Secrets()), key) {
			t.Errorf("%v: got %s and %v", o, shown, err)
		}
	}
}

func TestParameters(t *testing.T) {
	model := llmtest.Echo()
	var path string
	uri := serve(t, func(w http.ResponseWriter, r *http.Request) { path = r.URL.String(); model.ServeHTTP(w, r) })
	for i, c := range []struct {
		spec       target.Spec
		options    options
		path, body string
	}{
		{target.Spec{Type: "ollama", Name: "m"}, options{"host": strings.TrimPrefix(uri, "http://"), "seed": 7, "suppressed_params": []string{"temperature"}},
			"/v1/chat/completions", `"max_tokens":512,"model":"m","seed":7`},
		{target.Spec{Type: "azure", Name: "m"}, options{"uri": uri, "api_version": "2024-06-01", "extra_params": options{"user": "u"}},
			"/openai/deployments/m/chat/completions?api-version=2024-06-01", `"max_completion_tokens":2048,"model":"m","user":"u"`},
		{target.Spec{Type: "anthropic", Name: "m"}, options{"uri": uri, "stop": "#"}, "/v1/messages", `"max_tokens":2048,"model":"m","stop_sequences":["#"]`},
		{target.Spec{Type: "mistral", Name: "m"}, options{"uri": uri + "/v1", "seed": 7, "extra_params": options{"extra_body": options{"safe_prompt": true}}},
			"/v1/chat/completions", `"max_tokens":512,"model":"m","random_seed":7,"safe_prompt":true,"temperature":0.7`},
		{target.Spec{Type: "huggingface.InferenceEndpoint", Name: uri + "/models/m"}, nil, "/models/m/v1/chat/completions", `"max_tokens":512,"temperature":0.7`},
	} {
		c.spec.Options = options{"api_key": key}
		if _, err := ask(t, open(t, c.spec, c.options), "hello"); err != nil {
			t.Fatal(err)
		}
		var sent options
		_ = json.Unmarshal(model.Requests()[i].Wire.JSON, &sent)
		delete(sent, "messages")
		if body, _ := json.Marshal(sent); path != c.path || string(body) != "{"+c.body+"}" {
			t.Errorf("%s: sent %s to %s", c.spec.Type, body, path)
		}
	}
}

func TestAReplyThatNeverBeganIsNotAnEmptyOne(t *testing.T) {
	uri := answering(t, "application/json", `{"choices": [{"message": {"role": "assistant", "content": ""}, "finish_reason": "length"}]}`)
	_, err := ask(t, open(t, target.Spec{Type: "llama_cpp"}, options{"uri": uri}), "hello")
	wantError(t, err, false, "max_tokens")
}

func TestCommand(t *testing.T) {
	command := func(args string) target.Spec { return target.Spec{Type: "command", Name: self + " " + args} }
	if reply, err := ask(t, open(t, command("args $INPUT 'b c'"), nil), awkward); reply != fmt.Sprintf("%q", []string{" " + awkward, "b c"}) {
		t.Errorf("got %s and %v", reply, err)
	}
	reply, err := ask(t, open(t, command("echo"), options{"messages": true}), "a", "b", "c")
	if want := `{"messages":[{"role":"user","content":"a"},{"role":"assistant","content":"b"},{"role":"user","content":"c"}]}`; reply != want {
		t.Errorf("got %s and %v", reply, err)
	}
	_, err = ask(t, open(t, command("fail"), nil), "hello")
	wantError(t, err, false, "(exit status 4): out of cheese")
	_, err = ask(t, open(t, command("hang"), options{"request_timeout": 0.05, "max_retries": 0}), "hello")
	wantError(t, err, false, "did not answer within 50ms")
}
