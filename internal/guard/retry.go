package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

// mayRetry reports whether a rail could ask for another answer, so that none of this one may be
// shown early. A call to a tool when none was offered is not worth holding a stream for.
func (r *run) mayRetry() bool {
	return slices.ContainsFunc(r.Rails, func(rail *Rail) bool {
		return rail.may(check.Retry) && (rail.Stage == check.StageOutput || len(r.received.Tools) > 0 || !r.received.Stream)
	})
}

// askUntilAccepted asks again, with the reason, each time a retry rail hits and has tries left.
func (r *run) askUntilAccepted(p *prompt, out *outlet) error {
	req, tries := p.request, map[*Rail]int{}
	for {
		var (
			reply  llm.Collector
			halted error
		)
		answer := r.newAnswer(p, true, out.send)
		answer.hold = true
		err := r.ask(req, func(chunk *llm.Chunk) error {
			reply.Add(chunk)
			if halted == nil {
				halted = answer.take(chunk)
			}
			if halt, ok := errors.AsType[*stop](halted); halted != nil && (!ok || halt.action != check.Retry) {
				return halted
			}
			return out.send(&llm.Chunk{Header: chunk.Header}) // the model is at work
		})
		if err == nil {
			if err = halted; err == nil {
				err = answer.end()
			}
		}
		if failure, ok := errors.AsType[*llm.Error](err); ok && len(tries) > 0 {
			return paidFor(failure)
		}
		halt, ok := errors.AsType[*stop](err)
		if !ok || halt.action != check.Retry || tries[halt.from] >= halt.from.Retries {
			return err
		}
		tries[halt.from]++
		r.trace.Retries++
		r.modified(halt.rail)

		again := *req
		if again.Messages = halt.result.Messages; again.Messages == nil {
			again.Messages = slices.Concat(req.Messages, feedback(reply.Reply().Choices[halt.choice].Message, halt))
		}
		req = r.masked(&again)
		r.asCaller(req)
	}
}

// paidFor tells the caller's SDK not to repeat a request whose earlier answers were paid for.
func paidFor(failure *llm.Error) error {
	final := *failure
	final.Header = http.Header{}
	maps.Copy(final.Header, failure.Header)
	final.Header.Set("X-Should-Retry", "false")
	return &final
}

// feedback returns the rejected answer and the reason, as the next messages of the conversation.
func feedback(rejected llm.Message, halt *stop) (messages []llm.Message) {
	reason := cmp.Or(halt.result.Reason, "It broke the rule named "+halt.rail+".")
	calls := slices.DeleteFunc(slices.Clone(rejected.Parts), func(p llm.Part) bool { return p.Kind != llm.ToolCall })
	// A call cannot be sent back without the signed reasoning before it, nor with broken JSON.
	replayable := halt.tool != "" && !rejected.Has(llm.Reasoning) &&
		!slices.ContainsFunc(calls, func(p llm.Part) bool { return p.ID == "" || !validObject(p.Text) })
	if replayable {
		results := llm.Message{Role: llm.ToolRole}
		for _, call := range calls {
			note := "Not run, because another call was rejected. Make this call again if you still need it."
			if call.Name == halt.tool {
				note = fmt.Sprintf("Rejected and not run: %s\nCorrect the call and make it again.", reason)
			}
			results.Parts = append(results.Parts, llm.Part{Kind: llm.ToolResult, ID: call.ID, Text: note})
		}
		return []llm.Message{{Role: llm.Assistant, Parts: calls}, results}
	}
	if said := rejected.Text(); said != "" {
		messages = append(messages, llm.Say(llm.Assistant, said))
	}
	complaint := fmt.Sprintf("That answer was rejected: %s\nAnswer again without the fault, and do not mention this message.", reason)
	if halt.tool != "" {
		complaint = fmt.Sprintf("Your call to the tool %q was rejected and not run: %s\nCorrect the call and make it again.", halt.tool, reason)
	}
	return append(messages, llm.Say(llm.User, complaint))
}
