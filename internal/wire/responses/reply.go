package responses

import (
	"maps"
	"slices"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// ReadReply implements [wire.Protocol].
func (Protocol) ReadReply(body jsondoc.Value, chunk *llm.Chunk) {
	if !body.Get("output").Exists() {
		body.Failf(`has no "output"`)
	}
	r := reader{chunk: chunk, event: &reading{last: true}}
	r.readResponse(body)
}

// readResponse decodes a plain answer, or the copy of it in an event.
func (r *reader) readResponse(response jsondoc.Value) {
	usage := response.Get("usage")
	r.chunk.ID, r.chunk.Model = response.Get("id").Str(), response.Get("model").Str()
	r.chunk.Usage = llm.Usage{Input: usage.Get("input_tokens").Int(), Output: usage.Get("output_tokens").Int()}
	if r.event.last {
		r.event.stage = itemDone
	}
	position := 0
	for item := range response.Get("output").Items() {
		if r.streamed {
			r.readItem(r.items.ofListed(position, item), item)
		} else {
			r.readItem(position, item)
		}
		position++
	}
	for member := range response.Children() {
		if member.HasKey("output_text") {
			r.add(wire.Aside(nil, "output_text", member))
		} else if member.Kind() >= jsondoc.String && !member.Empty() && !isSetting(member) {
			r.add(wire.Fields(nil, member))
		}
	}
	if r.event.last && !r.finished {
		if len(r.previews) > 0 {
			for _, item := range slices.Sorted(maps.Keys(r.previews)) {
				r.showPreview(item)
			}
		}
		r.finished = true
		r.chunk.Deltas = append(r.chunk.Deltas, llm.Delta{Finish: r.readFinish(response)})
	}
}

// isSetting reports whether a member of a response is known to hold none of the model's words.
func isSetting(member jsondoc.Value) bool {
	key := member.Key()
	switch key {
	case "id", "object", "status", "model", "output", "usage", "incomplete_details", "reasoning", "tool_choice", "truncation",
		"service_tier", "conversation", "billing", "moderation", "image", "access_programs", "input_transformations",
		"prompt_cache_retention", "prompt_cache_options", "prompt_cache_diagnostics", wire.NoteKey:
		return true
	}
	return slices.Contains(echoed, key)
}

func (r *reader) readFinish(response jsondoc.Value) llm.Finish {
	switch status := response.Get("status"); {
	case status.Str() == "failed":
		status.Failf(`is "failed"`)
	case response.Get("incomplete_details").Get("reason").Str() == string(llm.Filtered):
		return llm.Filtered
	case status.Str() == "incomplete":
		return llm.OutOfRoom
	case r.called:
		return llm.UsedTools
	}
	return llm.Stopped
}

func (r *reader) readItem(index int, item jsondoc.Value) {
	if r.streamed {
		r.event.items = append(r.event.items, shownItem{index, item})
	}
	kind := item.Get("type").Str()
	switch call, isCall := asCall(kind, item); {
	case isCall:
		r.called = true
		key := textKey{item: index, kind: llm.ToolCall}
		r.readText(place{textKey: key, holder: item, member: call.member, whole: call.whole}, call.id, call.name)
		r.add(call.rest(nil, item))
	case kind == "reasoning":
		r.readList(textKey{item: index, kind: llm.Reasoning, summary: true}, item, "summary")
		r.readList(textKey{item: index, kind: llm.Reasoning}, item, "content")
		r.add(wire.Fields(nil, item, "summary", "content"))
	case kind == "message" || kind == "":
		r.readList(textKey{item: index, kind: llm.Text}, item, "content")
		r.add(wire.Fields(nil, item, "content", "phase"))
	default:
		r.add(hostedFields(item))
	}
	if r.event.stage == itemDone {
		r.showPreview(index)
	}
}

func (r *reader) readList(key textKey, item jsondoc.Value, member string) {
	list := item.Get(member)
	if list.Kind() == jsondoc.String {
		r.readText(place{textKey: key, holder: item, member: member}, "", "")
		return
	}
	for entry := range list.Items() {
		r.readEntry(key, entry)
		key.index++
	}
}

// readEntry decodes one entry of an item's content or summary.
func (r *reader) readEntry(key textKey, entry jsondoc.Value) {
	if entry.Get("type").Str() == "reasoning_text" {
		key.kind = llm.Reasoning
	}
	if entry.Get("text").Exists() {
		r.readText(place{textKey: key, holder: entry, member: "text"}, "", "")
	}
	if entry.Get("refusal").Exists() {
		key.kind, key.summary = llm.Refusal, false
		r.readText(place{textKey: key, holder: entry, member: "refusal"}, "", "")
	}
	r.add(wire.Aside(nil, "annotations", entry.Get("annotations")))
	r.add(wire.Aside(nil, "logprobs", entry.Get("logprobs")))
	r.add(wire.Fields(nil, entry, "text", "refusal", "annotations", "logprobs"))
}
