package record

import (
	"context"
	"iter"

	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Request is one request's place in the record. It belongs to the goroutine that reads the answer.
type Request struct {
	Trace *trace.Trace
	// Guard is the one that the request goes through.
	Guard *guard.Guard
	// KeyName names the caller's API key.
	KeyName string
	// Keys are the provider keys that the request involves, which must not be stored.
	Keys []string

	recorder *Recorder
	// audited holds the action that has been recorded for each step, and status the status.
	audited []string
	status  trace.Status
	// entered counts the steps that have been looked through for checks' own entries.
	entered int
	// pending are the commits that the reply has yet to wait for. One is nil if it was turned away.
	pending []*batch[*store.Audit]
	// paid says that the model has been called.
	paid bool
}

type contextKey struct{}

// Begin starts recording a request, whose exported fields must be set, and returns the context to
// run it in. A nil recorder records nothing.
func (r *Recorder) Begin(ctx context.Context, q *Request) context.Context {
	ctx = trace.Into(ctx, q.Trace)
	if q.recorder = r; r == nil {
		return ctx
	}
	if !r.options.NoTraces && r.options.Content != None {
		q.Trace.Exchange = new(trace.Exchange)
	}
	return context.WithValue(ctx, contextKey{}, q)
}

// Audited passes an answer on, holding each chunk or error until all that the rails have done
// before it is on record. If that fails, so does the answer.
func (q *Request) Audited(ctx context.Context, answer iter.Seq2[*llm.Chunk, error]) iter.Seq2[*llm.Chunk, error] {
	if !q.audits() {
		return answer
	}
	return func(yield func(*llm.Chunk, error) bool) {
		for chunk, err := range answer {
			if failure := q.Audit(ctx); failure != nil {
				yield(nil, failure)
				return
			}
			if !yield(chunk, err) || err != nil {
				return
			}
		}
		if failure := q.Audit(ctx); failure != nil {
			yield(nil, failure)
		}
	}
}

// Overlap wraps the model that a guard stands in front of, so that what the input rails did is
// committed while the model works, and the reply seldom has to wait.
func Overlap(model llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		if q, _ := ctx.Value(contextKey{}).(*Request); q != nil && q.audits() {
			if q.recorder.Err() == nil {
				q.submit()
			} else if err := q.Audit(ctx); err != nil { // rather than pay for an answer that will be withheld
				return func(yield func(*llm.Chunk, error) bool) { yield(nil, err) }
			}
			q.paid = true
		}
		return model.Generate(ctx, req)
	})
}

// End hands the request over to be stored. Its trace must not be used afterwards.
func (q *Request) End() {
	r := q.recorder
	if q.audits() {
		q.submit() // the caller may have left before a rail's last action
	}
	if r != nil && !r.options.NoTraces && r.traces.add(q, q.weight()) == nil {
		r.tracesDropped.Add(1)
	}
}
