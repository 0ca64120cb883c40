// Package wire is what the protocols share. Each sub-package turns one protocol's JSON into
// the types of package llm and back.
//
// A decoder notes on each part, message and chunk which JSON value it came from. An encoder
// that is handed its own protocol's values patches the edited ones and copies the rest. It
// renders from nothing only what was built in Go or came by another protocol. That one path
// gives pass-through, editing and translation.
package wire

import (
	"crypto/rand"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// Protocol is one way of asking a model. Its methods report bad input with
// [jsondoc.Value.Failf], and are called through this package's functions of the same names.
type Protocol interface {
	// Name is the value of [llm.Wire.Protocol]. Path is the route below the base URL.
	Name() string
	Path() string

	// ReadRequest fills in the messages, tools, fields and parameters. Model and Stream, which
	// every protocol spells alike, are read already.
	ReadRequest(body jsondoc.Value, req *llm.Request)
	// WriteRequest makes body hold the request's messages and tools. If the request did not
	// come by this protocol, body is an empty object.
	WriteRequest(req *llm.Request, body jsondoc.Value, patch *jsondoc.Patch) error
	// Params returns the body's members for the parameters that are set.
	Params(llm.Params) Object

	// ReadReply fills in a chunk from a plain answer.
	ReadReply(body jsondoc.Value, chunk *llm.Chunk)
	// RenderReply returns the body of a plain answer that this protocol did not carry.
	RenderReply(*llm.Request, *llm.Reply) Object
	// RenderError returns the body of an error that this protocol did not carry.
	RenderError(*llm.Error) Object

	NewStreamReader() StreamReader
	NewStreamWriter(*llm.Request) StreamWriter
}

// StreamReader decodes one streamed answer.
type StreamReader interface {
	// Read fills in a chunk from an event other than an error or [DONE]. Its name may be empty.
	Read(name string, data jsondoc.Value, chunk *llm.Chunk)
	// Complete reports whether the events so far make a whole answer.
	Complete() bool
}

// StreamWriter encodes one streamed answer. The chunks may be this protocol's own, or foreign,
// or start as its own and turn foreign, as they do when a rail blocks in mid-answer.
type StreamWriter interface {
	// Write adds a chunk's events. A note, if not nil, goes into the event that finishes the
	// answer, under [NoteKey].
	Write(out *Events, chunk *llm.Chunk, note []byte)
	// Close adds whatever must follow the last chunk of a whole answer.
	Close(out *Events)
	// Fail adds the event that makes the protocol's clients raise an error.
	Fail(out *Events, err *llm.Error)
}

// NoteKey is the member that holds Handrail's own options in a request, and its verdict in a reply.
const NoteKey = "guardrails"

// MaxChoices bounds the choice numbers that a provider may send. OpenAI allows 128 choices.
const MaxChoices = 1024

// Object is a JSON object being built.
type Object = map[string]any

// NewID makes an id for an answer that Handrail wrote.
func NewID(prefix string) string { return prefix + rand.Text() }
