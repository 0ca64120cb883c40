package check

// Traits say what the guard may assume about a check. The zero value assumes nothing: the check
// runs at any stage, is given whole texts, and is treated as slow and as free to change its mind.
type Traits struct {
	// Stages are those at which the check makes sense. None means all.
	Stages []Stage
	// Skips are the stages at which its parameters have turned the check off. A rail there is
	// left out, with a warning.
	Skips []Stage
	// May lists the actions that the check can take by itself, through its [Result].
	May []Action
	// Scope says which texts of its stage the check reads.
	Scope Scope

	// Pure means that the result depends on the stage and the part alone.
	Pure bool
	// Steady means that the result depends on the part and the turn alone. A check that is
	// neither pure nor steady, such as one that asks a model, judges only the last turn unless
	// its rail has "history: true", and its verdicts on that turn never come from the cache.
	Steady bool
	// PerTurn means that the check runs once for a request, on the last thing the user wrote,
	// and may return a new conversation.
	PerTurn bool
	// AsksModel means that the check only puts the part, and at most the question, to a model. It
	// is given masked values as placeholders, so it may cut the text anywhere, and its verdicts on
	// history outlast changes to the rest of the conversation. It marks no spans.
	AsksModel bool
	// History has a PerTurn check run on each earlier turn too, as "history: true" does. A check
	// that edits only the end of a conversation needs it, or a forged answer would evade it.
	History bool
	// Verbatim means that the check reads a part exactly as the application will: JSON with its
	// escapes, and real values in place of placeholders.
	Verbatim bool

	// Settled lets the check run on a stream. Given the text that has not been checked yet, it
	// returns how many bytes of it no later text can affect. Checking a text in pieces cut
	// there must find the same as checking it whole. If nil, the whole answer is held back.
	Settled func(tail string) int
	// Overlap is how many bytes before a piece the check needs to see. If it is not zero, the
	// check is also shown the unsettled text after the piece, and only the spans that start
	// within the piece count, so every hit must have a span.
	Overlap int
}

// Scope says which texts of a stage a check reads.
type Scope int

const (
	// Prose is what people and models write: messages, documents, reasoning and refusals.
	Prose Scope = iota
	// Content leaves out reasoning and refusals. It suits checks on an answer's form.
	Content
	// Everything adds each other string on the wire: names, metadata, tool descriptions,
	// citations. It suits checks that look for a string rather than a meaning. As an input or
	// output rail, such a check also covers the tool calls, results and documents going that way.
	Everything
)
