// Package action is the contract for what a Colang flow can run with "execute".
//
// An [Action] is a named function. It gets the step's arguments and the conversation's variables,
// and returns a value that JSON can hold, which the flow may assign: "$fee = execute late_fee(days=4)".
// One with the name of a built-in action, such as self_check_input, takes its place.
package action

import (
	"context"

	"github.com/handrail-llm/handrail/llm"
)

// Action is a function that flows can execute.
type Action struct {
	Name string
	// Run is called from many goroutines at once. It returns a plain value, an [Outcome] or a
	// [Result]. An error ends the turn, and so never lets a text pass.
	Run func(context.Context, *Call) (any, error)
	// System keeps the action and its value out of later prompts.
	System bool
	// Rewrites says that the action may set user_message, bot_message, relevant_chunks or
	// tool_message through [Result.Vars]. In a rail, doing so unannounced is an error.
	Rewrites bool
}

// Call is what an action is given. The action must not change it, nor keep it.
type Call struct {
	// Args and Vars hold nil, bool, int64, float64, string, []any and map[string]any.
	// Vars has user_message, bot_message and config, and whatever flows have set.
	Args, Vars map[string]any
	Host       Host
}

// Host is what an action can use of its config. Calls must use the context given to
// [Action.Run]: it keeps masked values masked, and puts the call in the trace.
type Host interface {
	// Model returns the config's model of the given type. "main" is the model being guarded.
	Model(modelType string) (llm.Model, error)
	// Prompt renders the config's prompt for a task, with the history and the given variables.
	Prompt(task string, vars map[string]any) (*llm.Request, error)
	// Search returns the sections of the kb folder that are nearest to a query, best first.
	Search(ctx context.Context, query string) ([]string, error)
	// Events returns the conversation so far as Colang events, each with its "type".
	Events() []map[string]any
}

// Result is a value with side effects.
type Result struct {
	Value any
	// Vars are set in the conversation.
	Vars map[string]any
	// Events, each with its "type", happen as if the flow had created them.
	Events []map[string]any
}

// Outcome is a rail's verdict. A flow reads it as is_blocked, is_transform, transform_text, reason
// and metadata.
type Outcome struct {
	Blocked bool
	Reason  string
	// Transform maps user_message, bot_message or relevant_chunks to its new text.
	Transform map[string]string
	Metadata  map[string]any
}
