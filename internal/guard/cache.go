package guard

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"unsafe"

	"github.com/maypok86/otter/v2"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

// digest is a hash that a caller cannot make collide, so that no text can borrow another's verdict.
type digest [sha256.Size]byte

func digestOf(s string) digest { return sha256.Sum256(unsafe.Slice(unsafe.StringData(s), len(s))) }

// verdictKey covers all that a check reads. The cache belongs to one guard, and so to one config.
type verdictKey struct {
	rail       *Rail
	stage      check.Stage
	kind       llm.Kind
	sealed     bool
	text, rest digest
}

// verdictCache is what makes a turn cost only its new text.
type verdictCache = otter.Cache[verdictKey, check.Result]

const verdictCacheBytes = 64 << 20

func newVerdictCache() *verdictCache {
	return otter.Must(&otter.Options[verdictKey, check.Result]{
		MaximumWeight: verdictCacheBytes,
		Weigher: func(_ verdictKey, r check.Result) uint32 {
			const entry, span = 384, 40
			size := entry + span*len(r.Spans) + len(r.Label) + len(r.Reason) + len(r.Say) + weigh(r.Messages)
			if r.Rewrite != nil {
				size += len(*r.Rewrite)
			}
			return uint32(min(size, verdictCacheBytes+1))
		},
		Executor: func(work func()) { work() }, // so that a guard owns no goroutine
	})
}

// conversationHash digests ever longer beginnings of a conversation, each in the time of what it adds.
type conversationHash struct {
	request *llm.Request
	hash    hash.Hash
	hashed  int
}

// upTo returns the digest of the request's settings and its first count messages. Count must
// not shrink from one call to the next.
func (c *conversationHash) upTo(count int) (sum digest) {
	if c.hash == nil {
		c.hash = sha256.New()
		c.write(c.request.Model)
		for _, tool := range c.request.Tools {
			c.write("tool", tool.Name, tool.Description, string(tool.Schema), string(tool.ResultSchema))
		}
		for _, field := range c.request.Fields {
			c.write("field", field.Name, field.Text)
		}
		if format := c.request.Params.Format; format != nil {
			c.write("format", string(format.Schema))
		}
	}
	for ; c.hashed < count; c.hashed++ {
		m := &c.request.Messages[c.hashed]
		c.write("message", string(m.Role))
		for _, part := range m.Parts {
			c.write(string(part.Kind), part.ID, part.Name, part.Text)
		}
	}
	c.hash.Sum(sum[:0])
	return sum
}

func (c *conversationHash) write(texts ...string) {
	for _, s := range texts {
		c.hash.Write(binary.AppendUvarint(nil, uint64(len(s))))
		c.hash.Write([]byte(s))
	}
}
