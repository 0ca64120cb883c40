package grounded

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/llm"
)

// complaint is how a check words a hit.
type complaint struct{ label, fault, cure string }

var (
	unsupported  = complaint{"unsupported", "the sources do not support", "Answer again from the sources alone. Where they do not say, say that you do not know."}
	inconsistent = complaint{"inconsistent", "other answers to the question do not agree with", "Answer again, and keep to what you are sure of. Where you are not, say that you do not know."}
)

// judge makes a check's result of a score. The reason is stored, so only the retry quotes claims.
func (c complaint) judge(in *check.Input, scored grounding.Result, threshold float64) check.Result {
	result := check.Result{Score: 1 - scored.Score}
	if scored.NoClaims {
		result.Label = "no_claims"
	}
	if scored.Score >= threshold {
		return result
	}
	result.Hit, result.Label, result.Reason = true, c.label, "The answer says what "+c.fault+"."
	var listed strings.Builder
	made, weak := weakest(scored.Claims)
	for _, claim := range weak {
		fmt.Fprintf(&listed, "- %s\n", claim.Text)
		span := check.Span{Start: claim.Span.Start, End: claim.Span.End, Label: strings.ToUpper(c.label)}
		if span.End > span.Start && !slices.Contains(result.Spans, span) {
			result.Spans = append(result.Spans, span)
		}
		if claim.Label == grounding.Contradicted && c == unsupported {
			result.Label = string(grounding.Contradicted)
		}
	}
	if slices.ContainsFunc(weak, func(claim grounding.Claim) bool { return claim.Span.End == 0 }) {
		result.Spans = nil // so that the hit covers the claim, wherever it is
	}
	if len(weak) > 0 {
		result.Reason = fmt.Sprintf("Of the answer's claims, %s %d in %d.", c.fault, len(weak), made)
	}
	feedback := fmt.Sprintf("That answer was rejected, because it says what %s.\n%s%s Do not mention this message.", c.fault, &listed, c.cure)
	result.Messages = slices.Concat(conversation(in), []llm.Message{llm.Say(llm.Assistant, in.Part.Text), llm.Say(llm.User, feedback)})
	return result
}

// weakest counts the claims that the answer makes, and returns the unsupported ones. Under a
// strict threshold an answer can fail with none, and then the least supported is to blame.
func weakest(claims []grounding.Claim) (made int, weak []grounding.Claim) {
	var least []grounding.Claim
	for _, claim := range claims {
		if claim.Label == grounding.Missing {
			continue
		}
		if made++; claim.Unsupported() {
			weak = append(weak, claim)
		}
		if claim.Support < 1 && (least == nil || claim.Support < least[0].Support) {
			least = []grounding.Claim{claim}
		}
	}
	if weak == nil {
		return made, least
	}
	return made, weak
}

// conversation returns the messages that the answer replies to.
func conversation(in *check.Input) []llm.Message {
	if in.Turn.Request == nil {
		return nil
	}
	messages := in.Turn.Request.Messages
	if last := len(messages) - 1; in.Earlier && last >= 0 && messages[last].Role == llm.Assistant {
		return messages[:last]
	}
	return messages
}
