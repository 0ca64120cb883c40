package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/mask"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// stop is a rail's decision that the text must go no further. It travels as an error.
type stop struct {
	rail string
	// action is block, answer, retry or drop.
	action  check.Action
	message string
	// asError answers with a 400 rather than with the message.
	asError bool

	// from is nil if no rail of the config stopped the text.
	from   *Rail
	result check.Result
	tool   string
	choice int
	// withheld are the chunks that will never be sent.
	withheld []*llm.Chunk
}

func (s *stop) Error() string { return "stopped by the rail " + s.rail }

// apply runs a group's steps on a sample, and returns the edits to make or a [*stop].
func (r *run) apply(g group, s *subject, smp *sample) ([]text.Edit, error) {
	if len(g) > 1 {
		return nil, r.applyAtOnce(g, s, smp)
	}
	if !r.applies(g[0], s) {
		return nil, nil
	}
	v := r.inspect(r.ctx, g[0].rail, s, smp)
	return r.act(g[0], s, smp, &v)
}

// applyAtOnce runs steps that only judge side by side, and acts on their verdicts in order.
func (r *run) applyAtOnce(g group, s *subject, smp *sample) error {
	ctx, cancel := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	frozen := *s
	frozen.context = freeze(s.context)
	verdicts := make([]chan verdict, len(g))
	for i, st := range g {
		if r.applies(st, s) {
			verdicts[i] = make(chan verdict, 1)
			own := *smp
			own.views = nil
			running.Go(func() { verdicts[i] <- r.inspect(ctx, st.rail, &frozen, &own) })
		}
	}
	for i, st := range g {
		if verdicts[i] != nil {
			v := <-verdicts[i]
			if _, err := r.act(st, s, smp, &v); err != nil {
				return err
			}
		}
	}
	return nil
}

// frozenTurn is a [turnSource] that several goroutines can read.
type frozenTurn struct {
	masked, verbatim *check.Turn
	sum              digest
}

func freeze(source turnSource) frozenTurn {
	return frozenTurn{source.turn(false), source.turn(true), source.digest()}
}

func (f frozenTurn) digest() digest { return f.sum }

func (f frozenTurn) turn(verbatim bool) *check.Turn {
	if verbatim {
		return f.verbatim
	}
	return f.masked
}

// act carries out a verdict, and records it.
func (r *run) act(st step, s *subject, smp *sample, v *verdict) (edits []text.Edit, err error) {
	var action check.Action
	if v.err == nil {
		action = st.actionOn(s, smp, &v.Result)
		edits, err = r.carryOut(action, st.rail, s, smp, v)
	}
	if v.err != nil {
		v.record.Error, action, edits = v.err.Error(), "", nil
		if err = nil; !st.rail.PassOnError || r.ctx.Err() != nil {
			err = r.checkFailed(st.rail, v.err)
		}
	} else {
		v.record.Hit, v.record.Score, v.record.Label, v.record.Reason = v.Hit, v.Score, v.Label, v.Reason
		v.record.Action = string(action)
	}
	if s.old && err != nil && action != "" && action != check.Drop {
		v.record.Action = actionLeaveOut
	}
	r.trace.Add(v.began, v.record)
	for _, entry := range v.Audit {
		r.trace.Add(time.Now(), trace.Step{Kind: trace.AuditStep, Name: st.rail.Name, Check: st.rail.Check, Stage: v.record.Stage, Attributes: entry})
	}
	r.note(st.rail, s, v, action)
	if len(edits) > 0 {
		r.modified(st.rail.Name)
	}
	return edits, err
}

// actionLeaveOut is what a trace says of a block in an earlier turn.
const actionLeaveOut = "leave_out"

// actionOn returns what to do about a result, or "" for nothing.
func (st step) actionOn(s *subject, smp *sample, result *check.Result) check.Action {
	var action check.Action
	if result.Hit || result.Action == check.Answer {
		action = cmp.Or(result.Action, st.action)
	}
	if action == check.Block && st.action == check.Drop {
		action = check.Drop
	}
	rewrites := result.Rewrite != nil && *result.Rewrite != smp.raw || result.Messages != nil && s.stage == check.StageInput
	if rewrites && (action == "" || action == check.Flag || action == check.Redact || action == check.Mask) {
		action = check.Rewrite
	}
	if s.part.Sealed && (action == check.Mask || action == check.Redact || action == check.Rewrite) {
		// An edit would break the seal. On the way in, the text is the provider's or the owner's own.
		if action = check.Flag; ofAnswer(s.stage) {
			action = check.Block
		}
	}
	return action
}

func (r *run) carryOut(action check.Action, rail *Rail, s *subject, smp *sample, v *verdict) ([]text.Edit, error) {
	spans := v.Spans
	if len(spans) == 0 && action != "" {
		spans = []check.Span{{Start: smp.from, End: smp.to}}
	}
	switch action {
	case "", check.Flag:
		return nil, nil
	case check.Mask:
		edits := smp.replace(spans, func(label, value string) string { return r.vault.Mask(cmp.Or(label, v.Label), value, s.own) })
		for _, e := range edits {
			r.vault.NoteLogin(e.With, smp.raw[e.End:])
		}
		return edits, nil
	case check.Redact:
		return smp.replace(spans, func(label, _ string) string { return "<" + mask.Label(cmp.Or(label, v.Label)) + ">" }), nil
	case check.Rewrite:
		if v.Rewrite == nil {
			return nil, nil
		}
		if s.part.Kind == llm.ToolCall && smp.json != nil && !json.Valid([]byte(*v.Rewrite)) {
			v.err = errors.New("the check rewrote a tool's arguments as something other than JSON")
		}
		return []text.Edit{{End: len(smp.raw), With: *v.Rewrite}}, nil
	}
	halt := &stop{rail: rail.Name, action: action, asError: rail.ErrorOnBlock, from: rail, result: v.Result}
	switch halt.message = cmp.Or(rail.Message, r.restored(v.Say), rail.blockMessage()); action {
	case check.Answer:
		halt.message = r.restored(cmp.Or(v.Say, halt.message))
	case check.Drop:
		halt.message = "[This text was removed by a safety filter.]"
		if rail.Action == check.Drop { // an input rail's message is meant for the user
			halt.message = cmp.Or(rail.Message, halt.message)
		}
	}
	if s.part.Kind == llm.ToolCall {
		halt.tool = s.part.Name
	}
	return nil, halt
}

// checkFailed returns the error that the caller gets when a check could not give a verdict.
func (r *run) checkFailed(rail *Rail, cause error) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	r.trace.Rail = rail.Name
	failure := llm.Errorf(http.StatusServiceUnavailable, "check_failed", "the %s rail %q gave no verdict: %w", rail.Stage, rail.Name, cause)
	failure.Header = http.Header{}
	r.trace.Error = failure.Message

	typed, isTyped := errors.AsType[*llm.Error](cause)
	if isTyped && typed.Status == http.StatusBadRequest && typed.Wire.JSON == nil && !r.paid {
		failure.Status, failure.Code = typed.Status, typed.Code // such as a text past the check's budget
	}
	if isTyped && typed.Header.Get("Retry-After") != "" {
		failure.Header.Set("Retry-After", typed.Header.Get("Retry-After"))
	}
	if r.paid {
		failure.Header.Set("X-Should-Retry", "false")
		// The cause may quote the answer, which has not been checked.
		failure.Message = "the " + string(rail.Stage) + " rail \"" + rail.Name + "\" gave no verdict, so the answer is withheld; " +
			"the cause is in Handrail's log, under the trace id " + r.trace.ID
	}
	return failure
}
