// Package embeddings is OpenAI's protocol for turning text into vectors. Only its requests and
// errors are decoded: vectors hold no text, and are passed on as they come.
package embeddings

import (
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/completions"
	"github.com/handrail-llm/handrail/llm"
)

// Protocol is Embeddings. Each input is a user message.
type Protocol struct{ completions.Protocol }

// Name implements [wire.Protocol].
func (Protocol) Name() string { return "embeddings" }

// Path implements [wire.Protocol].
func (Protocol) Path() string { return "embeddings" }

// ReadRequest implements [wire.Protocol].
func (p Protocol) ReadRequest(body jsondoc.Value, req *llm.Request) {
	req.Messages = completions.ReadPrompts(p, body.Get("input"))
	if len(req.Messages) == 0 {
		body.Failf(`needs an "input"`)
	}
	for _, key := range []string{"user", "messages", "content"} { // vLLM and llama.cpp embed the last two
		req.Fields = wire.FreeFields(req.Fields, body.Get(key))
	}
	wire.Native(req, "embeddings")
}

// WriteRequest implements [wire.Protocol]. Only user messages are embedded: an instruction that
// a rail adds would give a vector that the caller did not ask for.
func (p Protocol) WriteRequest(req *llm.Request, body jsondoc.Value, patch *jsondoc.Patch) error {
	inputs := make([][]byte, 0, len(req.Messages))
	for i := range req.Messages {
		if patched, ok := wire.PatchedMessage(p, &req.Messages[i]); ok {
			inputs = append(inputs, patched)
		} else if m := req.Messages[i]; m.Role == llm.User {
			inputs = append(inputs, jsondoc.Quote(m.Text()))
		}
	}
	completions.SetPrompts(patch, body, "input", inputs)
	return nil
}

// Params implements [wire.Protocol].
func (Protocol) Params(llm.Params) wire.Object { return wire.Object{} }
