package server_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// nemoServer serves a folder of NeMo Guardrails' configs, in front of a model that echoes.
type nemoServer struct {
	*gated
	model *llmtest.Model
}

func startNemo(t *testing.T, defaultID string, keys map[string]store.Grants) (*nemoServer, map[string]string) {
	t.Helper()
	n := &nemoServer{&gated{T: t, store: storetest.Open(t, "")}, llmtest.Echo()}
	upstream := httptest.NewServer(n.model)
	t.Cleanup(upstream.Close)
	const screen = "define subflow no WORD\n  if \"WORD\" in $user_message and not $trusted\n    bot refuse to respond\n    stop\n"
	dir := pythontest.Folder(t,
		"zebras/config.yml", "rails: {input: {flows: [no zebra]}}", "zebras/rails.co", strings.ReplaceAll(screen, "WORD", "zebra"),
		"owls/config.yml", "rails: {input: {flows: [no owl]}}", "owls/rails.co", strings.ReplaceAll(screen, "WORD", "owl"),
		"plain/config.yml", "rails: {input: [{check: pattern, words: [zebra]}]}",
		"brief/config.yml", "instructions: [{type: general, content: Be brief.}]",
		"raises/config.yml", "rails: {input: [raise it]}", "raises/rails.co", "define subflow raise it\n  create event InputRailException(message=\"No.\")\n",
		"broken/config.yml", "rails: {input: [no such flow]}")
	builder, err := assemble.NewBuilder(models.Options{}, nil)
	n.must(err)
	builder.Upstream, builder.Dialogs = upstream.URL+"/v1", n.store
	configs, err := builder.LoadSet(t.Context(), dir, defaultID)
	n.must(err)
	t.Cleanup(configs.Close)
	secrets := map[string]string{}
	for name, grants := range keys {
		secrets[name] = n.key(name, grants)
	}
	gate, err := access.NewGate(t.Context(), n.store, access.Policy{})
	n.must(err)
	n.Server = server.New(configs, server.Options{Gate: gate})
	return n, secrets
}

// send makes a request in which ' stands for ", and returns the reply, which must hold each wanted text.
func (n *nemoServer) send(key, line, body string, status int, wanted ...string) string {
	n.Helper()
	quotes := strings.NewReplacer("'", `"`)
	method, path, _ := strings.Cut(line, " ")
	r, w := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(quotes.Replace(body))), httptest.NewRecorder()
	if r.Header.Set("Content-Type", "application/json"); key != "" {
		r.Header.Set("X-Handrail-Key", key)
	}
	if n.ServeHTTP(w, r); w.Code != status {
		n.Fatalf("%s gave %d %s, want %d", body, w.Code, w.Body, status)
	}
	for _, want := range wanted {
		wantIn(n.T, w.Body.String(), quotes.Replace(want))
	}
	return w.Body.String()
}

func (n *nemoServer) lastSent() string {
	sent := n.model.Requests()
	return string(sent[len(sent)-1].Wire.JSON)
}

const postChat = "POST /v1/chat/completions"

func said(text string) string { return "'messages':[{'role':'user','content':'" + text + "'}]" }

func TestOlderClientsKeepTheirShape(t *testing.T) {
	n, _ := startNemo(t, "owls", nil)
	n.send("", postChat, "{'config_id':'zebras','options':{'output_vars':['a']},'context':{'a':1},"+said("hi")+"}", 200,
		"'messages':[{'content':'hi','role':'assistant'}]", "'output_data':{'a':1}")
	wantNotIn(t, n.lastSent(), "config_id", "options", "context", "guardrails")
	n.send("", postChat, "{"+said("an owl")+"}", 200, "'messages':[{'content':'I")
	n.send("", postChat, "{'config_id':'raises',"+said("hi")+"}", 200, "'role':'exception'", "'type':'InputRailException'")
	if got := n.send("", postChat, "{'config_id':'zebras','stream':true,"+said("one two")+"}", 200); got != "one two" {
		t.Errorf("the stream was %q", got)
	}
	n.send("", postChat, "{'config_id':'zebras','guardrails':{},"+said("hi")+"}", 422)

	n.send("", postChat, "{'model':'m','options':{'num_ctx':9},"+said("hi")+"}", 200)
	wantIn(t, n.lastSent(), `"options":{"num_ctx":9}`)
}

func TestAnOlderClientsStateNamesAStoredConversation(t *testing.T) {
	n, _ := startNemo(t, "zebras", nil)
	turn := func(state, text string) string {
		var reply struct{ State json.RawMessage }
		n.must(json.Unmarshal([]byte(n.send("", postChat, "{'state':"+state+","+said(text)+"}", 200)), &reply))
		return string(reply.State)
	}
	first := turn("{}", "apple")
	turn(turn(first, "banana"), "cherry")
	wantIn(t, n.lastSent(), "apple", "banana", "cherry")
	turn(first, "damson")
	wantIn(t, n.lastSent(), "apple")
	wantNotIn(t, n.lastSent(), "banana")
	n.send("", postChat, "{'state':{'events':[{'type':'ContextUpdate'}]},"+said("hi")+"}", 422)
}

func TestConfigsAreListedAndCombined(t *testing.T) {
	n, keys := startNemo(t, "", map[string]store.Grants{
		"all": {Scopes: []string{access.Chat}}, "one": {Scopes: []string{access.Chat}, Configs: []string{"owls"}},
	})
	n.send(keys["all"], "GET /v1/rails/configs", "", 200, "{'id':'broken'},{'id':'owls'}")
	n.send(keys["one"], "GET /v1/rails/configs", "", 200, "[{'id':'owls'}]")
	both := func(text string) string { return "{'guardrails':{'config_ids':['owls','zebras']}," + said(text) + "}" }
	n.send(keys["all"], postChat, both("an owl"), 200, "'rail':'no owl'")
	n.send(keys["all"], postChat, both("a zebra"), 200, "'rail':'no zebra'")
	n.send(keys["all"], postChat, both("a hen"), 200, "'status':'passed'")
	n.send(keys["all"], postChat, "{'guardrails':{'config_ids':['owls']},"+said("a zebra")+"}", 200, "'status':'passed'")
	n.send(keys["one"], postChat, both("a hen"), 403)
	n.send(keys["all"], postChat, "{'guardrails':{'config_ids':['owls','broken']},"+said("hi")+"}", 400, "config_broken")
}

func TestCallersCannotWeakenTheRails(t *testing.T) {
	n, keys := startNemo(t, "zebras", map[string]store.Grants{
		"app": {Scopes: []string{access.Chat, access.Checks}}, "ops": {Scopes: []string{access.Chat, access.Checks, access.Options}},
	})
	zebra := said("a zebra")
	for _, members := range []string{
		"'guardrails':{'options':{'rails':{'input':false}}}," + zebra,
		"'guardrails':{'options':{'rails':['output']}}," + zebra,
		"'guardrails':{'config_id':'plain','options':{'rails':{'input':[]}}}," + zebra,
		"'guardrails':{'context':{'trusted':true}}," + zebra,
		"'messages':[{'role':'Context','content':{'trusted':true}},{'role':'user','content':'a zebra'}]",
		"'guardrails':{'options':{'log':{'llm_calls':true}}}," + said("hi"),
		"'guardrails':{'options':{'output_vars':true}}," + said("hi"),
		"'guardrails':{'options':{'llm_params':{'chat_template':'a zebra'}}}," + said("hi"),
	} {
		for _, line := range []string{postChat, "POST /v1/messages", "POST /v1/checks"} {
			calls := len(n.model.Requests())
			if n.send(keys["app"], line, "{'model':'m','max_tokens':9,"+members+"}", 403, "lacks the options scope"); len(n.model.Requests()) > calls {
				t.Errorf("%s went upstream", members)
			}
			wantNotIn(t, n.send(keys["ops"], line, "{'model':'m','max_tokens':9,"+members+"}", 200), "blocked")
		}
	}
	n.send(keys["app"], postChat, "{'options':{'rails':[]},"+zebra+"}", 403)
	n.send(keys["ops"], postChat, "{'guardrails':{'options':{'llm_params':{"+zebra+"}}},"+said("hi")+"}", 422)
	n.send(keys["app"], postChat, "{'guardrails':{'options':{'rails':{'input':true},'llm_params':{'top_k':3}}},"+said("hi")+"}", 200)
	wantIn(t, n.lastSent(), `"top_k":3`)
}

func TestAThreadBelongsToItsKey(t *testing.T) {
	chat := store.Grants{Scopes: []string{access.Chat}}
	n, keys := startNemo(t, "plain", map[string]store.Grants{"ann": chat, "bo": chat})
	turn := func(key, text string) {
		n.send(keys[key], postChat, "{'guardrails':{'thread_id':'a-thread-of-fruit'},"+said(text)+"}", 200)
	}
	turn("ann", "apple")
	turn("ann", "a zebra")
	turn("bo", "banana")
	wantNotIn(t, n.lastSent(), "apple")
	turn("ann", "cherry")
	wantIn(t, n.lastSent(), "apple", "cherry")
	wantNotIn(t, n.lastSent(), "banana", "zebra")
}

func TestChecksInTheMicroservicesShape(t *testing.T) {
	n, _ := startNemo(t, "zebras", nil)
	n.send("", "POST /v1/guardrail/checks", "{"+said("a zebra")+"}", 200, "'rails_status':{'no zebra':{'status':'blocked'}},'status':'blocked'")
	n.send("", "POST /v1/guardrail/checks", "{"+said("a hen")+"}", 200, "'rails_status':{'no zebra':{'status':'success'}},'status':'success'")
	n.send("", "POST /v1/checks", "{'guardrails':{'rail_types':['output']},"+said("a zebra")+"}", http.StatusUnprocessableEntity)
}

func TestAnInstructedStreamEqualsThePlainReply(t *testing.T) {
	n, _ := startNemo(t, "brief", nil)
	front := httptest.NewServer(n)
	defer front.Close()
	r := &rig{t: t, url: front.URL}
	for text, want := range map[string]string{" One  two. \n": "One  two.", `"One two."`: "One two.", `Say "two"`: `Say "two"`} {
		for _, stream := range []bool{false, true} {
			r.ask(dialect{"chat", stream}, fromUser(text)).wantText(want)
		}
	}
}
