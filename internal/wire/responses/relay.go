package responses

import (
	"slices"
	"strconv"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// ownEvent is one of the provider's events, on its way to the client.
type ownEvent struct {
	*wire.OwnEvent
	*reading
	chunk *llm.Chunk
	note  []byte
}

// queue holds events, in order, while some of them show text that is checked only when its item
// is done: a shell command as it is typed, or a hosted tool's arguments.
type queue struct {
	events  []ownEvent
	awaited map[int]bool
	// edited says that a rail changed what was awaited, so that its previews must not be shown.
	edited bool
	// actions holds the checked arguments of calls, by the index of their parts.
	actions map[int]string
}

func (w *writer) writeOwn(out *wire.Events, e ownEvent) {
	q := &w.queue
	if len(q.events) == 0 {
		if !e.waits {
			w.relay(out, e)
			return
		}
		*q = queue{awaited: map[int]bool{}, actions: map[int]string{}}
	}
	q.events = append(q.events, e)
	if e.waits {
		q.awaited[e.awaited] = true
	}
	if e.stage == itemDone {
		for _, item := range e.items {
			delete(q.awaited, item.index)
		}
		for _, d := range e.chunk.Deltas {
			q.edited = q.edited || wire.Edited(d.Part)
			if d.Part.Kind == llm.ToolCall {
				q.actions[d.Index] += d.Part.Text
			}
		}
	}
	if len(q.awaited) > 0 && !e.last {
		return
	}
	for _, held := range q.events {
		if !held.preview || !q.edited {
			w.relay(out, held)
		}
	}
	*q = queue{}
}

// relay sends an event, with each repeat of a text made to agree with what the client was sent.
func (w *writer) relay(out *wire.Events, e ownEvent) {
	if e.eventType == "response.output_text.annotation.added" && slices.ContainsFunc(e.chunk.Deltas, isRemoved) {
		return // clients would take null for an annotation
	}
	w.record(e)
	if e.stage != growing {
		for _, at := range e.places {
			w.overwrite(e, at)
		}
	}
	if response := e.Data.Get("response"); response.Kind() == jsondoc.Object {
		Protocol{}.RestoreEchoes(w.req, response, &e.Patch)
		if e.note != nil && e.last {
			e.Patch.Set(response, wire.NoteKey, e.note)
		}
		if w.ownEnding = w.ownEnding || e.last; !e.last || w.response == nil {
			w.response = e.Patch.Apply(response)
		}
	}
	for _, shown := range e.items {
		if item := w.item(shown.index); !item.done && shown.value.Kind() == jsondoc.Object {
			item.id, item.kind = shown.value.Get("id").Str(), shown.value.Get("type").Str()
			item.encoded, item.done = e.Patch.Apply(shown.value), e.stage == itemDone
		}
	}
	if number := e.Data.Get("sequence_number"); number.Kind() == jsondoc.Number {
		if w.sequence == 0 { // some servers count from one
			w.sequence = max(number.Int(), 0)
		}
		if number.Int() != w.sequence {
			e.Patch.Replace(number, strconv.AppendInt(nil, int64(w.sequence), 10))
		}
	}
	w.sequence++
	out.Add(e.Name, e.Patch.Apply(e.Data))
}

func isRemoved(d llm.Delta) bool { return d.Part.Kind == llm.Aside && d.Part.Text == "" }

// record notes the text that an event adds, as the rails left it.
func (w *writer) record(e ownEvent) {
	for _, at := range e.places {
		text := w.texts[at.part]
		if text == nil {
			text = &sentText{textKey: at.textKey}
			w.texts[at.part] = text
			if item := w.item(at.item); !at.whole {
				item.texts = append(item.texts, text)
			}
		}
		text.stage = max(text.stage, e.stage)
	}
	for _, d := range e.chunk.Deltas {
		if text := w.texts[d.Index]; text != nil && d.Part.Kind.Grows() {
			text.text.WriteString(d.Part.Text)
		}
	}
}

func (w *writer) overwrite(e ownEvent, at place) {
	v, sent := at.holder.Get(at.member), w.texts[at.part].text.String()
	if at.whole && e.stage != itemDone {
		if !w.queue.edited || !v.Exists() {
			return
		}
		sent = w.queue.actions[at.part]
	}
	switch isString := v.Kind() == jsondoc.String || !v.Exists() && !at.whole; {
	case isString && v.Str() == sent, !isString && string(v.Raw()) == sent:
	case !isString && jsondoc.Raw(sent).IsValid():
		e.Patch.Set(at.holder, at.member, []byte(sent))
	default:
		e.Patch.Set(at.holder, at.member, jsondoc.Quote(sent))
	}
}

func (w *writer) item(index int) *sentItem {
	item := w.items[index]
	if item == nil {
		item = &sentItem{index: index}
		w.items[index], w.nextItem = item, max(w.nextItem, index+1)
	}
	return item
}
