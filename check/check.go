// Package check is the contract for everything that judges text: a pattern, a local network, a
// prompt put to a model, your own code.
//
// A [Check] reads one part of a conversation and says what it found. It does not decide what
// happens next: a rail in the config pairs it with an [Action]. [Traits] tell the guard what it
// may assume, which is how checks come to be cached and to run on streams. [Define] gives a
// check a name and typed parameters, so that configs can use it.
package check

import (
	"context"

	"github.com/handrail-llm/handrail/llm"
)

// Check judges text. It is called from many goroutines at once. An error is never a pass: it
// stops the request unless the rail says otherwise. An [*llm.Error] keeps its header, so an
// overloaded check can set Retry-After. A check that is also an [io.Closer] is closed when its
// config is no longer in use.
type Check interface {
	Check(context.Context, *Input) (Result, error)
}

// Func makes a function a [Check].
type Func func(context.Context, *Input) (Result, error)

// Check calls f.
func (f Func) Check(ctx context.Context, in *Input) (Result, error) { return f(ctx, in) }

// Stage is a point on a request's way at which rails run.
type Stage string

// The stages.
const (
	StageInput      Stage = "input"       // what the user wrote
	StageRetrieval  Stage = "retrieval"   // documents given to the model
	StageToolCall   Stage = "tool_call"   // what the model asks a tool to do
	StageToolResult Stage = "tool_result" // what a tool returned
	StageOutput     Stage = "output"      // what the model answered
)

// Stages lists every stage.
func Stages() []Stage {
	return []Stage{StageInput, StageRetrieval, StageToolCall, StageToolResult, StageOutput}
}

// Action is what a rail does about a hit.
type Action string

// The actions that a config can name.
const (
	Block  Action = "block"  // answer with the rail's message
	Mask   Action = "mask"   // send placeholders upstream, and put the values back in the answer
	Redact Action = "redact" // replace the spans with their labels, for good
	Drop   Action = "drop"   // put a notice in place of a document or a tool result
	Retry  Action = "retry"  // ask the model again with the reason, and in the end block
	Flag   Action = "flag"   // only record it
)

// The actions that only a check can take, and only if its [Traits] list them.
const (
	Rewrite Action = "rewrite" // set [Result.Rewrite] or [Result.Messages]
	Answer  Action = "answer"  // reply with [Result.Say], skipping the model and later rails
)

// Input is what a check reads. The check must not change it, nor keep it.
type Input struct {
	Stage Stage
	// Part holds the text. Its Name is the tool's, for tool calls and results. If the text is
	// JSON, the escapes in its strings have been decoded, unless the check is [Traits.Verbatim].
	Part llm.Part
	// Turn is nil for a [Traits.Pure] check, and never nil otherwise.
	Turn *Turn
	// Earlier says that the part belongs to an earlier turn, and so has been checked before.
	Earlier bool
}

// Turn is the conversation around a part.
type Turn struct {
	// Request is as earlier rails have left it. On the way in, it ends with the message that
	// holds the part. It has no messages when a text is checked alone.
	Request *llm.Request
	// Evidence is the documents and tool results that the model was given. Documents pasted
	// into a message are listed here too.
	Evidence []llm.Part
	// Instructions is the text of the system messages, less the documents pasted into them.
	Instructions string
	// Question is what the user last wrote, less the documents pasted into it.
	Question string
	// Memory lasts as long as the request. Use it through [Keep].
	Memory *Memory
}

// Result is what a check found.
type Result struct {
	Hit bool
	// Score runs from 0 to 1, and higher is worse. It is set without a hit too.
	Score float64
	// Label is a short category. Reason is a sentence for the operator, and for the model on a
	// retry. Neither may quote a secret or personal data: both are stored.
	Label, Reason string
	// Spans are the offending ranges, in any order. A hit without spans covers the whole text.
	Spans []Span

	// Rewrite is new text for the part. It applies with or without a hit.
	Rewrite *string
	// Messages is a new conversation, from a [Traits.PerTurn] check on the way in, or the one to
	// ask again with, from a hit that is retried.
	Messages []llm.Message
	// Action replaces the rail's own for this hit.
	Action Action
	// Say is the reply for [Answer], or for [Block] if the rail has no message of its own.
	Say string
	// Audit holds entries for the audit record, with or without a hit. Their values must be
	// ones that JSON can hold.
	Audit []map[string]any
}

// Span is a range of the checked text, in bytes, end exclusive.
type Span struct {
	Start, End int
	// Label names what is there, such as EMAIL_ADDRESS. Placeholders are made from it.
	Label string
}
