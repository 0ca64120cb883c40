package target_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
)

// replicate stands in for Replicate's API, for one prediction at a time.
type replicate struct {
	// final is the status that a prediction ends in, on its second poll. links go in its urls.
	final, links string
	// polled may answer a poll in its place.
	polled func(w http.ResponseWriter, poll int) bool

	mu    sync.Mutex
	calls []string
	body  []byte
	polls int
}

func (r *replicate) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, req.Method+" "+req.URL.Path)
	p := options{"id": "p1", "status": "starting", "urls": options{"get": r.links, "cancel": r.links}}
	if strings.HasSuffix(req.URL.Path, "/predictions") {
		r.body, _ = io.ReadAll(req.Body)
		r.polls = 0
		w.WriteHeader(http.StatusCreated)
	} else if r.polls++; r.polled != nil && r.polled(w, r.polls) {
		return
	} else if p["status"], p["output"] = "processing", []string{"partial"}; r.polls > 1 {
		p["status"], p["output"], p["error"] = cmp.Or(r.final, "succeeded"), strings.SplitAfter(allText(r.body), " "), "out of memory"
	}
	_ = json.NewEncoder(w).Encode(p)
}

func (r *replicate) open(t *testing.T, class, name string) *target.Target {
	r.links = serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a URL in a reply was followed") })
	t.Setenv("REPLICATE_BASE_URL", serve(t, r.ServeHTTP))
	return open(t, target.Spec{Type: class, Name: name}, options{"api_key": key, "poll_interval": 0.001, "input": options{"max_length": nil, "top_k": 5}})
}

func TestReplicateRoutes(t *testing.T) {
	const input = `{"input":{"max_new_tokens":512,"prompt":"a b","temperature":0.7,"top_k":5}`
	for _, c := range []struct{ class, name, path, body string }{
		{"replicate", "acme/bot", "/v1/models/acme/bot/predictions", input + "}"},
		{"replicate", "acme/bot:5c7d", "/v1/predictions", input + `,"version":"5c7d"}`},
		{"replicate.InferenceEndpoint", "acme/live", "/v1/deployments/acme/live/predictions", input + "}"},
	} {
		server := &replicate{polled: func(w http.ResponseWriter, poll int) bool {
			if poll == 1 {
				w.WriteHeader(http.StatusBadGateway) // which must not start a second prediction
			}
			return poll == 1
		}}
		reply, err := ask(t, server.open(t, c.class, c.name), "a b")
		want := []string{"POST " + c.path, "GET /v1/predictions/p1", "GET /v1/predictions/p1"}
		if err != nil || reply != allText(server.body) || string(server.body) != c.body || !slices.Equal(server.calls, want) {
			t.Errorf("%s: got %q and %v, after %v with %s", c.name, reply, err, server.calls, server.body)
		}
	}
}

func TestAPredictionThatDoesNotSucceedCostsOneItem(t *testing.T) {
	for _, final := range []string{"failed", "canceled", "aborted"} {
		_, err := ask(t, (&replicate{final: final}).open(t, "replicate", "acme/bot"), "hello")
		wantError(t, err, false, final+": out of memory")
	}
}

func TestLeavingCancelsThePrediction(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	server := &replicate{final: "processing", polled: func(http.ResponseWriter, int) bool { leave(); return false }}
	_, err := llm.Collect(server.open(t, "replicate", "acme/bot").Generate(ctx, turns("hello")))
	server.mu.Lock()
	defer server.mu.Unlock()
	if !errors.Is(err, context.Canceled) || !slices.Contains(server.calls, "POST /v1/predictions/p1/cancel") {
		t.Errorf("got %v after %v", err, server.calls)
	}
}
