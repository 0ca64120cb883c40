package colang

import (
	"maps"
	"slices"
)

// Program is the definitions of one file or, once linked, of a config.
type Program struct {
	// Intents hold what users might say, and Messages the ways in which the bot says a thing.
	Intents, Messages []*Phrases
	Flows             []*Flow

	messages map[string]*Phrases
	flows    map[string]*Flow
}

// Phrases are the texts under one name.
type Phrases struct {
	Pos   Pos
	Name  string
	Texts []string
}

// Flow is a compiled flow.
type Flow struct {
	Pos Pos
	// Name is made up for a flow that has none. Source is its statements, as they were written.
	Name, Source string
	Priority     float64
	// A Subflow runs only when called. An Extension lets the flows that it cuts in on continue.
	// A Parallel flow may be under way more than once. A Continuous one ends if interrupted.
	Subflow, Extension, Parallel, Continuous bool
	Ops                                      []Op
	// Reads are the variables that the flow may read before it has set them.
	Reads []string
	// Fields are the names that it reads after a dot.
	Fields []string

	// doomed are the faults that fail a turn only if it comes to them.
	doomed []*Error
}

// Kind says what an [Op] does.
type Kind int

// The kinds of op. Those up to Stop are steps, which the machine's host carries out.
const (
	Say      Kind = iota // bot Name, or bot $Var
	Execute              // $Var = execute Name(args)
	Generate             // $Var = ...
	Create               // create event Name(args)
	Stop
	Wait // user, event or when
	Do   // do Name, or do $expression if Name is empty
	Set  // $Var = expression
	jumpUnless
	jump
	leave
)

// Op is one instruction of a flow.
type Op struct {
	Kind      Kind
	Pos       Pos
	Name, Var string
	// Comment is what was written above the statement. It instructs the model.
	Comment string

	value  expr
	args   map[string]expr
	target int
	cases  []pattern
}

// pattern is an event to wait for, and where the flow then goes on.
type pattern struct {
	event  string
	fields map[string]expr
	// intent is empty for any intent, and for other events.
	intent string
	target int
}

// Link joins files. Intents and messages of the same name add up. Of flows with the same name the
// first counts, and each later one is returned as a warning.
func Link(files ...*Program) (linked *Program, warnings []*Error) {
	p := &Program{messages: map[string]*Phrases{}, flows: map[string]*Flow{}}
	intents := map[string]*Phrases{}
	for _, file := range files {
		p.Intents = merge(p.Intents, intents, file.Intents)
		p.Messages = merge(p.Messages, p.messages, file.Messages)
		for _, flow := range file.Flows {
			if first := p.flows[flow.Name]; first != nil {
				warnings = append(warnings, flow.Pos.errorf("the flow %q never runs, since %s:%d defines it first", flow.Name, first.Pos.File, first.Pos.Line))
				continue
			}
			p.flows[flow.Name], p.Flows = flow, append(p.Flows, flow)
		}
	}
	return p, warnings
}

func merge(all []*Phrases, byName map[string]*Phrases, more []*Phrases) []*Phrases {
	for _, phrases := range more {
		if byName[phrases.Name] == nil {
			byName[phrases.Name] = &Phrases{Pos: phrases.Pos, Name: phrases.Name}
			all = append(all, byName[phrases.Name])
		}
		byName[phrases.Name].Texts = append(byName[phrases.Name].Texts, phrases.Texts...)
	}
	return all
}

// Over returns a linked program with a library's intents, and those of its flows and messages that
// it does not define itself. The flows named as rails become subflows.
func (p *Program) Over(library *Program, rails []string) *Program {
	own := &Program{Intents: slices.Concat(p.Intents, library.Intents), Flows: slices.Clone(p.Flows), Messages: slices.Clone(p.Messages)}
	for _, message := range library.Messages {
		if p.messages[message.Name] == nil {
			own.Messages = append(own.Messages, message)
		}
	}
	own.Flows = append(own.Flows, library.Flows...)
	for i, flow := range own.Flows {
		if !flow.Subflow && slices.Contains(rails, flow.Name) {
			own.Flows[i] = new(*flow)
			own.Flows[i].Subflow = true
		}
	}
	linked, _ := Link(own) // to replace a flow of the library is no fault
	return linked
}

// Flow returns a linked program's flow, or nil.
func (p *Program) Flow(name string) *Flow { return p.flows[name] }

// Message returns a linked program's message, or nil.
func (p *Program) Message(name string) *Phrases { return p.messages[name] }

// FlowNames returns the names of a linked program's flows, in order.
func (p *Program) FlowNames() []string { return slices.Sorted(maps.Keys(p.flows)) }

// Reach returns the given flows and all that they may call.
func (p *Program) Reach(from ...*Flow) (reached []*Flow) {
	seen := map[*Flow]bool{nil: true}
	add := func(flow *Flow) {
		if !seen[flow] {
			seen[flow], reached = true, append(reached, flow)
		}
	}
	for _, flow := range from {
		add(flow)
	}
	dynamic := false
	for i := 0; i < len(reached); i++ {
		for _, op := range reached[i].Ops {
			if op.Kind == Do && op.Name != "" {
				add(p.flows[op.Name])
			} else if op.Kind == Do && !dynamic {
				dynamic = true
				for _, flow := range p.Flows {
					if flow.Pos.File != "" { // the library has no file
						add(flow)
					}
				}
			}
		}
	}
	return reached
}

// Handlers returns the flows that an event of a flow's or an action's own kind starts.
func (p *Program) Handlers() []*Flow {
	return slices.DeleteFunc(slices.Clone(p.Flows), func(f *Flow) bool {
		return f.Subflow || len(f.Ops) == 0 || f.Ops[0].Kind != Wait || !isCustom(f.Ops[0].cases[0].event)
	})
}

// StopsAfter reports whether "stop" is sure to follow the op at an index. With orEnds it is enough
// that the flow then ends, with no further step.
func (f *Flow) StopsAfter(at int, orEnds bool) bool {
	for at++; at < len(f.Ops); at++ {
		switch op := f.Ops[at]; {
		case op.Kind == Stop:
			return true
		case op.Kind == jump && op.target > at:
			at = op.target - 1
		case op.Kind == leave:
			return orEnds
		case op.Kind == jump, op.Kind == jumpUnless, op.Kind == Wait:
			return false
		case op.Kind != Set && op.Kind != Say:
			orEnds = false
		}
	}
	return orEnds
}

// FollowsBot reports whether the flow opens with "bot ...", and so runs once a message is said.
func (f *Flow) FollowsBot() bool { return f.opensWith(BotIntent) }

// FollowsUser reports whether the flow opens with "user ...".
func (f *Flow) FollowsUser() bool { return f.opensWith(UserIntent) }

func (f *Flow) opensWith(event string) bool {
	return len(f.Ops) > 0 && f.Ops[0].Kind == Wait && f.Ops[0].cases[0].event == event
}

// Constant returns an argument that is the same whatever the variables hold, or else nil.
func (op *Op) Constant(name string) (value any) {
	var err error
	defer catch(&op.Pos, &err)
	if arg := op.args[name]; arg != nil {
		value = arg(nil)
	}
	return value
}
