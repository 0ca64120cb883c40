package colang

import (
	"slices"

	"github.com/handrail-llm/handrail/internal/text"
)

// Lint finds what is undefined, or can never run, in a linked program. rails are the flows that
// the config lists. A call to a flow that does not exist is a fault. A message or an intent that is
// left to the model may be meant to be, so that is only advice. The rest are warnings.
func (p *Program) Lint(rails []*Flow) (faults, warnings, advice []*Error) {
	l := &linter{Program: p, intents: map[string]bool{}, said: map[string]bool{}}
	for _, intent := range p.Intents {
		l.intents[intent.Name] = true
	}
	roots := slices.Clone(rails)
	for _, flow := range p.Flows {
		if !flow.Subflow && len(p.Intents) > 0 {
			roots = append(roots, flow)
		}
	}
	reached := map[*Flow]bool{}
	for _, flow := range p.Reach(roots...) {
		reached[flow] = true
	}
	for _, flow := range p.Flows {
		if l.flow(flow); flow.Pos.File == "" {
			continue
		}
		switch {
		case reached[flow] && (flow.Subflow || canStart(flow)):
		case flow.Subflow:
			l.warn(flow.Pos, "the subflow %q never runs: no rail lists it, and no flow that runs calls it", flow.Name)
		case canStart(flow):
			l.warn(flow.Pos, "this flow never runs, since the config has no \"define user\"; add one, or list the flow under rails")
		default:
			l.warn(flow.Pos, "the flow %q waits for nothing and no rail lists it, so it checks nothing; list it under rails, or open it with \"user\"", flow.Name)
		}
	}
	for _, message := range p.Messages {
		if message.Pos.File != "" && !l.said[message.Name] {
			l.advise(message.Pos, "no flow says the message %q, so it is used only if the model picks it", message.Name)
		}
	}
	return l.faults, l.warnings, l.advice
}

type linter struct {
	*Program
	intents, said            map[string]bool
	faults, warnings, advice []*Error
}

func (l *linter) warn(at Pos, format string, args ...any) {
	if at.File != "" {
		l.warnings = append(l.warnings, at.errorf(format, args...))
	}
}

func (l *linter) advise(at Pos, format string, args ...any) {
	if at.File != "" {
		l.advice = append(l.advice, at.errorf(format, args...))
	}
}

// canStart reports whether a flow opens with something that an event could match, or only assigns.
func canStart(flow *Flow) bool {
	i := slices.IndexFunc(flow.Ops, func(op Op) bool { return op.Kind <= Do })
	return i < 0 || flow.Ops[i].Kind == Wait || flow.Ops[i].Kind == Say && i == 0
}

func names(all []*Phrases) (names []string) {
	for _, phrases := range all {
		names = append(names, phrases.Name)
	}
	return names
}

// Likeness ends a message with the known name that is close to the given one, if there is one.
func Likeness(name string, known []string) string {
	if closest := text.Closest(name, known); closest != "" {
		return "; did you mean \"" + closest + "\"?"
	}
	return ""
}

const maxFindings = 100

func (l *linter) flow(flow *Flow) {
	l.warnings = append(l.warnings, flow.doomed[:min(len(flow.doomed), max(0, maxFindings-len(l.warnings)))]...)
	landings := map[int]bool{}
	for _, op := range flow.Ops {
		landings[op.target] = true
		for _, c := range op.cases {
			landings[c.target] = true
		}
	}
	for i, op := range flow.Ops {
		if op.Kind == Say {
			l.said[op.Name] = true
		}
		if len(l.faults) >= maxFindings {
			continue
		}
		if op.Kind == Do && op.Name != "" && l.flows[op.Name] == nil {
			l.faults = append(l.faults, op.Pos.errorf("there is no subflow %q; define it%s", op.Name, Likeness(op.Name, l.FlowNames())))
		}
		if len(l.warnings)+len(l.advice) >= maxFindings {
			continue
		}
		if op.Kind == Say && op.Var == "" && op.Comment == "" && l.messages[op.Name] == nil {
			l.advise(op.Pos, "the message %q is not defined, so the model writes it%s", op.Name, Likeness(op.Name, names(l.Messages)))
		}
		for _, c := range op.cases {
			if c.event == UserIntent && c.intent != "" && !l.intents[c.intent] {
				l.advise(op.Pos, "the intent %q has no examples, so it matches only if the model or the fallback names it%s", c.intent, Likeness(c.intent, names(l.Intents)))
			}
		}
		if i > 0 && op.Kind != jump && !landings[i] && (flow.Ops[i-1].Kind == Stop || flow.Ops[i-1].Kind == leave) {
			l.warn(op.Pos, "this line never runs, since the flow has ended before it")
		}
	}
}
