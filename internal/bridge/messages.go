// Package bridge holds the JSON in which code outside the process, a Python plugin or a webhook,
// reads and edits a conversation, asks a model, and adds to the trace.
package bridge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// Message has the shape that Dataiku's guardrails expect. All of its text is in Content, so that
// code which reads only that cannot be evaded by sending a list of parts. A message that holds only
// what tools returned has that in Content too.
type Message struct {
	Role        llm.Role     `json:"role"`
	Content     *string      `json:"content"`
	ToolCalls   []ToolCall   `json:"toolCalls,omitempty"`
	ToolOutputs []ToolOutput `json:"toolOutputs,omitempty"`
	// Parts is only ever read, in place of a missing Content.
	Parts []struct {
		Text string `json:"text"`
	} `json:"parts,omitempty"`
}

// ToolCall is a call that the model made.
type ToolCall struct {
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// ToolOutput is what a tool returned, or one piece of it.
type ToolOutput struct {
	CallID string `json:"callId"`
	Output string `json:"output"`
}

// Show returns messages as outside code sees them.
func Show(messages []llm.Message) []Message {
	shown := make([]Message, len(messages))
	for i, m := range messages {
		s := &shown[i]
		s.Role, s.Content = m.Role, new(m.Text())
		for _, part := range m.Parts {
			switch part.Kind {
			case llm.ToolCall:
				call := ToolCall{ID: part.ID}
				call.Function.Name, call.Function.Arguments = part.Name, part.Text
				s.ToolCalls = append(s.ToolCalls, call)
			case llm.ToolResult:
				s.ToolOutputs = append(s.ToolOutputs, ToolOutput{part.ID, part.Text})
			}
		}
		if onlyOutputs(&m) {
			s.Content = new(joinOutputs(s.ToolOutputs))
		}
	}
	return shown
}

func onlyOutputs(m *llm.Message) bool { return m.Has(llm.ToolResult) && !m.Has(llm.Text) }

func joinOutputs(outputs []ToolOutput) string {
	texts := make([]string, len(outputs))
	for i, output := range outputs {
		texts[i] = output.Output
	}
	return strings.Join(texts, "\n")
}

// moveToOutputs carries an edit of Content over to the outputs that it stood for, unless those
// were edited themselves. Each keeps its count of lines, and the last takes what is left.
func (m *Message) moveToOutputs(shown []ToolOutput) {
	if len(m.ToolOutputs) == 0 || slices.Equal(m.ToolOutputs, shown) {
		if m.ToolOutputs = shown; m.Content != nil || m.Parts != nil {
			lines := strings.Split(m.text(), "\n")
			for i := range shown {
				count := min(strings.Count(shown[i].Output, "\n")+1, len(lines))
				if i == len(shown)-1 {
					count = len(lines)
				}
				shown[i].Output, lines = strings.Join(lines[:count], "\n"), lines[count:]
			}
		}
	}
	m.Content, m.Parts = nil, nil
}

func (m *Message) text() string {
	if m.Content != nil {
		return *m.Content
	}
	var texts []string
	for _, part := range m.Parts {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}

func (m *Message) key() string {
	return fmt.Sprintf("%s %v %v %s", m.Role, m.ToolCalls, m.ToolOutputs, m.text())
}

// Merge returns the conversation that outside code made of the one that it was shown. A message
// that came from an original keeps all of it that was not shown, such as images and unknown fields.
func Merge(originals []llm.Message, edited []Message) ([]llm.Message, error) {
	if len(edited) == 0 {
		return nil, errors.New("the list of messages is empty")
	}
	merged, shown := make([]llm.Message, len(edited)), Show(originals)
	for i, source := range sources(shown, edited) {
		m := edited[i]
		if !slices.Contains([]llm.Role{llm.System, llm.User, llm.Assistant, llm.ToolRole}, m.Role) {
			return nil, fmt.Errorf("message %d needs a role of system, user, assistant or tool", i+1)
		}
		if m.Content == nil && len(m.Parts)+len(m.ToolCalls)+len(m.ToolOutputs) == 0 {
			return nil, fmt.Errorf("message %d has no content", i+1)
		}
		if merged[i].Role = m.Role; source >= 0 {
			if merged[i] = originals[source]; onlyOutputs(&merged[i]) {
				m.moveToOutputs(shown[source].ToolOutputs)
			}
		}
		m.applyTo(&merged[i])
	}
	return merged, nil
}

// sources returns, for each edited message, the place of the one that it came from, or -1. That is
// the one in its place if none was added or moved, else one that reads the same, else the last of
// its role that is left.
func sources(shown, edited []Message) []int {
	from := make([]int, len(edited))
	inPlace := slices.EqualFunc(shown, edited, func(a, b Message) bool { return a.Role == b.Role })
	byKey, taken := map[string][]int{}, make([]bool, len(shown))
	for i := range shown {
		key := shown[i].key()
		byKey[key] = append(byKey[key], i)
	}
	for i := range edited {
		key := edited[i].key()
		if from[i] = -1; inPlace && key == shown[i].key() {
			from[i], taken[i] = i, true
		}
	}
	for i := range edited {
		for key := edited[i].key(); from[i] < 0 && len(byKey[key]) > 0; byKey[key] = byKey[key][1:] {
			if at := byKey[key][0]; !taken[at] {
				from[i], taken[at] = at, true
			}
		}
	}
	left := map[llm.Role][]int{}
	for i := range shown {
		if !taken[i] {
			left[shown[i].Role] = append(left[shown[i].Role], i)
		}
	}
	for i, m := range slices.Backward(edited) {
		if n := len(left[m.Role]); from[i] < 0 && n > 0 {
			from[i], left[m.Role] = left[m.Role][n-1], left[m.Role][:n-1]
		}
	}
	return from
}

func (m *Message) applyTo(original *llm.Message) {
	var texts, calls, outputs []llm.Part
	if text := m.text(); text != original.Text() {
		// An addition at the end keeps the parts as they were cut, and so their cache marks.
		texts = slices.DeleteFunc(slices.Clone(original.Parts), func(p llm.Part) bool { return p.Kind != llm.Text })
		if added, ok := strings.CutPrefix(text, original.Text()); ok && len(texts) > 0 {
			texts[len(texts)-1].Text += added
		} else {
			texts = []llm.Part{{Text: text}}
		}
		original.Parts = replace(original.Parts, llm.Text, texts)
	} else if len(original.Parts) == 0 && len(m.ToolCalls)+len(m.ToolOutputs) == 0 && original.Wire.JSON == nil {
		original.Parts = []llm.Part{{Kind: llm.Text}}
	}
	for _, call := range m.ToolCalls {
		calls = append(calls, llm.Part{ID: call.ID, Name: call.Function.Name, Text: call.Function.Arguments})
	}
	for _, output := range m.ToolOutputs {
		outputs = append(outputs, llm.Part{ID: output.CallID, Text: output.Output})
	}
	original.Parts = replace(replace(original.Parts, llm.ToolCall, calls), llm.ToolResult, outputs)
}

// replace returns parts with those of one kind replaced in order. Where only the text differs, the
// part keeps its origin, so that the request is patched rather than written anew.
func replace(parts []llm.Part, kind llm.Kind, with []llm.Part) (out []llm.Part) {
	for _, part := range parts {
		if part.Kind == kind {
			if len(with) == 0 {
				continue
			}
			if next := with[0]; next.ID != part.ID || kind == llm.ToolCall && next.Name != part.Name {
				part = llm.Part{Kind: kind, ID: next.ID, Name: next.Name}
			}
			part.Text, with = with[0].Text, with[1:]
		}
		out = append(out, part)
	}
	for _, part := range with {
		part.Kind = kind
		out = append(out, part)
	}
	return out
}
