package wire

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// chunkOrigin is the plain answer or the event that a chunk was decoded from.
type chunkOrigin struct {
	data     jsondoc.Value
	streamed bool
	event    string
	reading  any
}

// SetReading leaves, on a chunk being read, what the protocol's writer will need to know of it.
func SetReading(chunk *llm.Chunk, reading any) {
	if origin, ok := chunk.Wire.Origin.(*chunkOrigin); ok {
		origin.reading = reading
	}
}

// Echoer is a [Protocol] whose answers repeat some of the request.
type Echoer interface {
	// RestoreEchoes makes an answer repeat the caller's request, not the one sent upstream.
	RestoreEchoes(req *llm.Request, answer jsondoc.Value, patch *jsondoc.Patch)
}

// ReadReply decodes a plain answer. A body that reports an error gives that [*llm.Error].
func ReadReply(p Protocol, source []byte) (*llm.Chunk, error) {
	return readChunk(p, source, &chunkOrigin{}, p.ReadReply)
}

// ReadEvent decodes one event of a stream. An error event gives that [*llm.Error].
func ReadEvent(p Protocol, reader StreamReader, event Event) (*llm.Chunk, error) {
	return readChunk(p, event.Data, &chunkOrigin{streamed: true, event: event.Name}, func(data jsondoc.Value, chunk *llm.Chunk) {
		reader.Read(event.Name, data, chunk)
	})
}

// Failed is how Mistral and OpenRouter end an answer that broke off. It is read as an error.
const Failed llm.Finish = "error"

func readChunk(p Protocol, source []byte, origin *chunkOrigin, read func(jsondoc.Value, *llm.Chunk)) (*llm.Chunk, error) {
	data, err := jsondoc.ParseLoosely(source)
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	if data.Kind() != jsondoc.Object {
		return nil, errors.New("not a JSON object")
	}
	if failure := reportedError(p, data, origin.event); failure != nil {
		return nil, failure
	}
	origin.data = data
	chunk := &llm.Chunk{Wire: llm.Wire{Protocol: p.Name(), JSON: source, Origin: origin}}
	read(data, chunk)
	for i := range chunk.Deltas {
		if chunk.Deltas[i].Finish == Failed {
			return nil, llm.Errorf(http.StatusBadGateway, "upstream_interrupted", "the upstream's model failed before its answer was complete")
		}
	}
	return chunk, data.Err()
}

// OwnEvent is a chunk that came as an event of the protocol that it is being written in.
type OwnEvent struct {
	// Name is the event's name, or empty.
	Name string
	Data jsondoc.Value
	// Patch holds the edits to the chunk's parts. More may be added before it is applied.
	Patch jsondoc.Patch
	// Reading is what was given to [SetReading].
	Reading any
}

// AsOwnEvent returns the event behind a chunk, or nil if the chunk must be rendered. An edit to
// a part that was not decoded from one JSON value is left to the caller.
func AsOwnEvent(p Protocol, chunk *llm.Chunk) *OwnEvent { return asOwn(p, chunk, true) }

func asOwn(p Protocol, chunk *llm.Chunk, streamed bool) *OwnEvent {
	origin, ok := chunk.Wire.Origin.(*chunkOrigin)
	if !ok || chunk.Wire.Protocol != p.Name() || origin.streamed != streamed {
		return nil
	}
	own := &OwnEvent{Name: origin.event, Data: origin.data, Reading: origin.reading}
	for i := range chunk.Deltas {
		patchPart(&own.Patch, &chunk.Deltas[i].Part)
	}
	return own
}

// WriteReply encodes a plain answer. A note, if not nil, is added under [NoteKey].
func WriteReply(p Protocol, req *llm.Request, chunks []*llm.Chunk, note []byte) []byte {
	if len(chunks) == 1 {
		if req.Route != "" {
			return chunks[0].Wire.JSON
		}
		if own := asOwn(p, chunks[0], false); own != nil {
			if echoer, ok := p.(Echoer); ok {
				echoer.RestoreEchoes(req, own.Data, &own.Patch)
			}
			if note != nil {
				own.Patch.Set(own.Data, NoteKey, note)
			}
			return own.Patch.Apply(own.Data)
		}
	}
	var collector llm.Collector
	for _, chunk := range chunks {
		collector.Add(chunk)
	}
	reply := collector.Reply()
	if reply.Model == "" {
		reply.Model = req.Model
	}
	return jsondoc.Encode(WithNote(p.RenderReply(req, reply), note))
}

// WithNote adds a note, if it is not nil, to an object being built.
func WithNote(object Object, note []byte) Object {
	if note != nil {
		object[NoteKey] = jsondoc.Raw(note)
	}
	return object
}

// Choice reads a choice's number.
func Choice(v jsondoc.Value) int {
	n := v.Int()
	if n < 0 || n >= MaxChoices {
		v.Failf("must be from 0 to %d", MaxChoices-1)
		return 0
	}
	return n
}

// AddWhole adds parts that are whole in themselves to a chunk: fields, asides and opaque parts.
func AddWhole(chunk *llm.Chunk, choice int, parts []llm.Part) {
	for _, part := range parts {
		chunk.Deltas = append(chunk.Deltas, llm.Delta{Choice: choice, Part: part})
	}
}

// Finishes reports whether a chunk finishes any choice.
func Finishes(chunk *llm.Chunk) bool {
	return slices.ContainsFunc(chunk.Deltas, func(d llm.Delta) bool { return d.Finish != "" })
}
