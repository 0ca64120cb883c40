package guard

import (
	"context"
	"errors"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/llm"
)

// Terms are what holds for one request beside its config.
type Terms struct {
	// Skips, if set, says whether a rail is to pass over the text now at hand.
	Skips func(*Rail) bool
	// Scope stands for whatever else slow checks read. Their verdicts are kept apart by it.
	Scope string
}

type termsKey struct{}

// With returns a context that carries a request's terms.
func With(ctx context.Context, terms Terms) context.Context {
	return context.WithValue(ctx, termsKey{}, terms)
}

// Screen runs the rails on text that comes up while a request is under way: documents that the
// guarded model retrieves, or a message that a rail writes. The stage is retrieval or output, and
// the context is the one that the model or the check was given. It returns the texts as the rails
// leave them. Its error ends the request as any rail's does, if it is passed on.
func Screen(ctx context.Context, stage check.Stage, texts ...string) ([]string, error) {
	r, guarded := ctx.Value(runKey{}).(*run)
	if !guarded {
		return nil, errors.New("text can be screened only during a request")
	}
	screened := make([]string, len(texts))
	for i, text := range texts {
		var err error
		if screened[i], err = r.screen(ctx, stage, text); r.trace.Shadow {
			r.wouldEnd(err)
			screened[i] = text
		} else if err != nil {
			return nil, err
		}
	}
	return screened, nil
}

func (r *run) screen(ctx context.Context, stage check.Stage, text string) (string, error) {
	defer func(outer context.Context) { r.ctx = outer }(r.ctx)
	r.ctx = ctx
	known := r.prompt
	if known == nil { // the way in is not finished, so none of the request may be shown
		known = &prompt{request: &llm.Request{}, verbatim: r.received}
	}
	p := &passage{site: siteRetrieved, pieces: []piece{{text: &text}}}
	p.subject = subject{stage: stage, kind: config.KindDocument, part: llm.Part{Kind: llm.Document}, context: settled{known}}
	var groups []group
	if stage == check.StageOutput {
		p.kind, p.part, groups = config.KindAssistant, textPart, r.plan.outbound[siteAnswer]
	} else {
		for i := range r.plan.phases {
			groups = append(groups, r.plan.phases[i].sites[siteRetrieved]...)
		}
	}
	if err := r.guardPassage(groups, p); err != nil {
		return "", err
	}
	if text != "" {
		known.remember(p)
	}
	return text, nil
}

// settled is a [turnSource] for a request that has been through the way in.
type settled struct{ *prompt }

func (s settled) digest() digest {
	hash := conversationHash{request: s.request}
	return hash.upTo(len(s.request.Messages))
}

// Refusal returns the message of the rail that blocked, if that is what an error of [Screen] is.
func Refusal(err error) (message string, blocked bool) {
	if halt, ok := errors.AsType[*stop](err); ok {
		return halt.message, true
	}
	return "", false
}
