// Package webhook is the check that asks a service of your own over HTTP.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/bridge"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/trace"
)

const (
	longestReply = 64 << 20
	// mostAsks bounds the calls to a model that one verdict may take.
	mostAsks = 8
)

type params struct {
	URL          string            `json:"url" required:"true" jsonschema:"Where to post each text."`
	KeyVariable  string            `json:"api_key_env_var" jsonschema:"The environment variable that holds a key, which is sent as a bearer token."`
	Headers      map[string]string `json:"headers" jsonschema:"More headers for each call."`
	Params       map[string]any    `json:"params" jsonschema:"Settings of your own, which are sent with each text."`
	May          []check.Action    `json:"may" enum:"rewrite,answer,retry" jsonschema:"What the service may do beside reporting a hit. Anything else that it tries is an error."`
	Conversation bool              `json:"conversation" jsonschema:"Send the messages too. As an input rail the service is then called once for a turn, and may return new messages."`
}

// Spec describes the webhook check.
func Spec() check.Spec {
	return check.Define("webhook", `Posts the text to a service of your own, which answers with a verdict.

The service gets JSON with "stage" and "text", and answers 200 with at least "hit": true or false. It may also mark spans, rewrite, answer, ask for a retry, have a model called, and add to the trace and the audit record: docs/plugins.md has the contract. Any other status, a redirect, or a reply that breaks the contract is an error, never a pass.`,
		params{}, build)
}

type webhook struct {
	params
	header http.Header
	client *http.Client
	models bridge.Models
}

func build(_ context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
	if u, err := url.Parse(p.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, check.Traits{}, check.ParamErrorf("url", "must start with http:// or https://")
	}
	w := &webhook{params: p, models: env.Model, header: http.Header{"Content-Type": {"application/json"}}, client: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute},
	}}
	// A check has no effects to repeat, so net/http may try again on a connection that had gone stale.
	w.header["Idempotency-Key"] = nil
	for name, value := range p.Headers {
		w.header.Set(name, value)
	}
	if key := os.Getenv(p.KeyVariable); key != "" {
		w.header.Set("Authorization", "Bearer "+key)
	} else if p.KeyVariable != "" {
		return nil, check.Traits{}, check.ParamErrorf("api_key_env_var", "%s is not set", p.KeyVariable)
	}
	traits := check.Traits{May: p.May, PerTurn: p.Conversation, History: p.Conversation && slices.Contains(p.May, check.Rewrite)}
	if p.Conversation {
		traits.Stages = []check.Stage{check.StageInput, check.StageToolCall, check.StageOutput}
	}
	if slices.Contains(p.May, check.Retry) {
		traits.Scope = check.Content
	}
	return w, traits, nil
}

func (w *webhook) Close() error {
	w.client.CloseIdleConnections()
	return nil
}

// kept is what the service asked to be reminded of during one request.
type kept struct {
	sync.Mutex
	state json.RawMessage
}

type keptKey struct{ url string }

func (w *webhook) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	q := question{Stage: in.Stage, Kind: in.Part.Kind, Text: in.Part.Text, Tool: in.Part.Name, Question: in.Turn.Question, Params: w.Params}
	if t := trace.From(ctx); t != nil {
		q.TraceID = t.ID
	}
	if w.Conversation {
		q.Messages = bridge.Show(in.Turn.Request.Messages)
	}
	memory := check.Keep(in.Turn, keptKey{w.URL}, func() (*kept, func()) { return &kept{}, nil })
	var audit []map[string]any
	for range mostAsks + 1 {
		memory.Lock()
		q.State = jsondoc.Raw(memory.state)
		memory.Unlock()
		v, err := w.post(ctx, &q)
		if err != nil {
			return check.Result{}, err
		}
		if v.State != nil {
			memory.Lock()
			memory.state = v.State
			memory.Unlock()
		}
		for _, step := range v.Steps {
			step.Record(ctx)
		}
		if audit = append(audit, v.Audit...); v.Ask == nil {
			v.Audit = audit
			return v.result(in, &w.params)
		}
		if len(q.Answers) == mostAsks {
			break
		}
		answer, err := w.models.Ask(ctx, v.Ask)
		if err != nil {
			return check.Result{}, fmt.Errorf("the model that the webhook asked: %w", err)
		}
		q.Answers = append(q.Answers, answer.Text)
	}
	return check.Result{}, fmt.Errorf("the webhook asked a model more than %d times for one verdict", mostAsks)
}

func (w *webhook) post(ctx context.Context, q *question) (*verdict, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(jsondoc.Encode(q)))
	if err != nil {
		return nil, err
	}
	req.Header = w.header.Clone()
	reply, err := w.client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok { // its text has the URL, which may hold a key
		return nil, fmt.Errorf("the webhook could not be reached: %w", failed.Err)
	} else if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the webhook answered with the status %d", reply.StatusCode)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, reply.Body, longestReply))
	if err != nil {
		return nil, fmt.Errorf("reading the webhook's reply: %w", err)
	}
	return parseVerdict(body)
}
