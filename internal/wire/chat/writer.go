package chat

import (
	"cmp"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

const idPrefix = "chatcmpl-"

// textKeys names the member of a message that holds each kind of text.
var textKeys = map[llm.Kind]string{llm.Text: "content", llm.Refusal: "refusal", llm.Reasoning: "reasoning_content"}

// RenderReply implements [wire.Protocol].
func (Protocol) RenderReply(_ *llm.Request, reply *llm.Reply) wire.Object {
	choices := make([]wire.Object, len(reply.Choices))
	for i, choice := range reply.Choices {
		message := wire.Object{"role": "assistant", "content": nil}
		var calls []wire.Object
		for _, part := range choice.Parts {
			if key, ok := textKeys[part.Kind]; ok {
				earlier, _ := message[key].(string)
				message[key] = earlier + part.Text
			} else if part.Kind == llm.ToolCall {
				calls = append(calls, renderCall(part))
				message["tool_calls"] = calls
			}
		}
		choices[i] = wire.Object{"index": i, "message": message, "logprobs": nil, "finish_reason": cmp.Or(choice.Finish, llm.Stopped)}
	}
	return wire.Object{
		"id": cmp.Or(reply.ID, wire.NewID(idPrefix)), "object": "chat.completion", "created": time.Now().Unix(),
		"model": reply.Model, "choices": choices, "usage": RenderUsage(reply.Usage),
	}
}

// RenderUsage writes the token counts of a chat or text completion.
func RenderUsage(usage llm.Usage) wire.Object {
	return wire.Object{"prompt_tokens": usage.Input, "completion_tokens": usage.Output, "total_tokens": usage.Input + usage.Output}
}

// RenderError implements [wire.Protocol].
func (Protocol) RenderError(e *llm.Error) wire.Object { return wire.OpenAIError(e) }

// NewStreamWriter implements [wire.Protocol].
func (p Protocol) NewStreamWriter(req *llm.Request) wire.StreamWriter {
	return newWriter(p, req, "chat.completion.chunk", idPrefix)
}

func newWriter(p wire.Protocol, req *llm.Request, object, idPrefix string) *writer {
	body, _ := wire.Body(p, req)
	return &writer{
		protocol: p, object: object, idPrefix: idPrefix, model: req.Model,
		owesUsage: body.Get("stream_options").Get("include_usage").Bool(),
	}
}

type writer struct {
	protocol         wire.Protocol
	object, idPrefix string

	id, model string
	created   int64
	// begun counts the choices whose role has been sent. Clients join a repeated one.
	begun int
	// calls numbers each choice's tool calls, by the index of their parts.
	calls     map[int][]toolCall
	usage     llm.Usage
	owesUsage bool
}

type toolCall struct {
	part         int
	hasArguments bool
}

func (w *writer) Write(out *wire.Events, chunk *llm.Chunk, note []byte) {
	if w.id == "" && chunk.ID != "" {
		w.id, w.model = chunk.ID, cmp.Or(chunk.Model, w.model)
	}
	w.usage.Update(chunk.Usage)
	if own := wire.AsOwnEvent(w.protocol, chunk); own != nil {
		w.writeOwn(out, own, chunk, note)
		return
	}
	for _, d := range chunk.Deltas {
		if w.object == textObject {
			w.writeText(out, d, note)
		} else {
			w.writeDelta(out, d, note)
		}
	}
}

func (w *writer) writeOwn(out *wire.Events, own *wire.OwnEvent, chunk *llm.Chunk, note []byte) {
	choices := own.Data.Get("choices")
	for choice := range choices.Items() {
		w.begun = max(w.begun, wire.Choice(choice.Get("index"))+1)
	}
	if w.created == 0 {
		w.created = int64(own.Data.Get("created").Int())
	}
	finishes := wire.Finishes(chunk)
	if note != nil && finishes {
		own.Patch.Set(own.Data, wire.NoteKey, note)
	}
	// A provider that sends its own last chunk also sends the usage, or has none to send.
	w.owesUsage = w.owesUsage && !finishes
	out.Add(own.Name, own.Patch.Apply(own.Data))
}

func (w *writer) writeDelta(out *wire.Events, d llm.Delta, note []byte) {
	for ; w.begun <= d.Choice; w.begun++ {
		w.send(out, w.begun, wire.Object{"role": "assistant", "content": ""}, nil, nil)
	}
	if key, ok := textKeys[d.Part.Kind]; ok && d.Part.Text != "" {
		w.send(out, d.Choice, wire.Object{key: d.Part.Text}, nil, nil)
	} else if d.Part.Kind == llm.ToolCall {
		w.writeCall(out, d)
	}
	if d.Finish == "" {
		return
	}
	for _, call := range w.calls[d.Choice] {
		if !call.hasArguments { // other protocols send none for a tool that takes none
			w.writeCall(out, llm.Delta{Choice: d.Choice, Index: call.part, Part: llm.Part{Text: "{}"}})
		}
	}
	w.send(out, d.Choice, wire.Object{}, d.Finish, note)
}

func (w *writer) writeCall(out *wire.Events, d llm.Delta) {
	function := wire.Object{"arguments": d.Part.Text}
	call := wire.Object{"function": function}
	number := slices.IndexFunc(w.calls[d.Choice], func(c toolCall) bool { return c.part == d.Index })
	if number < 0 {
		if w.calls == nil {
			w.calls = map[int][]toolCall{}
		}
		number = len(w.calls[d.Choice])
		w.calls[d.Choice] = append(w.calls[d.Choice], toolCall{part: d.Index})
		call["id"], call["type"] = wire.CallID(d.Part), "function"
	}
	if d.Part.Name != "" {
		function["name"] = d.Part.Name
	}
	if d.Part.Text != "" {
		w.calls[d.Choice][number].hasArguments = true
	}
	call["index"] = number
	w.send(out, d.Choice, wire.Object{"tool_calls": []wire.Object{call}}, nil, nil)
}

func (w *writer) send(out *wire.Events, choice int, delta wire.Object, finish any, note []byte) {
	w.sendChoice(out, wire.Object{"index": choice, "delta": delta, "finish_reason": finish}, note)
}

func (w *writer) sendChoice(out *wire.Events, choice wire.Object, note []byte) {
	out.Add("", jsondoc.Encode(wire.WithNote(w.event([]wire.Object{choice}), note)))
}

func (w *writer) event(choices []wire.Object) wire.Object {
	if w.id == "" {
		w.id = wire.NewID(w.idPrefix)
	}
	if w.created == 0 {
		w.created = time.Now().Unix()
	}
	return wire.Object{"id": w.id, "object": w.object, "created": w.created, "model": w.model, "choices": choices}
}

func (w *writer) Close(out *wire.Events) {
	if w.owesUsage {
		event := w.event(nil)
		event["usage"] = RenderUsage(w.usage)
		out.Add("", jsondoc.Encode(event))
	}
	out.Add("", []byte(wire.Done))
}

func (w *writer) Fail(out *wire.Events, err *llm.Error) {
	out.Add("", wire.WriteStreamError(w.protocol, err))
}
