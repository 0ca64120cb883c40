package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// WriteRequest implements [wire.Protocol].
func (p Protocol) WriteRequest(req *llm.Request, body jsondoc.Value, patch *jsondoc.Patch) error {
	_, own := wire.Body(p, req)
	if !own {
		if err := carries(req.Params); err != nil {
			return err
		}
		if _, set := req.Params.Extra["store"]; !set && req.Route == "" {
			patch.Set(body, "store", []byte("false")) // no other protocol keeps a conversation unasked
		}
	}
	var instructions []string
	items := make([][]byte, 0, len(req.Messages))
	for i := range req.Messages {
		m := &req.Messages[i]
		// A translated system message that comes later keeps its place.
		if m.Role == llm.System && wire.Source(p, m).Kind() != jsondoc.Object && (own || len(items) == 0) {
			said, err := wire.Portable(m)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(said, func(part llm.Part) bool { return part.Kind != llm.Text }) {
				instructions = append(instructions, llm.Message{Parts: said}.Text())
				continue
			}
		}
		if patched, ok := wire.PatchedMessage(p, m); ok {
			items = append(items, patched)
			continue
		}
		rendered, err := renderInput(m)
		if err != nil {
			return err
		}
		for _, item := range rendered {
			items = append(items, jsondoc.Encode(item))
		}
	}
	setText(patch, body, "instructions", strings.Join(instructions, "\n\n"))
	setText(patch, body, "previous_response_id", realResponseID(body.Get("previous_response_id").Str()))
	writeInput(items, body, patch)
	return wire.PatchTools(p, req, body, patch, func(tool llm.Tool) wire.Object {
		function := wire.Function(tool, "parameters")
		function["type"], function["strict"] = "function", false // only here is strict the default
		return function
	})
}

func carries(params llm.Params) error {
	if params.Choices > 1 {
		return wire.Untranslatable("more than one choice")
	}
	if len(params.Stop) > 0 {
		return wire.Untranslatable("stop sequences")
	}
	return nil
}

// setText makes a member hold text, unless it does already. With no text the member is removed.
func setText(patch *jsondoc.Patch, body jsondoc.Value, key, text string) {
	switch old := body.Get(key); text {
	case old.Str():
	case "":
		patch.Remove(old)
	default:
		patch.Set(body, key, jsondoc.Quote(text))
	}
}

func writeInput(items [][]byte, body jsondoc.Value, patch *jsondoc.Patch) {
	if len(items) == 1 && items[0][0] == '"' {
		wire.SetMember(patch, body, "input", items[0])
		return
	}
	for i, item := range items {
		if item[0] == '"' {
			items[i] = slices.Concat([]byte(`{"role":"user","content":`), item, []byte("}"))
		} else {
			items[i] = withoutMadeUpID(item)
		}
	}
	wire.SetList(patch, body, "input", items)
}

// renderInput returns a message's results, then its text and images, then its calls.
func renderInput(m *llm.Message) ([]wire.Object, error) {
	said, err := wire.Portable(m)
	if err != nil {
		return nil, err
	}
	var (
		items, content, calls []wire.Object
		texts                 []string
	)
	for _, part := range said {
		switch part.Kind {
		case llm.Text:
			if part.Text != "" {
				texts = append(texts, part.Text)
				content = append(content, wire.Object{"type": "input_text", "text": part.Text})
			}
		case llm.Opaque:
			content = append(content, wire.Object{"type": "input_image", "image_url": wire.ImageURL(part), "detail": "auto"})
		case llm.ToolCall:
			calls = append(calls, wire.Object{
				"type": "function_call", "call_id": wire.CallID(part), "name": part.Name, "arguments": cmp.Or(part.Text, "{}"),
			})
		case llm.ToolResult:
			items = append(items, wire.Object{"type": "function_call_output", "call_id": part.ID, "output": part.Text})
		}
	}
	if len(content) > 0 {
		message := wire.Object{"role": m.Role, "content": content}
		if m.Role == llm.ToolRole {
			message["role"] = llm.User
		}
		if len(texts) == len(content) {
			message["content"] = strings.Join(texts, "\n")
		}
		items = append(items, message)
	}
	return append(items, calls...), nil
}

// Params implements [wire.Protocol].
func (Protocol) Params(params llm.Params) wire.Object {
	members := wire.Sampling(params, "max_output_tokens")
	switch params.ToolChoice {
	case "":
	case "auto", "none", "required":
		members["tool_choice"] = params.ToolChoice
	default:
		members["tool_choice"] = wire.Object{"type": "function", "name": params.ToolChoice}
	}
	if f := params.Format; f != nil && len(f.Schema) > 0 {
		format := wire.Object{"type": "json_schema", "name": cmp.Or(f.Name, "answer"), "schema": f.Schema, "strict": false}
		members["text"] = wire.Object{"format": format}
	} else if f != nil {
		members["text"] = wire.Object{"format": wire.Object{"type": "json_object"}}
	}
	return members
}
