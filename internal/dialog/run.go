package dialog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// botMessageEvent is a message that the output rails have yet to read.
const botMessageEvent = "BotMessage"

// run carries out the steps of one machine: the dialog's, or a rail's.
type run struct {
	*turn
	ctx      context.Context
	machine  *colang.Machine
	request  *llm.Request
	evidence []llm.Part

	// rail is nil for the dialog. A rail's messages gather in said, and the dialog's go to out.
	rail *flowRail
	said []string
	out  *outlet
	// own are the events of a rail's flow, which only its own prompts show.
	own prompt.History

	// intent is the user's, once it is known. spoke says that the latest step was a message.
	intent string
	spoke  bool
	// led says that a flow other than an extension has taken a step.
	led bool

	stopped   bool
	reason    string
	exception colang.Event

	// foreseen is the step and the message that a single call gave.
	foreseen struct{ step, message string }
	// found is what the kb folder has on the user's message, and screened what the rails left of it.
	found    []string
	screened *string
}

// drive takes steps until no flow has one, or until it is for the model to choose the next.
func (x *run) drive() error {
	for !x.stopped && (x.rail != nil || !x.machine.Unanswered() || x.machine.Decided()) {
		step, err := x.machine.Next()
		if step == nil || err != nil {
			return err
		}
		if x.ctx.Err() != nil {
			return context.Cause(x.ctx)
		}
		if err := x.take(step); err != nil {
			return err
		}
	}
	return nil
}

// decided notes a flow's step in the trace's explanation, if one is wanted.
func (x *run) decided(flow, step string, writes bool) {
	t := trace.From(x.ctx)
	if t.Explanation == nil {
		return
	}
	origin := trace.OriginOf(x.ctx)
	x.mu.Lock()
	defer x.mu.Unlock()
	t.Explanation.Decisions = append(t.Explanation.Decisions,
		trace.Decision{Offset: time.Since(t.Start), Flow: flow, Step: step, Rail: origin.Rail, Stage: origin.Stage, Writes: writes})
}

func (x *run) take(step *colang.Step) error {
	x.led = x.led || !step.Flow.Extension
	switch x.spoke = step.Kind == colang.Say; step.Kind {
	case colang.Say:
		x.decided(step.Flow.Name, step.Name, false)
		if err := x.machine.Done(step, colang.Event{"type": colang.BotIntent, "intent": step.Name}); err != nil {
			return err
		}
		if value, set := x.machine.Vars[step.Var]; set { // the flow has run on, and may have changed it
			if step.Value = value; value == nil {
				step.Value = ""
			}
		}
		return x.say(step.Name, step.Comment, step.Value)
	case colang.Create:
		step.Args["type"] = step.Name
		return x.happen(step, step.Args)
	case colang.Stop:
		x.decided(step.Flow.Name, "stop", false)
		x.machine.Running, x.stopped = nil, true
		return nil
	case colang.Generate:
		step.Args["instructions"], step.Args["var_name"] = step.Comment, step.Var
	}
	x.decided(step.Flow.Name, "execute "+step.Name, false)
	return x.execute(step)
}

// happen reports an event that a flow or an action created, and does what it asks for.
func (x *run) happen(step *colang.Step, event colang.Event) error {
	if err := x.machine.Done(step, event); err != nil {
		return err
	}
	switch kind := colang.Text(event["type"]); {
	case kind == botMessageEvent:
		return x.utter(colang.Text(event["text"]), false)
	case kind == prompt.BotMessage:
		return x.utter(colang.Text(event["script"]), true)
	case kind == colang.UserIntent:
		x.intent = colang.Text(event["intent"])
		x.record(prompt.Event{Type: prompt.UserIntent, Text: x.intent})
	case kind == colang.BotIntent && event["intent"] == "stop":
		x.machine.Running, x.stopped = nil, true
	case kind == colang.BotIntent:
		x.spoke = true
		return x.say(colang.Text(event["intent"]), "", nil)
	case kind == "ContextUpdate":
		data, _ := event["data"].(map[string]any)
		maps.Copy(x.machine.Vars, data)
	case strings.HasSuffix(kind, "Exception"):
		x.machine.Running, x.stopped, x.exception = nil, true, event
	}
	return nil
}

func (x *run) record(event prompt.Event) {
	if x.rail != nil {
		x.own = append(x.own, event)
	} else {
		x.events = append(x.events, event)
	}
}

func (x *run) history() prompt.History { return append(x.turn.history(x.request), x.own...) }

// say makes the message of a bot step. value is that of "bot $variable".
func (x *run) say(intent, comment string, value any) error {
	variants := x.messages[intent]
	retracts := len(variants) > 0 && x.program.Message(intent).Texts[0] == retraction
	if !retracts {
		x.record(prompt.Event{Type: prompt.BotIntent, Text: intent, Note: comment})
	}
	x.decided(dialogFlows[taskMessage], "execute "+retrieveAction, true)
	if x.rail == nil {
		x.drafted = nil
		if err := x.retrieve(); err != nil {
			return err
		}
	}
	x.decided(dialogFlows[taskMessage], "execute "+taskMessage, true)
	if replaced, err := x.delegate(taskMessage); replaced {
		return err
	}
	switch {
	case value != nil:
		return x.utter(cmp.Or(colang.Text(value), nothingToSay), false)
	case len(variants) == 0:
		return x.writeMessage(intent)
	}
	text, err := variants[rand.IntN(len(variants))].Render(x.machine.Vars)
	if err != nil {
		return &failure{reply: internalError, cause: fmt.Errorf("the message %q: %w", intent, err)}
	}
	if retracts && x.rail == nil {
		x.events = withoutLastMessage(x.events)
		return x.out.retract()
	}
	return x.utter(cmp.Or(text, nothingToSay), true)
}

// nestedKey marks the rails that read a message which a rail made. Its value is the user's message.
type nestedKey struct{}

// utter sends a whole message. One that the owner wrote is exempt from the flows among the output rails.
func (x *run) utter(text string, exempt bool) error {
	if x.rail == nil {
		x.begin(exempt)
		return x.finish(text, text)
	}
	if !x.skipsRails() && !exempt && x.ctx.Value(nestedKey{}) == nil {
		checked, err := guard.Screen(context.WithValue(x.ctx, nestedKey{}, colang.Text(x.machine.Vars[userMessage])), check.StageOutput, text)
		if refusal, blocked := guard.Refusal(err); blocked {
			checked, x.stopped = []string{refusal}, true
		} else if err != nil {
			return err
		}
		text = checked[0]
	}
	x.said = append(x.said, text)
	x.record(prompt.Event{Type: prompt.BotMessage, Text: text})
	return nil
}

// skipsRails uses up a flow's request that the next message go unchecked.
func (x *run) skipsRails() bool {
	skips := colang.True(x.machine.Vars[skipOutputRails])
	if skips {
		x.machine.Vars[skipOutputRails] = false
	}
	return skips
}

func (x *run) begin(exempt bool) { x.exempt = x.skipsRails() || exempt }

// finish sends the rest of a message, whereupon the output rails read it.
func (x *run) finish(whole, rest string) error {
	vars := x.machine.Vars
	vars[botMessage] = whole
	err := x.out.text(rest, true)
	if x.exempt = false; err != nil {
		return err
	}
	whole = colang.Text(vars[botMessage])
	vars[lastBotMessage] = whole
	x.record(prompt.Event{Type: prompt.BotMessage, Text: whole})
	return nil
}

// withoutLastMessage removes the latest message in place.
func withoutLastMessage(events prompt.History) prompt.History {
	for i := len(events) - 1; i >= 0; i-- {
		if events[i].Type == prompt.BotMessage {
			return append(events[:i], events[i+1:]...)
		}
	}
	return events
}

// retrieve sets $relevant_chunks, and has the retrieval rails read them.
func (x *run) retrieve() (err error) {
	vars := x.machine.Vars
	var chunks []string
	if _, own := x.actions[retrieveAction]; own {
		if _, err := x.call(retrieveAction, nil); err != nil {
			return err
		}
	} else if x.kb != nil {
		if x.found != nil {
			vars[relevantChunks] = *x.screened
			return nil
		}
		if chunks, err = x.Search(x.ctx, colang.Text(vars[userMessage])); err != nil {
			return err
		}
		vars[relevantChunks], vars["relevant_chunks_sep"] = strings.Join(chunks, "\n"), list(chunks)
	}
	joined := chunksOf(vars)
	if x.screened != nil && *x.screened == joined {
		return nil
	}
	texts := chunks
	// A flow reads all the chunks as one text, and may be what supplies them.
	if x.hasFlows(check.StageRetrieval) {
		texts = []string{cmp.Or(joined, "\n")}
	} else if chunks == nil {
		texts = []string{joined}
	}
	if texts, err = guard.Screen(x.ctx, check.StageRetrieval, texts...); err != nil {
		return err
	}
	joined = strings.Join(texts, "\n")
	if vars[relevantChunks], x.screened, x.found = joined, &joined, chunks; chunks != nil {
		vars["relevant_chunks_sep"] = list(texts)
	}
	return nil
}

func chunksOf(vars colang.Vars) string {
	if !colang.True(vars[relevantChunks]) {
		return ""
	}
	return colang.Text(vars[relevantChunks])
}

func (e *Engine) hasFlows(stage check.Stage) bool {
	for key := range e.rails {
		if key.stage == stage {
			return true
		}
	}
	return false
}
