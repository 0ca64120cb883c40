package responses

import (
	"cmp"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// stage says how far an event has brought the text or the item that it shows.
type stage int

const (
	opened stage = iota
	growing
	textDone
	partDone
	itemDone
)

// textKey names one growing text of a response.
type textKey struct {
	item    int
	kind    llm.Kind
	summary bool
	// index is the place in the item's content or summary.
	index int
}

// place is a member of an event that holds a piece of a text, or all of it so far.
type place struct {
	textKey
	holder jsondoc.Value
	member string
	// whole says that the member is a JSON value rather than a string.
	whole bool
	// part is the text's [llm.Delta.Index].
	part int
}

// reading is what the writer needs to know of an event.
type reading struct {
	eventType string
	stage     stage
	places    []place
	items     []shownItem
	// waits says that the event must be held until the item numbered awaited is done, since its
	// text is shown to the checks only then. If it is a preview, it can also be left out.
	waits, preview bool
	awaited        int
	last           bool
}

type shownItem struct {
	index int
	value jsondoc.Value
}

type reader struct {
	streamed         bool
	texts            map[textKey]*givenText
	items            itemNumbers
	previews         map[int]*strings.Builder
	called, finished bool

	// chunk and event are being filled in.
	chunk *llm.Chunk
	event *reading
}

// givenText is what the provider has said of one text, before any edit.
type givenText struct {
	part           int
	text           strings.Builder
	id, name       string
	started, ended bool
}

// NewStreamReader implements [wire.Protocol].
func (Protocol) NewStreamReader() wire.StreamReader {
	return &reader{streamed: true, texts: map[textKey]*givenText{}, previews: map[int]*strings.Builder{}}
}

func (r *reader) Complete() bool { return r.finished }

// textEvent describes the ".delta" and ".done" events of one kind of text.
type textEvent struct {
	name    string
	kind    llm.Kind
	summary bool
	// member holds the whole text in the ".done" event.
	member string
}

var textEvents = []textEvent{
	{"response.output_text", llm.Text, false, "text"},
	{"response.refusal", llm.Refusal, false, "refusal"},
	{"response.reasoning_summary_text", llm.Reasoning, true, "text"},
	{"response.reasoning_text", llm.Reasoning, false, "text"},
	{"response.reasoning", llm.Reasoning, false, "text"}, // other servers' name for it
	{"response.function_call_arguments", llm.ToolCall, false, "arguments"},
	{"response.custom_tool_call_input", llm.ToolCall, false, "input"},
}

func (r *reader) Read(name string, data jsondoc.Value, chunk *llm.Chunk) {
	r.chunk, r.event = chunk, &reading{eventType: cmp.Or(data.Get("type").Str(), name)}
	wire.SetReading(chunk, r.event)
	dot := strings.LastIndexByte(r.event.eventType, '.')
	subject, verb := r.event.eventType[:max(dot, 0)], r.event.eventType[dot+1:]

	for _, text := range textEvents {
		if subject == text.name && (verb == "delta" || verb == "done") {
			r.readTextEvent(text, verb == "done", data)
			return
		}
	}
	switch subject {
	case "response":
		r.event.last = verb == "completed" || verb == "incomplete" || verb == "done"
		r.addRest(data, "response")
		r.readResponse(data.Get("response"))
	case "response.output_item":
		if verb == "done" {
			r.event.stage = itemDone
		}
		if item := data.Get("item"); item.Exists() {
			index := r.items.ofItem(data, item, verb == "added")
			r.readItem(index, item)
		}
		r.addRest(data, "item")
	case "response.content_part", "response.reasoning_summary_part", "response.reasoning_part":
		if verb == "done" {
			r.event.stage = partDone
		}
		key := r.keyOf(data, llm.Text, subject == "response.reasoning_summary_part")
		if subject != "response.content_part" || r.items.kinds[key.item] == "reasoning" {
			key.kind = llm.Reasoning
		}
		r.readEntry(key, data.Get("part"))
		r.addRest(data, "part")
	case "response.output_text.annotation":
		r.add(wire.Aside(nil, "annotations", data.Get("annotation")))
		r.addRest(data, "annotation")
	default:
		r.readOtherEvent(subject, verb, data)
	}
}

func (r *reader) keyOf(data jsondoc.Value, kind llm.Kind, summary bool) textKey {
	key := textKey{item: r.items.ofEvent(data), kind: kind, summary: summary}
	if summary {
		key.index = data.Get("summary_index").Int()
	} else if kind != llm.ToolCall {
		key.index = data.Get("content_index").Int()
	}
	return key
}

func (r *reader) readTextEvent(text textEvent, done bool, data jsondoc.Value) {
	at := place{textKey: r.keyOf(data, text.kind, text.summary), holder: data, member: "delta"}
	r.event.stage = growing
	if done {
		r.event.stage, at.member = textDone, text.member
	}
	r.readText(at, "", data.Get("name").Str())
	r.add(wire.Aside(nil, "logprobs", data.Get("logprobs")))
	r.addRest(data, at.member, "logprobs", "name")
}

// readOtherEvent decodes media, the progress of tools, and events that are yet to be invented.
func (r *reader) readOtherEvent(subject, verb string, data jsondoc.Value) {
	switch {
	case subject == "response.audio" && verb == "delta":
		r.add([]llm.Part{wire.Opaque("audio")})
		r.addRest(data, "delta")
	case subject == "response.audio.transcript" && verb == "delta":
		transcript := wire.Part(llm.Text, data.Get("delta"))
		transcript.Sealed = true
		r.chunk.Deltas = append(r.chunk.Deltas, llm.Delta{Index: r.text(textKey{item: noItem}).part, Part: transcript})
		r.addRest(data, "delta")
	case verb == "partial_image":
		r.add([]llm.Part{wire.Opaque("image")})
		r.addRest(data, "partial_image_b64")
	case data.Get("output_index").Exists() || data.Get("item_id").Exists():
		r.event.preview = r.gather(r.items.ofEvent(data), data, verb == "delta")
	case verb == "delta":
		r.event.preview = r.gather(noItem, data, true)
	default:
		r.addRest(data)
	}
}

// gather keeps the strings in v until an item is done, since no check could read them piece by
// piece. It reports whether there were any.
func (r *reader) gather(item int, v jsondoc.Value, continues bool) (found bool) {
	for _, part := range wire.Fields(nil, v, "obfuscation") {
		preview := r.previews[item]
		if preview == nil {
			preview = new(strings.Builder)
			r.previews[item] = preview
		}
		preview.WriteString(part.Text)
		if !continues {
			preview.WriteByte('\n')
		}
		r.event.waits, r.event.awaited, found = true, item, true
	}
	return found
}

func (r *reader) showPreview(item int) {
	if preview := r.previews[item]; preview != nil {
		delete(r.previews, item)
		r.add([]llm.Part{wire.Gathered(llm.Aside, "preview", "\n"+preview.String())})
	}
}

func (r *reader) add(parts []llm.Part) { wire.AddWhole(r.chunk, 0, parts) }

func (r *reader) addRest(data jsondoc.Value, known ...string) {
	r.add(wire.Fields(nil, data, append(known, "obfuscation")...))
}

func (r *reader) text(key textKey) *givenText {
	given := r.texts[key]
	if given == nil {
		given = &givenText{part: len(r.texts)}
		r.texts[key] = given
	}
	return given
}

// readText yields what is new at a place. For a call it is given the id and name shown with it.
func (r *reader) readText(at place, id, name string) {
	v := at.holder.Get(at.member)
	if !r.streamed {
		part := wire.JSONPart(at.kind, v)
		if part.ID, part.Name = id, name; part.Text != "" || at.kind == llm.ToolCall {
			r.chunk.Deltas = append(r.chunk.Deltas, llm.Delta{Index: len(r.chunk.Deltas), Part: part, End: true})
		}
		return
	}
	given, stage := r.text(at.textKey), r.event.stage
	at.part = given.part
	r.event.places = append(r.event.places, at)

	var part llm.Part
	switch {
	case stage == growing:
		if part = wire.Part(at.kind, v); part.Text != "" && (given.ended || r.finished) {
			v.Failf("continues a text that had ended")
		}
	case at.whole && stage != itemDone:
		r.gather(at.item, v, false)
		r.event.waits, r.event.awaited = true, at.item
		part = wire.Gathered(at.kind, "", "")
	default: // a repeat that contradicts what came before adds nothing, and is overwritten
		news, agrees := strings.CutPrefix(wire.JSONPart(at.kind, v).Text, given.text.String())
		if !agrees || given.ended || r.finished {
			news = ""
		}
		part = wire.Gathered(at.kind, "", news)
	}
	given.text.WriteString(part.Text)
	part.ID, part.Name = given.identify(&given.id, id, at.holder), given.identify(&given.name, name, at.holder)

	d := llm.Delta{Index: given.part}
	if part.Text != "" || part.ID != "" || part.Name != "" {
		d.Part, given.started = part, true
	}
	// Some servers give a text only with its item, and a call's name too.
	if given.started && !given.ended && (stage == itemDone || stage >= textDone && at.kind != llm.ToolCall) {
		d.End, given.ended = true, true
	}
	if d.End || d.Part.Kind != "" {
		r.chunk.Deltas = append(r.chunk.Deltas, d)
	}
}

// identify returns a call's id or name the first time that it is shown. It cannot change later,
// or the client would run another call than the one that was checked.
func (g *givenText) identify(known *string, shown string, holder jsondoc.Value) string {
	if shown == "" || shown == *known {
		return ""
	}
	if *known != "" || g.ended {
		holder.Failf("changes the id or name of a tool call")
	}
	*known = shown
	return shown
}
