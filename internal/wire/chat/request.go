// Package chat is OpenAI's Chat Completions protocol, which Azure, vLLM, Ollama, llama.cpp and
// NIM also speak.
package chat

import (
	"cmp"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// Protocol is Chat Completions.
type Protocol struct {
	// OpenAI marks OpenAI's own servers, whose newer models refuse the "max_tokens" that every
	// other server wants.
	OpenAI bool
}

// Name implements [wire.Protocol].
func (Protocol) Name() string { return "chat" }

// Path implements [wire.Protocol].
func (Protocol) Path() string { return "chat/completions" }

// ReadRequest implements [wire.Protocol].
func (p Protocol) ReadRequest(body jsondoc.Value, req *llm.Request) {
	messages := body.Get("messages")
	if messages.Empty() {
		body.Failf(`needs "messages", a list of at least one message`)
	}
	for m := range messages.Items() {
		req.Messages = append(req.Messages, p.readMessage(m))
	}
	p.readTools(body, req)
	readParams(body, req)

	for _, key := range []string{"user", "safety_identifier", "prompt_cache_key", "metadata", "chat_template", "chat_template_kwargs"} {
		req.Fields = wire.FreeFields(req.Fields, body.Get(key))
	}
	req.Fields = wire.Fields(req.Fields, body.Get("prediction"))
	req.Fields = wire.Fields(req.Fields, body.Get("response_format").Get("json_schema").Get("description"))
	for document := range body.Get("documents").Items() {
		req.Fields = append(req.Fields, wire.JSONPart(llm.Document, document))
	}
	if body.Get("web_search_options").Exists() {
		req.Unseen = append(req.Unseen, "web_search_options")
	}
}

func (p Protocol) readMessage(m jsondoc.Value) llm.Message {
	role := wire.Role(m.Get("role"))
	if m.Kind() != jsondoc.Object || m.Get("role").Empty() {
		m.Failf(`needs a "role"`)
	}
	var parts []llm.Part
	switch content := m.Get("content"); role {
	case llm.Context:
		parts = append(parts, wire.JSONPart(llm.Text, content))
	case llm.ToolRole:
		parts = wire.Result(parts, m.Get("tool_call_id").Str(), m, "content", "text", readContentPart)
	default:
		parts = wire.Content(parts, llm.Text, content, readContentPart)
	}
	for _, member := range sideTexts {
		if v := m.Get(member.key); !v.Empty() {
			parts = append(parts, wire.JSONPart(member.kind, v))
		}
	}
	for call := range m.Get("tool_calls").Items() {
		parts = append(parts, readCall(call))
	}
	if call := m.Get("function_call"); call.Exists() {
		parts = append(parts, readFunction(call, "arguments"))
	}
	if !m.Get("images").Empty() { // Ollama's own way to attach them
		parts = append(parts, wire.Opaque("image"))
	}
	if m.Get("audio").Exists() {
		parts = append(parts, wire.Opaque("audio"))
	}
	parts = wire.Fields(parts, m, "content", "refusal", "reasoning", "reasoning_content", "thinking", "tool_calls", "function_call", "images", "audio")
	return wire.Message(p, m, role, parts)
}

// sideTexts are the members of a message, other than its content, that a model writes in.
var sideTexts = []struct {
	key  string
	kind llm.Kind
}{{"reasoning", llm.Reasoning}, {"reasoning_content", llm.Reasoning}, {"thinking", llm.Reasoning}, {"refusal", llm.Refusal}}

// readContentPart goes by the members that are there, not by "type", as lenient servers do.
func readContentPart(parts []llm.Part, kind llm.Kind, item jsondoc.Value) []llm.Part {
	if text := item.Get("text"); text.Exists() {
		parts = append(parts, wire.Part(kind, text))
	}
	if refusal := item.Get("refusal"); refusal.Exists() {
		parts = append(parts, wire.Part(llm.Refusal, refusal))
	}
	if image := item.Get("image_url"); image.Exists() {
		if image.Kind() == jsondoc.Object {
			image = image.Get("url")
		}
		parts = append(parts, wire.Image(image.Str))
	}
	if file := item.Get("file"); file.Kind() == jsondoc.Object {
		parts = wire.Fields(parts, file.Get("filename"))
	}
	for _, key := range media[1:] {
		if item.Get(key).Exists() {
			parts = append(parts, wire.Opaque(strings.TrimSuffix(strings.TrimPrefix(key, "input_"), "_url")))
		}
	}
	// A part of some other type may still reach the prompt, so its strings count as text.
	return wire.Texts(parts, kind, item, knownMembers...)
}

var knownMembers = append([]string{"text", "refusal"}, media...)

// media are the members of a content part that no check can read.
var media = []string{"image_url", "input_audio", "file", "audio_url", "video_url", "image_embeds"}

func readCall(call jsondoc.Value) llm.Part {
	part := readFunction(call.Get("function"), "arguments")
	if custom := call.Get("custom"); custom.Exists() {
		if call.Get("function").Exists() {
			call.Failf(`must have "function" or "custom", not both`)
		}
		part = readFunction(custom, "input")
	}
	part.ID = call.Get("id").Str()
	return part
}

func readFunction(function jsondoc.Value, argumentsKey string) llm.Part {
	part := wire.JSONPart(llm.ToolCall, function.Get(argumentsKey))
	part.Name = function.Get("name").Str()
	return part
}

func (p Protocol) readTools(body jsondoc.Value, req *llm.Request) {
	add := func(tool, function jsondoc.Value) {
		name := cmp.Or(function.Get("name").Str(), tool.Get("type").Str())
		req.Tools = append(req.Tools,
			wire.Tool(p, tool, name, function.Get("description"), function.Get("parameters"), function.Get("output_schema")))
	}
	for tool := range body.Get("tools").Items() {
		function := tool.Get("function")
		if !function.Exists() {
			function = tool.Get("custom")
			wire.Native(req, "a custom tool")
			req.Fields = wire.Fields(req.Fields, function.Get("format"), "syntax")
		}
		if !function.Exists() {
			req.Unseen = append(req.Unseen, "a hosted tool")
		}
		add(tool, function)
	}
	for function := range body.Get("functions").Items() {
		add(function, function)
		wire.Native(req, `"functions" in place of "tools"`)
	}
}

func readParams(body jsondoc.Value, req *llm.Request) {
	req.Params = llm.Params{
		MaxTokens:   cmp.Or(body.Get("max_completion_tokens").Int(), body.Get("max_tokens").Int()),
		Temperature: body.Get("temperature").Float(),
		TopP:        body.Get("top_p").Float(),
		Stop:        wire.Strings(body.Get("stop")),
		Choices:     body.Get("n").Int(),
	}
	if choice := body.Get("tool_choice"); choice.Kind() == jsondoc.String {
		req.Params.ToolChoice = choice.Str()
	} else {
		req.Params.ToolChoice = choice.Get("function").Get("name").Str()
		if choice.Exists() && req.Params.ToolChoice == "" {
			wire.Native(req, "this tool_choice")
		}
	}
	wire.NativeMembers(req, body, "logprobs", "logit_bias", "audio", "chat_template")
	if format := body.Get("response_format"); strings.HasPrefix(format.Get("type").Str(), "json") {
		spec := format.Get("json_schema")
		wire.SetFormat(req, spec.Get("name").Str(), spec.Get("schema"))
	}
}
