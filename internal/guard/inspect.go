package guard

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/trace"
)

// verdict is a check's result on a sample, with its spans in order and in the sample's offsets.
type verdict struct {
	check.Result
	err    error
	began  time.Time
	record trace.Step
}

// inspect shows a sample to one rail's check.
func (r *run) inspect(ctx context.Context, rail *Rail, s *subject, smp *sample) verdict {
	v := verdict{began: time.Now(), record: trace.Step{Kind: trace.RailStep, Name: rail.Name, Check: rail.Check, Stage: string(rail.Stage)}}
	views := r.viewsFor(rail, s, smp)
	for i := range views {
		result, err := r.consult(ctx, rail, s, &views[i], &v.record)
		if err != nil {
			v.err = err
			return v
		}
		result.Spans = views[i].spansBack(result.Spans)
		if i == 0 {
			v.Result = result
		} else if result.Hit {
			v.addReading(result)
		}
	}
	if smp.from > 0 || smp.to < len(smp.raw) {
		v.keepWithin(smp.from, smp.to)
	}
	return v
}

func (r *run) viewsFor(rail *Rail, s *subject, smp *sample) []view {
	switch {
	case rail.Traits.Verbatim && ofAnswer(s.stage):
		return []view{editedView(smp.raw, r.restoreWhole(smp, true))}
	case rail.Traits.AsksModel && ofAnswer(s.stage) && r.vault.Holds(false):
		read := smp.readings()[0].text
		return []view{{text: text.Apply(read, r.hideRestored(read))}}
	case smp.json != nil && (rail.Traits.Verbatim || rail.may(check.Rewrite)):
		return []view{{text: smp.raw}}
	case readsEverything(rail):
		return smp.readings()
	}
	return smp.readings()[:1]
}

// addReading adds what was found only when the parts of a message were joined the other way.
func (v *verdict) addReading(other check.Result) {
	if !v.Hit {
		v.Result = other
		return
	}
	found := merged(v.Spans)
	for _, span := range other.Spans {
		if len(found) > 0 && !overlaps(found, span.Start, span.End) {
			v.Spans = append(v.Spans, span)
		}
	}
	slices.SortStableFunc(v.Spans, byPosition)
}

// keepWithin forgets spans that start in the context round a piece of a stream.
func (v *verdict) keepWithin(from, to int) {
	if len(v.Spans) == 0 {
		return
	}
	v.Spans = slices.DeleteFunc(v.Spans, func(s check.Span) bool { return s.Start < from || s.Start >= to })
	if len(v.Spans) == 0 && v.Hit {
		v.Result = check.Result{}
	}
}

// consult returns the check's result on one view, from the cache where that is allowed.
func (r *run) consult(ctx context.Context, rail *Rail, s *subject, v *view, record *trace.Step) (check.Result, error) {
	key, keep := r.keyFor(rail, s, v)
	if keep && (s.old || s.answered || !rail.slow()) {
		if result, known := r.verdicts.get(key); known {
			record.Cached++
			return result, nil
		}
	}
	in := &check.Input{Stage: s.stage, Part: s.part, Earlier: s.old}
	in.Part.Text, in.Part.Origin = v.text, nil
	if !rail.Traits.Pure {
		turn := *s.context.turn(rail.Traits.Verbatim)
		turn.Memory = &r.memory
		if rail.Stage == check.StageOutput && (s.kind == config.KindToolCall || s.kind == config.KindField) {
			turn.Instructions = "" // it is there only to look for strings, and a prompt often dictates a call's arguments
		}
		in.Turn = &turn
	}
	record.Runs++
	result, err := rail.call(ctx, in)
	if err == nil && keep && result.Messages == nil {
		kept := result
		kept.Audit = nil // an entry is made once
		r.verdicts.set(key, kept)
	}
	return result, err
}

// keyFor reports false if the verdict will never be asked for again.
func (r *run) keyFor(rail *Rail, s *subject, v *view) (key verdictKey, keep bool) {
	if ofAnswer(s.stage) || rail.Traits.PerTurn || r.findings != nil {
		return key, false
	}
	var rest digest
	if !rail.Traits.Pure || s.part.Name != "" || s.part.ID != "" {
		var conversation digest
		if rail.Traits.AsksModel {
			conversation = digestOf(r.trace.Model)
		} else if !rail.Traits.Pure {
			conversation = s.context.digest()
		}
		var scope string
		if rail.slow() {
			scope = r.terms.Scope
		}
		rest = digestOf(fmt.Sprintf("%s%q%q%s", conversation[:], s.part.Name, s.part.ID, scope))
	}
	if v.sum == nil {
		sum := digestOf(v.text)
		v.sum = &sum
	}
	return verdictKey{rail, digestOfPart(s, v.sum, &rest)}, true
}

// call runs the check, and holds it to its traits. Checks are plugins, so a panic is only an error.
func (r *Rail) call(ctx context.Context, in *check.Input) (result check.Result, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the check panicked: %v", p)
		}
	}()
	if r.slow() {
		ctx = trace.Within(ctx, trace.Origin{Rail: r.Name, Stage: string(r.Stage)})
	}
	if r.slow() && r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no verdict within %s; raise the rail's timeout if it needs longer", r.Timeout))
		defer cancel()
	}
	if result, err = r.Judge.Check(ctx, in); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return result, err
	}
	if r.Async { // it is too late for anything but a score
		result.Action, result.Rewrite, result.Messages = "", nil, nil
	}
	return result, r.vet(&result, in.Part.Text)
}

func (r *Rail) vet(result *check.Result, text string) error {
	onBoundary := func(at int) bool { return at == len(text) || utf8.RuneStart(text[at]) || !utf8.ValidString(text) }
	for _, span := range result.Spans {
		if span.Start < 0 || span.End < span.Start || span.End > len(text) || !onBoundary(span.Start) || !onBoundary(span.End) {
			return fmt.Errorf("the check marked bytes %d to %d, which is no run of characters in a text of %d bytes", span.Start, span.End, len(text))
		}
	}
	switch {
	case math.IsNaN(result.Score):
		return errors.New("the check's score is not a number")
	case result.Action != "" && !r.may(result.Action):
		return fmt.Errorf("the check chose to %s, which its traits do not list", result.Action)
	case (result.Rewrite != nil || result.Messages != nil && !result.Hit) && !r.may(check.Rewrite):
		return errors.New("the check rewrote text, which its traits do not list")
	}
	result.Score = max(0, min(result.Score, 1))
	return nil
}
