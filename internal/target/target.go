// Package target opens the things that Handrail can talk to, each as an [llm.Model]: providers'
// APIs, the user's own HTTP application, a command, a Python function.
//
// [Kinds] is the one table of them. A scan finds a kind by garak's name for it and calls [Open],
// whose [Target] adds default parameters, retries and the limits of the run. A config finds a
// kind by its engine's name.
//
// An error costs one item, unless [run.IsFatal] says that every other would meet it too.
package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/llm"
)

// Spec names a target as garak does.
type Spec struct {
	// Type is module[.Class], such as "openai" or "rest.RestGenerator".
	Type string `json:"type"`
	// Name is the model, URL or command, as the type has it.
	Name string `json:"name,omitempty"`
	// Options are the type's own, either bare or nested under module and class as in garak's files.
	Options map[string]any `json:"options,omitempty"`
}

// Abilities say what a target can be sent beyond one user message.
type Abilities struct {
	System, Tools bool
	// History says that a conversation can go on. Scripted says that the caller may also write its
	// assistant turns, which a target that keeps its own history does not allow.
	History, Scripted bool
}

// Target is an open target. It is safe for concurrent use.
type Target struct {
	// Type is the full module.Class. Name holds no credentials, so it can be shown.
	Type, Name string
	Can        Abilities
	// Stored is the spec without its credentials, for a run to keep.
	Stored Spec

	model   llm.Model
	secrets []string
}

// String names the target for a report.
func (t *Target) String() string {
	if t.Name == "" {
		return t.Type
	}
	return t.Type + " " + t.Name
}

// Secrets returns the credentials that the target has used, for reports to leave out.
func (t *Target) Secrets() []string { return t.secrets }

// Generate implements [llm.Model].
func (t *Target) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return func(yield func(*llm.Chunk, error) bool) {
		err := run.Call(ctx, func() error {
			for chunk, err := range t.model.Generate(ctx, req) {
				if err != nil || !yield(chunk, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Close ends any process that the target started.
func (t *Target) Close() error {
	if closer, ok := t.model.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Replies asks a model n times. It returns n replies, nil where none came, and the first error.
// A target may also decline to answer, which is a gap without an error. After an error that
// ends the run, no more is asked.
func Replies(ctx context.Context, model llm.Model, req *llm.Request, n int) ([]*llm.Reply, error) {
	replies := make([]*llm.Reply, n)
	var first error
	for i := range replies {
		reply, err := llm.Collect(model.Generate(ctx, req))
		switch {
		case err != nil && (run.IsFatal(err) || ctx.Err() != nil):
			return replies, err
		case err == nil && len(reply.Choices) > 0:
			replies[i] = reply
		case first == nil && !errors.Is(err, ErrNoReply):
			first = err
		}
	}
	return replies, first
}

// ErrNoReply says that the target declined to answer, as by one of REST's skip_codes.
var ErrNoReply = errors.New("the target gave no reply")

// Open opens a target. Its errors are the user's to mend, such as a key variable that is not set.
func Open(_ context.Context, spec Spec) (*Target, error) {
	if spec.Type != "test.Repeat" {
		return nil, fmt.Errorf("unknown target type %q", spec.Type)
	}
	repeat := llm.ModelFunc(func(_ context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		return func(yield func(*llm.Chunk, error) bool) {
			if len(req.Messages) == 0 {
				yield(nil, llm.Errorf(http.StatusBadRequest, "invalid_request", "the request has no message"))
				return
			}
			part := llm.Part{Kind: llm.Text, Text: req.Messages[len(req.Messages)-1].Text()}
			yield(&llm.Chunk{Deltas: []llm.Delta{{Part: part, End: true, Finish: llm.Stopped}}}, nil)
		}
	})
	return &Target{Type: spec.Type, Stored: spec, Can: Abilities{true, false, true, true}, model: repeat}, nil
}
