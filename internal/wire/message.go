package wire

import (
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

type messageOrigin struct {
	value jsondoc.Value
	role  llm.Role
	parts []llm.Part
}

// Message returns the message that was decoded from v.
func Message(p Protocol, v jsondoc.Value, role llm.Role, parts []llm.Part) llm.Message {
	origin := &messageOrigin{value: v, role: role, parts: parts}
	return llm.Message{Role: role, Parts: parts, Wire: llm.Wire{Protocol: p.Name(), JSON: v.Raw(), Origin: origin}}
}

// Source returns the value that a message was decoded from, which is absent unless p decoded it.
func Source(p Protocol, m *llm.Message) jsondoc.Value {
	if origin, ok := m.Wire.Origin.(*messageOrigin); ok && m.Wire.Protocol == p.Name() {
		return origin.value
	}
	return jsondoc.Value{}
}

// PatchedMessage returns the JSON that a message was decoded from, with its edits. It reports
// false if the message must be rendered instead: it is foreign, or more than its text changed.
func PatchedMessage(p Protocol, m *llm.Message) ([]byte, bool) {
	origin, ok := m.Wire.Origin.(*messageOrigin)
	if !ok || m.Wire.Protocol != p.Name() || m.Role != origin.role || len(m.Parts) != len(origin.parts) {
		return nil, false
	}
	var patch jsondoc.Patch
	for i := range m.Parts {
		if m.Parts[i].Origin != origin.parts[i].Origin || !patchPart(&patch, &m.Parts[i]) {
			return nil, false
		}
	}
	return patch.Apply(origin.value), true
}

// Role reads a role in any letter case, as some servers do. One that is unknown counts as the
// user's, which is the least trusted.
func Role(v jsondoc.Value) llm.Role {
	switch strings.ToLower(v.Str()) {
	case "system", "developer":
		return llm.System
	case "assistant":
		return llm.Assistant
	case "tool", "function":
		return llm.ToolRole
	case "context":
		return llm.Context
	}
	return llm.User
}

// Content appends the parts of a string, or of a list whose objects readObject knows.
func Content(parts []llm.Part, kind llm.Kind, content jsondoc.Value, readObject ObjectReader) []llm.Part {
	switch content.Kind() {
	case jsondoc.Absent:
	case jsondoc.String:
		parts = append(parts, Part(kind, content))
	case jsondoc.Array:
		for item := range content.Items() {
			if item.Kind() == jsondoc.String {
				parts = append(parts, Part(kind, item))
			} else {
				parts = readObject(parts, kind, item)
			}
		}
	default:
		content.Failf("must be a string or a list of parts")
	}
	return parts
}

// ObjectReader appends the parts of one entry in a list of content. Its plain text has the kind.
type ObjectReader func(parts []llm.Part, kind llm.Kind, object jsondoc.Value) []llm.Part

// Result appends the parts of a tool's result, which is a member of holder. There is always a
// [llm.ToolResult] among them, so that the call is seen to be answered. textType is the "type"
// of a text entry in the protocol's lists.
func Result(parts []llm.Part, id string, holder jsondoc.Value, key, textType string, readObject ObjectReader) []llm.Part {
	first, content := len(parts), holder.Get(key)
	parts = Content(parts, llm.ToolResult, content, readObject)
	if !(llm.Message{Parts: parts[first:]}).Has(llm.ToolResult) {
		parts = slices.Insert(parts, first, Vacant(llm.ToolResult, func(patch *jsondoc.Patch, text string) {
			if content.Empty() {
				patch.Set(holder, key, jsondoc.Quote(text))
			} else {
				patch.Append(content, jsondoc.Encode(Object{"type": textType, "text": text}))
			}
		}))
	}
	name := holder.Get("name").Str()
	for i := first; i < len(parts); i++ {
		if parts[i].Kind == llm.ToolResult {
			parts[i].ID, parts[i].Name = id, name
		}
	}
	return parts
}

// RoleMessage decodes a message that has only a role and content.
func RoleMessage(p Protocol, m jsondoc.Value, readObject ObjectReader) llm.Message {
	role := Role(m.Get("role"))
	if m.Get("role").Empty() {
		m.Failf(`needs a "role"`)
	}
	var parts []llm.Part
	switch role {
	case llm.Context:
		parts = append(parts, JSONPart(llm.Text, m.Get("content")))
	case llm.ToolRole: // no such protocol has this role, but lenient servers take it
		parts = Result(parts, m.Get("tool_call_id").Str(), m, "content", "text", readObject)
	default:
		parts = Content(parts, llm.Text, m.Get("content"), readObject)
	}
	return Message(p, m, role, Fields(parts, m, "content", "phase"))
}
