package responses

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// readItem adds the message for one input item.
func (p Protocol) readItem(item jsondoc.Value, req *llm.Request) {
	kind, id := item.Get("type").Str(), item.Get("id").Str()
	if kind == "" && id != "" && !item.Get("role").Exists() {
		kind = "item_reference"
	}
	if madeUp(id) && (kind == "item_reference" || kind == "reasoning") {
		return // the provider would refuse these with the id, and without it
	}
	role, parts := llm.Assistant, []llm.Part(nil)
	switch call, isCall := asCall(kind, item); {
	case isCall:
		part := wire.JSONPart(llm.ToolCall, item.Get(call.member))
		part.ID, part.Name = call.id, call.name
		parts = call.rest(append(parts, part), item)
		if kind != "function_call" {
			wire.Native(req, fmt.Sprintf("a %q item", kind))
		}
	case kind == "" || kind == "message" || item.Get("role").Exists() && item.Get("content").Exists():
		req.Messages = append(req.Messages, wire.RoleMessage(p, item, readContent))
		return
	case kind == "reasoning":
		parts = wire.Content(parts, llm.Reasoning, item.Get("summary"), readContent)
		parts = wire.Content(parts, llm.Reasoning, item.Get("content"), readContent)
		parts = wire.Fields(parts, item, "summary", "content")
	default:
		role, parts = p.readOtherItem(kind, item, req)
	}
	req.Messages = append(req.Messages, wire.Message(p, item, role, parts))
}

// readOtherItem decodes results, what hosted tools did, and types that are yet to be invented.
func (p Protocol) readOtherItem(kind string, item jsondoc.Value, req *llm.Request) (llm.Role, []llm.Part) {
	if kind != "function_call_output" {
		wire.Native(req, fmt.Sprintf("a %.40q item", kind))
	}
	switch kind {
	case "item_reference", "compaction":
		wire.Unseen(req, kind)
	case "additional_tools", "tool_search_output":
		for tool := range item.Get("tools").Items() {
			p.readTool(tool, req) // so that calls of them are known
		}
	}
	id := cmp.Or(item.Get("call_id").Str(), item.Get("id").Str())
	switch output := item.Get("output"); {
	case kind == "computer_call_output":
		screenshot := wire.Vacant(llm.ToolResult, func(*jsondoc.Patch, string) {}) // the item has no room for text
		screenshot.ID = id
		return llm.ToolRole, wire.Fields(readContent([]llm.Part{screenshot}, llm.Field, output), item, "output")
	case strings.HasSuffix(kind, "_call_output") || kind == "mcp_call":
		parts := wire.Result(nil, id, item, "output", "input_text", readContent)
		return llm.ToolRole, wire.Fields(parts, item, "output", "name", "namespace", "server_label", "created_by")
	case strings.HasSuffix(kind, "_output") || kind == "mcp_approval_response":
		return llm.ToolRole, hostedFields(item)
	case item.Get("role").Exists():
		return wire.Role(item.Get("role")), hostedFields(item)
	case strings.HasSuffix(kind, "_call") || strings.HasPrefix(kind, "mcp_") ||
		kind == "item_reference" || kind == "compaction" || kind == "program":
		return llm.Assistant, hostedFields(item)
	}
	return llm.User, hostedFields(item)
}

// hostedFields returns the text of an item that the caller neither wrote nor runs.
func hostedFields(item jsondoc.Value) []llm.Part {
	parts := wire.FreeFields(nil, item.Get("arguments"))
	if item.Get("type").Str() != "image_generation_call" {
		return wire.Fields(parts, item, "arguments", "execution", "created_by")
	}
	if !item.Get("result").Empty() {
		parts = append(parts, wire.Opaque("image"))
	}
	return wire.Fields(parts, item, "arguments", "result")
}

// readContent goes by the members that are there, not by "type", as lenient servers do.
func readContent(parts []llm.Part, kind llm.Kind, entry jsondoc.Value) []llm.Part {
	for _, key := range [...]string{"text", "stdout"} {
		if text := entry.Get(key); text.Exists() {
			parts = append(parts, wire.Part(kind, text))
		}
	}
	if refusal := entry.Get("refusal"); refusal.Exists() {
		parts = append(parts, wire.Part(llm.Refusal, refusal))
	}
	switch entryType, image := entry.Get("type").Str(), entry.Get("image_url"); {
	case image.Kind() == jsondoc.String:
		parts = append(parts, wire.Image(image.Str))
	case image.Exists() || entryType == "input_image" || entryType == "computer_screenshot":
		parts = append(parts, wire.Opaque("image"))
	case entryType == "input_file" || entry.Get("file_data").Exists() || entry.Get("file_url").Exists():
		parts = append(parts, wire.Opaque("file"))
	case entryType == "input_audio" || entry.Get("input_audio").Exists():
		return wire.Fields(append(parts, wire.Opaque("audio")), entry, "text", "stdout", "refusal", "input_audio", "data")
	}
	parts = wire.Fields(parts, entry.Get("filename"))
	parts = wire.Fields(parts, entry.Get("annotations"))
	parts = wire.Aside(parts, "logprobs", entry.Get("logprobs"))
	return wire.Texts(parts, kind, entry, "text", "stdout", "refusal", "image_url", "detail", "file_data", "file_url",
		"input_audio", "filename", "annotations", "logprobs", "prompt_cache_breakpoint")
}

// call describes an item that asks the caller to run a tool.
type call struct {
	id, name string
	// member holds the arguments. whole says that they are a JSON value, which is never streamed.
	member string
	whole  bool
}

func asCall(kind string, item jsondoc.Value) (c call, ok bool) {
	tool, ok := strings.CutSuffix(kind, "_call")
	if tool == "custom_tool" {
		tool = "custom"
	}
	if !ok || !callerRuns(tool, item) {
		return c, false
	}
	c = call{id: item.Get("call_id").Str(), name: tool, member: "action", whole: true}
	switch tool {
	case "function":
		c.name, c.member, c.whole = item.Get("name").Str(), "arguments", false
	case "custom":
		c.name, c.member, c.whole = item.Get("name").Str(), "input", false
	case "apply_patch":
		c.member = "operation"
	case "tool_search":
		c.member = "arguments"
	case "computer":
		if !item.Get("actions").Empty() {
			c.member = "actions"
		}
	}
	return c, true
}

// rest appends the text of a call's item other than its arguments.
func (c call) rest(parts []llm.Part, item jsondoc.Value) []llm.Part {
	return wire.Fields(parts, item, c.member, "name", "namespace", "execution", "created_by")
}
