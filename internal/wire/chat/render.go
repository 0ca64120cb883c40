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
	messages := make([][]byte, 0, len(req.Messages))
	for i := range req.Messages {
		if patched, ok := wire.PatchedMessage(p, &req.Messages[i]); ok {
			messages = append(messages, patched)
			continue
		}
		rendered, err := renderMessage(&req.Messages[i])
		if err != nil {
			return err
		}
		for _, m := range rendered {
			messages = append(messages, jsondoc.Encode(m))
		}
	}
	if _, own := wire.Body(p, req); !own {
		messages = joinCalls(messages)
		if req.Stream {
			patch.Set(body, "stream_options", []byte(`{"include_usage":true}`))
		}
	}
	wire.SetList(patch, body, "messages", messages)

	tools, err := wire.WriteTools(p, req.Tools, func(tool llm.Tool) wire.Object {
		function := wire.Object{"name": tool.Name, "description": tool.Description, "parameters": jsondoc.Raw(tool.Schema)}
		return wire.Object{"type": "function", "function": function}
	})
	if err != nil {
		return err
	}
	// Tools in the old form were read last, and go back where they were.
	modern := len(tools)
	for range body.Get("functions").Items() {
		modern = max(modern-1, 0)
	}
	wire.SetList(patch, body, "tools", tools[:modern])
	wire.SetList(patch, body, "functions", tools[modern:])
	return nil
}

// joinCalls merges calls that another protocol lists one to a message: here, each assistant
// message with calls must be followed directly by their results.
func joinCalls(messages [][]byte) [][]byte {
	var joined [][]byte
	for i := 0; i < len(messages); i++ {
		first, _ := jsondoc.ParseAny(messages[i])
		var calls [][]byte
		for j := i; j < len(messages); j++ {
			next, _ := jsondoc.ParseAny(messages[j])
			if next.Get("tool_calls").Empty() || j > i && next.Get("content").Exists() {
				break
			}
			for call := range next.Get("tool_calls").Items() {
				calls = append(calls, call.Raw())
			}
			i = j
		}
		var patch jsondoc.Patch
		wire.SetList(&patch, first, "tool_calls", calls)
		joined = append(joined, patch.Apply(first))
	}
	return joined
}

// renderMessage returns several messages when tool results must each have their own, and none
// for a message that holds only another provider's reasoning.
func renderMessage(m *llm.Message) ([]wire.Object, error) {
	var (
		messages, content, calls []wire.Object
		texts                    []string
	)
	for _, part := range m.Parts {
		switch part.Kind {
		case llm.Text, llm.Document, llm.Refusal:
			texts = append(texts, part.Text)
			content = append(content, wire.Object{"type": "text", "text": part.Text})
		case llm.Opaque:
			url := wire.ImageURL(part)
			if url == "" && m.Role != llm.Assistant {
				return nil, wire.Untranslatable(part.Name)
			} else if url != "" {
				content = append(content, wire.Object{"type": "image_url", "image_url": wire.Object{"url": url}})
			}
		case llm.ToolCall:
			calls = append(calls, renderCall(part))
		case llm.ToolResult:
			if last := len(messages) - 1; last >= 0 && messages[last]["tool_call_id"] == part.ID {
				messages[last]["content"] = messages[last]["content"].(string) + "\n" + part.Text
			} else {
				messages = append(messages, wire.Object{"role": "tool", "tool_call_id": part.ID, "content": part.Text})
			}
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
	case m.Role == llm.Assistant && len(texts) > 0:
		message["content"] = strings.Join(texts, "")
	case len(texts) > 0:
		message["content"] = strings.Join(texts, "\n")
	}
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	return append(messages, message), nil
}

func renderCall(part llm.Part) wire.Object {
	return wire.Object{"id": part.ID, "type": "function", "function": wire.Object{"name": part.Name, "arguments": cmp.Or(part.Text, "{}")}}
}

// Params implements [wire.Protocol].
func (p Protocol) Params(params llm.Params) wire.Object {
	members := wire.Object{}
	if params.MaxTokens > 0 && p.OpenAI {
		members["max_completion_tokens"] = params.MaxTokens
	} else if params.MaxTokens > 0 {
		members["max_tokens"] = params.MaxTokens
	}
	if params.Temperature != nil {
		members["temperature"] = *params.Temperature
	}
	if params.TopP != nil {
		members["top_p"] = *params.TopP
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
