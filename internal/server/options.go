package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/dialog"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// wishes are what a request asks for under "guardrails", in NeMo Guardrails' terms.
type wishes struct {
	dialog.Request
	// any says that there is something beside a config's id.
	any bool
	log logWishes
	// config orders the rails in the log.
	config *config.Config
	// allVars and vars say which variables to return.
	allVars   bool
	vars      []string
	llmOutput bool
	// weakening names the first thing asked for that needs the options scope.
	weakening string
}

// unprocessable is NeMo Guardrails' status for a fault in its own fields.
func unprocessable(format string, args ...any) error {
	return llm.Errorf(http.StatusUnprocessableEntity, "invalid_request", format, args...)
}

// readWishes reads a request's wishes, and refuses those that its caller may not have.
func readWishes(r *http.Request, app *assemble.App, body jsondoc.Value, req *llm.Request, old bool) (*wishes, error) {
	caller, own := access.From(r.Context()), body.Get(wire.NoteKey)
	w := &wishes{Request: dialog.Request{Caller: caller.Name}, config: app.Config}
	if thread := own.Get("thread_id"); thread.Exists() {
		w.Thread, w.any = thread.Str(), true
		if n := utf8.RuneCountInString(w.Thread); n < 16 || n > 255 {
			thread.Failf("must have 16 to 255 characters")
		}
	}
	if state := own.Get("state"); state.Exists() {
		w.readState(state, old)
	}
	if vars := own.Get("context"); !vars.Empty() {
		if w.any = true; vars.Kind() != jsondoc.Object || json.Unmarshal(vars.Raw(), &w.Vars) != nil {
			vars.Failf("must be an object of variables")
		}
		w.weakens("context")
	}
	if options := own.Get("options"); !options.Empty() {
		w.any = true
		w.readRails(options.Get("rails"))
		w.readParams(options.Get("llm_params"), body)
		w.readReports(options)
	}
	if app.Dialog.Active() {
		w.readForFlows(app, body, req)
	}
	if app.Dialog.Active() || own.Exists() {
		refuseEvents(body.Get("messages"))
	}
	if err := body.Err(); err != nil {
		return nil, unprocessable("%w", err)
	}
	if w.weakening != "" {
		if refusal, refused := caller.Need(access.Options).(*llm.Error); refused { //nolint:errorlint // it is never wrapped
			refusal.Message = w.weakening + " can weaken the rails or reveal their prompts, and " + refusal.Message
			return nil, refusal
		}
	}
	return w, nil
}

func (w *wishes) weakens(what string) {
	if w.weakening == "" {
		w.weakening = what
	}
}

// readState reads the oldest way to continue a conversation. The state that a caller gets only
// names a stored one, so that no caller can make up what has happened.
func (w *wishes) readState(state jsondoc.Value, old bool) {
	if !old || w.Thread != "" || !state.Empty() && state.Get("id").Empty() {
		state.Failf("cannot be set by a caller; send the whole conversation, or a thread_id")
		return
	}
	w.any, w.Fork, w.Thread = true, rand.Text(), state.Get("id").Str()
	if w.Thread == "" {
		w.Thread = w.Fork
	}
}

const dialogRails = "dialog"

// railKinds are NeMo Guardrails' names for the stages.
var railKinds = map[check.Stage]string{
	check.StageInput: "input", check.StageRetrieval: "retrieval", check.StageOutput: "output",
	check.StageToolCall: "tool_output", check.StageToolResult: "tool_input",
}

var railKindNames = []string{"input", dialogRails, "retrieval", "output", "tool_input", "tool_output"}

// readRails takes a list of the kinds that run, or an object that turns some off.
func (w *wishes) readRails(rails jsondoc.Value) {
	listed := rails.Kind() == jsondoc.Array
	if !listed && rails.Kind() != jsondoc.Object && rails.Exists() {
		rails.Failf("must be a list of kinds of rail, or an object")
	}
	on := map[string]bool{}
	for _, name := range railKindNames {
		on[name] = !listed
	}
	for entry := range rails.Children() {
		name := entry.Key()
		if listed {
			name = entry.Str()
		}
		if !slices.Contains(railKindNames, name) {
			entry.Failf("is no kind of rail%s", text.Hint(name, railKindNames))
		}
		// As in NeMo Guardrails, a list of names runs every rail of its kind.
		on[name] = listed || !entry.Exists() || entry.Kind() == jsondoc.Array && !entry.Empty() || entry.Kind() != jsondoc.Array && entry.Bool()
	}
	for _, stage := range check.Stages() {
		if !on[railKinds[stage]] {
			w.Off = append(w.Off, stage)
		}
	}
	if w.NoAnswer = !on[dialogRails]; w.NoAnswer || w.Off != nil {
		w.weakens("options.rails")
	}
}

// bodyOnly are the parameters that would put text before the model that no rail has read, or
// change how its answer must be read.
var bodyOnly = []string{"messages", "input", "prompt", "system", "instructions", "stream", "n"}

func (w *wishes) readParams(params, body jsondoc.Value) {
	if params.Exists() && params.Kind() != jsondoc.Object {
		params.Failf("must be an object")
	}
	for _, key := range bodyOnly {
		if given := params.Get(key); given.Exists() {
			given.Failf("belongs in the request itself")
		}
	}
	for param := range params.Children() {
		if kind := param.Kind(); kind != jsondoc.Number && kind != jsondoc.Bool && kind != jsondoc.Absent && param.Key() != "stop" {
			w.weakens("text in options.llm_params")
		}
		if param.Exists() && !body.Get(param.Key()).Exists() {
			w.setParam(param)
		}
	}
}

func (w *wishes) setParam(param jsondoc.Value) {
	if w.Params == nil {
		w.Params = map[string]any{}
	}
	w.Params[param.Key()] = json.RawMessage(param.Raw())
}

func (w *wishes) readReports(options jsondoc.Value) {
	log := options.Get("log")
	w.log = logWishes{log.Get("activated_rails").Bool(), log.Get("llm_calls").Bool(), log.Get("internal_events").Bool(), log.Get("colang_history").Bool()}
	if w.log != (logWishes{}) {
		w.weakens("options.log")
	}
	if vars := options.Get("output_vars"); vars.Kind() == jsondoc.Array {
		w.vars = wire.Strings(vars)
	} else {
		w.allVars = vars.Bool()
	}
	if w.allVars || w.vars != nil {
		w.weakens("options.output_vars")
	}
	w.llmOutput = options.Get("llm_output").Bool()
}

func refuseEvents(messages jsondoc.Value) {
	for m := range messages.Children() {
		if m.Kind() == jsondoc.Object && m.Get("role").Str() == "event" {
			m.Failf("is an event, which only flows and actions can create")
		}
	}
}

// readForFlows reads what has a meaning only for a config with flows or a dialog.
func (w *wishes) readForFlows(app *assemble.App, body jsondoc.Value, req *llm.Request) {
	if slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.Role == llm.Context }) {
		w.weakens("a context message")
	}
	if app.Dialog.Composes() { // it writes requests of its own
		for _, key := range []string{"presence_penalty", "frequency_penalty", "seed"} {
			if param := body.Get(key); param.Kind() == jsondoc.Number {
				w.setParam(param)
			}
		}
	}
}

// into returns the context to guard the request in. The context must have its trace.
func (w *wishes) into(ctx context.Context, app *assemble.App) context.Context {
	if w.allVars || w.vars != nil || w.log != (logWishes{}) {
		trace.From(ctx).Explanation = &trace.Explanation{}
	}
	if !w.any && !app.Dialog.Active() {
		return ctx
	}
	return dialog.With(ctx, w.Request)
}

// reports are the parts of a reply that must be asked for.
type reports struct {
	LLMOutput  map[string]any `json:"llm_output,omitempty"`
	OutputData map[string]any `json:"output_data,omitempty"`
	Log        *generationLog `json:"log,omitempty"`
	State      map[string]any `json:"state,omitempty"`
}

func (w *wishes) reports(t *trace.Trace) (r reports) {
	if w.llmOutput {
		usage := wire.Object{"prompt_tokens": t.Usage.Input, "completion_tokens": t.Usage.Output, "total_tokens": t.Usage.Input + t.Usage.Output}
		r.LLMOutput = wire.Object{"model_name": t.Model, "token_usage": usage}
	}
	if w.allVars {
		r.OutputData = t.Explanation.Vars
	} else if w.vars != nil {
		r.OutputData = map[string]any{}
		for _, name := range w.vars {
			r.OutputData[name] = t.Explanation.Vars[name]
		}
	}
	if w.log != (logWishes{}) {
		r.Log = logOf(t, w.log, w.config)
	}
	if w.Fork != "" {
		r.State = wire.Object{"id": w.Fork}
	}
	return r
}
