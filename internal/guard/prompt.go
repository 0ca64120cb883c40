package guard

import (
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

// prompt is a guarded request, with what the rails learnt of it on the way.
type prompt struct {
	request *llm.Request
	// verbatim is the request as the caller sent it.
	verbatim     *llm.Request
	evidence     []*passage
	instructions []*passage
	question     *passage
}

func (p *prompt) remember(read *passage) {
	switch {
	case read.across || read.dropped:
	case read.site == siteSystem:
		p.instructions = append(p.instructions, read)
	case read.stage == check.StageRetrieval || read.stage == check.StageToolResult:
		p.evidence = append(p.evidence, read)
	}
}

func (p *prompt) turn(verbatim bool) *check.Turn {
	request := *p.request
	if verbatim {
		request.Tools, request.Params = p.verbatim.Tools, p.verbatim.Params
	}
	turn := &check.Turn{Request: &request}
	for _, read := range p.evidence {
		part := read.part
		part.Text, part.Origin = read.text(), nil
		turn.Evidence = append(turn.Evidence, part)
	}
	instructions := make([]string, len(p.instructions))
	for i, read := range p.instructions {
		instructions[i] = read.text()
	}
	turn.Instructions = strings.Join(instructions, "\n")
	if p.question != nil {
		turn.Question = p.question.text()
	}
	return turn
}
