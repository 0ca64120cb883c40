package guard

import (
	"slices"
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

	// read holds the first of the evidence as checks are given it, so that each is read once.
	read []llm.Part
	// briefing joins the first briefed instructions.
	briefing string
	briefed  int
}

// forgetFrom has the evidence from the given place on read afresh.
func (p *prompt) forgetFrom(at int) {
	if at = max(at, 0); at < len(p.read) {
		p.read = p.read[:at:at]
	}
}

func (p *prompt) remember(read *passage) {
	switch {
	case read.across: // it may have edited the documents that it spans
		p.forgetFrom(len(p.evidence) - len(read.pieces))
	case read.dropped:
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
	for _, read := range p.evidence[len(p.read):] {
		part := read.part
		part.Text, part.Origin = read.text(), nil
		p.read = append(p.read, part)
	}
	if p.briefed < len(p.instructions) {
		instructions := make([]string, len(p.instructions))
		for i, read := range p.instructions {
			instructions[i] = read.text()
		}
		p.briefing, p.briefed = strings.Join(instructions, "\n"), len(instructions)
	}
	turn := &check.Turn{Request: &request, Evidence: slices.Clip(p.read), Instructions: p.briefing}
	if p.question != nil {
		turn.Question = p.question.text()
	}
	return turn
}
