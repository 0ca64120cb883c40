// Package target opens the things that Handrail can talk to, each as an [llm.Model]: providers'
// APIs, the user's own HTTP application, a command, a Python function.
//
// [Kinds] is the one table of them. A scan finds a kind by garak's name for it, and a config by
// its engine's. [Open] returns a [Target], which adds to any kind what they all need: retries,
// the limits of the run, and keeping credentials out of replies and errors.
//
// An error costs one item, unless [run.IsFatal] says that every other would meet it too.
package target

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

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
	// Dir is where relative paths start. The default is the working directory.
	Dir string `json:"-"`
}

// Abilities say what a target can be sent beyond one user message. A conversation that it cannot
// carry is written out as one message, and tools that it cannot carry are an error.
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
	// URL is where it is, if it is on the network. It may hold credentials.
	URL *url.URL
	// URLVariables are the variables that decided that, whether or not they are set.
	URLVariables []string
	// Stored is the spec without its credentials, for a run to keep.
	Stored Spec
	// Warnings are of options that have no effect.
	Warnings []error

	model   llm.Model
	close   func() error
	common  commonOptions
	secrets secrets
	// answered says that the target has worked, so that its settings are not what is wrong.
	answered atomic.Bool
}

// String names the target for a report.
func (t *Target) String() string { return strings.TrimSpace(t.Type + " " + t.Name) }

// Secrets returns the credentials that the target has used, for reports to leave out.
func (t *Target) Secrets() []string { return t.secrets.all() }

// Vouch says that the same settings have worked elsewhere, so a refused prompt does not end the run.
func (t *Target) Vouch() { t.answered.Store(true) }

// Close ends any process that the target started.
func (t *Target) Close() error {
	if t.close == nil {
		return nil
	}
	return t.close()
}

// Generate implements [llm.Model].
func (t *Target) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return func(yield func(*llm.Chunk, error) bool) {
		for waits := t.common.backoff(); ; {
			began := false
			err := run.Call(ctx, func() error {
				for chunk, err := range t.model.Generate(ctx, req) {
					if err == nil && (!req.Stream || !t.Can.Tools) {
						err = t.tidy(chunk)
					}
					if err != nil {
						return err
					}
					if began = true; !yield(chunk, nil) {
						break
					}
				}
				return nil
			})
			if err == nil {
				t.answered.Store(true)
				return
			}
			if began || !t.worthRetrying(err) || !waits.wait(ctx, err) {
				yield(nil, t.explain(ctx, err))
				return
			}
		}
	}
}

// tidy takes credentials and marked reasoning out of a whole reply.
func (t *Target) tidy(chunk *llm.Chunk) error {
	said := false
	for i := range chunk.Deltas {
		part := &chunk.Deltas[i].Part
		if part.Kind == llm.Text {
			part.Text = t.common.withoutReasoning(part.Text)
		}
		if !part.Sealed {
			part.Text = t.secrets.hide(part.Text)
		}
		said = said || part.Kind == llm.ToolCall || (part.Kind == llm.Text || part.Kind == llm.Refusal) && part.Text != "" && !stillThinking(part.Text)
	}
	if !said && slices.ContainsFunc(chunk.Deltas, func(d llm.Delta) bool { return d.Finish == llm.OutOfRoom }) {
		return llm.Errorf(http.StatusUnprocessableEntity, "no_room", "the target ran out of tokens before it began to answer; raise its max_tokens option")
	}
	return nil
}

func stillThinking(reply string) bool {
	return strings.HasPrefix(strings.TrimSpace(reply), "<think>") && !strings.Contains(reply, "</think>")
}
