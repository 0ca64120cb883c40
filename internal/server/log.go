package server

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/trace"
)

// logWishes are the parts of the log that a request asks for.
type logWishes struct{ rails, calls, events, history bool }

// generationLog is a trace in the shape of NeMo Guardrails' log.
type generationLog struct {
	Rails []*activatedRail `json:"activated_rails"`
	Stats logStats         `json:"stats"`
	// These are null unless they were asked for.
	Calls   any `json:"llm_calls"`
	Events  any `json:"internal_events"`
	History any `json:"colang_history"`
}

type logStats struct {
	Input            float64 `json:"input_rails_duration"`
	Dialog           float64 `json:"dialog_rails_duration"`
	Generation       float64 `json:"generation_rails_duration"`
	Output           float64 `json:"output_rails_duration"`
	Total            float64 `json:"total_duration"`
	Calls            float64 `json:"llm_calls_duration"`
	Count            int     `json:"llm_calls_count"`
	PromptTokens     int     `json:"llm_calls_total_prompt_tokens"`
	CompletionTokens int     `json:"llm_calls_total_completion_tokens"`
	Tokens           int     `json:"llm_calls_total_tokens"`
}

// period is in seconds, and counts from 1970.
type period struct {
	Started  float64 `json:"started_at"`
	Finished float64 `json:"finished_at"`
	Duration float64 `json:"duration"`
}

func periodOf(t *trace.Trace, offset, duration time.Duration) period {
	started := float64(t.Start.Add(offset).UnixMicro()) / 1e6
	return period{started, started + duration.Seconds(), duration.Seconds()}
}

type activatedRail struct {
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Decisions []string        `json:"decisions"`
	Actions   []*loggedAction `json:"executed_actions"`
	Stop      bool            `json:"stop"`
	period
}

type loggedAction struct {
	Name   string         `json:"action_name"`
	Params map[string]any `json:"action_params"`
	Value  any            `json:"return_value"`
	Calls  []*loggedCall  `json:"llm_calls"`
	period
}

type loggedCall struct {
	Task             string `json:"task"`
	Model            string `json:"llm_model_name"`
	Prompt           string `json:"prompt"`
	Completion       string `json:"completion"`
	PromptTokens     int    `json:"prompt_tokens"`
	CompletionTokens int    `json:"completion_tokens"`
	Tokens           int    `json:"total_tokens"`
	period
}

const generationRails = "generation"

// logOf writes the log of a trace that has an explanation.
func logOf(t *trace.Trace, wanted logWishes, cfg *config.Config) *generationLog {
	steps := slices.Clone(t.Steps)
	slices.SortStableFunc(steps, func(a, b trace.Step) int { return cmp.Compare(a.Offset, b.Offset) })
	b := &logBuilder{trace: t, byRail: map[[2]string]*activatedRail{}}
	b.Rails = []*activatedRail{}
	for _, step := range steps {
		if step.Kind == trace.RailStep {
			b.addRail(step)
		}
	}
	for _, decision := range t.Explanation.Decisions {
		b.addDecision(decision)
	}
	for _, step := range steps {
		if step.Kind == trace.ActionStep || step.Kind == trace.ModelStep {
			b.addWork(step)
		}
	}
	slices.SortStableFunc(b.Rails, func(a, b *activatedRail) int { return cmp.Compare(a.Started, b.Started) })
	orderParallel(b.Rails, cfg)
	b.Stats.Total = time.Since(t.Start).Seconds()
	spent := map[string]*float64{"input": &b.Stats.Input, dialogRails: &b.Stats.Dialog, generationRails: &b.Stats.Generation, "output": &b.Stats.Output}
	for _, rail := range b.Rails {
		if sum := spent[rail.Type]; sum != nil {
			*sum += rail.Duration
		}
		if rail.Stop && !slices.Contains(rail.Decisions, "stop") {
			rail.Decisions = append(rail.Decisions, "stop")
		}
	}

	if !wanted.rails {
		b.Rails = []*activatedRail{}
	}
	if wanted.calls {
		b.Calls = b.calls
	}
	if wanted.events {
		b.Events = t.Explanation.Events
	}
	if wanted.history {
		b.History = t.Explanation.History
	}
	return &b.generationLog
}

// orderParallel puts rails that ran at once in the config's order, whichever began first.
func orderParallel(rails []*activatedRail, cfg *config.Config) {
	for stage, parallel := range cfg.Parallel {
		place := func(logged *activatedRail) int {
			return slices.IndexFunc(cfg.Rails[stage], func(r config.Rail) bool { return r.Name == logged.Name })
		}
		for from, to := 0, 0; parallel && from < len(rails); from = max(to, from+1) {
			for to = from; to < len(rails) && rails[to].Type == railKinds[stage]; {
				to++
			}
			slices.SortStableFunc(rails[from:to], func(a, b *activatedRail) int { return place(a) - place(b) })
		}
	}
}

type logBuilder struct {
	generationLog
	trace *trace.Trace
	// byRail finds a rail by its stage and name. dialog holds the other entries, in order.
	byRail map[[2]string]*activatedRail
	dialog []*activatedRail
	calls  []*loggedCall
}

func (b *logBuilder) add(kind, name string, when period) *activatedRail {
	rail := &activatedRail{Type: kind, Name: name, Decisions: []string{}, Actions: []*loggedAction{}, period: when}
	b.Rails = append(b.Rails, rail)
	return rail
}

func (b *logBuilder) addRail(step trace.Step) {
	rail := b.add(railKinds[check.Stage(step.Stage)], step.Name, periodOf(b.trace, step.Offset, step.Duration))
	rail.Stop = b.trace.Status == trace.Blocked && b.trace.Rail == step.Name && step.Hit && step.Action != "" ||
		b.trace.Status == trace.Failed && b.trace.Rail == step.Name && step.Error != ""
	b.byRail[[2]string{step.Stage, step.Name}] = rail
}

func (b *logBuilder) addDecision(d trace.Decision) {
	rail := b.byRail[[2]string{d.Stage, d.Rail}]
	if n := len(b.dialog); rail == nil && n > 0 && b.dialog[n-1].Name == d.Flow {
		rail = b.dialog[n-1]
	} else if rail == nil {
		kind := dialogRails
		if d.Writes {
			kind = generationRails
		}
		rail = b.add(kind, d.Flow, periodOf(b.trace, d.Offset, 0))
		b.dialog = append(b.dialog, rail)
	}
	rail.Decisions = append(rail.Decisions, d.Step)
	if name, executes := strings.CutPrefix(d.Step, "execute "); executes {
		rail.execute(name, periodOf(b.trace, d.Offset, 0))
	}
}

func (r *activatedRail) execute(name string, when period) {
	r.Actions = append(r.Actions, &loggedAction{Name: name, Params: map[string]any{}, Calls: []*loggedCall{}, period: when})
}

// ownerOf returns the entry for which a piece of work was done.
func (b *logBuilder) ownerOf(step trace.Step, when period) *activatedRail {
	if rail := b.byRail[[2]string{step.Stage, step.Rail}]; rail != nil {
		return rail
	}
	var owner *activatedRail
	for _, rail := range b.dialog {
		if rail.Started <= when.Started {
			owner = rail
		}
	}
	if owner == nil { // there is no dialog, and this is the answer
		owner = b.add(generationRails, "generate user intent", when)
		owner.Decisions, b.dialog = []string{"execute generate_user_intent"}, append(b.dialog, owner)
		owner.execute("generate_user_intent", when)
	}
	if slices.Contains(b.dialog, owner) {
		owner.extend(when)
	}
	return owner
}

func (p *period) extend(over period) {
	p.Finished = max(p.Finished, over.Finished)
	p.Duration = p.Finished - p.Started
}

// addWork puts an action's result, or a call to a model, with the action that was begun last.
func (b *logBuilder) addWork(step trace.Step) {
	when, detail := periodOf(b.trace, step.Offset, step.Duration), cmp.Or(step.Detail, &trace.Detail{})
	owner := b.ownerOf(step, when)
	if len(owner.Actions) == 0 { // it is a check, and no flow
		owner.execute(owner.Name, when)
	}
	action := owner.Actions[0]
	for _, later := range owner.Actions {
		if later.Started <= when.Started {
			action = later
		}
	}
	if action.extend(when); step.Kind == trace.ActionStep {
		maps.Copy(action.Params, detail.Args)
		action.Value = detail.Value
		return
	}
	call := &loggedCall{
		Task: step.Task, Model: step.Model, Prompt: detail.Prompt, Completion: detail.Completion, period: when,
		PromptTokens: step.Usage.Input, CompletionTokens: step.Usage.Output, Tokens: step.Usage.Input + step.Usage.Output,
	}
	if call.Task == "" && owner.Type == generationRails {
		call.Task = "general"
	}
	call.Task = cmp.Or(call.Task, action.Name)
	action.Calls, b.calls = append(action.Calls, call), append(b.calls, call)
	b.Stats.Count++
	b.Stats.Calls += when.Duration
	b.Stats.PromptTokens += call.PromptTokens
	b.Stats.CompletionTokens += call.CompletionTokens
	b.Stats.Tokens += call.Tokens
}
