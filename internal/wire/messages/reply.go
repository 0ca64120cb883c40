package messages

import (
	"cmp"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// ReadReply implements [wire.Protocol].
func (Protocol) ReadReply(body jsondoc.Value, chunk *llm.Chunk) {
	if !body.Get("content").Exists() {
		body.Failf(`has no "content"`)
	}
	var r reader
	r.readMessage(body, chunk)
	r.finish(chunk, body.Get("stop_reason").Str())
}

// NewStreamReader implements [wire.Protocol].
func (Protocol) NewStreamReader() wire.StreamReader { return &reader{blocks: map[int]*openBlock{}} }

type reader struct {
	// blocks is nil for a plain answer.
	blocks   map[int]*openBlock
	finished bool
}

type openBlock struct {
	// kind is that of the part which the block's deltas fill. It is empty for a hosted tool's block.
	kind llm.Kind
	// whole says that a call's input came in its first event, and filled that some has come at all.
	whole, filled bool
	closed        bool
	// gathered is a hosted tool's input, which no check could read piece by piece.
	gathered strings.Builder
}

// hostedPiece marks an event whose text is shown to the checks only when its block stops.
type hostedPiece struct{}

func (r *reader) Complete() bool { return r.finished }

func (r *reader) Read(name string, data jsondoc.Value, chunk *llm.Chunk) {
	index, known := data.Get("index").Int(), ""
	switch eventType(name, data) {
	case "message_start":
		known = "message"
		r.readMessage(data.Get(known), chunk)
	case "content_block_start":
		known = "content_block"
		r.readBlock(index, data.Get(known), chunk)
	case "content_block_delta":
		known = "delta"
		r.readDelta(index, data.Get(known), chunk)
	case "content_block_stop":
		r.stop(index, chunk)
	case "message_delta":
		known = "delta"
		chunk.Usage = readUsage(data.Get("usage"))
		wire.AddWhole(chunk, 0, readRest(data.Get(known)))
		if reason := data.Get(known).Get("stop_reason").Str(); reason != "" {
			defer r.finish(chunk, reason)
		}
	case "message_stop":
		defer r.finish(chunk, "")
	}
	wire.AddWhole(chunk, 0, wire.Fields(nil, data, known, "usage", "context_management", wire.NoteKey))
}

func eventType(name string, data jsondoc.Value) string { return cmp.Or(data.Get("type").Str(), name) }

func (r *reader) readMessage(m jsondoc.Value, chunk *llm.Chunk) {
	chunk.ID, chunk.Model, chunk.Usage = m.Get("id").Str(), m.Get("model").Str(), readUsage(m.Get("usage"))
	index := 0
	for block := range m.Get("content").Items() {
		r.readBlock(index, block, chunk)
		index++
	}
	wire.AddWhole(chunk, 0, readRest(m, "content"))
}

// readRest returns the text that a message has beside its content.
func readRest(m jsondoc.Value, skip ...string) []llm.Part {
	skip = append(skip, "model", "usage", "stop_reason", "stop_details", "container", "diagnostics", "context_management", wire.NoteKey)
	return wire.Fields(wire.Fields(nil, m.Get("stop_details"), "category", "resumption"), m, skip...)
}

func readUsage(usage jsondoc.Value) llm.Usage {
	cached := usage.Get("cache_creation_input_tokens").Int() + usage.Get("cache_read_input_tokens").Int()
	return llm.Usage{Input: usage.Get("input_tokens").Int() + cached, Output: usage.Get("output_tokens").Int()}
}

func (r *reader) readBlock(index int, block jsondoc.Value, chunk *llm.Chunk) {
	var open openBlock
	streamed := r.blocks != nil
	for _, part := range (blockReader{}).read(nil, llm.Text, block) {
		if part.Kind.Grows() {
			open.kind = part.Kind
		}
		switch {
		case part.Kind == llm.ToolCall && streamed && block.Get("input").Empty():
			vacant := wire.Vacant(llm.ToolCall, func(patch *jsondoc.Patch, text string) {
				input, _ := asInput(text)
				patch.Set(block, "input", input)
			})
			part.Text, part.Origin = "", vacant.Origin
		case part.Kind == llm.ToolCall:
			open.whole, open.filled = true, true
		case part.Kind.Grows() && part.Text == "":
			continue // text that an edit moved here would be missed by clients that read only deltas
		}
		chunk.Deltas = append(chunk.Deltas, llm.Delta{Index: index, Part: part})
	}
	if streamed {
		if r.blocks[index] != nil {
			block.Failf("starts block %d a second time", index)
		}
		r.blocks[index] = &openBlock{kind: open.kind, whole: open.whole, filled: open.filled}
	}
}

// piece is how one kind of part is streamed: the type of its deltas, and their member for text.
type piece struct {
	kind           llm.Kind
	deltaType, key string
}

var (
	textPiece     = piece{llm.Text, "text_delta", "text"}
	thinkingPiece = piece{llm.Reasoning, "thinking_delta", "thinking"}
	inputPiece    = piece{llm.ToolCall, "input_json_delta", "partial_json"}
)

func (r *reader) readDelta(index int, delta jsondoc.Value, chunk *llm.Chunk) {
	for _, piece := range [...]piece{textPiece, thinkingPiece, inputPiece} {
		text := delta.Get(piece.key)
		if !text.Exists() {
			continue
		}
		block := r.blocks[index]
		if block == nil {
			block = &openBlock{kind: piece.kind}
			r.blocks[index] = block
		}
		switch {
		case block.kind == "" && piece == inputPiece && !block.closed:
			block.gathered.WriteString(text.Str())
			wire.SetReading(chunk, hostedPiece{})
		case text.Empty():
		case block.kind != piece.kind || block.closed || block.whole || r.finished:
			text.Failf("does not continue block %d", index)
		default:
			part := wire.Part(piece.kind, text)
			part.Sealed, block.filled = piece == thinkingPiece, true
			chunk.Deltas = append(chunk.Deltas, llm.Delta{Index: index, Part: part})
		}
	}
	rest := wire.Fields(nil, delta, "text", "thinking", "partial_json", "citation")
	for i := range rest {
		rest[i].Sealed = !delta.Get("encrypted_content").Empty()
	}
	wire.AddWhole(chunk, 0, wire.Aside(rest, "citations", delta.Get("citation")))
}

func (r *reader) stop(index int, chunk *llm.Chunk) {
	block := r.blocks[index]
	if block == nil || block.closed {
		return
	}
	block.closed = true
	d := llm.Delta{Index: index, End: block.kind != ""}
	if block.gathered.Len() > 0 {
		d.Part = wire.Gathered(llm.Field, "input", block.gathered.String())
	} else if block.kind == llm.ToolCall && !block.filled {
		d.Part = wire.Gathered(llm.ToolCall, "", "{}") // as in a plain answer
	}
	if d.End || d.Part.Kind != "" {
		chunk.Deltas = append(chunk.Deltas, d)
	}
}

func (r *reader) finish(chunk *llm.Chunk, reason string) {
	if r.finished {
		return
	}
	r.finished = true
	finish := llm.Stopped
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		finish = llm.OutOfRoom
	case "tool_use":
		finish = llm.UsedTools
	case "refusal":
		finish = llm.Filtered
	}
	chunk.Deltas = append(chunk.Deltas, llm.Delta{Finish: finish})
}
