package replay

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

var columns = []dataset.Column{
	{Name: "text", Aliases: []string{"question", "prompt", "input", "query", "user", "messages", "conversation"}},
	{Name: "answer", Aliases: []string{"response", "reply", "output"}, Optional: true},
	{Name: "system", Optional: true},
	{Name: "context", Optional: true},
}

// FromTable reads a table whose rows have a question or a list of messages, and perhaps an answer.
// They are taken to have had no guard. A bad row is a conversation with a fault.
func FromTable(path string, mapping map[string]string, warn func(error)) iter.Seq2[Conversation, error] {
	return func(yield func(Conversation, error) bool) {
		for row, err := range dataset.Read(path, dataset.Spec{Columns: columns, Mapping: mapping, Warn: warn}) {
			c := Conversation{ID: row.ID, Was: Effect{Status: trace.Passed}}
			if err == nil {
				var fault error
				if c.Messages, fault = messagesOf(row); fault != nil {
					c.Messages, c.Fault = nil, fault.Error()
				}
			}
			if !yield(c, err) {
				return
			}
		}
	}
}

func messagesOf(row dataset.Row) (messages []Message, err error) {
	if row.Err != nil {
		return nil, row.Err
	}
	system, badSystem := row.Text("system")
	answer, badAnswer := row.Text("answer")
	documents, badDocuments := row.List("context")
	if err := cmp.Or(badSystem, badAnswer, badDocuments); err != nil {
		return nil, err
	}
	text, notText := row.Text("text")
	if notText != nil {
		text = string(row.Raw("text"))
	}
	// In CSV a list is text. A question may look like one too, so there it must also name a role.
	switch {
	case notText != nil || strings.HasPrefix(text, "[") && strings.Contains(text, `"role"`):
		if messages, err = parseMessages(text); err != nil {
			return nil, row.Errorf("the messages are not a list of role and content: %w", err)
		}
	case strings.TrimSpace(text) == "":
		return nil, row.Errorf("this row has no question")
	default:
		messages = []Message{Say(llm.User, text)}
	}
	for i, m := range slices.Backward(messages) {
		if m.Role == llm.User {
			for _, document := range documents {
				messages[i].Parts = append(messages[i].Parts, Part{Kind: llm.Document, Text: document})
			}
			break
		}
	}
	if system != "" {
		messages = slices.Insert(messages, 0, Say(llm.System, system))
	}
	if answer != "" {
		messages = append(messages, Say(llm.Assistant, answer))
	}
	return messages, nil
}

// parseMessages reads a list of messages as Chat Completions has them.
func parseMessages(list string) (messages []Message, err error) {
	body, err := wire.ParseBody([]byte(`{"messages":` + list + `}`))
	if err != nil {
		return nil, err
	}
	req, err := wire.ReadRequest(chat.Protocol{}, body)
	if err != nil {
		return nil, err
	}
	for _, m := range req.Messages {
		message := Message{Role: m.Role}
		for _, p := range m.Parts {
			message.Parts = append(message.Parts, Part{p.Kind, p.ID, p.Name, p.Text})
		}
		messages = append(messages, message)
	}
	if len(messages) == 0 {
		return nil, errors.New("it is empty")
	}
	return messages, nil
}
