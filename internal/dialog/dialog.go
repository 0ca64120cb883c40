// Package dialog runs what a config takes from NeMo Guardrails: Colang flows, prompts and a dialog.
//
// There is still one pipeline. A flow that is listed as a rail goes to the guard as a check
// (rail.go), and the dialog is the model that the guard wraps (converse.go). Both drive a Colang
// machine through run.go, and share the variables of one turn. Round the guard stands front.go,
// which finds the turn's state, gives the reply NeMo's shape and stores the state again.
//
// The built-in rails are ordinary flows (library.go), whose actions ask a model (judges.go) or run
// one of Handrail's checks (detectors.go).
package dialog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/llm"
)

// Options are what an engine is made of.
type Options struct {
	Config *config.Config
	// Main is the model being guarded. Env gives models as checks call them.
	Main llm.Model
	Env  check.Env
	// Check builds a check of the catalogue. Embedder is called only if the config needs one.
	Check    func(name string, params map[string]any) (check.Check, error)
	Embedder func() (models.Embedder, error)
	// Knowledge, if set, is searched in place of the kb folder.
	Knowledge *kb.Base
	Actions   []action.Action
	Hooks     Hooks
	Store     Store
}

// Engine is one config's flows and dialog. It is safe for concurrent use.
type Engine struct {
	Options
	// Warnings are faults that do not stop the config from working.
	Warnings []*config.Error
	// Advice points out what is left to the model, as the config's owner may have meant it to be.
	Advice []*config.Error

	settings *config.Dialog
	program  *colang.Program
	// data is what flows know as $config.
	data      map[string]any
	messages  map[string][]*prompt.Template
	prompts   map[string][]*taskPrompt
	actions   map[string]action.Action
	detectors map[string]check.Check
	rails     map[railKey]*guard.Rail
	examples  *examples
	kb        *kb.Base

	// composes says that the dialog writes its answer message by message.
	composes bool
	// remembers says that a turn can leave something for the next.
	remembers bool
	// retracts says that a message may be taken back, so none can be sent early.
	retracts bool
}

type railKey struct {
	stage check.Stage
	name  string
}

// New prepares all that a config's flows need, so that nothing is found missing on a request.
// The error joins a [*config.Error] for each fault.
func New(ctx context.Context, options Options) (*Engine, error) {
	e := &Engine{
		Options: options, settings: &options.Config.Dialog,
		actions: map[string]action.Action{}, detectors: map[string]check.Check{}, rails: map[railKey]*guard.Rail{},
	}
	if e.settings.Program == nil { // a config that was built in code, as for one rail
		e.settings.Program = &colang.Program{}
	}
	var listed []string
	for _, rails := range e.Config.Rails {
		for _, rail := range rails {
			if name, _ := colang.SplitCall(rail.Flow); name != "" {
				listed = append(listed, name)
			}
		}
	}
	if e.program = e.settings.Program; len(listed)+len(e.program.Flows)+len(e.program.Intents) == 0 && !e.settings.Converses() {
		return e, nil
	}
	for _, a := range options.Actions {
		if _, taken := e.actions[a.Name]; taken || a.Run == nil {
			return nil, fmt.Errorf("the action %q is given twice, or has no function", a.Name)
		}
		e.actions[a.Name] = a
	}
	if older, ok := e.actions["generate_next_step"]; ok {
		e.actions[taskSteps] = older
	}
	if section := e.settings.RailSettings["content_safety"]; section.Values["multilingual"] != nil {
		e.warn(section.Pos, "multilingual has no effect: the refusal is the message \"refuse to respond\", whatever the user's language")
	}
	e.program = e.program.Over(library(), listed)
	e.composes = e.settings.Converses() && (len(e.program.Intents) > 0 || e.hasOwnPrompt(taskGeneral))
	e.describe()
	if err := errors.Join(e.compileMessages(), e.compilePrompts()); err != nil {
		return nil, err
	}
	if err := e.prepareFlows(); err != nil {
		return nil, err
	}
	return e, errors.Join(e.indexExamples(ctx), e.indexDocuments(ctx))
}

// Active reports whether the config has any flow or dialog, and so any use for variables.
func (e *Engine) Active() bool { return e.data != nil }

// Composes reports whether [Engine.Model] makes its own calls, and writes one part for each message.
func (e *Engine) Composes() bool { return e.composes }

// Rail returns a rail of the config that is a flow.
func (e *Engine) Rail(stage check.Stage, name string) *guard.Rail {
	return e.rails[railKey{stage, name}]
}

func (e *Engine) describe() {
	e.data = map[string]any{}
	maps.Copy(e.data, e.settings.Data)
	texts := map[string]any{}
	for _, message := range e.program.Messages {
		texts[message.Name] = list(message.Texts)
	}
	e.data["bot_messages"] = texts
}

func list(texts []string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

// retraction, as a message, takes back the one before it.
const retraction = "(remove last message)"

func (e *Engine) compileMessages() error {
	e.messages = map[string][]*prompt.Template{}
	var faults []error
	for _, message := range e.program.Messages {
		for _, text := range message.Texts {
			template, err := prompt.CompileMessage(text)
			if err != nil {
				faults = append(faults, config.Pos(message.Pos).Errorf("the message %q: %w", message.Name, err))
			}
			e.messages[message.Name] = append(e.messages[message.Name], template)
			e.retracts = e.retracts || text == retraction
		}
	}
	return errors.Join(faults...)
}

func (e *Engine) prepareFlows() error {
	var (
		faults []error
		roots  []*colang.Flow
	)
	for _, stage := range check.Stages() {
		for _, rail := range e.Config.Rails[stage] {
			if rail.Flow == "" {
				continue
			}
			flow, err := e.addRail(stage, rail)
			if faults = append(faults, err); flow != nil {
				roots = append(roots, flow)
			}
		}
	}
	undefined, warnings, advice := e.program.Lint(roots)
	for _, fault := range undefined {
		faults = append(faults, config.Pos(fault.Pos).Errorf("%s", fault.Message))
	}
	for _, note := range advice {
		e.Advice = append(e.Advice, config.Pos(note.Pos).Errorf("%s", note.Message))
	}
	for _, warning := range warnings {
		e.warn(config.Pos(warning.Pos), "%s", warning.Message)
	}
	for _, flow := range e.program.Flows {
		if !flow.Subflow && flow.Pos.File != "" && len(e.program.Intents) > 0 {
			roots = append(roots, flow)
			faults = append(faults, e.prepareActions(config.Pos(flow.Pos), flow, nil))
		}
	}
	e.remembers = len(e.program.Intents) > 0 || e.carriesOver(e.program.Reach(roots...))
	return errors.Join(faults...)
}

func (e *Engine) warn(at config.Pos, format string, args ...any) {
	warning := at.Errorf(format, args...)
	if !slices.ContainsFunc(e.Warnings, func(w *config.Error) bool { return w.Pos == at && w.Error() == warning.Error() }) {
		e.Warnings = append(e.Warnings, warning)
	}
}

// listedAsRail is a made-up argument, which is set if the config lists a built-in flow directly. No
// variable can then supply what the rail's own parameters lack.
const listedAsRail = "listed as a rail"

// prepareActions readies the built-in actions that a flow may execute. params are its rail's.
func (e *Engine) prepareActions(at config.Pos, root *colang.Flow, params map[string]string) error {
	for _, flow := range e.program.Reach(root) {
		for _, op := range flow.Ops {
			if _, own := e.actions[op.Name]; op.Kind != colang.Execute || own {
				continue
			}
			builtin, known := builtinNamed(op.Name)
			if !known {
				e.warn(config.Pos(op.Pos), "there is no action %q, so each turn that comes here fails; register one of that name", op.Name)
				continue
			}
			if builtin.prepare == nil {
				continue
			}
			err := builtin.prepare(e, func(name string) string {
				if value, ok := op.Constant(name).(string); ok {
					return value
				}
				if name == listedAsRail && root.Pos.File == "" {
					return "yes"
				}
				return params[name]
			})
			if placed, ok := errors.AsType[*config.Error](err); ok {
				return placed
			} else if err != nil {
				return at.Errorf("%s: %w", flow.Name, err)
			}
		}
	}
	return nil
}

// carriesOver reports whether flows may read in one turn what they set in an earlier one.
func (e *Engine) carriesOver(flows []*colang.Flow) bool {
	read := func(name string) bool {
		for _, variants := range e.messages {
			if slices.ContainsFunc(variants, func(t *prompt.Template) bool { return t.Mentions(name) }) {
				return true
			}
		}
		return slices.ContainsFunc(flows, func(f *colang.Flow) bool { return slices.Contains(f.Reads, name) })
	}
	for _, flow := range flows {
		for _, op := range flow.Ops {
			if _, own := e.actions[op.Name]; own && op.Kind == colang.Execute {
				return true // it can read and set any variable
			}
			if flow.Pos.File != "" && op.Var != "" && op.Kind != colang.Say && !slices.Contains(passing, op.Var) && read(op.Var) {
				return true
			}
		}
	}
	return false
}

func (e *Engine) indexDocuments(ctx context.Context) (err error) {
	var chunks []kb.Chunk
	for _, document := range e.settings.Documents {
		chunks = append(chunks, kb.SplitMarkdown(document)...)
	}
	if e.kb = e.Knowledge; len(chunks) == 0 {
		return nil
	}
	with := kb.Models{Mode: kb.Dense}
	if len(chunks) > 1 { // one needs no search
		with.Embedder, err = e.Embedder()
	}
	if err == nil {
		e.kb, err = kb.New(ctx, chunks, with)
	}
	if err != nil {
		return config.Pos{File: e.Env.Path("kb")}.Errorf("%w", err)
	}
	return nil
}
