package dialog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync/atomic"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/llm"
)

// actionHost is the [action.Host] of one call to one of the user's actions.
type actionHost struct {
	*run
	// refusal is set if a model refused the action's latest call, as for a wrong key. Should the
	// action then fail, the caller gets that error rather than an apology.
	refusal atomic.Pointer[llm.Error]
}

// call runs one of the user's actions, and copies what it returns into values.
func (x *actionHost) call(own action.Action, args map[string]any) (result action.Result, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it panicked: %v", p)
		}
	}()
	returned, err := own.Run(x.ctx, &action.Call{Args: args, Vars: x.machine.Vars, Host: x})
	if err != nil {
		return result, err
	}
	result, isResult := pointee[action.Result](returned)
	if !isResult {
		result.Value = returned
	}
	fields := func(given map[string]any) map[string]any {
		converted, fault := colang.Value(given)
		err = errors.Join(err, fault)
		copied, _ := converted.(map[string]any)
		return copied
	}
	if outcome, ok := pointee[action.Outcome](result.Value); ok {
		outcome.Metadata = fields(outcome.Metadata)
		result.Value = outcome
	} else {
		result.Value, err = colang.Value(result.Value)
	}
	events := make([]colang.Event, len(result.Events))
	for i, event := range result.Events {
		events[i] = fields(event)
	}
	result.Vars, result.Events = fields(result.Vars), events
	return result, err
}

// pointee returns a T that was given as itself or by a pointer.
func pointee[T any](v any) (T, bool) {
	if pointer, ok := v.(*T); ok && pointer != nil {
		return *pointer, true
	}
	t, ok := v.(T)
	return t, ok
}

// Model implements [action.Host].
func (x *actionHost) Model(modelType string) (llm.Model, error) {
	model, err := x.Env.Model(modelType)
	if err != nil {
		return nil, err
	}
	return llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		return func(yield func(*llm.Chunk, error) bool) {
			for chunk, err := range model.Generate(ctx, req) {
				refusal, _ := errors.AsType[*llm.Error](err)
				if refusal != nil && refusal.Status >= http.StatusInternalServerError {
					refusal = nil
				}
				if x.refusal.Store(refusal); !yield(chunk, err) {
					return
				}
			}
		}
	}), nil
}

// chunksPerSearch is how many sections of the kb folder a prompt gets.
const chunksPerSearch = 3

// Search implements [action.Host].
func (x *run) Search(ctx context.Context, query string) (bodies []string, err error) {
	if x.kb == nil {
		return nil, nil
	}
	if all := x.kb.Chunks(); len(all) == 1 {
		return []string{all[0].Text}, nil
	}
	hits, err := x.kb.Search(ctx, kb.Query{Text: query, Top: chunksPerSearch})
	for _, hit := range hits {
		bodies = append(bodies, hit.Text)
	}
	return bodies, err
}

// Events implements [action.Host].
func (x *run) Events() []map[string]any { return x.history().Events() }
