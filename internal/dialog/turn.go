package dialog

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/llm"
)

// Request is what a caller asks for beside the conversation. The zero value asks for nothing.
// Whoever sets Off, NoAnswer or Vars must have checked that the caller may weaken the rails.
type Request struct {
	// Caller keeps one key's state and threads from another's.
	Caller string
	// Thread names a conversation whose earlier messages are stored.
	Thread string
	// Fork, if set, is the name under which the thread goes on. It stays as it was under its own.
	Fork string
	// Vars are set as by a context message before all others.
	Vars colang.Vars
	// Params go in the body of the calls that write the answer.
	Params map[string]any
	// Off lists the stages whose rails do not run.
	Off []check.Stage
	// NoAnswer runs only the rails, and replies with the last message as they leave it.
	NoAnswer bool
}

type (
	requestKey struct{}
	turnKey    struct{}
)

// With returns a context that carries a request's options.
func With(ctx context.Context, r Request) context.Context {
	return context.WithValue(ctx, requestKey{}, r)
}

// The variables that the dialog provides.
const (
	userMessage       = "user_message"
	botMessage        = "bot_message"
	lastUserMessage   = "last_user_message"
	lastBotMessage    = "last_bot_message"
	relevantChunks    = "relevant_chunks"
	skipOutputRails   = "skip_output_rails"
	generationOptions = "generation_options"
)

// passing are the variables that each turn sets anew, and that are never stored.
var passing = []string{"config", "event", userMessage, botMessage, lastUserMessage, lastBotMessage, "relevant_chunks_sep", "tool_message", "tool_calls", generationOptions, skipOutputRails}

// turn is what the rails and the dialog share during one request.
type turn struct {
	*Engine
	Request
	// given are the variables that the caller set.
	given colang.Vars
	notes []note

	// mu guards the machine's variables, stops and preface against rails that run at once.
	mu      sync.Mutex
	machine *colang.Machine
	stops   []stop
	// preface is what rails said without stopping the turn.
	preface []string

	// The rest is the dialog's. It waits while rails read its messages, so they need no lock.

	// before is the state to go back to if the turn fails, or is tried again.
	before colang.State
	// asked is the request that the dialog was first given.
	asked *llm.Request
	// events are this turn's, from the user's message on. They are nil until the dialog starts.
	events prompt.History
	// drafted is the call that wrote the latest message, if the model wrote it.
	drafted *llm.Request
	// exempt says that the message now passing is one that flows do not check.
	exempt bool
}

// stop is a rail's flow that ended the turn.
type stop struct {
	rail      *guard.Rail
	exception colang.Event
	// events are the flow's own, and silent says that it gave no message.
	events prompt.History
	silent bool
}

func (e *Engine) newTurn(ctx context.Context) *turn {
	t := &turn{Engine: e, given: colang.Vars{}}
	t.Request, _ = ctx.Value(requestKey{}).(Request)
	t.resume(colang.State{})
	return t
}

func (t *turn) resume(state colang.State) {
	t.machine = t.program.Resume(state)
	t.machine.Vars["config"] = t.data
	on := func(stage check.Stage) bool { return !slices.Contains(t.Off, stage) }
	t.machine.Vars[generationOptions] = map[string]any{"rails": map[string]any{
		"input": on(check.StageInput), "retrieval": on(check.StageRetrieval), "output": on(check.StageOutput), "dialog": !t.NoAnswer,
		"tool_input": on(check.StageToolResult), "tool_output": on(check.StageToolCall),
	}}
}

func (t *turn) skips(rail *guard.Rail) bool {
	if slices.Contains(t.Off, rail.Stage) {
		return true
	}
	if rail.Flow == "" || rail.Stage != check.StageOutput {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.exempt || t.events == nil && colang.True(t.machine.Vars[skipOutputRails])
}

// turnOf returns the context's turn. A guard that is called directly has none, and keeps no state.
func (e *Engine) turnOf(ctx context.Context) *turn {
	if t, ok := ctx.Value(turnKey{}).(*turn); ok && t.Engine == e {
		return t
	}
	return e.newTurn(ctx)
}

// lastText returns the text of the last message of a role, or nil.
func lastText(req *llm.Request, role llm.Role) any {
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == role && m.Has(llm.Text) {
			return m.Text()
		}
	}
	return nil
}

// lastAnswered returns the user's last message before this turn, or nil.
func lastAnswered(req *llm.Request) any {
	end := len(req.Messages)
	for end > 0 && req.Messages[end-1].Role != llm.Assistant {
		end--
	}
	return lastText(&llm.Request{Messages: req.Messages[:end]}, llm.User)
}

// lastSaid returns the bot's last message before this turn, or nil. A reply may hold several.
func (t *turn) lastSaid(req *llm.Request) any {
	reply, answered := lastText(req, llm.Assistant).(string)
	if !answered {
		return nil
	}
	if n := len(t.notes); n > 0 && len(t.notes[n-1].Lines) > 1 {
		lines, counts := strings.Split(reply, "\n"), t.notes[n-1].Lines
		for _, count := range counts[:len(counts)-1] {
			lines = lines[min(count, len(lines)-1):]
		}
		return strings.Join(lines, "\n")
	}
	return reply
}

// note is what happened in an earlier turn, less the messages. Those come from the request, as the
// rails have left it, so that nothing blocked or masked can come back by way of the store.
type note struct {
	// User is a digest of the user's message.
	User   string         `json:"user"`
	Events prompt.History `json:"events"`
	// Lines has the number of lines in each of the bot's messages.
	Lines []int `json:"lines,omitempty"`
}

const (
	// maxNotes is how many turns keep their intents. Older ones reach prompts as text alone.
	maxNotes = 32
	// maxResult is the most of an action's result that is kept for later turns' prompts.
	maxResult = 8 << 10
)

func noteOf(events prompt.History) note {
	n := note{User: shortDigest(events[0].Text)}
	for _, e := range events[1:] {
		switch e.Type {
		case prompt.BotMessage:
			n.Lines, e.Text = append(n.Lines, strings.Count(e.Text, "\n")+1), ""
		case prompt.BotIntent:
			e.Note = ""
		}
		e.Note = strings.ToValidUTF8(e.Note[:min(len(e.Note), maxResult)], "")
		n.Events = append(n.Events, e)
	}
	return n
}

// replay deals a reply's lines out to the messages of the turn.
func (n note) replay(reply string) prompt.History {
	events, lines, counts := slices.Clone(n.Events), strings.Split(reply, "\n"), n.Lines
	for i := range events {
		if events[i].Type == prompt.BotMessage {
			take := len(lines)
			if len(counts) > 1 {
				take, counts = min(counts[0], take), counts[1:]
			}
			events[i].Text, lines = strings.Join(lines[:take], "\n"), lines[take:]
		}
	}
	if len(n.Lines) == 0 {
		events = append(events, prompt.Event{Type: prompt.BotMessage, Text: reply})
	}
	return events
}

var eventTypes = map[llm.Role]string{llm.System: prompt.SystemMessage, llm.User: prompt.UserMessage, llm.Assistant: prompt.BotMessage}

// history returns a request's conversation, with what is known of each turn's intents and actions.
func (t *turn) history(req *llm.Request) prompt.History {
	if t.events != nil {
		req = t.asked
	}
	var spoken prompt.History
	for _, m := range req.Messages {
		if kind := eventTypes[m.Role]; kind != "" && m.Has(llm.Text) {
			spoken = append(spoken, prompt.Event{Type: kind, Text: m.Text()})
		}
	}
	var pieces []prompt.History // from the end, since it is the latest turns that have notes
	if len(t.events) > 0 {
		pieces = append(pieces, t.events[1:])
	}
	notes := t.notes
	for i, e := range slices.Backward(spoken) {
		piece := spoken[i : i+1]
		if len(notes) > 0 && e.Type == prompt.BotMessage && i > 0 && spoken[i-1].Type == prompt.UserMessage {
			user := shortDigest(spoken[i-1].Text)
			for at, n := range slices.Backward(notes) {
				if n.User == user {
					piece, notes = n.replay(e.Text), notes[:at]
					break
				}
			}
		}
		pieces = append(pieces, piece)
	}
	slices.Reverse(pieces)
	return slices.Concat(pieces...)
}
