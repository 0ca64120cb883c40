package chat

import (
	"cmp"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// The older Completions protocol answers as this one does, but each choice holds bare text.
const (
	textObject   = "text_completion"
	textIDPrefix = "cmpl-"
)

// RenderTextReply returns the body of a plain text completion.
func RenderTextReply(reply *llm.Reply) wire.Object {
	choices := make([]wire.Object, len(reply.Choices))
	for i, choice := range reply.Choices {
		var text strings.Builder
		for _, part := range choice.Parts {
			text.WriteString(spoken(part))
		}
		choices[i] = textChoice(i, text.String(), cmp.Or(choice.Finish, llm.Stopped))
	}
	return wire.Object{
		"id": cmp.Or(reply.ID, wire.NewID(textIDPrefix)), "object": textObject, "created": time.Now().Unix(),
		"model": reply.Model, "choices": choices, "usage": RenderUsage(reply.Usage),
	}
}

// NewTextWriter returns the writer of a streamed text completion, whose protocol is p.
func NewTextWriter(p wire.Protocol, req *llm.Request) wire.StreamWriter {
	return newWriter(p, req, textObject, textIDPrefix)
}

func (w *writer) writeText(out *wire.Events, d llm.Delta, note []byte) {
	if text := spoken(d.Part); text != "" {
		w.sendChoice(out, textChoice(d.Choice, text, nil), nil)
	}
	if d.Finish != "" {
		w.sendChoice(out, textChoice(d.Choice, "", d.Finish), note)
	}
}

func textChoice(index int, text string, finish any) wire.Object {
	return wire.Object{"index": index, "text": text, "logprobs": nil, "finish_reason": finish}
}

func spoken(part llm.Part) string {
	if part.Kind == llm.Text || part.Kind == llm.Refusal {
		return part.Text
	}
	return ""
}
