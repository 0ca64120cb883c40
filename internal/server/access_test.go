package server_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const helloBody = `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"hello ann@example.com"}]}`

// gated is a server of the configs "a" and "b", behind a gate.
type gated struct {
	*testing.T
	*server.Server
	store *store.Store
	// upstreamSaw is the URL and header of the last request that went upstream.
	upstreamSaw string
}

func (g *gated) must(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func startGated(t *testing.T, policy access.Policy) *gated {
	t.Helper()
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", assemble.UpstreamKeyVariable} {
		t.Setenv(name, "")
	}
	g, model, dir := &gated{T: t, store: storetest.Open(t, "")}, llmtest.Echo(), t.TempDir()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.upstreamSaw = fmt.Sprint(r.URL, r.Header)
		model.ServeHTTP(w, r)
	}))
	t.Cleanup(upstream.Close)
	for _, id := range []string{"a", "b"} {
		g.must(os.Mkdir(filepath.Join(dir, id), 0o700))
		g.must(os.WriteFile(filepath.Join(dir, id, "config.yml"), []byte("rails: {input: [{check: pii, action: mask}]}"), 0o600))
	}
	builder, err := assemble.NewBuilder(models.Options{}, nil)
	g.must(err)
	builder.Upstream = upstream.URL + "/v1"
	configs, err := builder.LoadSet(t.Context(), dir, "a")
	g.must(err)
	if policy.Networked && !policy.AllowAnonymous {
		if _, err := access.NewGate(t.Context(), g.store, policy); !errors.Is(err, access.ErrNoKeys) {
			t.Fatalf("a networked gate with no keys gave %v", err)
		}
		g.key("first", store.Grants{Scopes: []string{access.Metrics}})
	}
	gate, err := access.NewGate(t.Context(), g.store, policy)
	g.must(err)
	g.Server = server.New(configs, server.Options{Gate: gate, Console: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusOK)
		_, _ = io.WriteString(w, "the console")
	})})
	return g
}

func (g *gated) key(name string, grants store.Grants) string {
	secret, _, err := access.Create(g.Context(), g.store, name, grants)
	g.must(err)
	return secret
}

// call makes a request, such as "GET /metrics". header is names and values in turn.
func (g *gated) call(line string, header ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, "http://localhost:8000"+path, strings.NewReader(helloBody))
	for pair := range slices.Chunk(header, 2) {
		if r.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			r.Host = pair[1]
		}
	}
	w := httptest.NewRecorder()
	g.ServeHTTP(w, r)
	return w
}

func (g *gated) want(status int, line string, header ...string) *httptest.ResponseRecorder {
	g.Helper()
	w := g.call(line, header...)
	if w.Code != status {
		g.Errorf("%s with %q gave %d %s, want %d", line, header, w.Code, w.Body, status)
	}
	return w
}

func TestEveryRouteNeedsItsScope(t *testing.T) {
	g := startGated(t, access.Policy{Networked: true})
	right, tooSmall := map[string]string{}, map[string]string{}
	for _, scope := range access.Scopes() {
		others := slices.DeleteFunc(access.Scopes(), func(s string) bool { return s == scope || s == access.Admin })
		right[scope], tooSmall[scope] = g.key(scope, store.Grants{Scopes: []string{scope}}), g.key("not "+scope, store.Grants{Scopes: others})
	}
	wrong := right[access.Admin][:40] + strings.Repeat("0", 15)
	var open []string
	for _, route := range g.Routes() {
		if route.Path == "/{$}" { // it checks for itself, so as to send its page with the refusal
			route.Scope = access.Admin
		}
		line := strings.NewReplacer("{config}", "b", "{deployment}", "m", "{$}", "").Replace(route.Method + " " + route.Path)
		if route.Method == "" {
			line = "POST" + line + "api/playground"
		}
		if route.Scope == "" {
			open = append(open, line)
			g.want(200, line)
			continue
		}
		g.upstreamSaw = ""
		g.want(401, line)
		g.want(401, line, "Authorization", "Bearer a-providers-key")
		g.want(401, line, "Authorization", "Bearer "+wrong)
		g.want(403, line, "Authorization", "Bearer "+tooSmall[route.Scope])
		if g.upstreamSaw != "" {
			t.Errorf("a refused %s went upstream", line)
		}
		for _, key := range []string{right[route.Scope], right[access.Admin]} {
			if w := g.call(line, "Authorization", "Bearer "+key); w.Code != 200 && w.Code != 400 { // one body does not suit every protocol
				t.Errorf("%s with the right key gave %d %s", line, w.Code, w.Body)
			}
		}
	}
	if want := []string{"GET /healthz", "GET /v1/health", "GET /readyz", "GET /openapi.json", "GET /console/assets/"}; !slices.Equal(open, want) {
		t.Errorf("these need no key: %q", open)
	}
	for _, line := range []string{"GET /console/assets/../api/traces", "GET //console/api/traces", "POST /console/assets/x", "GET /console"} {
		if w := g.call(line); strings.Contains(w.Body.String(), "the console") {
			t.Errorf("%s reached the console", line)
		}
	}
}

func TestAHandrailKeyNeverGoesUpstream(t *testing.T) {
	g := startGated(t, access.Policy{})
	key := g.key("web", store.Grants{Scopes: []string{access.Chat}})
	for _, header := range [][]string{
		{"Authorization", "bearer " + key}, {"X-Api-Key", key}, {"Api-Key", key, "Authorization", "Bearer " + key, "X-Note", "k=" + key},
		{"X-Handrail-Key", key, "Authorization", "Bearer a-providers-key"}, {"Authorization", "Bearer " + key, "X-Api-Key", "a-providers-key"},
	} {
		g.want(200, "POST /v1/chat/completions?api-key="+key+"&kept=1", header...)
		passesOwn := strings.Contains(fmt.Sprint(header), "a-providers-key")
		if saw := g.upstreamSaw; strings.Contains(saw, key) || !strings.Contains(saw, "?kept=1") || strings.Contains(saw, "a-providers-key") != passesOwn {
			t.Errorf("with %q the upstream saw %s", header, saw)
		}
	}
}

func TestAKeysConfigsAndRate(t *testing.T) {
	g := startGated(t, access.Policy{})
	onlyB := []string{"X-Api-Key", g.key("b", store.Grants{Scopes: []string{access.Chat, access.Checks}, Configs: []string{"b"}})}
	g.want(200, "POST /c/b/v1/checks", onlyB...)
	for _, line := range []string{"POST /v1/checks", "POST /c/a/v1/messages", "POST /c/none/v1/checks", "GET /c/a/v1/models", "GET /v1/models"} {
		g.want(403, line, onlyB...)
	}
	slow := []string{"X-Api-Key", g.key("slow", store.Grants{Scopes: []string{access.Checks}, Requests: 2, Seconds: 3600})}
	g.want(200, "POST /v1/checks", slow...)
	g.want(200, "POST /v1/checks", slow...)
	g.want(401, "POST /v1/checks", "X-Api-Key", "hr_unknown") // which has the keys read again
	if wait := g.want(429, "POST /v1/checks", slow...).Header().Get("Retry-After"); len(wait) != 4 || wait > "1800" || wait < "1700" {
		t.Errorf("Retry-After is %q, want about 1800", wait)
	}
	g.want(200, "POST /c/b/v1/checks", onlyB...)
}

func TestAKeylessServerKeepsOutWebPages(t *testing.T) {
	g := startGated(t, access.Policy{Hosts: []string{"guard.example.com"}})
	for _, line := range []string{"POST /v1/checks", "GET /", "GET /console/api/traces", "GET /metrics"} {
		for _, host := range []string{"localhost", "127.0.0.1:1", "[::1]:8000", "app.localhost", "Guard.example.com:443"} {
			g.want(200, line, "Host", host)
		}
		for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example", "handrail"} {
			g.want(403, line, "Host", host)
		}
		g.want(200, line, "Origin", "http://localhost:8000")
		g.want(200, line, "Origin", "https://guard.example.com")
		for _, origin := range []string{"https://other.example", "null", "http://localhost:3000"} {
			g.want(403, line, "Origin", origin)
		}
	}
}

func TestAnonymousCallersNeverGetTheConsoleOnANetwork(t *testing.T) {
	g := startGated(t, access.Policy{Networked: true, AllowAnonymous: true})
	g.want(200, "POST /v1/checks", "Host", "handrail:8000")
	g.want(403, "POST /v1/checks", "Host", "other.example")
	g.want(401, "GET /")
	g.want(401, "GET /console/api/traces")
	g.want(200, "GET /console/api/traces", "X-Api-Key", g.key("ops", store.Grants{Scopes: []string{access.Admin}}))
}

func TestOpenAPIDescribesTheRealRoutes(t *testing.T) {
	g := startGated(t, access.Policy{})
	source := g.want(200, "GET /openapi.json").Body.String()
	var api struct {
		Paths map[string]map[string]json.RawMessage
	}
	g.must(json.Unmarshal([]byte(source), &api))
	var described, served []server.Route
	for path, item := range api.Paths {
		for _, method := range []string{"get", "post"} {
			var operation struct{ Security []map[string][]string }
			if json.Unmarshal(item[method], &operation) != nil {
				continue
			}
			route := server.Route{Method: strings.ToUpper(method), Path: path}
			if len(operation.Security) > 0 {
				route.Scope = operation.Security[0]["bearer"][0]
			}
			if described = append(described, route); item["servers"] == nil {
				route.Path = "/c/{config}" + path
				described = append(described, route)
			}
		}
	}
	asV1 := strings.NewReplacer("/openai/deployments/{deployment}/", "/v1/", "/openai/v1/", "/v1/", "/openai/", "/v1/")
	for _, route := range g.Routes() {
		if route.Path = asV1.Replace(route.Path); route.Path != "/{$}" && !strings.HasPrefix(route.Path, "/console/") {
			if served = append(served, route); !slices.Contains(described, route) {
				t.Errorf("%v is not described", route)
			}
		}
	}
	for _, route := range described {
		if !slices.Contains(served, route) {
			t.Errorf("%v is not served", route)
		}
	}

	decode := func(text string) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		g.must(err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	g.must(compiler.AddResource("api.json", decode(source)))
	for name, value := range map[string]any{
		"ChecksRequest": decode(helloBody),
		"ChecksReply":   decode(g.want(200, "POST /v1/checks").Body.String()),
		"Outcome":       decode(g.want(200, "POST /v1/chat/completions").Body.String()).(map[string]any)["guardrails"],
		"Error":         decode(g.want(400, "POST /c/none/v1/messages").Body.String()),
	} {
		schema, err := compiler.Compile("api.json#/components/schemas/" + name)
		g.must(err)
		g.must(schema.Validate(value))
	}
}
