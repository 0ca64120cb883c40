package wire_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// weeder removes planted words as a rail would, and remembers all that it was shown.
type weeder struct{ shown strings.Builder }

func (w *weeder) edit(part llm.Part) string {
	w.shown.WriteString(part.Text + "\n")
	if part.Kind == llm.Aside {
		return ""
	}
	return planted.ReplaceAllString(part.Text, "gone")
}

func (w *weeder) verify(t *testing.T, before, after string) {
	t.Helper()
	words := planted.FindAllString(before, -1)
	if len(words) == 0 {
		t.Fatal("the fixture has no planted word")
	}
	contains(t, w.shown.String(), words...)
	lacks(t, w.shown.String(), "HIDDEN")
	lacks(t, after, "zq")
	lacks(t, after, "q00") // the tail of a word that was split between events
}

func TestEveryTextOfARequestIsShownAndCanBeEdited(t *testing.T) {
	each(t, all, func(t *testing.T, p wire.Protocol) {
		var w weeder
		before := string(rich(t, p, "request.json"))
		after := encode(t, p, editRequest(request(t, p, before), w.edit))
		w.verify(t, before, after)
		same(t, canonical(t, after), canonical(t, planted.ReplaceAllString(before, "gone")))
	})
}

func TestEveryTextOfAReplyIsShownAndCanBeEdited(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		var w weeder
		before := rich(t, p, "reply.json")
		chunk, err := wire.ReadReply(p, before)
		if err != nil {
			t.Fatal(err)
		}
		chunks := []*llm.Chunk{chunk}
		editChunks(chunks, w.edit)
		after := wire.WriteReply(p, hello(t, p), chunks, []byte(`{"status":"modified"}`))
		w.verify(t, string(before), string(after))
		contains(t, canonical(t, string(after)), `"guardrails":{"status":"modified"}`)
	})
}

func TestEveryTextOfAStreamIsShownAndCanBeEdited(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		var w weeder
		before := rich(t, p, "stream.sse")
		chunks := readStream(t, p, before)
		editChunks(chunks, w.edit)
		after := writeStream(p, hello(t, p), chunks, nil)
		w.verify(t, string(before), string(after))
		wellFormed(t, p, after)
		same(t, outline(collect(readStream(t, p, after)...).Choices[0].Parts), outline(collect(chunks...).Choices[0].Parts))
	})
}

func TestUntouchedMeansUntouched(t *testing.T) {
	each(t, all, func(t *testing.T, p wire.Protocol) {
		source := string(rich(t, p, "request.json"))
		same(t, encode(t, p, request(t, p, source).Clone()), source)
		if p == embeddingsAPI {
			return
		}
		reply := rich(t, p, "reply.json")
		chunk, err := wire.ReadReply(p, reply)
		if err != nil {
			t.Fatal(err)
		}
		same(t, string(wire.WriteReply(p, hello(t, p), []*llm.Chunk{chunk}, nil)), string(reply))
		stream := rich(t, p, "stream.sse")
		same(t, string(writeStream(p, hello(t, p), readStream(t, p, stream), nil)), string(stream))
	})
}

// A server that ignores case would read a twin in place of the text that was checked.
func TestATwinOfAnyKeyIsRefusedOrChecked(t *testing.T) {
	each(t, all, func(t *testing.T, p wire.Protocol) {
		var body any
		if err := json.Unmarshal(rich(t, p, "request.json"), &body); err != nil {
			t.Fatal(err)
		}
		eachObject(body, func(object map[string]any, key string) {
			original, _ := json.Marshal(object[key])
			if !planted.Match(original) {
				return
			}
			twin := strings.ToUpper(key)
			object[twin] = json.RawMessage(planted.ReplaceAll(original, []byte("twin")))
			source, _ := json.Marshal(body)
			delete(object, twin)
			if req, err := decode(p, source); err != nil {
				contains(t, err.Error(), "only in letter case")
			} else {
				lacks(t, encode(t, p, editRequest(req, func(part llm.Part) string { return strings.ReplaceAll(part.Text, "twin", "gone") })), "twin")
			}
		})
	})
}

func eachObject(v any, visit func(object map[string]any, key string)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			eachObject(item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			visit(v, key)
			eachObject(v[key], visit)
		}
	}
}

func canonical(t *testing.T, source string) string {
	t.Helper()
	var v any
	if err := json.Unmarshal([]byte(source), &v); err != nil {
		t.Fatalf("%v in:\n%s", err, source)
	}
	encoded, _ := json.Marshal(v)
	return string(encoded)
}
