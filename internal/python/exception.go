package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// TracebackKey names the attribute under which a traceback is logged.
const TracebackKey = "traceback"

// Error is an exception. Its text leaves out the message, since that may hold anything and the
// text may reach a caller.
type Error struct {
	Type, Message, Traceback string
	// Where is the last file and line of the owner's code that ran, such as guardrail.py:14.
	Where string
	// Contract, if set, says how the code broke its contract with Handrail.
	Contract string
}

func (e *Error) Error() string {
	if e.Contract != "" {
		return e.Contract
	}
	return "Python raised " + e.Type + e.at() + "; the traceback is in Handrail's log"
}

func (e *Error) at() string {
	if e.Where == "" {
		return ""
	}
	return " at " + e.Where
}

// Explain returns an error for the owner of the code: an exception with its message.
func Explain(err error) error {
	raised, ok := errors.AsType[*Error](err)
	switch {
	case !ok || raised.Contract != "":
		return err
	case raised.Type != "ModuleNotFoundError":
		return errors.New(raised.Message + raised.at())
	case strings.Contains(raised.Message, "'dataiku.") || strings.Contains(raised.Message, "'nemoguardrails."):
		return fmt.Errorf("%s%s; Handrail stands in for only a part of that package, which docs/plugins.md lists", raised.Message, raised.at())
	}
	return fmt.Errorf("%s%s; install it, or set %s to a virtual environment that has it", raised.Message, raised.at(), Variable)
}

func (w *worker) raised(ctx context.Context, body []byte, quiet bool) error {
	raised := &Error{}
	if err := json.Unmarshal(body, raised); err != nil {
		return err
	}
	raised.Message, raised.Traceback = w.options.Redact(raised.Message), w.options.Redact(raised.Traceback)
	if !quiet {
		w.options.Log.Error("Python raised "+raised.Type, "trace_id", traceID(ctx), TracebackKey, raised.Traceback)
	}
	return raised
}
