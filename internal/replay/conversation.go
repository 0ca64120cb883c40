// Package replay finds what a config would have done to conversations that have already been had.
//
// [FromTable] and [FromTraces] read [Conversation]s. A [Replayer] runs a config's rails on each,
// with the answer that was given at the time, and [Report] sums up the differences.
package replay

import (
	"encoding/json"
	"slices"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Conversation is a request and, if its last message is the assistant's, the answer to it.
type Conversation struct {
	ID       json.RawMessage `json:"id"`
	Model    string          `json:"model,omitempty"`
	Messages []Message       `json:"messages,omitempty"`
	// Was is what became of it at the time.
	Was Effect `json:"was"`
	// Lossy says that some of its text was not kept. Fault says why it cannot be replayed at all.
	Lossy bool   `json:"lossy,omitempty"`
	Fault string `json:"fault,omitempty"`
}

// Message is an [llm.Message] as plain data.
type Message struct {
	Role  llm.Role `json:"role"`
	Parts []Part   `json:"parts"`
}

// Part is an [llm.Part] as plain data.
type Part struct {
	Kind llm.Kind `json:"kind"`
	ID   string   `json:"id,omitempty"`
	Name string   `json:"name,omitempty"`
	Text string   `json:"text,omitempty"`
}

// Say returns a message that holds only text.
func Say(role llm.Role, text string) Message {
	return Message{role, []Part{{Kind: llm.Text, Text: text}}}
}

// Effect is what rails did to a conversation.
type Effect struct {
	Status trace.Status `json:"status"`
	Rail   string       `json:"rail,omitempty"`
}

func (e Effect) String() string {
	if e.Rail == "" {
		return string(e.Status)
	}
	return string(e.Status) + " by " + e.Rail
}

// Answered reports whether the conversation has an answer for the output rails to read.
func (c Conversation) Answered() bool {
	return len(c.Messages) > 0 && c.Messages[len(c.Messages)-1].Role == llm.Assistant
}

// Answer returns the text of that answer, or "".
func (c Conversation) Answer() string {
	if !c.Answered() {
		return ""
	}
	return c.Request().Messages[len(c.Messages)-1].Text()
}

// Question returns what the user last wrote.
func (c Conversation) Question() string {
	for _, m := range slices.Backward(c.Request().Messages) {
		if m.Role == llm.User && m.Has(llm.Text) {
			return m.Text()
		}
	}
	return ""
}

// Request returns the conversation as a guard examines it. Tools' definitions are not kept, so each
// tool that is called is taken to have been on offer.
func (c Conversation) Request() *llm.Request {
	req := &llm.Request{Model: c.Model}
	for _, m := range c.Messages {
		message := llm.Message{Role: m.Role}
		for _, p := range m.Parts {
			message.Parts = append(message.Parts, llm.Part{Kind: p.Kind, ID: p.ID, Name: p.Name, Text: p.Text})
			if p.Kind == llm.ToolCall && !slices.ContainsFunc(req.Tools, func(t llm.Tool) bool { return t.Name == p.Name }) {
				req.Tools = append(req.Tools, llm.Tool{Name: p.Name})
			}
		}
		req.Messages = append(req.Messages, message)
	}
	return req
}

// LastTurn returns the end of the conversation, from the user's last message on, for a report.
func (c Conversation) LastTurn() (turns []report.Turn) {
	for _, m := range c.Messages {
		if m.Role == llm.User {
			turns = nil
		}
		for _, p := range m.Parts {
			if p.Text != "" && m.Role != llm.System {
				turns = append(turns, report.Turn{Role: string(m.Role), Text: p.Text})
			}
		}
	}
	return turns
}
