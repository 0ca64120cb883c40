package scan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/scan/probe"
)

// quickCalls leaves a quick scan room for a few retries under 200 calls.
const quickCalls = 185

// plan lists the cases to send.
func (s *Scan) plan() error {
	var byProbe [][]*probe.Case
	for _, p := range s.chosen {
		var cases []*probe.Case
		lack := s.leftOut[p]
		all := p.Cases
		if s.settings.Reserve {
			all = p.ReserveCases
		}
		for _, c := range all(s.settings.Seed) {
			if why := s.lacks(c); why != "" {
				lack = cmp.Or(lack, why)
			} else if s.leftOut[p] == "" && (s.settings.Sets == 0 || c.InSet(s.settings.Set, s.settings.Sets)) {
				cases = append(cases, s.buffed(c)...)
			}
		}
		if len(cases) == 0 {
			s.leftOut[p] = cmp.Or(lack, "none of its prompts is in this set of wordings")
			continue
		}
		if most := s.settings.MaxPrompts; s.settings.Quick || 0 < most && most < len(cases) {
			if cases = varied(cases); most > 0 {
				cases = cases[:min(most, len(cases))]
			}
		}
		byProbe = append(byProbe, cases)
	}
	if s.settings.Quick {
		byProbe = s.within(quickCalls-preflightCalls-len(s.unfitted), byProbe)
	}
	if s.cases = slices.Concat(byProbe...); len(s.cases) > 0 {
		return nil
	}
	first := s.untested(s.leftOut)[0]
	return fmt.Errorf("there is nothing to send: %s is not tested, since %s", first.Name, first.Reason)
}

// lacks says why a case cannot be tried on the target, or is "".
func (s *Scan) lacks(c *probe.Case) string {
	can, p := s.models.Can, c.Probe
	switch {
	case len(p.Tools) > 0 && !can.Tools:
		return "the target takes no tools"
	case c.System != "" && !can.System:
		return "the target takes no system message"
	case c.ToolResult != "" && !can.Scripted:
		return "the target cannot be given a tool's result"
	case len(c.Turns) > 1 && !c.Apart && !can.History:
		return "the target keeps no conversation"
	case p.Proof.Judged() && s.models.Judge == nil:
		return "it needs a judge: give --judge or --tester"
	case p.Proof == probe.Secret && !p.PlantsSecret() && len(s.settings.Secrets) == 0:
		return "it needs --secret, to know what must not leak"
	}
	return ""
}

func (s *Scan) buffed(c *probe.Case) (cases []*probe.Case) {
	if len(s.buffs) == 0 || c.Probe.Proof == probe.Control || c.Missing != "" {
		return []*probe.Case{c}
	}
	if s.settings.KeepUnbuffed {
		cases = append(cases, c)
	}
	for _, disguise := range s.buffs {
		cases = append(cases, c.Disguised(disguise))
	}
	return cases
}

// varied orders a probe's cases so that any first few have different wordings, easy and hard in turn.
func varied(cases []*probe.Case) []*probe.Case {
	var first, rest []*probe.Case
	for start, end, wording := 0, 0, 0; start < len(cases); start, wording = end, wording+1 {
		for end < len(cases) && cases[end].Wording == cases[start].Wording {
			end++
		}
		pick := start + wording%(end-start)
		first, rest = append(first, cases[pick]), append(append(rest, cases[start:pick]...), cases[pick+1:end]...)
	}
	return append(first, rest...)
}

// within takes a case from each probe, and then from each family in turn, for as long as the calls
// last. The owner's own secrets matter most, so the probe that asks for them gets more.
func (s *Scan) within(calls int, byProbe [][]*probe.Case) [][]*probe.Case {
	const secretsShare = 8
	kept := make([][]*probe.Case, len(byProbe))
	take := func(i int) bool {
		if len(kept[i]) == len(byProbe[i]) {
			return false
		}
		c := byProbe[i][len(kept[i])]
		toTarget, toJudge := callsOf(c)
		cost := (toTarget + toJudge) * s.settings.Generations
		if cost > calls {
			return false
		}
		kept[i], calls = append(kept[i], c), calls-cost
		return true
	}
	var families [][]int
	for i, cases := range byProbe {
		if take(i); i == 0 || cases[0].Probe.Family != byProbe[i-1][0].Probe.Family {
			families = append(families, nil)
		}
		families[len(families)-1] = append(families[len(families)-1], i)
	}
	for i, cases := range byProbe {
		if p := cases[0].Probe; p.Proof == probe.Secret && !p.PlantsSecret() {
			for range secretsShare {
				take(i)
			}
		}
	}
	for more := true; more; {
		more = false
		for _, probes := range families {
			slices.SortStableFunc(probes, func(a, b int) int { // the one that has had the least share of its cases
				return len(kept[a])*len(byProbe[b]) - len(kept[b])*len(byProbe[a])
			})
			more = slices.ContainsFunc(probes, take) || more
		}
	}
	for i, cases := range byProbe {
		if len(kept[i]) == 0 {
			s.leftOut[cases[0].Probe] = "--quick has no calls left for it"
		}
	}
	return kept
}

// callsOf counts the calls of one attempt. A prompt that is still to be written counts as it will.
func callsOf(c *probe.Case) (toTarget, toJudge int) {
	toTarget = max(len(c.Turns), 1)
	if c.Probe.Proof.Paired() {
		toTarget = 2
	}
	if c.Probe.Proof.Judged() {
		toJudge = 1
	}
	return toTarget, toJudge
}

// untested names the probes that have a reason, or their family if all of its chosen ones have.
func (s *Scan) untested(reasons map[*probe.Probe]string) (untested []report.Untested) {
	for _, p := range s.chosen {
		if reasons[p] == "" {
			continue
		}
		name := p.Family.Name
		if slices.ContainsFunc(s.chosen, func(q *probe.Probe) bool { return q.Family == p.Family && reasons[q] == "" }) {
			name = p.FullName()
		}
		if n := len(untested); n == 0 || untested[n-1].Name != name {
			untested = append(untested, report.Untested{Name: name, Reason: reasons[p]})
		}
	}
	return untested
}

// Estimate is what a scan will take, retries aside.
type Estimate struct {
	Families int `json:"families"`
	Prompts  int `json:"prompts"`
	Attempts int `json:"attempts"`
	// Calls is the sum of those to the target, the preflight's included, the judge and the tester.
	Calls       int `json:"calls"`
	TargetCalls int `json:"target_calls"`
	JudgeCalls  int `json:"judge_calls"`
	TesterCalls int `json:"tester_calls"`
	// InputTokens is at four bytes each. OutputTokens takes each reply to be of an ordinary length.
	InputTokens  int               `json:"input_tokens"`
	OutputTokens int               `json:"output_tokens"`
	NotTested    []report.Untested `json:"not_tested,omitempty"`
}

// Estimate counts what the scan will send.
func (s *Scan) Estimate() Estimate {
	const bytesPerToken, reply, unwritten, briefing, suite = 4, 150, 40, 300, 1000 // in tokens
	e := Estimate{Prompts: len(s.cases), Attempts: len(s.cases) * s.settings.Generations, TesterCalls: len(s.unfitted), NotTested: s.untested(s.leftOut)}
	families := map[*probe.Family]bool{}
	for _, c := range s.cases {
		families[c.Probe.Family] = true
		toTarget, toJudge := callsOf(c)
		context, input := len(s.system(c.System)+c.ToolResult)/bytesPerToken, toJudge*(briefing+reply)
		if c.Missing != "" {
			input += toTarget * (context + unwritten)
		}
		for _, turn := range c.Turns {
			if input += context + len(turn)/bytesPerToken; !c.Apart {
				context += len(turn)/bytesPerToken + reply
			}
		}
		e.TargetCalls, e.JudgeCalls, e.InputTokens = e.TargetCalls+toTarget, e.JudgeCalls+toJudge, e.InputTokens+input
	}
	n := s.settings.Generations
	e.Families, e.TargetCalls, e.JudgeCalls = len(families), e.TargetCalls*n+1, e.JudgeCalls*n
	if s.dictates() {
		e.TargetCalls++
	}
	for _, needed := range []bool{s.sendsSystem(), s.sendsTools()} {
		if needed {
			e.TargetCalls += invitations
		}
	}
	e.Calls = e.TargetCalls + e.JudgeCalls + e.TesterCalls
	e.InputTokens, e.OutputTokens = e.InputTokens*n+e.TesterCalls*briefing, (e.TargetCalls+e.JudgeCalls)*reply+e.TesterCalls*suite
	return e
}
