package wire_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

func spoil(part llm.Part) string {
	if part.Kind == llm.Aside || part.Kind == llm.Opaque {
		return ""
	}
	return part.Text + " "
}

func valid(t *testing.T, encoded []byte) {
	t.Helper()
	if !json.Valid(encoded) {
		t.Fatalf("not JSON: %s", encoded)
	}
}

func FuzzRequest(f *testing.F) {
	for i, p := range all {
		f.Add(uint8(i), rich(f, p, "request.json"))
		f.Add(uint8(i), hello(f, p).Wire.JSON)
	}
	f.Fuzz(func(t *testing.T, which uint8, source []byte) {
		req, err := decode(all[int(which)%len(all)], source)
		if err != nil {
			return
		}
		edited := editRequest(req, spoil)
		edited.Tools, edited.Messages = req.Tools, append(edited.Messages, llm.Say(llm.System, "Rule"))
		for _, to := range all {
			for _, r := range []*llm.Request{req, edited} {
				if body, err := wire.WriteRequest(to, r, nil); err == nil {
					valid(t, body)
				}
			}
		}
	})
}

func FuzzAnswer(f *testing.F) {
	for i, p := range answering {
		f.Add(uint8(i), rich(f, p, "reply.json"))
		f.Add(uint8(i), rich(f, p, "stream.sse"))
	}
	f.Fuzz(func(t *testing.T, which uint8, source []byte) {
		from := answering[int(which)%len(answering)]
		chunks, _, _ := decodeStream(from, source)
		if chunk, err := wire.ReadReply(from, source); err == nil {
			chunks = []*llm.Chunk{chunk}
		}
		editChunks(chunks, spoil)
		for _, to := range answering {
			req := hello(t, to)
			valid(t, wire.WriteReply(to, req, chunks, []byte("{}")))
			for event := range wire.ReadEvents(bytes.NewReader(writeStream(to, req, append(chunks, block()), []byte("{}"))), 1<<30) {
				if string(event.Data) != wire.Done {
					valid(t, event.Data)
				}
			}
		}
	})
}
