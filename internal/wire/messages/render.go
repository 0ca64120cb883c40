package messages

import (
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// defaultMaxTokens is for translated requests that set no limit, which this protocol demands.
const defaultMaxTokens = "4096"

// WriteRequest implements [wire.Protocol].
func (p Protocol) WriteRequest(req *llm.Request, body jsondoc.Value, patch *jsondoc.Patch) error {
	var system []llm.Message
	conversation := make([]llm.Message, 0, len(req.Messages))
	for _, m := range req.Messages {
		if m.Role == llm.System && wire.Source(p, &m).Kind() != jsondoc.Object {
			system = append(system, m)
		} else {
			conversation = append(conversation, m)
		}
	}
	if _, own := wire.Body(p, req); !own {
		if err := carries(req.Params); err != nil {
			return err
		}
		if req.Params.MaxTokens == 0 && req.Route == "" {
			patch.Set(body, "max_tokens", []byte(defaultMaxTokens))
		}
		conversation = wire.Join(conversation, func(earlier, later *llm.Message) bool { return side(earlier) == side(later) })
	}
	if err := p.writeSystem(system, body, patch); err != nil {
		return err
	}
	messages := make([][]byte, 0, len(conversation))
	for i := range conversation {
		m := &conversation[i]
		if patched, ok := wire.PatchedMessage(p, m); ok {
			messages = append(messages, patched)
		} else if blocks, err := renderBlocks(m); err != nil {
			return err
		} else if len(blocks) > 0 {
			messages = append(messages, jsondoc.Encode(wire.Object{"role": side(m), "content": jsondoc.Raw(wire.List(blocks))}))
		}
	}
	wire.SetList(patch, body, "messages", messages)
	return wire.PatchTools(p, req, body, patch, func(tool llm.Tool) wire.Object { return wire.Function(tool, "input_schema") })
}

func carries(params llm.Params) error {
	if params.Choices > 1 {
		return wire.Untranslatable("more than one choice")
	}
	if params.Format != nil && len(params.Format.Schema) == 0 {
		return wire.Untranslatable("a JSON format with no schema")
	}
	return nil
}

// side returns which of the protocol's two speakers a message belongs to.
func side(m *llm.Message) llm.Role {
	if m.Role == llm.Assistant {
		return llm.Assistant
	}
	return llm.User
}

func (p Protocol) writeSystem(system []llm.Message, body jsondoc.Value, patch *jsondoc.Patch) error {
	var blocks [][]byte
	for i := range system {
		patched, ok := wire.PatchedMessage(p, &system[i])
		if ok && len(system) == 1 {
			wire.SetMember(patch, body, "system", patched)
			return nil
		}
		if ok && patched[0] == '[' { // its blocks may have cache marks
			list, _ := jsondoc.ParseAny(patched)
			for block := range list.Children() {
				if block.Exists() {
					blocks = append(blocks, block.Raw())
				}
			}
			continue
		}
		rendered, err := renderBlocks(&system[i])
		if err != nil {
			return err
		}
		blocks = append(blocks, rendered...)
	}
	if len(blocks) > 0 {
		patch.Set(body, "system", wire.List(blocks))
	} else if !body.Get("system").Empty() {
		patch.Remove(body.Get("system"))
	}
	return nil
}

// renderBlocks puts tool results first and leaves blank text out, as the provider demands.
func renderBlocks(m *llm.Message) ([][]byte, error) {
	said, err := wire.Portable(m)
	if err != nil {
		return nil, err
	}
	var results, blocks [][]byte
	for _, part := range said {
		switch part.Kind {
		case llm.Text:
			if strings.TrimSpace(part.Text) != "" {
				blocks = append(blocks, jsondoc.Encode(renderBlock(part)))
			}
		case llm.Opaque:
			blocks = append(blocks, jsondoc.Encode(wire.Object{"type": "image", "source": renderSource(wire.ImageURL(part))}))
		case llm.ToolCall:
			if _, ok := asInput(part.Text); !ok {
				return nil, wire.Untranslatable("a tool call whose arguments are not a JSON object")
			}
			blocks = append(blocks, jsondoc.Encode(renderBlock(part)))
		case llm.ToolResult:
			results = append(results, jsondoc.Encode(wire.Object{"type": "tool_result", "tool_use_id": plainID(part.ID), "content": part.Text}))
		}
	}
	return append(results, blocks...), nil
}

// renderBlock renders a part of a kind that grows.
func renderBlock(part llm.Part) wire.Object {
	switch part.Kind {
	case llm.ToolCall:
		input, _ := asInput(part.Text)
		return wire.Object{"type": "tool_use", "id": plainID(wire.CallID(part)), "name": part.Name, "input": input}
	case llm.Reasoning:
		block := wire.Object{"type": "thinking", "thinking": part.Text, "signature": ""}
		if part.Sealed {
			block["signature"] = wire.StandInSignature
		}
		return block
	}
	return wire.Object{"type": "text", "text": part.Text}
}

// asInput returns a call's arguments as the object that they must be here. Others are wrapped,
// so that the tool refuses them rather than running with none.
func asInput(arguments string) (input jsondoc.Raw, ok bool) {
	if strings.TrimSpace(arguments) == "" {
		return jsondoc.Raw("{}"), true
	}
	if v, err := jsondoc.ParseLoosely([]byte(arguments)); err == nil && v.Kind() == jsondoc.Object {
		return v.Raw(), true
	}
	return jsondoc.Encode(wire.Object{"invalid_json": arguments}), false
}

// plainID keeps to the characters that the provider allows in a call's id.
func plainID(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
}

func renderSource(url string) wire.Object {
	if rest, inline := strings.CutPrefix(url, "data:"); inline {
		if mediaType, data, ok := strings.Cut(rest, ";base64,"); ok {
			return wire.Object{"type": "base64", "media_type": mediaType, "data": data}
		}
	}
	return wire.Object{"type": "url", "url": url}
}

// Params implements [wire.Protocol].
func (Protocol) Params(params llm.Params) wire.Object {
	members := wire.Sampling(params, "max_tokens")
	if len(params.Stop) > 0 {
		members["stop_sequences"] = params.Stop
	}
	switch params.ToolChoice {
	case "":
	case "auto", "none":
		members["tool_choice"] = wire.Object{"type": params.ToolChoice}
	case "required":
		members["tool_choice"] = wire.Object{"type": "any"}
	default:
		members["tool_choice"] = wire.Object{"type": "tool", "name": params.ToolChoice}
	}
	if f := params.Format; f != nil && len(f.Schema) > 0 {
		members["output_config"] = wire.Object{"format": wire.Object{"type": "json_schema", "schema": f.Schema}}
	}
	return members
}
