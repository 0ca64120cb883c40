package responses

import (
	"cmp"
	"maps"
	"slices"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// NewStreamWriter implements [wire.Protocol].
func (Protocol) NewStreamWriter(req *llm.Request) wire.StreamWriter {
	return &writer{req: req, model: req.Model, items: map[int]*sentItem{}, texts: map[int]*sentText{}}
}

type writer struct {
	req       *llm.Request
	id, model string
	usage     llm.Usage

	// response is the response as it was last sent, or nil if the stream has not begun.
	response []byte
	sequence int
	items    map[int]*sentItem
	nextItem int
	// texts holds the provider's own texts, by the index of their parts.
	texts map[int]*sentText
	queue queue

	foreign wire.Blocks
	// marked says that the provider will not know the ids of the items being rendered.
	marked bool
	// ownEnding says that the provider's own last event was sent. A foreign ending waits in
	// finish, with its note, since the usage may follow it.
	ownEnding bool
	finish    llm.Finish
	explained bool
	note      []byte
}

func (w *writer) Write(out *wire.Events, chunk *llm.Chunk, note []byte) {
	w.id, w.model = cmp.Or(w.id, chunk.ID), cmp.Or(chunk.Model, w.model)
	w.usage.Update(chunk.Usage)
	if own := wire.AsOwnEvent(Protocol{}, chunk); own != nil {
		w.marked = true
		w.writeOwn(out, ownEvent{OwnEvent: own, reading: own.Reading.(*reading), chunk: chunk, note: note})
		return
	}
	for _, d := range chunk.Deltas {
		if d.Choice != 0 {
			continue
		}
		if d.Finish == llm.Filtered && d.Part.Kind == llm.Text && d.Part.Text != "" {
			if w.response == nil {
				w.id = ""
			}
			w.closeAll(out, "incomplete") // a block's message follows whatever it cut short
			d.Part, w.marked = asExplanation(w.req, d.Part), true
		}
		w.explained = w.explained || d.Part.Text != "" && (d.Part.Kind == llm.Text || d.Part.Kind == llm.Refusal)
		w.foreign.Add(out, w, d)
		if d.Finish != "" {
			w.finish, w.note, w.ownEnding = d.Finish, note, false
			w.closeAll(out, w.itemStatus())
		}
	}
}

func (w *writer) itemStatus() string {
	if w.finish == llm.OutOfRoom {
		return "incomplete"
	}
	return "completed"
}

func (w *writer) start(out *wire.Events) {
	if w.response != nil {
		return
	}
	if w.id == "" {
		w.id, w.marked = newResponseID(w.req), true
	}
	w.response = jsondoc.Encode(renderResponse(w.req, w.id, w.model))
	w.send(out, "response.created", wire.Object{"response": jsondoc.Raw(w.response)})
	w.send(out, "response.in_progress", wire.Object{"response": jsondoc.Raw(w.response)})
}

// OpenBlock implements [wire.BlockWriter].
func (w *writer) OpenBlock(out *wire.Events, part llm.Part) int {
	w.start(out)
	item, members := newItem(w.nextItem, part, w.marked)
	w.items[item.index] = item
	w.nextItem++
	maps.Copy(members, item.contents("in_progress"))
	item.encoded = jsondoc.Encode(members)
	w.send(out, "response.output_item.added", wire.Object{"output_index": item.index, "item": jsondoc.Raw(item.encoded)})
	w.sendEntry(out, item, item.texts[0], ".added")
	return item.index
}

// FillBlock implements [wire.BlockWriter].
func (w *writer) FillBlock(out *wire.Events, index int, piece string) {
	item := w.items[index]
	item.texts[0].text.WriteString(piece)
	w.sendText(out, item, item.texts[0], ".delta", "delta", piece)
}

// CloseBlock implements [wire.BlockWriter].
func (w *writer) CloseBlock(out *wire.Events, index int) {
	w.closeItem(out, w.items[index], "completed")
}

func (w *writer) closeItem(out *wire.Events, item *sentItem, status string) {
	for _, text := range item.texts {
		if item.rendered && text.kind == llm.ToolCall && text.text.Len() == 0 && status == "completed" {
			w.FillBlock(out, item.index, "{}") // other protocols send none for a tool that takes none
		}
		if text.stage < textDone {
			w.sendText(out, item, text, ".done", item.eventsOf(text).member, text.text.String())
		}
		if text.stage < partDone {
			w.sendEntry(out, item, text, ".done")
		}
	}
	item.encoded, item.done = withMembers(item.encoded, item.contents(status)), true
	w.send(out, "response.output_item.done", wire.Object{"output_index": item.index, "item": jsondoc.Raw(item.encoded)})
	if status != "completed" && w.finish != llm.OutOfRoom && item.kind != "message" && item.kind != "reasoning" {
		item.encoded = nil // or an agent would run the call that a block cut short
	}
}

func (w *writer) closeAll(out *wire.Events, status string) {
	w.start(out)
	w.foreign.Flush(out, w)
	w.foreign, w.queue = wire.Blocks{}, queue{}
	for _, index := range slices.Sorted(maps.Keys(w.items)) {
		if item := w.items[index]; !item.done && item.encoded != nil {
			w.closeItem(out, item, status)
		}
	}
}

func (w *writer) Close(out *wire.Events) {
	if w.ownEnding {
		return
	}
	w.closeAll(out, w.itemStatus())
	var output [][]byte
	for _, index := range slices.Sorted(maps.Keys(w.items)) {
		if item := w.items[index]; item.encoded != nil {
			output = append(output, item.encoded)
		}
	}
	ending := wire.WithNote(renderEnding(w.req, w.finish, w.explained, w.usage), w.note)
	ending["output"] = jsondoc.Raw(wire.List(output))
	event := "response." + ending["status"].(string)
	if w.finish == llm.Filtered && w.explained { // after any other, the SDK's helper has no final response
		event = "response.completed"
	}
	w.send(out, event, wire.Object{"response": jsondoc.Raw(withMembers(w.response, ending))})
}

// Fail gives the event the protocol's flat members, and the "error" without which the SDKs
// would yield it like any other.
func (w *writer) Fail(out *wire.Events, err *llm.Error) {
	flat := wire.Object{"type": "error", "sequence_number": w.sequence, "code": err.Code, "message": err.Message, "param": nil}
	out.Add("error", withMembers(wire.WriteStreamError(Protocol{}, err), flat))
}

func (w *writer) sendText(out *wire.Events, item *sentItem, text *sentText, verb, member, value string) {
	event := address(item, text)
	event[member] = value
	if text.kind == llm.Text {
		event["logprobs"] = []any{}
	}
	w.send(out, item.eventsOf(text).name+verb, event)
}

func (w *writer) sendEntry(out *wire.Events, item *sentItem, text *sentText, verb string) {
	if text.kind == llm.ToolCall {
		return
	}
	name, event := "response.content_part", address(item, text)
	if text.summary {
		name = "response.reasoning_summary_part"
	}
	event["part"] = text.entry()
	w.send(out, name+verb, event)
}

// address returns the members by which an event says which text it is about.
func address(item *sentItem, text *sentText) wire.Object {
	event := wire.Object{"item_id": item.id, "output_index": item.index}
	if text.summary {
		event["summary_index"] = text.index
	} else if text.kind != llm.ToolCall {
		event["content_index"] = text.index
	}
	return event
}

func (w *writer) send(out *wire.Events, name string, event wire.Object) {
	event["type"], event["sequence_number"] = name, w.sequence
	w.sequence++
	out.Add(name, jsondoc.Encode(event))
}
