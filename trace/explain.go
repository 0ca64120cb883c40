package trace

import (
	"context"
	"time"
)

// Explanation is what a config's flows made of a request. It holds the text of the conversation,
// and is never stored.
type Explanation struct {
	// History is the conversation in Colang, with its intents and steps. Events is the same as data.
	History string
	Events  []map[string]any
	// Vars are the variables as the turn left them.
	Vars map[string]any
	// Decisions are the steps that flows took, in order.
	Decisions []Decision
}

// Decision is a step of a flow, such as "execute lookup" or the name of a message.
type Decision struct {
	// Offset counts from the start of the trace.
	Offset     time.Duration
	Flow, Step string
	// Rail and Stage are empty in the dialog. Writes says that the step makes the dialog's message.
	Rail, Stage string
	Writes      bool
}

// Detail is what went into a step and came out of it.
type Detail struct {
	// Prompt and Completion are a model step's.
	Prompt, Completion string
	// Args and Value are an action step's.
	Args  map[string]any
	Value any
}

// Origin says what a call to a model is made for.
type Origin struct{ Rail, Stage, Task string }

type originKey struct{}

// Within returns a context whose calls to models are recorded with the given origin.
func Within(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// OriginOf returns the context's origin, which may be zero.
func OriginOf(ctx context.Context) Origin {
	origin, _ := ctx.Value(originKey{}).(Origin)
	return origin
}
