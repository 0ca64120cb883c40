package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/trace"
)

// Kind names a replay among runs.
const Kind = "replay"

// Spec is what a replay is rebuilt from. Its items carry the conversations.
type Spec struct {
	// Config is the new config. Against, if set, is the old one, which is then replayed too.
	Config  string `json:"config"`
	Against string `json:"against,omitempty"`
	// Upstream is the main model's base URL, for rails that ask it.
	Upstream string `json:"upstream,omitempty"`
}

// Change is how a conversation fares under the new config.
type Change string

// The changes. One that is neither the same nor unknown is a difference.
const (
	Same          Change = "same"
	NewlyBlocked  Change = "newly_blocked"
	NewlyModified Change = "newly_modified"
	NewlyPassed   Change = "newly_passed"
	// Reworded is modified by both configs, but not in the same way.
	Reworded Change = "reworded"
	Unknown  Change = "unknown"
	Erred    Change = "error"
)

// Differs reports whether the change is a difference.
func (c Change) Differs() bool { return c != Same && c != Unknown && c != Erred }

// Result is one conversation's.
type Result struct {
	ID     json.RawMessage `json:"id"`
	Change Change          `json:"change"`
	Before Effect          `json:"before,omitzero"`
	After  Effect          `json:"after,omitzero"`
	// Reason is the deciding rail's, or else says why the change is not known.
	Reason string `json:"reason,omitempty"`
	// Unanswered says that the request gets through, but had no answer for the output rails to read.
	Unanswered bool `json:"unanswered,omitempty"`
	// Turns and Text are kept for a difference. Text is the last message as the new rails leave it.
	Turns []report.Turn `json:"turns,omitempty"`
	Text  string        `json:"text,omitempty"`
}

const lostText = "a rail acted on text that the trace may not have kept; to replay such requests, serve with --trace-content full"

// Replayer holds a replay's configs. Old is nil if conversations are compared with what became of them.
type Replayer struct{ New, Old *assemble.App }

// Do replays one conversation. No model is asked to answer, though a rail may ask one to judge.
func (r Replayer) Do(ctx context.Context, c Conversation) (Result, error) {
	result := Result{ID: c.ID, Change: Unknown, Before: c.Was, Reason: c.Fault}
	if c.Fault != "" {
		return result, nil
	}
	after, before := r.New.Examine(ctx, c.Request()), &guard.Report{}
	if r.Old != nil {
		before = r.Old.Examine(ctx, c.Request())
		result.Before = Effect{before.Status, before.Rail}
	}
	if err := errors.Join(before.Err, after.Err); err != nil {
		return Result{ID: c.ID, Change: Erred}, err
	}
	result.After, result.Unanswered = Effect{after.Status, after.Rail}, after.Status != trace.Blocked && !c.Answered()
	switch was, now := result.Before.Status, after.Status; {
	case c.Lossy && r.Old != nil && c.Was.Status == trace.Blocked && was != trace.Blocked && now != trace.Blocked:
		result.Reason = lostText
		return result, nil
	case was == now && (now != trace.Modified || r.Old == nil || before.Text == after.Text):
		result.Change = Same
		return result, nil
	case was == now:
		result.Change = Reworded
	case now == trace.Blocked:
		result.Change = NewlyBlocked
	case c.Lossy && r.Old == nil && was != trace.Passed:
		result.Reason = lostText
		return result, nil
	case now == trace.Modified:
		result.Change = NewlyModified
	default:
		result.Change = NewlyPassed
	}
	for _, finding := range after.Findings {
		if finding.Rail.Name == after.Rail && finding.Result.Hit {
			result.Reason = finding.Result.Reason
		}
	}
	result.Turns, result.Text = c.LastTurn(), after.Text
	texts := []*string{&result.Text}
	for i := range result.Turns {
		texts = append(texts, &result.Turns[i].Text)
	}
	scrub.Rules{KeepPersonal: true}.All(texts, nil)
	return result, nil
}

// Shift says how the outcome changed, as in "passed → blocked by injection".
func (r Result) Shift() string { return fmt.Sprintf("%s → %s", r.Before, r.After) }
