package wire

import (
	"bytes"
	"encoding/json"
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

type toolOrigin struct {
	value, description, schema, resultSchema jsondoc.Value
	name                                     string
}

// Tool returns the tool that was decoded from v. Any of the other values may be absent.
func Tool(p Protocol, v jsondoc.Value, name string, description, schema, resultSchema jsondoc.Value) llm.Tool {
	origin := &toolOrigin{value: v, name: name, description: description, schema: schema, resultSchema: resultSchema}
	return llm.Tool{
		Name: name, Description: description.Str(), Schema: schema.Raw(), ResultSchema: resultSchema.Raw(),
		Wire: llm.Wire{Protocol: p.Name(), JSON: v.Raw(), Origin: origin},
	}
}

// WriteTools returns the JSON of each tool: patched if it is p's own, and else rendered. The
// tool given to render always has a valid schema.
func WriteTools(p Protocol, tools []llm.Tool, render func(llm.Tool) Object) ([][]byte, error) {
	items := make([][]byte, len(tools))
	for i, tool := range tools {
		origin, decoded := tool.Wire.Origin.(*toolOrigin)
		if decoded && tool.Wire.Protocol == p.Name() && tool.Name == origin.name {
			if patched, ok := origin.patched(&tool); ok {
				items[i] = patched
				continue
			}
		}
		if len(tool.Schema) == 0 {
			tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		} else if !json.Valid(tool.Schema) {
			return nil, Invalid("the schema of the tool %q is not valid JSON", tool.Name)
		}
		items[i] = jsondoc.Encode(render(tool))
	}
	return items, nil
}

func (o *toolOrigin) patched(tool *llm.Tool) ([]byte, bool) {
	var patch jsondoc.Patch
	place := func(old jsondoc.Value, with []byte) bool {
		patch.Replace(old, with)
		return old.Exists() && json.Valid(with)
	}
	ok := (tool.Description == o.description.Str() || place(o.description, jsondoc.Quote(tool.Description))) &&
		(bytes.Equal(tool.Schema, o.schema.Raw()) || place(o.schema, tool.Schema)) &&
		(bytes.Equal(tool.ResultSchema, o.resultSchema.Raw()) || place(o.resultSchema, tool.ResultSchema))
	if !ok {
		return nil, false
	}
	return patch.Apply(o.value), true
}
