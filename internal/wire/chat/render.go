package chat

import (
	"cmp"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// WriteRequest implements [wire.Protocol].
func (p Protocol) WriteRequest(req *llm.Request, body jsondoc.Value, patch *jsondoc.Patch) error {
	conversation := req.Messages
	if _, own := wire.Body(p, req); !own {
		conversation = wire.Join(conversation, belongTogether)
		if req.Stream {
			patch.Set(body, "stream_options", []byte(`{"include_usage":true}`))
		}
	}
	messages := make([][]byte, 0, len(conversation))
	for i := range conversation {
		if patched, ok := wire.PatchedMessage(p, &conversation[i]); ok {
			messages = append(messages, patched)
			continue
		}
		rendered, err := renderMessage(&conversation[i])
		if err != nil {
			return err
		}
		for _, m := range rendered {
			messages = append(messages, jsondoc.Encode(m))
		}
	}
	wire.SetList(patch, body, "messages", messages)
	return wire.PatchTools(p, req, body, patch, func(tool llm.Tool) wire.Object {
		return wire.Object{"type": "function", "function": wire.Function(tool, "parameters")}
	})
}

// belongTogether finds the calls and results that another protocol lists one to a message. Here
// a turn's calls share one message, and nothing may come between it and their results.
func belongTogether(earlier, later *llm.Message) bool {
	return earlier.Role == later.Role && (later.Role == llm.ToolRole || later.Role == llm.Assistant && !later.Has(llm.Text))
}

// renderMessage returns several messages when tool results must each have their own, and none
// for a message that holds only another provider's reasoning.
func renderMessage(m *llm.Message) ([]wire.Object, error) {
	said, err := wire.Portable(m)
	if err != nil {
		return nil, err
	}
	var (
		messages, content, calls []wire.Object
		texts                    []string
	)
	for _, part := range said {
		switch part.Kind {
		case llm.Text:
			texts = append(texts, part.Text)
			content = append(content, wire.Object{"type": "text", "text": part.Text})
		case llm.Opaque:
			content = append(content, wire.Object{"type": "image_url", "image_url": wire.Object{"url": wire.ImageURL(part)}})
		case llm.ToolCall:
			calls = append(calls, renderCall(part))
		case llm.ToolResult:
			messages = append(messages, wire.Object{"role": "tool", "tool_call_id": part.ID, "content": part.Text})
		}
	}
	if len(content) == 0 && len(calls) == 0 {
		return messages, nil
	}
	message := wire.Object{"role": m.Role, "content": nil}
	if m.Role == llm.ToolRole { // what is left is an image that a tool returned
		message["role"] = llm.User
	}
	switch {
	case len(content) > len(texts):
		message["content"] = content
	case len(texts) > 0:
		message["content"] = strings.Join(texts, "\n")
	}
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	return append(messages, message), nil
}

func renderCall(part llm.Part) wire.Object {
	return wire.Object{"id": wire.CallID(part), "type": "function", "function": wire.Object{"name": part.Name, "arguments": cmp.Or(part.Text, "{}")}}
}

// Params implements [wire.Protocol].
func (p Protocol) Params(params llm.Params) wire.Object {
	members := wire.Sampling(params, "max_tokens")
	if p.OpenAI {
		members = wire.Sampling(params, "max_completion_tokens")
	}
	if len(params.Stop) > 0 {
		members["stop"] = params.Stop
	}
	if params.Choices > 0 {
		members["n"] = params.Choices
	}
	switch params.ToolChoice {
	case "":
	case "auto", "none", "required":
		members["tool_choice"] = params.ToolChoice
	default:
		members["tool_choice"] = wire.Object{"type": "function", "function": wire.Object{"name": params.ToolChoice}}
	}
	if f := params.Format; f != nil && len(f.Schema) > 0 {
		spec := wire.Object{"name": cmp.Or(f.Name, "answer"), "schema": f.Schema}
		members["response_format"] = wire.Object{"type": "json_schema", "json_schema": spec}
	} else if f != nil {
		members["response_format"] = wire.Object{"type": "json_object"}
	}
	return members
}
