package wire_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/completions"
	"github.com/handrail-llm/handrail/internal/wire/embeddings"
	"github.com/handrail-llm/handrail/internal/wire/messages"
	"github.com/handrail-llm/handrail/internal/wire/responses"
	"github.com/handrail-llm/handrail/llm"
)

var (
	chatAPI        wire.Protocol = chat.Protocol{}
	messagesAPI    wire.Protocol = messages.Protocol{}
	responsesAPI   wire.Protocol = responses.Protocol{}
	completionsAPI wire.Protocol = completions.Protocol{}
	embeddingsAPI  wire.Protocol = embeddings.Protocol{}

	all            = []wire.Protocol{chatAPI, messagesAPI, responsesAPI, completionsAPI, embeddingsAPI}
	answering      = all[:4]
	conversational = all[:3]
)

func each(t *testing.T, protocols []wire.Protocol, test func(*testing.T, wire.Protocol)) {
	for _, p := range protocols {
		t.Run(p.Name(), func(t *testing.T) { test(t, p) })
	}
}

// planted matches the words in testdata/rich. Each stands where a protocol carries text, and
// HIDDEN stands where it carries what no check may be shown.
var planted = regexp.MustCompile(`zq\d{3}`)

// rich loads a fixture, and makes each "zq#" in it a word of its own.
func rich(t testing.TB, p wire.Protocol, suffix string) []byte {
	t.Helper()
	source, err := os.ReadFile("testdata/rich/" + p.Name() + "." + suffix)
	if err != nil {
		t.Fatal(err)
	}
	for n := 0; bytes.Contains(source, []byte("zq#")); n++ {
		source = bytes.Replace(source, []byte("zq#"), fmt.Appendf(nil, "zq%03d", n), 1)
	}
	if strings.HasSuffix(suffix, ".json") {
		return bytes.TrimSpace(source)
	}
	return source
}

func decode(p wire.Protocol, source []byte) (*llm.Request, error) {
	body, err := wire.ParseBody(source)
	if err != nil {
		return nil, err
	}
	return wire.ReadRequest(p, body)
}

func request(t testing.TB, p wire.Protocol, source string) *llm.Request {
	t.Helper()
	req, err := decode(p, []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return req
}

func encode(t testing.TB, p wire.Protocol, req *llm.Request) string {
	t.Helper()
	body, err := wire.WriteRequest(p, req, nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func hello(t testing.TB, p wire.Protocol) *llm.Request {
	return request(t, p, `{"model":"m","messages":[{"role":"user","content":"Hi"}],"input":"Hi","stream_options":{"include_usage":true}`+
		map[bool]string{true: `,"prompt":"Hi"}`, false: `}`}[p == completionsAPI])
}

func decodeStream(p wire.Protocol, source []byte) (chunks []*llm.Chunk, complete bool, err error) {
	reader := p.NewStreamReader()
	for event, err := range wire.ReadEvents(bytes.NewReader(source), 1<<20) {
		if err != nil {
			return chunks, false, err
		}
		if event.Data == nil || string(event.Data) == wire.Done {
			continue
		}
		chunk, err := wire.ReadEvent(p, reader, event)
		if err != nil {
			return chunks, false, err
		}
		chunks = append(chunks, chunk)
	}
	return chunks, reader.Complete(), nil
}

func readStream(t testing.TB, p wire.Protocol, source []byte) []*llm.Chunk {
	t.Helper()
	chunks, complete, err := decodeStream(p, source)
	if err != nil || !complete {
		t.Fatalf("complete: %v, error: %v, in\n%s", complete, err, source)
	}
	return chunks
}

func writeStream(p wire.Protocol, req *llm.Request, chunks []*llm.Chunk, note []byte) []byte {
	var out wire.Events
	writer := p.NewStreamWriter(req)
	for _, chunk := range chunks {
		writer.Write(&out, chunk, note)
	}
	writer.Close(&out)
	return out.Bytes()
}

// sse makes a stream of events that have no names.
func sse(events ...string) []byte {
	return []byte("data: " + strings.Join(events, "\n\ndata: ") + "\n\n")
}

func collect(chunks ...*llm.Chunk) *llm.Reply {
	var collector llm.Collector
	for _, chunk := range chunks {
		collector.Add(chunk)
	}
	return collector.Reply()
}

func block() *llm.Chunk {
	return &llm.Chunk{Deltas: []llm.Delta{{Index: 1 << 20, Part: llm.Part{Kind: llm.Text, Text: "Blocked."}, End: true, Finish: llm.Filtered}}}
}

// editRequest passes every text of a request through edit.
func editRequest(req *llm.Request, edit func(llm.Part) string) *llm.Request {
	req = req.Clone()
	parts := func(parts []llm.Part) {
		for i := range parts {
			parts[i].Text = edit(parts[i])
		}
	}
	text := func(s string) string { return edit(llm.Part{Kind: llm.Field, Text: s}) }
	for _, m := range req.Messages {
		parts(m.Parts)
	}
	parts(req.Fields)
	for i, tool := range req.Tools {
		req.Tools[i].Description = text(tool.Description)
		req.Tools[i].Schema, req.Tools[i].ResultSchema = []byte(text(string(tool.Schema))), []byte(text(string(tool.ResultSchema)))
	}
	if format := req.Params.Format; format != nil {
		format.Schema = []byte(text(string(format.Schema)))
	}
	return req
}

func editChunks(chunks []*llm.Chunk, edit func(llm.Part) string) {
	for _, chunk := range chunks {
		for i, d := range chunk.Deltas {
			if d.Part.Kind != "" {
				chunk.Deltas[i].Part.Text = edit(d.Part)
			}
		}
	}
}

// outline shows parts briefly, without fields and asides.
func outline(parts []llm.Part) string {
	var shown []string
	for _, part := range parts {
		if part.Kind != llm.Field && part.Kind != llm.Aside {
			sealed := map[bool]string{true: "sealed"}[part.Sealed]
			shown = append(shown, strings.Join(strings.Fields(fmt.Sprint(sealed, " ", part.Kind, " ", part.ID, " ", part.Name, " ", part.Text)), " "))
		}
	}
	return strings.Join(shown, " | ")
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func contains(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}

func lacks(t testing.TB, got, unwanted string) {
	t.Helper()
	if strings.Contains(got, unwanted) {
		t.Errorf("%s is in:\n%s", unwanted, got)
	}
}
