package prompt

import (
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/colang"
)

// The types of [Event], by NeMo Guardrails' names.
const (
	UserMessage    = "UserMessage"
	UserIntent     = "UserIntent"
	BotIntent      = "BotIntent"
	BotMessage     = "StartUtteranceBotAction"
	ActionFinished = "InternalSystemActionFinished"
	SystemMessage  = "SystemMessage"
)

// Event is one thing that was said or done. Its JSON is a stored format.
type Event struct {
	Type string `json:"type" jinja:"type"`
	// Text is the message, the intent or the action's name.
	Text string `json:"text,omitempty" jinja:"text"`
	// Note is an action's result, or the comment above a bot step.
	Note string `json:"note,omitempty" jinja:"note"`
	// Literal says that the result is no text, and so Note has it as Python writes it.
	Literal bool `json:"literal,omitempty" jinja:"literal"`

	// Script and Intent repeat Text under NeMo Guardrails' names, for a template that loops over events.
	Script string `json:"-" jinja:"script"`
	Intent string `json:"-" jinja:"intent"`
}

// History is a conversation, which templates know as "history".
type History []Event

// String writes the conversation in Colang.
func (h History) String() string {
	var out strings.Builder
	write := func(pieces ...string) {
		for _, piece := range pieces {
			out.WriteString(piece)
		}
	}
	lastStep := -1
	for i, e := range h {
		if e.Type == BotIntent {
			lastStep = i
		}
	}
	for i, e := range h {
		switch e.Type {
		case UserMessage:
			write(`user "`, e.Text, "\"\n")
		case UserIntent:
			write("  ", e.Text, "\n")
		case BotIntent:
			if i == lastStep && e.Note != "" {
				write("# ", strings.ReplaceAll(e.Note, "\n", "\n# "), "\n")
			}
			write("bot ", e.Text, "\n")
		case BotMessage:
			write(`  "`, e.Text, "\"\n")
		case ActionFinished:
			write("execute ", e.Text, "\n# The result was ", strings.ReplaceAll(e.Note, "\n", " "), "\n")
		}
	}
	return out.String()
}

func (h History) forLoops() History {
	h = slices.Clone(h)
	for i, e := range h {
		switch e.Type {
		case BotMessage:
			h[i].Script = e.Text
		case UserIntent, BotIntent:
			h[i].Intent = e.Text
		}
	}
	return h
}

var textKeys = map[string]string{
	UserMessage: "text", UserIntent: "intent", BotIntent: "intent", BotMessage: "script", ActionFinished: "action_name", SystemMessage: "content",
}

// Events returns the conversation as NeMo Guardrails' events.
func (h History) Events() []map[string]any {
	events := make([]map[string]any, 0, len(h))
	for _, e := range h {
		if e.Type == UserMessage {
			events = append(events, map[string]any{"type": "UtteranceUserActionFinished", "final_transcript": e.Text})
		}
		event := map[string]any{"type": e.Type, textKeys[e.Type]: e.Text}
		if e.Type == ActionFinished {
			event["return_value"] = e.result()
		}
		events = append(events, event)
	}
	return events
}

func (e Event) result() any {
	if e.Literal {
		if value, err := colang.Literal(e.Note); err == nil { // a long one has been cut
			return value
		}
	}
	return e.Note
}

// Message is a chat message that a filter made. Type and Role are the same.
type Message struct {
	Type    string `json:"type" jinja:"type"`
	Role    string `json:"-" jinja:"role"`
	Content string `json:"content" jinja:"content"`
}

func message(role, content string) Message { return Message{role, role, content} }

var roles = map[string]string{UserMessage: "user", BotMessage: "assistant", SystemMessage: "system"}

func (h History) chat() (all Messages) {
	for _, e := range h {
		if role := roles[e.Type]; role != "" {
			all = append(all, message(role, e.Text))
		}
	}
	return all
}

func (h History) sequence() string {
	var lines []string
	for _, e := range h {
		if speaker := map[string]string{UserMessage: "User: ", BotMessage: "Assistant: "}[e.Type]; speaker != "" {
			lines = append(lines, speaker+e.Text)
		}
	}
	return strings.Join(lines, "\n")
}
