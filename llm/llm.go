// Package llm is the vocabulary that all of Handrail shares for talking to models.
//
// Everything that answers is a [Model]: a provider, a scripted fake, a judge, a guarded model.
// A [Request] holds messages made of parts, and the answer arrives as chunks made of deltas,
// whichever protocol carried them. [Collect] merges the chunks into a [Reply].
//
// A value decoded from the network remembers its bytes in a [Wire]. Encoding it for the same
// protocol patches what was edited and copies the rest, so fields that this package knows
// nothing of survive. Values built in Go leave Wire zero.
package llm

import (
	"context"
	"iter"
)

// Model answers requests.
type Model interface {
	// Generate yields the answer: many chunks if the request streams, else one. An error is
	// the last thing yielded. Leaving the loop early cancels the call.
	Generate(context.Context, *Request) iter.Seq2[*Chunk, error]
}

// ModelFunc makes a function a [Model].
type ModelFunc func(context.Context, *Request) iter.Seq2[*Chunk, error]

// Generate calls f.
func (f ModelFunc) Generate(ctx context.Context, req *Request) iter.Seq2[*Chunk, error] {
	return f(ctx, req)
}

// Wire is where a decoded value came from.
type Wire struct {
	// Protocol is "chat", "messages", "responses", "completions" or "embeddings".
	Protocol string
	// JSON is the value as it arrived, before any edit. It must not be changed.
	JSON []byte
	// Origin belongs to the protocol's decoder.
	Origin any
}
