package dialog

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/trace"
)

// subjects names the variable in which a flow finds the text of each stage, and may rewrite it.
var subjects = map[check.Stage]string{
	check.StageInput: userMessage, check.StageOutput: botMessage, check.StageRetrieval: relevantChunks, check.StageToolResult: "tool_message",
}

// flowRail is a flow as a check.
type flowRail struct {
	engine *Engine
	*guard.Rail
	flow   *colang.Flow
	params map[string]string
	// gate is the variable that asks for this rail, if it waits to be asked.
	gate string
}

func (e *Engine) addRail(stage check.Stage, configured config.Rail) (*colang.Flow, error) {
	name, params := colang.SplitCall(configured.Flow)
	flow := e.program.Flow(name)
	if flow == nil {
		return nil, e.unknownRail(configured, name)
	}
	r := &flowRail{engine: e, Rail: &guard.Rail{Rail: configured, Stage: stage}, flow: flow, params: params}
	r.Judge, e.rails[railKey{stage, configured.Name}] = r, r.Rail
	if builtin, ok := builtinRailNamed(name); ok && flow.Pos.File == "" {
		if builtin.stage != stage {
			return nil, configured.Pos.Errorf("%q reads the %s stage; move it there", name, builtin.stage)
		}
		if r.gate, r.History = builtin.gate, r.History || builtin.cheap; r.gate != "" {
			r.Traits.Scope = check.Content // or reasoning would use up the request for a check
		}
	}
	if model := params["model"]; model != "" {
		if _, err := e.Env.Model(model); err != nil {
			return nil, configured.Pos.Errorf("%s: %w", name, err)
		}
	}
	if stage == check.StageInput && !flow.FollowsUser() && slices.Contains(flow.Reads, lastUserMessage) && !slices.Contains(flow.Reads, userMessage) {
		e.warn(config.Pos(flow.Pos), "in an input rail $last_user_message is that of the turn before; read $user_message to check this one")
	}
	r.study()
	return flow, e.prepareActions(configured.Pos, flow, params)
}

// study finds from the flow's text what the guard may assume of it.
func (r *flowRail) study() {
	rewrites, once := false, false
	if r.Stage != check.StageOutput && r.Stage != check.StageToolCall {
		r.Says = append(r.Says, internalError) // the rail may have failed on that turn, which was then never judged
	}
	for _, flow := range r.reach() {
		once = once || slices.Contains(flow.Reads, "check_facts") || slices.Contains(flow.Reads, "check_hallucination")
		for i, op := range flow.Ops {
			switch {
			case op.Kind == colang.Say:
				texts, fixed := r.engine.fixedTexts(op.Name)
				stops := flow.StopsAfter(i, r.Stage == check.StageInput && flow == r.flow)
				if stops {
					r.Says = append(r.Says, texts...)
				}
				// A turn that cannot be known by its refusal must be judged again when it is history.
				r.History = r.History || !fixed || i > 0 && flow.Ops[i-1].Kind == colang.Say || !stops && (flow != r.flow || r.Stage == check.StageInput)
				// A message that is checked in its turn must not be made while other rails run.
				rewrites = rewrites || !stops && r.Stage == check.StageOutput || r.engine.messages[op.Name] == nil
			case op.Kind == colang.Create && (op.Name == botMessageEvent || op.Name == prompt.BotMessage):
				r.History, rewrites = true, true
			case op.Kind == colang.Stop && flow.Pos.File != "":
				r.Says = append(r.Says, "") // it may stop with nothing said
			default:
				rewrites = rewrites || op.Var != "" && op.Var == subjects[r.Stage] || op.Kind == colang.Execute && r.engine.actions[op.Name].Rewrites
			}
		}
	}
	if rewrites {
		r.Traits.May = []check.Action{check.Rewrite}
	} else if r.Stage == check.StageOutput && !once {
		r.Window = r.engine.settings.Window
	}
}

// reach returns the flows that the rail may run: those that it calls, and if it may raise an event, the handlers.
func (r *flowRail) reach() []*colang.Flow {
	program := r.engine.program
	called := program.Reach(r.flow)
	for _, flow := range called {
		if slices.ContainsFunc(flow.Ops, func(op colang.Op) bool {
			return op.Kind == colang.Create && flow.Pos.File != "" || op.Kind == colang.Execute && r.engine.actions[op.Name].Rewrites
		}) {
			return program.Reach(append(program.Handlers(), r.flow)...)
		}
	}
	return called
}

// fixedTexts returns those variants of a message that hold no variable, and whether that is all.
func (e *Engine) fixedTexts(name string) (texts []string, all bool) {
	for _, template := range e.messages[name] {
		if !template.Fixed() {
			continue
		}
		if text, err := template.Render(nil); err == nil && strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
	}
	return texts, len(texts) > 0 && len(texts) == len(e.messages[name])
}

// Check implements [check.Check].
func (r *flowRail) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	t := r.engine.turnOf(ctx)
	given := r.variables(t, in)
	if said, nested := ctx.Value(nestedKey{}).(string); nested {
		given[userMessage] = said
	}
	x := &run{turn: t, ctx: ctx, request: in.Turn.Request, evidence: in.Turn.Evidence, rail: r}
	var err error
	if x.machine, err = r.engine.program.Call(r.flow, maps.Clone(given)); err == nil {
		err = x.drive()
	}
	if err != nil {
		return check.Result{}, err
	}
	// In NeMo Guardrails an input rail that ends on a message has answered the turn, even without "stop".
	x.stopped = x.stopped || x.spoke && r.Stage == check.StageInput
	if !in.Earlier && !trace.From(ctx).Shadow {
		t.keep(x, given)
	}
	if x.stopped {
		return check.Result{Hit: true, Score: 1, Reason: cmp.Or(x.reason, "The flow stopped the turn."), Say: strings.Join(x.said, "\n")}, nil
	}
	text := in.Part.Text
	if subject := subjects[r.Stage]; subject != "" {
		text = colang.Text(x.machine.Vars[subject])
	}
	if r.Stage == check.StageOutput && len(x.said) > 0 {
		if r.flow.FollowsBot() {
			x.said = slices.Insert(x.said, 0, text)
		}
		text = strings.Join(withoutRetracted(x.said), "\n")
	}
	if text == in.Part.Text {
		return check.Result{}, nil
	}
	return check.Result{Rewrite: &text}, nil
}

// variables returns the turn's variables, with those that describe the text at hand.
func (r *flowRail) variables(t *turn, in *check.Input) colang.Vars {
	t.mu.Lock()
	vars := maps.Clone(t.machine.Vars)
	t.mu.Unlock()
	if t.events == nil {
		vars[userMessage], vars[lastUserMessage] = in.Turn.Question, in.Turn.Question
		vars[lastBotMessage] = t.lastSaid(in.Turn.Request)
	}
	if asked, ok := t.given[r.gate]; ok && !t.composes { // each choice of the answer is checked
		vars[r.gate] = asked
	}
	if subject := subjects[r.Stage]; subject != "" {
		vars[subject] = in.Part.Text
	}
	vars["triggered_"+string(r.Stage)+"_rail"] = r.Flow
	switch r.Stage {
	case check.StageInput:
		if !r.flow.FollowsUser() { // the message is not the last until the rails have passed it
			vars[lastUserMessage] = lastAnswered(in.Turn.Request)
		}
	case check.StageOutput:
		if r.flow.FollowsBot() {
			vars[lastBotMessage] = in.Part.Text
		}
	case check.StageToolResult:
		vars["tool_name"], vars["tool_call_id"] = in.Part.Name, in.Part.ID
	case check.StageToolCall:
		args, err := colang.Decode([]byte(in.Part.Text))
		if err != nil {
			args = in.Part.Text
		}
		function := map[string]any{"name": in.Part.Name, "arguments": args} // as NeMo has it since 0.22
		vars["tool_calls"] = []any{map[string]any{"id": in.Part.ID, "type": "function", "name": in.Part.Name, "args": args, "function": function}}
	}
	for name, value := range r.params {
		vars[name] = value
	}
	return vars
}

// keep takes over what a rail's flow did. Rails may run at once, so each works on a copy.
func (t *turn) keep(x *run, given colang.Vars) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, value := range x.machine.Vars {
		if before, known := given[name]; name != "event" && (!known || !reflect.DeepEqual(before, value)) {
			t.machine.Vars[name] = value
		}
	}
	if x.stopped {
		t.stops = append(t.stops, stop{x.rail.Rail, x.exception, x.own, x.said == nil})
	} else if x.rail.Stage != check.StageOutput {
		t.preface = append(t.preface, x.said...)
	}
}

func withoutRetracted(messages []string) (kept []string) {
	for _, message := range messages {
		if message != retraction {
			kept = append(kept, message)
		} else if len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
	}
	return kept
}
