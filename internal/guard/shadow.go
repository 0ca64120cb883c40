package guard

import (
	"errors"
	"slices"

	"github.com/handrail-llm/handrail/llm"
)

// shadow passes the request and its answer through untouched, and runs the rails on copies.
func (r *run) shadow(out *outlet) error {
	p, verdict := r.inbound(r.received)
	r.wouldEnd(verdict)
	if verdict == nil {
		r.forwarded = p.request
	}
	sent, err := r.informInShadow(withoutContext(r.received), p)
	if err != nil {
		return err
	}
	answer := r.newAnswer(p, true, func(*llm.Chunk) error { return nil })
	watching := verdict == nil && r.received.Route == ""

	err = r.ask(sent, func(chunk *llm.Chunk) error {
		if watching {
			copied := *chunk
			copied.Deltas = slices.Clone(chunk.Deltas)
			watching = !r.wouldEnd(answer.take(&copied))
		}
		return out.send(chunk)
	})
	if err == nil && watching {
		r.wouldEnd(answer.end())
	}
	return err
}

// wouldEnd records how an error would have ended the request, and reports whether there is one.
func (r *run) wouldEnd(err error) bool {
	if halt, ok := errors.AsType[*stop](err); ok {
		r.stoppedBy(halt)
	} else if err != nil {
		r.fail(err)
	}
	return err != nil
}
