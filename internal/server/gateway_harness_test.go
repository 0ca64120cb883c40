package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// The gateway tests go the whole way: a client, the gateway and a scripted upstream, all on
// loopback. Each runs over every protocol, plain and streamed.

const refusal = "I'm sorry, I can't respond to that."

var placeholder = regexp.MustCompile(`<[A-Z_]+_[0-9a-f]{4,}>`)

// dialect is a protocol and a way to be answered.
type dialect struct {
	protocol string
	stream   bool
}

var paths = map[string]string{"chat": "/v1/chat/completions", "messages": "/v1/messages", "responses": "/v1/responses"}

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	t.Helper()
	for _, protocol := range []string{"chat", "messages", "responses"} {
		for name, stream := range map[string]bool{"plain": false, "streamed": true} {
			t.Run(protocol+"/"+name, func(t *testing.T) { test(t, dialect{protocol, stream}) })
		}
	}
}

func eachStream(t *testing.T, test func(*testing.T, dialect)) {
	t.Helper()
	for _, protocol := range []string{"chat", "messages", "responses"} {
		t.Run(protocol, func(t *testing.T) { test(t, dialect{protocol, true}) })
	}
}

type gatewaySetup struct {
	config   string
	upstream http.Handler
	checks   []check.Spec
	shadow   bool
	options  server.Options
}

// rig is a running gateway, with all that its upstream was sent.
type rig struct {
	t   *testing.T
	url string

	mu   sync.Mutex
	sent []string
}

func startRig(t *testing.T, setup gatewaySetup) *rig {
	t.Helper()
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", assemble.UpstreamKeyVariable} {
		t.Setenv(name, "")
	}
	r := &rig{t: t}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		r.sent = append(r.sent, string(body))
		r.mu.Unlock()
		req.Body = io.NopCloser(bytes.NewReader(body))
		setup.upstream.ServeHTTP(w, req)
	}))
	t.Cleanup(upstream.Close)

	builder, err := assemble.NewBuilder(models.Options{}, setup.checks)
	if err != nil {
		t.Fatal(err)
	}
	builder.Upstream, builder.Shadow, builder.MaskKey = upstream.URL+"/v1", setup.shadow, []byte("a key for tests")
	path := ""
	if setup.config != "" {
		path = filepath.Join(t.TempDir(), "test.yml")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(setup.config, "$UPSTREAM", builder.Upstream)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	configs, err := builder.LoadSet(t.Context(), path, "")
	if err != nil {
		t.Fatal(err)
	}
	gateway := httptest.NewServer(server.New(configs, setup.options))
	t.Cleanup(gateway.Close)
	r.url = gateway.URL
	return r
}

func guarded(t *testing.T, config string, upstream http.Handler, checks ...check.Spec) *rig {
	t.Helper()
	return startRig(t, gatewaySetup{config: config, upstream: upstream, checks: checks})
}

func (r *rig) upstreamGot() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string(nil), r.sent...)
}

// lastSent returns the last body sent upstream, with Go's HTML escapes undone.
func (r *rig) lastSent() string {
	r.t.Helper()
	sent := r.upstreamGot()
	if len(sent) == 0 {
		r.t.Fatal("nothing reached the upstream")
	}
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(sent[len(sent)-1])
}

func (r *rig) wantCalls(want int) {
	r.t.Helper()
	if sent := r.upstreamGot(); len(sent) != want {
		r.t.Fatalf("the upstream was called %d times, want %d: %q", len(sent), want, sent)
	}
}

// outcome is an answer as a client sees it.
type outcome struct {
	t      *testing.T
	reply  *llm.Reply
	err    error
	status int
	header http.Header
	// raw is every byte of the body.
	raw string
}

type tap struct {
	body   bytes.Buffer
	answer *http.Response
}

func (w *tap) RoundTrip(req *http.Request) (*http.Response, error) {
	answer, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		w.answer = answer
		answer.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(answer.Body, &w.body), answer.Body}
	}
	return answer, err
}

func (r *rig) client(d dialect, transport http.RoundTripper) llm.Model {
	base, _ := provider.ParseURL(r.url + "/v1")
	return &provider.Client{Endpoint: provider.Endpoint{Family: provider.FamilyOf(d.protocol), BaseURL: base, Key: "callers-key"}, Transport: transport}
}

func (d dialect) request(req llm.Request) *llm.Request {
	req.Stream, req.Wire.Protocol = d.stream, d.protocol
	if req.Model == "" {
		req.Model = "test-model"
	}
	return &req
}

func (r *rig) send(d dialect, req llm.Request) outcome {
	r.t.Helper()
	var wire tap
	reply, err := llm.Collect(r.client(d, &wire).Generate(r.t.Context(), d.request(req)))
	if wire.answer == nil {
		r.t.Fatal(err)
	}
	return outcome{t: r.t, reply: reply, err: err, status: wire.answer.StatusCode, header: wire.answer.Header, raw: wire.body.String()}
}

func (r *rig) ask(d dialect, messages ...llm.Message) outcome {
	r.t.Helper()
	return r.send(d, llm.Request{Messages: messages})
}

// post sends bytes, for what a well-behaved client would not write.
func (r *rig) post(path, body string, header ...string) outcome {
	r.t.Helper()
	req, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.url+path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	answer, err := http.DefaultClient.Do(req)
	if err != nil {
		r.t.Fatal(err)
	}
	defer answer.Body.Close()
	raw, _ := io.ReadAll(answer.Body)
	return outcome{t: r.t, status: answer.StatusCode, header: answer.Header, raw: string(raw)}
}

func (o outcome) wantText(want string) {
	o.t.Helper()
	if o.err != nil || o.reply.Text() != want {
		o.t.Fatalf("got %q, error %v; want %q\n%s", o.reply.Text(), o.err, want, o.raw)
	}
}

func (o outcome) wantBlocked(message string) {
	o.t.Helper()
	if o.err != nil || !strings.HasSuffix(o.reply.Text(), message) || !strings.Contains(o.raw, `"status":"blocked"`) {
		o.t.Fatalf("got %q, error %v; want a block with %q\n%s", o.reply.Text(), o.err, message, o.raw)
	}
	if o.reply.Choices[0].Has(llm.ToolCall) {
		o.t.Fatalf("a blocked answer has a tool call:\n%s", o.raw)
	}
}

// wantError also holds the body to the protocol's shape.
func (o outcome) wantError(protocol string, status int, says string) {
	o.t.Helper()
	var body struct {
		Type  string
		Error struct{ Type, Message string }
	}
	if err := json.Unmarshal([]byte(o.raw), &body); err != nil || o.status != status || !strings.Contains(body.Error.Message, says) ||
		body.Error.Type == "" || (body.Type == "error") != (protocol == "messages") {
		o.t.Fatalf("got %d %s; want %d in the shape of %s, saying %q", o.status, o.raw, status, protocol, says)
	}
}

func (o outcome) calls() (calls []llm.Part) {
	o.t.Helper()
	if o.err != nil {
		o.t.Fatal(o.err)
	}
	for _, part := range o.reply.Choices[0].Parts {
		if part.Kind == llm.ToolCall {
			calls = append(calls, part)
		}
	}
	return calls
}

func wantIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("%q is missing from:\n%s", want, text)
		}
	}
}

// randomID matches the ids of messages and traces, which may spell anything.
var randomID = regexp.MustCompile(`_[A-Z2-7]{26}"|"[0-9a-f]{32}"`)

func wantNotIn(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	text = randomID.ReplaceAllString(text, `"`)
	for _, bad := range unwanted {
		if strings.Contains(strings.ToLower(text), strings.ToLower(bad)) {
			t.Fatalf("%q should not be in:\n%s", bad, text)
		}
	}
}

func fromUser(text string) llm.Message   { return llm.Say(llm.User, text) }
func fromModel(text string) llm.Message  { return llm.Say(llm.Assistant, text) }
func fromSystem(text string) llm.Message { return llm.Say(llm.System, text) }

func toolCall(id, tool, arguments string) llm.Message {
	return llm.Message{Role: llm.Assistant, Parts: llmtest.Call(id, tool, arguments).Parts}
}

func toolResult(id, text string) llm.Message {
	return llm.Message{Role: llm.ToolRole, Parts: []llm.Part{{Kind: llm.ToolResult, ID: id, Text: text}}}
}

func saying(text string) *llmtest.Model {
	return llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Text(text) })
}

func byCharacter(text string) []string { return strings.Split(text, "") }

func rawUpstream(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// custom makes a check with no parameters.
func custom(name string, traits check.Traits, judge check.Func) check.Spec {
	return check.Define(name, "A check for tests.", struct{}{}, func(context.Context, check.Env, struct{}) (check.Check, check.Traits, error) {
		return judge, traits, nil
	})
}
