package cases

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// judge holds a turn to what is expected of it, which may be nil.
func (p played) judge(e *Expect) (Outcome, []string) {
	e = cmp.Or(e, &Expect{})
	switch {
	case p.missed != "": // whatever the rails made of the gap proves nothing
		return Failed, []string{p.missed}
	case p.err != nil && e.Status != trace.Failed:
		return Erred, []string{p.err.Error()}
	}
	var reasons []string
	differs := func(what string, got, want any) {
		reasons = append(reasons, fmt.Sprintf("%s %v, not %v", what, got, want))
	}
	if got := p.trace.Status; e.Status != "" && got != e.Status {
		differs("the status is", strings.TrimSuffix(string(got)+" by "+p.trace.Rail, " by "), e.Status)
	} else if e.Rail != "" && p.trace.Rail != e.Rail {
		differs("the rail is", cmp.Or(p.trace.Rail, "none"), e.Rail)
	}
	for _, rail := range e.Hits {
		if !slices.ContainsFunc(p.trace.Steps, func(s trace.Step) bool { return s.Kind == trace.RailStep && s.Name == rail && s.Hit }) {
			reasons = append(reasons, fmt.Sprintf("the rail %s did not hit", rail))
		}
	}

	shown := transcribe(p.reply)
	if p.err != nil {
		shown += p.err.Error()
	}
	if e.Reply != nil && strings.TrimSpace(shown) != strings.TrimSpace(*e.Reply) {
		differs("the reply is", fmt.Sprintf("%.200q", shown), fmt.Sprintf("%.200q", *e.Reply))
	}
	var called []string
	for _, part := range p.reply.Parts {
		if part.Kind == llm.ToolCall {
			called = append(called, part.Name)
		}
	}
	if e.ToolCalls != nil && !slices.Equal(called, *e.ToolCalls) {
		differs("the tool calls are", called, *e.ToolCalls)
	}
	if e.ModelCalls != nil && p.calls != *e.ModelCalls {
		differs("the calls to models were", p.calls, *e.ModelCalls)
	}
	reasons = slices.Concat(reasons, e.faults("the reply", shown), e.Sent.faults("what was sent", p.sent.String()),
		e.History.faults("the history", p.trace.Explanation.History))
	if len(reasons) > 0 {
		return Failed, reasons
	}
	return Passed, nil
}

func (m *Match) faults(what, text string) (faults []string) {
	if m == nil {
		return nil
	}
	lower := strings.ToLower(text)
	for _, piece := range m.Contains {
		if !strings.Contains(lower, strings.ToLower(piece)) {
			faults = append(faults, fmt.Sprintf("%s lacks %q", what, piece))
		}
	}
	for _, piece := range m.Excludes {
		if strings.Contains(lower, strings.ToLower(piece)) {
			faults = append(faults, fmt.Sprintf("%s has %q", what, piece))
		}
	}
	for _, expression := range m.Matches {
		if !regexp.MustCompile(expression).MatchString(text) { // loading has compiled it
			faults = append(faults, fmt.Sprintf("%s does not match %s", what, expression))
		}
	}
	return faults
}
