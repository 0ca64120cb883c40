// Package responses is OpenAI's Responses protocol.
//
// Its streams say everything several times: in deltas, in each ".done" event, and in the last
// event. The reader shows each piece of text once, and the writer overwrites every repeat with
// what it really sent, so that a rail's edit holds wherever a client looks.
package responses

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// Protocol is Responses. It also reads the bodies that are posted to count tokens.
type Protocol struct{}

// Name implements [wire.Protocol].
func (Protocol) Name() string { return "responses" }

// Path implements [wire.Protocol].
func (Protocol) Path() string { return "responses" }

// ReadRequest implements [wire.Protocol].
func (p Protocol) ReadRequest(body jsondoc.Value, req *llm.Request) {
	if background := body.Get("background"); background.Bool() {
		background.Failf(`cannot be true, since the answer would be fetched without being checked; remove it, and use "stream" for long answers`)
	}
	readUnseen(body, req)
	for tool := range body.Get("tools").Items() {
		p.readTool(tool, req)
	}
	if instructions := body.Get("instructions"); !instructions.Empty() {
		req.Messages = append(req.Messages, wire.Message(p, instructions, llm.System, []llm.Part{wire.Part(llm.Text, instructions)}))
	}
	switch input := body.Get("input"); input.Kind() {
	case jsondoc.String:
		req.Messages = append(req.Messages, wire.Message(p, input, llm.User, []llm.Part{wire.Part(llm.Text, input)}))
	case jsondoc.Array:
		for item := range input.Items() {
			p.readItem(item, req)
		}
	case jsondoc.Absent:
		if len(req.Messages) == 0 && len(req.Unseen) == 0 {
			body.Failf(`needs an "input"`)
		}
	default:
		input.Failf("must be a string or a list of items")
	}
	readParams(body, req)

	for _, key := range []string{"user", "safety_identifier", "prompt_cache_key", "metadata", "chat_template_kwargs"} {
		req.Fields = wire.FreeFields(req.Fields, body.Get(key))
	}
	for variable := range body.Get("prompt").Get("variables").Children() {
		if variable.Kind() == jsondoc.Object {
			req.Fields = readContent(req.Fields, llm.Field, variable)
		} else {
			req.Fields = wire.FreeFields(req.Fields, variable)
		}
	}
}

func readUnseen(body jsondoc.Value, req *llm.Request) {
	if realResponseID(body.Get("previous_response_id").Str()) != "" {
		wire.Unseen(req, "previous_response_id")
	}
	if !body.Get("conversation").Empty() {
		wire.Unseen(req, "conversation")
	}
	if !body.Get("prompt").Empty() {
		wire.Unseen(req, "a stored prompt")
	}
}

func (p Protocol) readTool(tool jsondoc.Value, req *llm.Request) {
	kind := tool.Get("type").Str()
	switch {
	case kind == "function":
	case kind == "namespace":
		wire.Native(req, "a namespace of tools")
		req.Fields = wire.Fields(req.Fields, tool.Get("description"))
		for member := range tool.Get("tools").Items() {
			p.readTool(member, req)
		}
		return
	case kind == "computer_use_preview":
		kind = "computer" // as its calls are named
		fallthrough
	case callerRuns(kind, tool):
		wire.Native(req, fmt.Sprintf("a %q tool", kind))
	default:
		wire.Unseen(req, "the hosted tool "+kind)
	}
	name := cmp.Or(tool.Get("name").Str(), kind)
	req.Tools = append(req.Tools, wire.Tool(p, tool, name, tool.Get("description"), tool.Get("parameters"), tool.Get("output_schema")))
	if kind != "function" {
		for _, v := range []jsondoc.Value{
			tool.Get("server_description"), tool.Get("user_location"), tool.Get("format").Get("definition"),
		} {
			req.Fields = wire.Fields(req.Fields, v)
		}
		if environment := tool.Get("environment"); environment.Kind() == jsondoc.Object {
			for skill := range environment.Get("skills").Items() {
				req.Fields = wire.Fields(req.Fields, skill.Get("description"))
			}
		}
	}
}

// callerRuns reports whether a tool of the kind runs on the caller's side. v is the tool or a call of it.
func callerRuns(kind string, v jsondoc.Value) bool {
	switch kind {
	case "function", "custom", "local_shell", "apply_patch", "computer":
		return true
	case "shell":
		return !strings.HasPrefix(v.Get("environment").Get("type").Str(), "container")
	case "tool_search":
		return v.Get("execution").Str() == "client"
	}
	return false
}

func readParams(body jsondoc.Value, req *llm.Request) {
	req.Params = llm.Params{
		MaxTokens:   body.Get("max_output_tokens").Int(),
		Temperature: body.Get("temperature").Float(),
		TopP:        body.Get("top_p").Float(),
	}
	if choice := body.Get("tool_choice"); choice.Kind() == jsondoc.String {
		req.Params.ToolChoice = choice.Str()
	} else if req.Params.ToolChoice = choice.Get("name").Str(); choice.Exists() && req.Params.ToolChoice == "" {
		wire.Native(req, "this tool_choice")
	}
	if format := body.Get("text").Get("format"); strings.HasPrefix(format.Get("type").Str(), "json") {
		wire.SetFormat(req, format.Get("name").Str(), format.Get("schema"))
		req.Fields = wire.Fields(req.Fields, format.Get("description"))
	}
}
