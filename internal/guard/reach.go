package guard

import (
	"slices"

	"github.com/handrail-llm/handrail/internal/config"
)

// The kinds of text that stand at each site.
var (
	inboundKinds = [inboundSites][]config.Kind{
		siteSystem:     {config.KindSystem},
		siteUser:       {config.KindUser},
		siteHistory:    {config.KindAssistant, config.KindReasoning, config.KindToolCall},
		siteToolResult: {config.KindToolResult},
		siteRetrieved:  {config.KindDocument},
		siteAttached:   {config.KindDocument},
		siteUnproven:   {config.KindDocument},
		siteQuoted:     {config.KindDocument},
		siteField:      {config.KindField, config.KindToolDefinition},
	}
	outboundKinds = [outboundSites][]config.Kind{
		siteAnswer:      {config.KindAssistant},
		siteThought:     {config.KindAssistant, config.KindReasoning},
		siteCall:        {config.KindToolCall},
		siteAnswerField: {config.KindField},
	}
)

func ofTool(kind config.Kind) bool {
	return kind == config.KindToolCall || kind == config.KindToolResult || kind == config.KindToolDefinition
}

// kindsFor returns the kinds of text that a rail is shown.
func (p *plan) kindsFor(rail *Rail) (kinds []config.Kind) {
	add := func(groups []group, there []config.Kind) {
		if slices.ContainsFunc(slices.Concat(groups...), func(st step) bool { return st.rail == rail }) {
			kinds = append(kinds, there...)
		}
	}
	for _, phase := range p.phases {
		if phase.perTurn == rail {
			kinds = append(kinds, config.KindUser)
		}
		for at, groups := range phase.sites {
			add(groups, inboundKinds[at])
		}
	}
	for at, groups := range p.outbound {
		add(groups, outboundKinds[at])
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// checkReach refuses a rail whose "when" nothing that it is shown can match.
func (p *plan) checkReach(rail *Rail) error {
	c := rail.When
	if c == nil {
		return nil
	}
	kinds := p.kindsFor(rail)
	if slices.ContainsFunc(kinds, func(kind config.Kind) bool {
		return (len(c.Tools) == 0 || ofTool(kind)) && (len(c.Kinds) == 0 || slices.Contains(c.Kinds, kind) || slices.Contains(c.Kinds, config.KindHelper))
	}) {
		return nil
	}
	return rail.KeyPos["when"].Errorf("this rail would never run, since at the %s stage it is shown only the kinds %v; move it to the stage of the text that it is for", rail.Stage, kinds)
}
