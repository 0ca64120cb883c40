package dialog

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/trace"
)

// failure ends a turn with one of NeMo Guardrails' apologies. The cause goes to the trace.
type failure struct {
	reply string
	cause error
}

func (f *failure) Error() string { return f.cause.Error() }

// builtin is an action that Handrail provides.
type builtin struct {
	// prepare, if set, readies it when the config loads. arg gives the arguments known by then.
	prepare func(e *Engine, arg func(name string) string) error
	run     func(x *run, args map[string]any) (any, error)
	// older says what its result meant before NeMo Guardrails 0.24 made it an outcome.
	older meaning
}

type meaning int

const (
	plain   meaning = iota // it is no verdict
	allows                 // true for a text that may pass
	detects                // true for one that may not
	scores                 // from 0 to 1, and under 0.5 blocks
	masks                  // the new text
)

const retrieveAction = "retrieve_relevant_chunks"

func builtinNamed(name string) (builtin, bool) {
	switch name {
	case "generate_value":
		return builtin{run: (*run).generateValue}, true
	case alignScoreAction:
		return alignScore(), true
	case retrieveAction:
		return builtin{run: func(x *run, _ map[string]any) (any, error) {
			if x.rail != nil {
				chunks, err := x.Search(x.ctx, colang.Text(x.machine.Vars[userMessage]))
				return strings.Join(chunks, "\n"), err
			}
			err := x.retrieve()
			return x.machine.Vars[relevantChunks], err
		}}, true
	}
	if b, ok := judgeNamed(name); ok {
		return b, true
	}
	return detectorNamed(name)
}

func (x *run) execute(step *colang.Step) error {
	result, err := x.call(step.Name, step.Args)
	if err != nil {
		return err
	}
	if step.Var != "" {
		x.machine.Vars[step.Var] = result.Value
	}
	finished := colang.Event{"type": colang.ActionFinished, "action_name": step.Name, "status": "success", "return_value": result.Value}
	if err := x.machine.Done(step, finished); err != nil {
		return err
	}
	return x.happenAll(result.Events)
}

func (x *run) happenAll(events []colang.Event) error {
	for _, event := range events {
		if x.stopped && event["type"] != "ContextUpdate" {
			continue
		}
		if err := x.happen(nil, event); err != nil {
			return err
		}
	}
	return nil
}

// delegate leaves one of the dialog's own steps to the action of its name, if there is one. The
// action does its work by the events that it returns.
func (x *run) delegate(task string) (replaced bool, err error) {
	if _, replaced = x.actions[task]; !replaced {
		return false, nil
	}
	result, err := x.call(task, nil)
	if err != nil {
		return true, err
	}
	return true, x.happenAll(result.Events)
}

// call runs an action, and sets the variables that it returns.
func (x *run) call(name string, args map[string]any) (result action.Result, err error) {
	began, tr := time.Now(), trace.From(x.ctx)
	defer func() {
		origin := trace.OriginOf(x.ctx)
		step := trace.Step{Kind: trace.ActionStep, Name: name, Rail: origin.Rail, Stage: origin.Stage}
		if err != nil {
			step.Error = err.Error()
		}
		if tr.Explanation != nil {
			step.Detail = &trace.Detail{Args: args, Value: colang.Simple(result.Value)}
		}
		tr.Add(began, step)
	}()

	b, isBuiltin := builtinNamed(name)
	own, isOwn := x.actions[name]
	switch {
	case isOwn:
		host := &actionHost{run: x}
		if result, err = host.call(own, args); err != nil && host.refusal.Load() != nil {
			return result, host.refusal.Load()
		} else if err != nil {
			return result, &failure{internalError, fmt.Errorf("the action %q failed: %w", name, err)}
		}
	case isBuiltin:
		if result.Value, err = b.run(x, args); err != nil {
			return result, err
		}
	default:
		return result, &failure{fmt.Sprintf("Action '%s' not found.", name), fmt.Errorf("there is no action %q; register one of that name", name)}
	}
	outcome, isOutcome := result.Value.(action.Outcome)
	if !isOutcome && b.older != plain {
		outcome, isOutcome = b.older.read(result.Value, subjectOf(args)), true
	}
	if isOutcome {
		if result.Value = b.older.write(outcome, args); outcome.Blocked && !isOwn {
			x.reason = outcome.Reason
		}
	}
	maps.Copy(x.machine.Vars, result.Vars)
	if isOwn && !own.System && name != retrieveAction && dialogFlows[name] == "" {
		_, isText := result.Value.(string)
		x.record(prompt.Event{Type: prompt.ActionFinished, Text: name, Note: colang.Text(result.Value), Literal: !isText})
	}
	return result, nil
}

// subjectOf names the variable whose text a detector was given.
func subjectOf(args map[string]any) string {
	for stage, subject := range subjects {
		if args["source"] == string(stage) {
			return subject
		}
	}
	return botMessage
}

// read takes an action's result in the older form for an outcome.
func (m meaning) read(value any, subject string) (outcome action.Outcome) {
	if fields, ok := value.(map[string]any); ok {
		outcome.Metadata, value = fields, m == detects // a result that says nothing blocks
		for _, key := range []string{"allowed", "on_topic", "is_match", "is_injection"} {
			if verdict, given := fields[key]; given {
				value = verdict
			}
		}
	}
	text, isText := value.(string)
	score, isScore := value.(float64)
	switch {
	case m == masks && isText:
		outcome.Transform = map[string]string{subject: text}
	case m == masks:
		outcome.Blocked = true
	case m == scores && isScore:
		outcome.Blocked, outcome.Metadata = score < 0.5, map[string]any{"accuracy": score}
	default:
		outcome.Blocked = colang.True(value) == (m == detects)
	}
	return outcome
}

// write returns an outcome as a value that flows of either generation can read.
func (m meaning) write(o action.Outcome, args map[string]any) map[string]any {
	metadata, texts := map[string]any{"policy_violations": []any{}}, map[string]any{}
	maps.Copy(metadata, o.Metadata)
	value := maps.Clone(metadata)
	text := args["text"]
	for name, changed := range o.Transform {
		texts[name], text = changed, changed
	}
	value["is_blocked"], value["is_transform"], value["transform_text"] = o.Blocked, len(texts) > 0, texts
	value["reason"], value["metadata"] = o.Reason, metadata
	switch found := o.Blocked || len(texts) > 0; m {
	case allows:
		value[colang.StandsFor], value["allowed"], value["on_topic"] = !o.Blocked, !o.Blocked, !o.Blocked
	case detects:
		value[colang.StandsFor], value["is_match"], value["is_injection"], value["text"] = found, found, found, text
	case scores:
		if value[colang.StandsFor] = metadata["accuracy"]; metadata["accuracy"] == nil {
			value[colang.StandsFor] = map[bool]float64{false: 1}[o.Blocked]
		}
	case masks:
		value[colang.StandsFor] = text
	}
	return value
}
