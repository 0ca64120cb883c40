package responses

import (
	"bytes"
	"crypto/rand"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// A client sends ids back, and the provider refuses those that it never issued. So the ids of
// what Handrail itself says bear a mark, by which they are taken out again.
const (
	mark           = "_handrail_"
	responsePrefix = "resp" + mark
)

func madeUp(id string) bool { return strings.Contains(id, mark) }

func newItemID(prefix string, marked bool) string {
	if marked {
		return wire.NewID(prefix + mark)
	}
	return wire.NewID(prefix + "_")
}

// newResponseID ends in the id that the request continued, so that a request which continues
// this answer can resume from there.
func newResponseID(req *llm.Request) string {
	body, _ := wire.Body(Protocol{}, req)
	return responsePrefix + rand.Text() + "_" + realResponseID(body.Get("previous_response_id").Str())
}

// realResponseID returns the last response before or at id that the provider knows, or "".
func realResponseID(id string) string {
	if rest, ok := strings.CutPrefix(id, responsePrefix); ok {
		_, id, _ = strings.Cut(rest, "_")
	}
	return id
}

// withoutMadeUpID takes Handrail's own id out of an encoded item.
func withoutMadeUpID(encoded []byte) []byte {
	if !bytes.Contains(encoded, []byte(mark)) {
		return encoded
	}
	item, _ := jsondoc.ParseAny(encoded)
	if !madeUp(item.Get("id").Str()) {
		return encoded
	}
	var patch jsondoc.Patch
	patch.Remove(item.Get("id"))
	return patch.Apply(item)
}
