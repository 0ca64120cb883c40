package wire

import (
	"bytes"
	"encoding/json"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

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

// PatchTools makes body hold the request's tools. Those that were decoded from it are edited or
// removed where they stand, and the others are rendered at the end of "tools". The tool given to
// render always has a valid schema.
func PatchTools(p Protocol, req *llm.Request, body jsondoc.Value, patch *jsondoc.Patch, render func(llm.Tool) Object) error {
	unused := map[*toolOrigin]bool{}
	if _, own := Body(p, req); own {
		for _, origin := range req.Wire.Origin.(*requestOrigin).tools {
			unused[origin] = true
		}
	}
	var added [][]byte
	for _, tool := range req.Tools {
		if origin, _ := tool.Wire.Origin.(*toolOrigin); unused[origin] && origin.patch(patch, &tool) {
			delete(unused, origin)
			continue
		}
		if len(tool.Schema) == 0 {
			tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		} else if !json.Valid(tool.Schema) {
			return Invalid("the schema of the tool %q is not valid JSON", tool.Name)
		}
		added = append(added, jsondoc.Encode(render(tool)))
	}
	for origin := range unused {
		patch.Remove(origin.value)
	}
	switch list := body.Get("tools"); {
	case len(req.Tools) == 0 && len(unused) > 0: // OpenAI refuses an empty list
		patch.Remove(list)
		patch.Remove(body.Get("functions"))
	case list.Exists():
		for _, tool := range added {
			patch.Append(list, tool)
		}
	case len(added) > 0:
		patch.Set(body, "tools", List(added))
	}
	return nil
}

// patch writes a tool's edits, and reports whether there was a place for each.
func (o *toolOrigin) patch(patch *jsondoc.Patch, tool *llm.Tool) bool {
	place := func(old jsondoc.Value, with []byte) bool {
		patch.Replace(old, with)
		return old.Exists() && json.Valid(with)
	}
	return tool.Name == o.name &&
		(tool.Description == o.description.Str() || place(o.description, jsondoc.Quote(tool.Description))) &&
		(bytes.Equal(tool.Schema, o.schema.Raw()) || place(o.schema, tool.Schema)) &&
		(bytes.Equal(tool.ResultSchema, o.resultSchema.Raw()) || place(o.resultSchema, tool.ResultSchema))
}

// Function renders a tool's name, description and schema.
func Function(tool llm.Tool, schemaKey string) Object {
	function := Object{"name": tool.Name, schemaKey: jsondoc.Raw(tool.Schema)}
	if tool.Description != "" {
		function["description"] = tool.Description
	}
	return function
}

// CallID returns the id of a tool call, or a new one if its server gave it none.
func CallID(call llm.Part) string {
	if call.ID == "" {
		return NewID("call_")
	}
	return call.ID
}
