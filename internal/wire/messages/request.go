// Package messages is Anthropic's Messages protocol.
package messages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// Protocol is Messages. It also reads the bodies that are posted to count tokens.
type Protocol struct{}

// Name implements [wire.Protocol].
func (Protocol) Name() string { return "messages" }

// Path implements [wire.Protocol].
func (Protocol) Path() string { return "messages" }

// ReadRequest implements [wire.Protocol].
func (p Protocol) ReadRequest(body jsondoc.Value, req *llm.Request) {
	read := blockReader{req}.read
	if system := body.Get("system"); !system.Empty() {
		req.Messages = append(req.Messages, wire.Message(p, system, llm.System, wire.Content(nil, llm.Text, system, read)))
	}
	messages := body.Get("messages")
	if messages.Empty() {
		body.Failf(`needs "messages", a list of at least one message`)
	}
	for m := range messages.Items() {
		req.Messages = append(req.Messages, wire.RoleMessage(p, m, read))
	}
	for tool := range body.Get("tools").Items() {
		p.readTool(tool, req)
	}
	readParams(body, req)

	req.Fields = wire.FreeFields(req.Fields, body.Get("metadata"))
	req.Fields = wire.Fields(req.Fields, body.Get("compaction"))
	for edit := range body.Get("context_management").Get("edits").Items() {
		req.Fields = wire.Fields(req.Fields, edit.Get("instructions"))
	}
	for _, key := range []string{"container", "mcp_servers"} {
		if !body.Get(key).Empty() {
			wire.Unseen(req, key)
		}
	}
	if body.Get("thread").Get("previous_message_id").Exists() {
		wire.Unseen(req, "thread")
	}
}

// callerRun begins the types of the tools that Anthropic defines but the caller runs.
var callerRun = []string{"bash_2", "text_editor_2", "computer_", "memory_", "browser_"}

func (p Protocol) readTool(tool jsondoc.Value, req *llm.Request) {
	kind := tool.Get("type").Str()
	switch {
	case kind == "" || kind == "custom":
	case slices.ContainsFunc(callerRun, func(prefix string) bool { return strings.HasPrefix(kind, prefix) }):
		wire.Native(req, fmt.Sprintf("the tool %.40q", kind))
	default:
		wire.Unseen(req, "the hosted tool "+kind)
	}
	name := cmp.Or(tool.Get("name").Str(), kind)
	req.Tools = append(req.Tools, wire.Tool(p, tool, name, tool.Get("description"), tool.Get("input_schema"), jsondoc.Value{}))
	req.Fields = wire.FreeFields(req.Fields, tool.Get("input_examples"))
	req.Fields = wire.Fields(req.Fields, tool.Get("user_location"))
}

func readParams(body jsondoc.Value, req *llm.Request) {
	req.Params = llm.Params{
		MaxTokens:   body.Get("max_tokens").Int(),
		Temperature: body.Get("temperature").Float(),
		TopP:        body.Get("top_p").Float(),
		Stop:        wire.Strings(body.Get("stop_sequences")),
	}
	choice := body.Get("tool_choice")
	switch kind := choice.Get("type").Str(); kind {
	case "any":
		req.Params.ToolChoice = "required"
	case "tool":
		req.Params.ToolChoice = choice.Get("name").Str()
	default:
		req.Params.ToolChoice = kind
	}
	for _, format := range []jsondoc.Value{body.Get("output_format"), body.Get("output_config").Get("format")} {
		if format.Exists() && req.Params.Format != nil {
			format.Failf(`cannot be given together with "output_format"`)
		} else if format.Exists() {
			wire.SetFormat(req, "", format.Get("schema"))
		}
	}
}
