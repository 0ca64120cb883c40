package responses

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// RenderReply implements [wire.Protocol].
func (Protocol) RenderReply(req *llm.Request, reply *llm.Reply) wire.Object {
	var choice llm.Choice
	if len(reply.Choices) > 0 {
		choice = reply.Choices[0]
	}
	id := reply.ID
	explained := choice.Finish == llm.Filtered && choice.Text() != ""
	if id == "" || explained {
		id = newResponseID(req)
	}
	var output []wire.Object
	for _, part := range choice.Parts {
		if part.Kind != llm.ToolCall && (!part.Kind.Grows() || part.Text == "") {
			continue
		}
		if explained {
			part = asExplanation(req, part)
		}
		if part.Kind == llm.ToolCall {
			part.Text = cmp.Or(part.Text, "{}")
		}
		item, members := newItem(0, part, madeUp(id))
		item.texts[0].text.WriteString(part.Text)
		maps.Copy(members, item.contents("completed"))
		output = append(output, members)
	}
	response := renderResponse(req, id, reply.Model)
	maps.Copy(response, renderEnding(req, choice.Finish, explained, reply.Usage))
	response["output"] = output
	return response
}

// asExplanation makes a block's message a refusal if the client would try to parse it as JSON.
func asExplanation(req *llm.Request, part llm.Part) llm.Part {
	if part.Kind == llm.Text && req.Params.Format != nil {
		part.Kind = llm.Refusal
	}
	return part
}

// renderResponse returns a response that has only begun.
func renderResponse(req *llm.Request, id, model string) wire.Object {
	response := wire.Object{
		"id": id, "object": "response", "created_at": time.Now().Unix(), "model": model, "status": "in_progress",
		"output": []any{}, "error": nil, "incomplete_details": nil, "usage": nil,
		"instructions": nil, "tools": []any{}, "tool_choice": "auto", "parallel_tool_calls": true,
	}
	body, _ := wire.Body(Protocol{}, req)
	for _, key := range append([]string{"tool_choice", "parallel_tool_calls", "temperature", "top_p", "max_output_tokens"}, echoed...) {
		if v := body.Get(key); v.Exists() {
			response[key] = jsondoc.Raw(v.Raw())
		}
	}
	return response
}

// renderEnding returns the members that say how a response ended. A filtered one is incomplete,
// except that the Agents SDK raises an error on that and would never show the explanation.
func renderEnding(req *llm.Request, finish llm.Finish, explained bool, usage llm.Usage) wire.Object {
	ending := wire.Object{"status": "completed", "usage": wire.Object{
		"input_tokens": usage.Input, "output_tokens": usage.Output, "total_tokens": usage.Input + usage.Output,
		"input_tokens_details":  wire.Object{"cached_tokens": 0, "cache_write_tokens": 0},
		"output_tokens_details": wire.Object{"reasoning_tokens": 0},
	}}
	switch finish {
	case llm.OutOfRoom:
		ending["status"], ending["incomplete_details"] = "incomplete", wire.Object{"reason": "max_output_tokens"}
	case llm.Filtered:
		ending["incomplete_details"] = wire.Object{"reason": llm.Filtered}
		if !explained || !strings.HasPrefix(req.Header.Get("User-Agent"), "Agents/") {
			ending["status"] = "incomplete"
		}
	}
	return ending
}

// RenderError implements [wire.Protocol].
func (Protocol) RenderError(e *llm.Error) wire.Object { return wire.OpenAIError(e) }

// sentItem is an output item as the client knows it.
type sentItem struct {
	index    int
	id, kind string
	// encoded is the item as it was last sent. It is nil if the provider never announced it.
	encoded []byte
	texts   []*sentText
	// rendered says that the item is not the provider's own.
	rendered, done bool
}

type sentText struct {
	textKey
	text  strings.Builder
	stage stage
}

// newItem returns the item for a foreign part, and its members other than its contents.
func newItem(index int, part llm.Part, marked bool) (*sentItem, wire.Object) {
	item := &sentItem{index: index, rendered: true}
	text, members := &sentText{textKey: textKey{item: index, kind: part.Kind}}, wire.Object{}
	switch part.Kind {
	case llm.ToolCall:
		item.id, item.kind = newItemID("fc", marked), "function_call"
		members["call_id"], members["name"] = wire.CallID(part), part.Name
	case llm.Reasoning:
		item.id, item.kind, text.summary = newItemID("rs", marked), "reasoning", true
		if part.Sealed {
			members["encrypted_content"] = wire.StandInSignature
		}
	default:
		item.id, item.kind, members["role"] = newItemID("msg", marked), "message", "assistant"
		if part.Kind != llm.Refusal {
			text.kind = llm.Text
		}
	}
	item.texts = []*sentText{text}
	members["id"], members["type"] = item.id, item.kind
	return item, members
}

// contents returns the members of an item that hold its texts, and its status.
func (item *sentItem) contents(status string) wire.Object {
	members := wire.Object{"status": status}
	var content, summary []wire.Object
	slices.SortStableFunc(item.texts, func(a, b *sentText) int { return cmp.Compare(a.index, b.index) })
	for _, text := range item.texts {
		switch {
		case text.kind == llm.ToolCall:
			members[item.eventsOf(text).member] = text.text.String()
		case status == "in_progress": // each entry will be added by an event of its own
		case text.summary:
			summary = append(summary, text.entry())
		default:
			content = append(content, text.entry())
		}
	}
	if item.kind == "reasoning" {
		members["summary"] = summary
	}
	if item.kind == "message" || len(content) > 0 {
		members["content"] = content
	}
	return members
}

func (item *sentItem) eventsOf(text *sentText) textEvent {
	custom := item.kind == "custom_tool_call"
	return textEvents[slices.IndexFunc(textEvents, func(e textEvent) bool {
		return e.kind == text.kind && e.summary == text.summary && (e.kind != llm.ToolCall || custom == (e.member == "input"))
	})]
}

// entry renders the text as an entry of an item's content or summary.
func (t *sentText) entry() wire.Object {
	switch text := t.text.String(); {
	case t.kind == llm.Refusal:
		return wire.Object{"type": "refusal", "refusal": text}
	case t.summary:
		return wire.Object{"type": "summary_text", "text": text}
	case t.kind == llm.Reasoning:
		return wire.Object{"type": "reasoning_text", "text": text}
	default:
		return wire.Object{"type": "output_text", "text": text, "annotations": []any{}, "logprobs": []any{}}
	}
}

// withMembers returns an encoded object with some members set.
func withMembers(encoded []byte, members wire.Object) []byte {
	object, _ := jsondoc.ParseAny(encoded)
	var patch jsondoc.Patch
	for _, key := range slices.Sorted(maps.Keys(members)) {
		patch.Set(object, key, jsondoc.Encode(members[key]))
	}
	return patch.Apply(object)
}
