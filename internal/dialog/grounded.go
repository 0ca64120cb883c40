package dialog

import (
	"strings"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

const alignScoreAction = "alignscore_check_facts"

// alignScore stands in for NeMo's rail of that name, which calls a server that runs an alignment
// model, with the grounded check.
func alignScore() builtin {
	return builtin{
		older: scores,
		prepare: func(e *Engine, _ func(string) string) (err error) {
			if e.detectors[alignScoreAction] != nil {
				return nil
			}
			if section := e.settings.RailSettings["fact_checking"]; section.Values["parameters"] != nil {
				e.warn(section.Pos, "\"alignscore check facts\" calls no server: it is Handrail's grounded check")
			}
			e.detectors[alignScoreAction], err = e.Check("grounded", map[string]any{"no_evidence": "pass"})
			return err
		},
		run: func(x *run, args map[string]any) (any, error) {
			turn := &check.Turn{Request: x.request, Question: x.arg(args)(userMessage), Evidence: x.evidence}
			if chunks := chunksOf(x.machine.Vars); strings.TrimSpace(chunks) != "" {
				turn.Evidence = []llm.Part{{Kind: llm.Document, Text: chunks}}
			}
			answer := llm.Part{Kind: llm.Text, Text: x.answer(x.arg(args))}
			found, err := x.detectors[alignScoreAction].Check(x.ctx, &check.Input{Stage: check.StageOutput, Part: answer, Turn: turn})
			return action.Outcome{Blocked: found.Hit, Reason: found.Reason, Metadata: map[string]any{"accuracy": 1 - found.Score}}, err
		},
	}
}
