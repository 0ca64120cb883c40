package messages

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// RenderReply implements [wire.Protocol].
func (Protocol) RenderReply(_ *llm.Request, reply *llm.Reply) wire.Object {
	var choice llm.Choice
	if len(reply.Choices) > 0 {
		choice = reply.Choices[0]
	}
	var content []wire.Object
	for _, part := range choice.Parts {
		if part.Kind == llm.ToolCall || part.Kind.Grows() && part.Text != "" {
			content = append(content, renderBlock(part))
		}
	}
	message := renderMessage(reply.ID, reply.Model, reply.Usage)
	message["content"], message["stop_reason"] = content, stopReason(choice.Finish, choice.Has(llm.ToolCall))
	return message
}

func renderMessage(id, model string, usage llm.Usage) wire.Object {
	return wire.Object{
		"id": cmp.Or(id, wire.NewID("msg_")), "type": "message", "role": "assistant", "model": model,
		"content": []any{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}
}

func stopReason(finish llm.Finish, called bool) string {
	switch {
	case finish == llm.Filtered:
		return "refusal"
	case finish == llm.OutOfRoom:
		return "max_tokens"
	case called: // other protocols may call this an ordinary stop
		return "tool_use"
	}
	return "end_turn"
}

var errorTypes = map[int]string{
	http.StatusUnauthorized: "authentication_error", http.StatusPaymentRequired: "billing_error",
	http.StatusForbidden: "permission_error", http.StatusNotFound: "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	http.StatusGatewayTimeout: "timeout_error", 529: "overloaded_error",
}

// RenderError implements [wire.Protocol].
func (Protocol) RenderError(e *llm.Error) wire.Object {
	kind := "invalid_request_error"
	if e.Status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return wire.Object{"type": "error", "error": wire.Object{"type": cmp.Or(errorTypes[e.Status], kind), "message": e.Message, "code": e.Code}}
}

// NewStreamWriter implements [wire.Protocol].
func (Protocol) NewStreamWriter(req *llm.Request) wire.StreamWriter {
	return &writer{model: req.Model, open: map[int]*sentBlock{}}
}

type writer struct {
	id, model string
	usage     llm.Usage
	foreign   wire.Blocks

	// open holds the blocks that the client has seen start but not stop, and next follows the last.
	open map[int]*sentBlock
	next int

	started, called, stopped bool
	// ownStart says that the provider has counted the input, with the cached part set apart.
	ownStart bool
	// ownFinish says that the provider's own stop reason was sent. A foreign one waits in finish,
	// with its note, since the usage may follow it.
	ownFinish bool
	finish    llm.Finish
	note      []byte
}

type sentBlock struct {
	// part is set for a block that is rendered.
	part llm.Part
	// held are the events that carry a hosted tool's input.
	held [][]byte
}

func (w *writer) Write(out *wire.Events, chunk *llm.Chunk, note []byte) {
	w.id, w.model = cmp.Or(w.id, chunk.ID), cmp.Or(chunk.Model, w.model)
	w.usage.Update(chunk.Usage)
	if own := wire.AsOwnEvent(Protocol{}, chunk); own != nil {
		w.writeOwn(out, own, chunk, note)
		return
	}
	for _, d := range chunk.Deltas {
		if d.Finish == llm.Filtered && d.Part.Text != "" && d.Choice == 0 {
			w.closeAll(out) // a block's message follows whatever it cut short
		}
		w.foreign.Add(out, w, d)
		if d.Finish != "" && d.Choice == 0 {
			w.closeAll(out)
			w.finish, w.note, w.ownFinish = d.Finish, note, false
		}
	}
}

func (w *writer) writeOwn(out *wire.Events, own *wire.OwnEvent, chunk *llm.Chunk, note []byte) {
	name, index := eventType(own.Name, own.Data), own.Data.Get("index").Int()
	switch name {
	case "message_start":
		w.started, w.ownStart = true, true
		for range own.Data.Get("message").Get("content").Children() {
			w.next++
		}
	case "content_block_start":
		w.open[index], w.next = &sentBlock{}, max(w.next, index+1)
	case "content_block_delta":
		if _, hosted := own.Reading.(hostedPiece); hosted {
			if block := w.open[index]; block != nil {
				block.held = append(block.held, own.Patch.Apply(own.Data))
			}
			return
		}
		if len(chunk.Deltas) == 1 && chunk.Deltas[0].Part.Kind == llm.Aside && chunk.Deltas[0].Part.Text == "" {
			return // clients would take null for a citation
		}
	case "content_block_stop":
		w.release(out, index, chunk)
		delete(w.open, index)
	case "message_stop":
		w.stopped = true
	}
	if wire.Finishes(chunk) {
		w.ownFinish = true
		if note != nil {
			own.Patch.Set(own.Data, wire.NoteKey, note)
		}
	}
	out.Add(name, own.Patch.Apply(own.Data))
}

// release sends the input that was gathered for a block, now that it has been checked.
func (w *writer) release(out *wire.Events, index int, stop *llm.Chunk) {
	if len(stop.Deltas) > 0 && wire.Edited(stop.Deltas[0].Part) {
		input, _ := asInput(stop.Deltas[0].Part.Text)
		sendDelta(out, index, inputPiece, string(input))
	} else if block := w.open[index]; block != nil {
		for _, event := range block.held {
			out.Add("content_block_delta", event)
		}
	}
}

// OpenBlock implements [wire.BlockWriter].
func (w *writer) OpenBlock(out *wire.Events, part llm.Part) int {
	w.start(out)
	index := w.next
	w.next++
	w.open[index], w.called = &sentBlock{part: part}, w.called || part.Kind == llm.ToolCall
	part.Sealed = false // the signature comes last
	send(out, "content_block_start", wire.Object{"index": index, "content_block": renderBlock(part)})
	return index
}

// FillBlock implements [wire.BlockWriter].
func (w *writer) FillBlock(out *wire.Events, index int, text string) {
	switch w.open[index].part.Kind {
	case llm.ToolCall:
		sendDelta(out, index, inputPiece, text)
	case llm.Reasoning:
		sendDelta(out, index, thinkingPiece, text)
	default:
		sendDelta(out, index, textPiece, text)
	}
}

// CloseBlock implements [wire.BlockWriter].
func (w *writer) CloseBlock(out *wire.Events, index int) {
	if part := w.open[index].part; part.Kind == llm.Reasoning && part.Sealed {
		sendDelta(out, index, piece{deltaType: "signature_delta", key: "signature"}, wire.StandInSignature)
	}
	delete(w.open, index)
	send(out, "content_block_stop", wire.Object{"index": index})
}

func (w *writer) start(out *wire.Events) {
	if !w.started {
		w.started = true
		send(out, "message_start", wire.Object{"message": renderMessage(w.id, w.model, llm.Usage{Input: w.usage.Input})})
	}
}

func (w *writer) closeAll(out *wire.Events) {
	w.start(out)
	w.foreign.Flush(out, w)
	w.foreign = wire.Blocks{}
	for _, index := range slices.Sorted(maps.Keys(w.open)) {
		w.CloseBlock(out, index)
	}
}

func (w *writer) Close(out *wire.Events) {
	if !w.ownFinish {
		w.closeAll(out)
		usage := wire.Object{"output_tokens": w.usage.Output}
		if !w.ownStart {
			usage["input_tokens"] = w.usage.Input
		}
		delta := wire.Object{"stop_reason": stopReason(w.finish, w.called), "stop_sequence": nil}
		send(out, "message_delta", wire.WithNote(wire.Object{"delta": delta, "usage": usage}, w.note))
	}
	if !w.ownFinish || !w.stopped {
		send(out, "message_stop", wire.Object{})
	}
}

func (w *writer) Fail(out *wire.Events, err *llm.Error) {
	out.Add("error", wire.WriteStreamError(Protocol{}, err))
}

func sendDelta(out *wire.Events, index int, piece piece, text string) {
	send(out, "content_block_delta", wire.Object{"index": index, "delta": wire.Object{"type": piece.deltaType, piece.key: text}})
}

func send(out *wire.Events, name string, event wire.Object) {
	event["type"] = name
	out.Add(name, jsondoc.Encode(event))
}
