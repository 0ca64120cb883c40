package guard

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// ask calls the guarded model, and hands each chunk to take.
func (r *run) ask(req *llm.Request, take func(*llm.Chunk) error) error {
	r.paid = true
	exchange := r.trace.Exchange
	var answered llm.Collector
	if exchange != nil {
		exchange.Forwarded = req
		defer func() { exchange.Answered = answered.Reply() }()
	}
	chunks := traced(r.ctx, "main", r.Model, req)
	if r.Composes && req.Route == "" {
		chunks = r.Model.Generate(r.ctx, req)
	}
	for chunk, err := range chunks {
		if err != nil {
			return err
		}
		if exchange != nil {
			answered.Add(chunk)
		}
		if err := take(chunk); err != nil {
			return err
		}
	}
	return nil
}

// traced records a call in the context's trace. The step ends with the model's last chunk, and
// so leaves out the time that rails then spend on it.
func traced(ctx context.Context, modelType string, model llm.Model, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return func(yield func(*llm.Chunk, error) bool) {
		step, began := trace.Step{Kind: trace.ModelStep, Name: modelType, Model: req.Model}, time.Now()
		origin, t := trace.OriginOf(ctx), trace.From(ctx)
		step.Rail, step.Stage, step.Task = origin.Rail, origin.Stage, origin.Task
		var reply llm.Collector
		defer func() {
			if t.Explanation != nil {
				step.Detail = &trace.Detail{Prompt: promptText(req), Completion: reply.Reply().Text()}
			}
			t.Add(began, step)
		}()
		for chunk, err := range model.Generate(ctx, req) {
			step.Duration = time.Since(began)
			if err != nil {
				step.Error = err.Error()
			} else {
				step.Model = cmp.Or(step.Model, chunk.Model)
				step.Usage.Update(chunk.Usage)
				if t.Explanation != nil {
					reply.Add(chunk)
				}
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
}

func promptText(req *llm.Request) string {
	if len(req.Messages) == 1 {
		return TextOf(req.Messages[0])
	}
	var lines []string
	for _, m := range req.Messages {
		lines = append(lines, "["+string(m.Role)+"]", TextOf(m))
	}
	return strings.Join(lines, "\n")
}

// ForChecks wraps a model that checks may call. Values masked in the current request stay
// masked in the call, which joins its trace. The main model is called as the caller would.
func ForChecks(modelType string, model llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		r, guarded := ctx.Value(runKey{}).(*run)
		if !guarded {
			return func(yield func(*llm.Chunk, error) bool) {
				yield(nil, errors.New("a check must call its model with the context that it was given"))
			}
		}
		req = r.masked(req)
		if modelType == "main" {
			r.asCaller(req)
		}
		return traced(ctx, modelType, model, req)
	})
}

// masked returns a copy of a request with the values masked so far hidden in it.
func (r *run) masked(req *llm.Request) *llm.Request {
	req = req.Clone()
	for _, m := range req.Messages {
		for i := range m.Parts {
			if part := &m.Parts[i]; !part.Sealed {
				smp := wholeSample(part.Text, isJSON(part.Text))
				part.Text = text.Apply(part.Text, r.hideKnown(smp, false))
			}
		}
	}
	return req
}

// asCaller gives a further call the caller's model, key and family of protocols.
func (r *run) asCaller(req *llm.Request) {
	if r.received.Route != embeddingsRoute {
		req.Model = cmp.Or(req.Model, r.received.Model)
	}
	req.Header = r.received.Header.Clone()
	req.Header.Del("Idempotency-Key") // or the provider would repeat its first answer
	if req.Wire.Protocol == "" && provider.FamilyOf(r.received.Wire.Protocol) == provider.Anthropic {
		req.Wire.Protocol = r.received.Wire.Protocol
	}
}
