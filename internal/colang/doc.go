// Package colang reads and runs Colang 1.0, the language of NeMo Guardrails' flows.
//
// [Parse] compiles a file's flows into lists of [Op], and [Link] joins files into a [Program].
// A [Machine] advances the flows of one conversation. It calls no model and runs no action: it
// says which [Step] is next, and its host reports back. All that it remembers is a [State],
// which is plain data.
//
// Expressions are a subset of Python. They are compiled from a config's files alone, so nothing
// that a user or a model writes is ever run. [Literal] reads a model's value as data.
package colang

import "fmt"

// The limits. Each is far above what a config written by hand reaches.
const (
	// MaxEvents is how many events one turn may have, and MaxWork how many statements it may run.
	// A statement counts once more for each kilobyte that it assigns.
	MaxEvents = 500
	MaxWork   = 200_000
	// MaxValue is the size of the largest value, in bytes.
	MaxValue = 32 << 20
	// MaxDepth bounds the nesting of blocks, brackets, values and calls to subflows.
	MaxDepth = 64
	// MaxRunning is how many flows may be under way in one conversation.
	MaxRunning = 256

	maxTokens = 4096
)

// Pos is a place in a file. Line and Column count from 1.
type Pos struct {
	File         string
	Line, Column int
}

// Error is a fault at a place, found when a file is read or when a flow runs.
type Error struct {
	Pos     Pos
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.Pos.File, e.Pos.Line, e.Pos.Column, e.Message)
}

func (p Pos) errorf(format string, args ...any) *Error {
	return &Error{Pos: p, Message: fmt.Sprintf(format, args...)}
}

// fault unwinds the parser or the evaluator. It never leaves the package.
type fault string

func fail(format string, args ...any) { panic(fault(fmt.Sprintf(format, args...))) }

// catch, when deferred, turns a fault into an error at the place that at then holds.
func catch(at *Pos, err *error) {
	switch p := recover().(type) {
	case nil:
	case fault:
		*err = at.errorf("%s", string(p))
	default:
		panic(p)
	}
}
