package wire_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/handrail-llm/handrail/internal/jsondoc"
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
	f.Fuzz(reencodeRequest)
}

func reencodeRequest(t *testing.T, which uint8, source []byte) {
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
}

func FuzzAnswer(f *testing.F) {
	for i, p := range answering {
		f.Add(uint8(i), rich(f, p, "reply.json"))
		f.Add(uint8(i), rich(f, p, "stream.sse"))
	}
	f.Fuzz(reencodeAnswer)
}

func reencodeAnswer(t *testing.T, which uint8, source []byte) {
	from := answering[int(which)%len(answering)]
	chunks, _, _ := decodeStream(from, source)
	if chunk, err := wire.ReadReply(from, source); err == nil {
		chunks = []*llm.Chunk{chunk}
	}
	editChunks(chunks, spoil)
	for _, to := range answering {
		req := hello(t, to)
		valid(t, wire.WriteReply(to, req, chunks, []byte("{}")))
		stream := writeStream(to, req, append(chunks, block()), []byte("{}"))
		for event, err := range wire.ReadEvents(bytes.NewReader(stream), 1<<30) {
			same(t, err, nil)
			if string(event.Data) != wire.Done {
				valid(t, event.Data)
			}
		}
	}
}

// Random bytes are seldom JSON, so this bends the fixtures' shapes and the order of their events.
func TestOddShapes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, p := range all {
		source := rich(t, p, "request.json")
		for range rounds {
			reencodeRequest(t, uint8(i), bend(random, source))
		}
	}
	for i, p := range answering {
		reply, chunks := rich(t, p, "reply.json"), readStream(t, p, rich(t, p, "stream.sse"))
		for range rounds {
			reencodeAnswer(t, uint8(i), bend(random, reply))
			var events []string
			for _, chunk := range chunks[:1+random.IntN(len(chunks))] {
				switch random.IntN(20) {
				case 0:
				case 1:
					events = append(events, string(chunks[random.IntN(len(chunks))].Wire.JSON))
				case 2, 3:
					events = append(events, string(bend(random, chunk.Wire.JSON)))
				default:
					events = append(events, string(chunk.Wire.JSON))
				}
			}
			reencodeAnswer(t, uint8(i), sse(events...))
		}
	}
}

const rounds = 100

// bend removes one value, or puts another in its place.
func bend(random *rand.Rand, source []byte) []byte {
	root, _ := jsondoc.Parse(source)
	values := slices.Collect(root.Children())
	for i := 0; i < len(values); i++ {
		values = slices.AppendSeq(values, values[i].Children())
	}
	others := [][]byte{nil, values[random.IntN(len(values))].Raw()}
	others = append(others, bytes.Fields([]byte(`null "" -1 [] {} [null] true`))...)
	var patch jsondoc.Patch
	patch.Replace(values[random.IntN(len(values))], others[random.IntN(len(others))])
	return patch.Apply(root)
}
