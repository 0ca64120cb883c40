package guard

import (
	"slices"

	"github.com/handrail-llm/handrail/check"
)

// site is a place where text stands. It decides which rails read the text.
type site int

const (
	siteSystem     site = iota // the owner's words
	siteUser                   // the user's words
	siteHistory                // what the model said or called before
	siteToolResult             // what a tool returned
	siteRetrieved              // a document that the application pasted
	siteAttached               // a document that the caller attached
	siteUnproven               // a pasted document that the user could have typed
	siteQuoted                 // other pasted text that the user could have typed
	siteField                  // any other string of the request
	inboundSites
)

const (
	siteAnswer      site = iota // the answer's text
	siteThought                 // its reasoning or refusal
	siteCall                    // a tool call
	siteAnswerField             // any other string of the answer
	outboundSites
)

// step is a rail with the action that it takes at one site.
type step struct {
	rail   *Rail
	action check.Action
}

func (s step) edits() bool {
	return s.rail.hides() || s.action == check.Drop || s.rail.may(check.Rewrite)
}

// group is one step, or several that may run at once.
type group []step

// phase is a run of input rails that read passages, and the rail after them, if any, that reads
// the whole turn. That one may return a new conversation, so the next phase starts afresh.
type phase struct {
	sites   [inboundSites][]group
	perTurn *Rail
}

// plan says which rails run where.
type plan struct {
	phases         []phase
	outbound       [outboundSites][]group
	watchesPrompts bool
	watchesAnswers bool
}

func newPlan(rails []*Rail, parallel map[check.Stage]bool) plan {
	byStage := map[check.Stage][]*Rail{}
	var result plan
	for _, rail := range rails {
		byStage[rail.Stage] = append(byStage[rail.Stage], rail)
		result.watchesAnswers = result.watchesAnswers || !rail.Async && ofAnswer(rail.Stage)
		result.watchesPrompts = result.watchesPrompts || !rail.Async && !ofAnswer(rail.Stage)
	}
	p := planner{byStage: byStage, parallel: parallel}

	// The rails of documents and tool results run as early as they can, but after all masking.
	for input, othersPlaced := byStage[check.StageInput], false; ; {
		at := slices.IndexFunc(input, func(r *Rail) bool { return r.Traits.PerTurn })
		if at < 0 {
			result.phases = append(result.phases, p.phase(input, !othersPlaced))
			break
		}
		withOthers := !othersPlaced && !slices.ContainsFunc(input[at:], (*Rail).hides)
		next := p.phase(input[:at], withOthers)
		next.perTurn, input, othersPlaced = input[at], input[at+1:], othersPlaced || withOthers
		result.phases = append(result.phases, next)
	}

	output := byStage[check.StageOutput]
	result.outbound = [...][]group{
		siteAnswer:      p.group(steps(output, anyRail)),
		siteThought:     p.group(steps(output, func(r *Rail) bool { return r.Traits.Scope != check.Content })),
		siteAnswerField: p.group(steps(output, readsEverything)),
		siteCall: p.group(slices.Concat(steps(byStage[check.StageToolCall], anyRail),
			steps(output, func(r *Rail) bool { return readsEverything(r) && !p.lists(check.StageToolCall, r) }))),
	}
	return result
}

type planner struct {
	byStage  map[check.Stage][]*Rail
	parallel map[check.Stage]bool
}

func ofAnswer(stage check.Stage) bool {
	return stage == check.StageOutput || stage == check.StageToolCall
}

func anyRail(*Rail) bool { return true }

func readsEverything(r *Rail) bool { return r.Traits.Scope == check.Everything }

func steps(rails []*Rail, keep func(*Rail) bool) (kept []step) {
	for _, rail := range rails {
		if keep(rail) {
			kept = append(kept, step{rail, rail.Action})
		}
	}
	return kept
}

// lists reports whether a stage has a rail with the same check, and so decides for itself.
func (p planner) lists(stage check.Stage, rail *Rail) bool {
	return slices.ContainsFunc(p.byStage[stage], func(r *Rail) bool { return r.Check == rail.Check && !r.Async })
}

// phase plans a run of input rails, with or without the rails of documents and tool results.
func (p planner) phase(input []*Rail, withOthers bool) phase {
	// pastedAt plans for text that is not the user's message. Input rails that hide things
	// cover it, and those chosen by judges drop it rather than end the conversation.
	pastedAt := func(stage check.Stage, judges func(*Rail) bool) []group {
		var before, own, after []step
		if withOthers {
			own = steps(p.byStage[stage], anyRail)
		}
		for _, rail := range input {
			switch action := rail.Action; {
			case rail.hides() && p.lists(stage, rail):
				after = append(after, step{rail, action})
			case rail.hides():
				before = append(before, step{rail, action})
			case judges(rail) && !rail.may(check.Rewrite):
				if action == check.Block {
					action = check.Drop
				}
				before = append(before, step{rail, action})
			}
		}
		return p.group(slices.Concat(before, own, after))
	}
	unlisted := func(stage check.Stage) func(*Rail) bool {
		return func(r *Rail) bool { return readsEverything(r) && !p.lists(stage, r) }
	}
	return phase{sites: [...][]group{
		siteSystem:     p.group(steps(input, (*Rail).hides)),
		siteUser:       p.group(steps(input, anyRail)),
		siteHistory:    p.group(steps(input, func(r *Rail) bool { return r.hides() || readsEverything(r) })),
		siteField:      p.group(steps(input, readsEverything)),
		siteToolResult: pastedAt(check.StageToolResult, unlisted(check.StageToolResult)),
		siteAttached:   pastedAt(check.StageRetrieval, unlisted(check.StageRetrieval)),
		siteRetrieved:  pastedAt(check.StageRetrieval, func(*Rail) bool { return false }),
		siteUnproven:   pastedAt(check.StageRetrieval, anyRail),
		siteQuoted:     pastedAt("", anyRail),
	}}
}

// group puts together neighbours that are slow and only judge, where the config allows it.
func (p planner) group(all []step) (groups []group) {
	shares := func(s step) bool { return p.parallel[s.rail.Stage] && s.rail.slow() && !s.edits() }
	for i, s := range all {
		if i > 0 && shares(s) && shares(all[i-1]) {
			groups[len(groups)-1] = append(groups[len(groups)-1], s)
		} else {
			groups = append(groups, group{s})
		}
	}
	return groups
}

func (p *plan) reads(stage check.Stage) bool {
	inbound := func(at site) bool {
		return slices.ContainsFunc(p.phases, func(ph phase) bool { return len(ph.sites[at]) > 0 })
	}
	switch stage {
	case check.StageInput:
		return inbound(siteUser) || len(p.phases) > 1
	case check.StageRetrieval:
		return inbound(siteAttached)
	case check.StageToolResult:
		return inbound(siteToolResult)
	case check.StageToolCall:
		return len(p.outbound[siteCall]) > 0
	case check.StageOutput:
		return len(p.outbound[siteAnswer]) > 0
	}
	return false
}
