package colang

import (
	"maps"
	"slices"
)

// The types of event that the language itself has words for.
const (
	UserIntent     = "UserIntent"                   // has "intent"
	BotIntent      = "BotIntent"                    // has "intent"
	ActionFinished = "InternalSystemActionFinished" // has "action_name"
)

// Event is something that happened. Its "type" says what.
type Event = map[string]any

// isCustom reports whether a type of event is one that the language has no words for.
func isCustom(kind any) bool {
	return kind != UserIntent && kind != BotIntent && kind != ActionFinished
}

// State is all that a conversation's flows remember. Its JSON is a stored format, and has meaning
// only for the program that made it.
type State struct {
	Vars    Vars       `json:"vars,omitempty"`
	Running []Instance `json:"running,omitempty"`
	// Started counts the instances so far, and so numbers them.
	Started int `json:"started,omitempty"`
}

// Instance is a flow under way.
type Instance struct {
	ID int `json:"id"`
	// Stack holds the flow, and then each subflow that it is in.
	Stack []Frame `json:"stack"`
	// PausedBy is the instance whose end this one waits for.
	PausedBy int `json:"paused_by,omitempty"`

	aborted bool
	// woken says that the latest event was of a flow's or an action's own kind, and moved this flow on.
	woken bool
}

// Frame is a place in a flow.
type Frame struct {
	Flow string `json:"flow"`
	At   int    `json:"at"`
}

// Clone returns a copy that can be run without changing s.
func (s State) Clone() State {
	s.Vars, s.Running = maps.Clone(s.Vars), slices.Clone(s.Running)
	for i := range s.Running {
		s.Running[i].Stack = slices.Clone(s.Running[i].Stack)
	}
	return s
}

// FallbackPriority is that of asking the model for the next step: a flow below it gives way.
const FallbackPriority = 0.9

// Machine advances flows for one turn.
//
// Every event goes to every flow. One that it matches runs on, through assignments, conditions
// and subflows, until it must wait or has a step for the host. The host takes the [Machine.Next]
// step and reports with [Machine.Done]. Flows whose own step lost are then abandoned, unless the
// winner is an extension (see [Machine.spares]). Flows that waited for another intent are paused
// until the winner ends.
//
// After an error, which is always an [*Error], the machine must not be used again.
type Machine struct {
	State
	program *Program
	// alone says that one flow runs as a rail, and only handlers of its events start.
	alone        bool
	events, work int
	at           Pos
	// spoke says that the latest event was a bot's step.
	spoke bool
	// fallback stands for asking the model, which competes for the next step as a flow does.
	fallback *Instance
}

// Step is what a flow wants done.
type Step struct {
	*Op
	Flow *Flow
	Args map[string]any
	// Value is what "bot $variable" says.
	Value any

	instance int
}

// Resume returns a machine that continues from a state, which it then owns.
func (p *Program) Resume(state State) *Machine {
	if state.Vars == nil {
		state.Vars = Vars{}
	}
	return &Machine{State: state, program: p}
}

const railInstance = 1

// Call returns a machine that runs one flow alone, as a rail. "user ..." and "bot ..." hold at
// once there, since the text is at hand, and to wait for anything else is an error.
func (p *Program) Call(flow *Flow, vars Vars) (m *Machine, err error) {
	m = p.Resume(State{Vars: vars, Started: railInstance, Running: []Instance{{ID: railInstance, Stack: []Frame{{Flow: flow.Name}}}}})
	defer catch(&m.at, &err)
	m.alone = true
	m.run(&m.Running[0], true)
	m.sweep()
	return m, nil
}

func (m *Machine) head(in *Instance) (*Flow, *Op) {
	top := in.Stack[len(in.Stack)-1]
	flow := m.program.flows[top.Flow]
	return flow, &flow.Ops[top.At]
}

func (m *Machine) winner() (best *Instance, priority float64) {
	for i := range m.Running {
		if in := &m.Running[i]; in.PausedBy == 0 && len(in.Stack) > 0 && !in.aborted {
			if flow, op := m.head(in); op.Kind <= Stop && (best == nil || m.isRail(best) || flow.Priority > priority || flow.Priority == priority && (m.spoke || in.woken && !best.woken)) {
				best, priority = in, flow.Priority
			}
		}
	}
	return best, priority
}

// isRail reports whether an instance is the flow that runs alone. It waits for the handlers of its
// events and then goes on, since a rail that was abandoned would count as passed.
func (m *Machine) isRail(in *Instance) bool { return m.alone && in.ID == railInstance }

// Decided reports whether some flow has a step that outranks asking the model.
func (m *Machine) Decided() bool {
	best, priority := m.winner()
	return best != nil && priority >= FallbackPriority
}

// Unanswered reports whether the user's intent still has no answer: no step has been taken since,
// or only those of extensions that have ended.
func (m *Machine) Unanswered() bool { return m.fallback != nil && m.fallback.PausedBy == 0 }

// Next returns the step of the flow with the highest priority, or nil. Of equals, the one that
// started first wins, except that after a bot's step NeMo Guardrails takes the last, and that an
// event's handler comes before the flow that raised it.
func (m *Machine) Next() (step *Step, err error) {
	defer catch(&m.at, &err)
	best, _ := m.winner()
	if best == nil {
		if len(m.Running) > 0 && m.isRail(&m.Running[0]) {
			fail("a rail cannot wait for a later message or event; take this flow out of the rails, and it runs in the dialog")
		}
		return nil, nil
	}
	flow, op := m.head(best)
	m.at, step = op.Pos, &Step{Op: op, Flow: flow, Args: make(map[string]any, len(op.args)), instance: best.ID}
	for name, arg := range op.args {
		step.Args[name] = Simple(m.evaluate(arg))
	}
	if op.value != nil {
		step.Value = m.evaluate(op.value)
	}
	return step, nil
}

// Send reports an event that no step caused.
func (m *Machine) Send(event Event) error { return m.Done(nil, event) }

// Done reports that a step was taken, with the event that it caused.
func (m *Machine) Done(step *Step, event Event) (err error) {
	defer catch(&m.at, &err)
	if m.events++; m.events > MaxEvents {
		fail("the turn passed the limit of %d events here; look for a loop that never ends", MaxEvents)
	}
	m.Vars["event"] = event
	kind := event["type"]
	m.spoke = kind == BotIntent
	busy := map[string]bool{}
	var (
		stepped    *Instance
		lost       []*Instance
		passedOver []int
	)
	for i := range m.Running {
		in := &m.Running[i]
		if busy[in.Stack[0].Flow], in.woken = true, false; in.PausedBy != 0 {
			continue
		}
		switch flow, op := m.head(in); {
		case step != nil && in.ID == step.instance:
			in.Stack[len(in.Stack)-1].At++
			m.run(in, true)
			if stepped = in; step.Kind == Create && len(in.Stack) > 0 { // a flow may wait for its own event
				m.offer(in, event)
			}
		case m.offer(in, event):
		case op.Kind == Wait && kind == UserIntent:
			in.aborted, passedOver = flow.Continuous, append(passedOver, i)
		case op.Kind != Wait && !m.isRail(in) && (step != nil || kind == UserIntent || kind == BotIntent):
			lost = append(lost, in)
		}
	}
	if m.Unanswered() && (step != nil || kind == BotIntent) {
		lost = append(lost, m.fallback)
	}
	for _, in := range lost {
		if in.aborted = !m.spares(step, stepped); !in.aborted {
			in.PausedBy = stepped.ID
		}
	}
	if kind == UserIntent {
		m.fallback = &Instance{}
	}
	if !m.alone || isCustom(kind) {
		m.start(event, busy)
	}
	if best, priority := m.winner(); best != nil && priority >= FallbackPriority {
		for _, i := range passedOver {
			m.Running[i].PausedBy = best.ID
		}
	}
	m.sweep()
	return nil
}

// spares reports whether the flows that lost to a step go on once its flow is over. As in NeMo
// Guardrails, an extension spares them by its last step, or by an action that another step follows.
func (m *Machine) spares(step *Step, by *Instance) bool {
	if by == nil || !step.Flow.Extension {
		return false
	}
	if len(by.Stack) == 0 {
		return true
	}
	_, next := m.head(by)
	return step.Kind != Say && next.Kind <= Stop
}

func (m *Machine) start(event Event, busy map[string]bool) {
	for _, flow := range m.program.Flows {
		if flow.Subflow || len(flow.Ops) == 0 || busy[flow.Name] && !flow.Parallel {
			continue
		}
		if first := &flow.Ops[0]; (first.Kind <= Wait || m.alone) && m.match(first, 0, event) < 0 {
			continue
		}
		in := Instance{Stack: []Frame{{Flow: flow.Name}}}
		if m.run(&in, false); len(in.Stack) > 0 && m.offer(&in, event) {
			if len(m.Running) == MaxRunning {
				fail("more than %d flows are under way; look for a parallel flow that never ends", MaxRunning)
			}
			m.Started++
			in.ID = m.Started
			m.Running = append(m.Running, in)
		}
	}
}

// sweep removes the flows that are over. Those that they had paused go on, or share their fate.
func (m *Machine) sweep() {
	for {
		i := slices.IndexFunc(m.Running, func(in Instance) bool { return in.aborted || len(in.Stack) == 0 })
		if i < 0 {
			break
		}
		over := m.Running[i]
		m.Running = slices.Delete(m.Running, i, i+1)
		for j := range m.Running {
			m.Running[j].resumeAfter(over)
		}
		if m.fallback != nil {
			m.fallback.resumeAfter(over)
		}
	}
	if m.fallback != nil && m.fallback.aborted {
		m.fallback = nil
	}
}

func (in *Instance) resumeAfter(over Instance) {
	if in.PausedBy == over.ID {
		in.PausedBy, in.aborted = 0, in.aborted || over.aborted
	}
}

// offer runs an instance on if the event is what it expects.
func (m *Machine) offer(in *Instance, event Event) bool {
	_, op := m.head(in)
	top := &in.Stack[len(in.Stack)-1]
	target := m.match(op, top.At, event)
	if target >= 0 {
		top.At, in.woken = target, isCustom(event["type"])
		m.run(in, true)
	}
	return target >= 0
}

// match returns where a flow goes on from the op at an index, or -1 if the event is not for it.
func (m *Machine) match(op *Op, at int, event Event) int {
	if op.Kind == Say && event["type"] == BotIntent && event["intent"] == op.Name ||
		op.Kind == Execute && event["type"] == ActionFinished && event["action_name"] == op.Name {
		return at + 1
	}
	anyIntent := -1 // a case that names the intent comes before one for any
cases:
	for _, c := range op.cases {
		if event["type"] != c.event || c.intent != "" && event["intent"] != c.intent {
			continue
		}
		for name, field := range c.fields {
			m.at = op.Pos
			if want := field(m.Vars); want != "..." && !equal(want, event[name]) {
				continue cases
			}
		}
		if c.event != UserIntent || c.intent != "" {
			return c.target
		} else if anyIntent < 0 {
			anyIntent = c.target
		}
	}
	return anyIntent
}

// run executes an instance up to its next step or wait, or to its end. A flow that has not
// started yet calls no subflow.
func (m *Machine) run(in *Instance, started bool) {
	for len(in.Stack) > 0 {
		top := &in.Stack[len(in.Stack)-1]
		ops := m.program.flows[top.Flow].Ops
		if top.At == len(ops) || ops[top.At].Kind == leave {
			in.Stack = in.Stack[:len(in.Stack)-1]
			continue
		}
		op := &ops[top.At]
		m.at = op.Pos
		m.charge(1)
		switch {
		case op.Kind == Set:
			m.Vars[op.Var] = m.evaluate(op.value)
			top.At++
		case op.Kind == jumpUnless && True(op.value(m.Vars)):
			top.At++
		case op.Kind == jumpUnless, op.Kind == jump:
			top.At = op.target
		case op.Kind == Do && started:
			top.At++
			m.enter(in, op)
		case op.Kind == Wait && m.isRail(in) && op.cases[0].fields == nil && op.cases[0].intent == "":
			top.At = op.cases[0].target
		default:
			return
		}
	}
}

func (m *Machine) enter(in *Instance, op *Op) {
	name := op.Name
	if name == "" {
		name = Text(op.value(m.Vars))
	}
	// The library's flows are prepared only where a file names them.
	if flow := m.program.flows[name]; flow == nil || op.Name == "" && flow.Pos.File == "" {
		fail("there is no subflow of the name that this line gives")
	}
	if len(in.Stack) == MaxDepth {
		fail("subflows are called more than %d deep; look for one that calls itself", MaxDepth)
	}
	for key, arg := range op.args {
		m.Vars[key] = arg(m.Vars)
	}
	in.Stack = append(in.Stack, Frame{Flow: name})
}

func (m *Machine) evaluate(e expr) any {
	value := e(m.Vars)
	m.charge(sizeOf(value, 0, 0) >> 10)
	return value
}

func (m *Machine) charge(work int) {
	if m.work += work; m.work > MaxWork {
		fail("the turn passed the limit of %d statements here; look for a loop that never ends", MaxWork)
	}
}
