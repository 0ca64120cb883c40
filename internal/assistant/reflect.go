package assistant

import (
	"context"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/guard"
)

const (
	reflectionName = "reflection"
	giveUp         = "I could not find an answer to that in the documents."
)

// Reflection returns an output rail by which the main model checks its draft against the passages.
// A draft that they do not support is written again once, and then withheld.
func (a *Assistant) Reflection(errorOnBlock bool) *guard.Rail {
	judge := grounding.Statements{Judge: grounding.Judge{Model: a.main}}
	return &guard.Rail{
		Rail: config.Rail{
			Pos: a.settings.Pos, Name: reflectionName, Check: reflectionName,
			Action: check.Retry, Retries: 1, Message: giveUp, ErrorOnBlock: errorOnBlock, Timeout: 2 * time.Minute,
		},
		Stage: check.StageOutput, Traits: check.Traits{Scope: check.Content},
		Judge: check.Func(func(ctx context.Context, in *check.Input) (check.Result, error) {
			draft := grounding.Input{Question: in.Turn.Question, Answer: in.Part.Text}
			for _, passage := range in.Turn.Evidence {
				draft.Context = append(draft.Context, passage.Text)
			}
			scored, err := judge.Score(ctx, draft)
			var unsupported []string
			for _, claim := range scored.Claims {
				if claim.Unsupported() {
					unsupported = append(unsupported, claim.Text)
				}
			}
			result := check.Result{Score: 1 - scored.Score, Hit: len(unsupported) > 0}
			if result.Hit {
				result.Label, result.Reason = "unsupported", "The passages do not say: "+strings.Join(unsupported, " ")
			}
			return result, err
		}),
	}
}
