package bridge

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Question is a call to one of the config's models.
type Question struct {
	// Model is read by [Models.Find].
	Model       string    `json:"model"`
	Messages    []Message `json:"messages"`
	Temperature *float64  `json:"temperature"`
	MaxTokens   int       `json:"max_tokens"`
	Stop        []string  `json:"stop"`
	JSON        bool      `json:"json"`
	// Params go into the body of the request as they are.
	Params map[string]any `json:"params"`
}

// Answer is the model's reply to a [Question].
type Answer struct {
	Text string `json:"text"`
	llm.Usage
}

// Models returns a config's model of the given type.
type Models func(modelType string) (llm.Model, error)

// Find returns the model of a type, which is main by default. An id in Dataiku's form,
// provider:connection:name, that is no type of the config's means the main model's provider under
// that name.
func (models Models) Find(id string) (model llm.Model, name string, err error) {
	model, err = models(cmp.Or(id, "main"))
	if fields := strings.SplitN(id, ":", 3); err != nil && len(fields) == 3 {
		model, err = models("main")
		name = fields[2]
	}
	return model, name, err
}

// Ask puts a question to its model. ctx must be that of the check or action which asks.
func (models Models) Ask(ctx context.Context, q *Question) (*Answer, error) {
	model, name, err := models.Find(q.Model)
	if err != nil {
		return nil, err
	}
	req := &llm.Request{Model: name, Params: llm.Params{Temperature: q.Temperature, MaxTokens: q.MaxTokens, Stop: q.Stop, Extra: q.Params}}
	if req.Messages, err = Merge(nil, q.Messages); err != nil {
		return nil, err
	}
	if q.JSON {
		req.Params.Format = &llm.Format{}
	}
	reply, err := llm.Collect(model.Generate(ctx, req))
	if err != nil {
		return nil, err
	}
	return &Answer{Text: reply.Text(), Usage: reply.Usage}, nil
}

// Step is a piece of outside work that has just ended.
type Step struct {
	Name       string         `json:"name"`
	Seconds    float64        `json:"seconds"`
	Error      string         `json:"error"`
	Attributes map[string]any `json:"attributes"`
}

// Record adds the step to the context's trace.
func (s *Step) Record(ctx context.Context) {
	took := time.Duration(max(0, min(s.Seconds, 24*60*60)) * float64(time.Second))
	trace.From(ctx).Add(time.Now().Add(-took), trace.Step{Kind: trace.CustomStep, Name: s.Name, Duration: took, Error: s.Error, Attributes: s.Attributes})
}
