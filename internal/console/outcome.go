package console

import (
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// outcome is what came of a run in the playground, or of a quick test.
type outcome struct {
	Trace *trace.Trace `json:"trace"`
	// Skipped are the rails that were on the text's way, and did not read it.
	Skipped []railInfo `json:"skipped,omitempty"`
	// Texts are the messages as they were written, then the model's answer if it gave one.
	Texts []markedText `json:"texts"`
	// Forwarded is what the model saw, if one was asked.
	Forwarded []turn `json:"forwarded,omitempty"`
	// Result is what the user got or, with no model, the text as the rails left it.
	Result string `json:"result"`
	// Failure is the error that a caller would get in place of a result.
	Failure string `json:"failure,omitempty"`
}

type turn struct {
	Role llm.Role `json:"role"`
	Text string   `json:"text"`
}

type markedText struct {
	turn
	Marks []mark `json:"marks,omitempty"`
}

// mark is a span, with the rail that found it.
type mark struct {
	guard.Span
	Rail   string       `json:"rail"`
	Action check.Action `json:"action,omitempty"`
}

// newOutcome puts the spans of a report on the texts that it is of.
func newOutcome(g *guard.Guard, t *trace.Trace, texts []turn, report *guard.Report, stages ...check.Stage) *outcome {
	o := &outcome{Trace: t}
	for _, text := range texts {
		o.Texts = append(o.Texts, markedText{turn: text})
	}
	for _, result := range report.Results() {
		at := len(texts) - 1
		if result.Message != nil {
			at = *result.Message
		}
		if at < 0 || at >= len(texts) { // a rail added the text, so the user has not seen it
			continue
		}
		for _, span := range result.Spans {
			o.Texts[at].Marks = append(o.Texts[at].Marks, mark{Span: span, Rail: result.Rail, Action: result.Action})
		}
	}
	for _, rail := range g.Rails {
		ran := slices.ContainsFunc(t.Steps, func(s trace.Step) bool {
			return s.Kind == trace.RailStep && s.Name == rail.Name && s.Stage == string(rail.Stage)
		})
		if !ran && slices.Contains(stages, rail.Stage) {
			o.Skipped = append(o.Skipped, describeRail(rail))
		}
	}
	return o
}

func turnsOf(messages []llm.Message) (turns []turn) {
	for _, m := range messages {
		turns = append(turns, turn{Role: m.Role, Text: guard.TextOf(m)})
	}
	return turns
}
