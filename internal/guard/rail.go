package guard

import (
	"cmp"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// Rail is a configured rail with its check built.
type Rail struct {
	config.Rail
	Stage  check.Stage
	Judge  check.Check
	Traits check.Traits
	// Says are the check's own block messages, by which a blocked turn is known in the history.
	Says []string
	// Window, if set, has a rail that only judges read a stream by the count of its deltas.
	Window config.Window
}

func (r *Rail) validate() error {
	if stages := r.Traits.Stages; len(stages) > 0 && !slices.Contains(stages, r.Stage) {
		return r.Pos.Errorf("%s cannot run at the %s stage; move it to one of %v", r.Check, r.Stage, stages)
	}
	if r.Traits.PerTurn && (r.Action == check.Mask || r.Action == check.Redact) {
		return r.Pos.Errorf("%s reads a whole turn and marks no text, so it cannot %s; use block or flag", r.Check, r.Action)
	}
	return nil
}

// OrderWarnings names the rails that send text to a model before a later rail has masked it.
func OrderWarnings(rails []*Rail) (warnings []*config.Error) {
	for i, rail := range rails {
		if rail.Traits.AsksModel && !rail.Async && slices.ContainsFunc(rails[i:], func(later *Rail) bool { return later.Stage == rail.Stage && later.Action == check.Mask }) {
			warnings = append(warnings, rail.Pos.Errorf("%s sends text to a model before a later rail masks it; put the masking rail first", rail.Check))
		}
	}
	return warnings
}

// may reports whether the rail can take an action, by its config or by its check's choice.
func (r *Rail) may(action check.Action) bool {
	return r.Action == action || !r.Async && slices.Contains(r.Traits.May, action)
}

// hides reports whether the rail replaces the spans that it finds.
func (r *Rail) hides() bool { return r.Action == check.Mask || r.Action == check.Redact }

// slow reports whether the check asks a model or the like, and so may change its mind.
func (r *Rail) slow() bool { return !r.Traits.Pure && !r.Traits.Steady }

func (r *Rail) blockMessage() string { return cmp.Or(r.Message, config.DefaultMessage) }

// subject is what is known of a text apart from the text.
type subject struct {
	stage check.Stage
	kind  config.Kind
	// part has the text's kind, its tool and whether it is sealed.
	part llm.Part
	// own says that the user wrote it, so the values in it are theirs.
	own bool
	// old says that it belongs to an earlier turn.
	old bool
	// answered says that it is a tool's result to which the model has already replied.
	answered bool
	// preamble says that it is text before a tool call, and not the answer.
	preamble bool
	// context gives the conversation, and a digest of all that is in it.
	context turnSource
	// log, if not nil, leads from the edited text back to the original.
	log *editLog
}

type turnSource interface {
	turn(verbatim bool) *check.Turn
	digest() digest
}

// applies reports whether a step should read the subject.
func (r *run) applies(st step, s *subject) bool {
	rail := st.rail
	if !r.chosen(rail) || r.terms.Skips != nil && r.terms.Skips(rail) {
		return false
	}
	if rail.When != nil && !r.holds(rail.When, s, true) || rail.Unless != nil && r.holds(rail.Unless, s, false) {
		return false
	}
	if s.preamble && rail.Traits.Scope == check.Content {
		return false
	}
	if !s.old || st.edits() {
		return true
	}
	// A flag was raised when the turn was new.
	return st.action != check.Flag && (!rail.slow() || rail.History)
}

// holds takes ifUnnamed for whether a tool matches when its name is not known, as for the result of
// a call that the provider stored.
func (r *run) holds(c *config.Condition, s *subject, ifUnnamed bool) bool {
	matches := func(patterns []string, name string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return text.Glob(p, name) })
	}
	return matches(c.Models, r.trace.Model) &&
		(len(c.Tools) == 0 || ofTool(s.kind) && (ifUnnamed && s.part.Name == "" || matches(c.Tools, s.part.Name))) &&
		(len(c.Kinds) == 0 || slices.Contains(c.Kinds, s.kind) || r.helper && slices.Contains(c.Kinds, config.KindHelper))
}
