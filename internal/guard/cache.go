package guard

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"strconv"
	"sync"
	"unsafe"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

// digest is a hash that a caller cannot make collide, so that no text can borrow another's verdict.
type digest [sha256.Size]byte

func digestOf(s string) digest { return sha256.Sum256(unsafe.Slice(unsafe.StringData(s), len(s))) }

// verdictKey covers all that a check reads. The cache belongs to one guard, and so to one config.
type verdictKey struct {
	rail *Rail
	read digest
}

// digestOfPart joins the digests of a part's text and of its surroundings with where it stands.
func digestOfPart(s *subject, text, rest *digest) digest {
	var room [128]byte
	all := strconv.AppendBool(append(append(room[:0], text[:]...), rest[:]...), s.part.Sealed)
	return sha256.Sum256(append(append(append(all, s.stage...), 0), s.part.Kind...))
}

// verdictCache is what makes a turn cost only its new text. It has two generations: a verdict that
// is asked for moves to the young one, and when that is full the old one is forgotten. A general
// cache holds pointers for each entry, which the collector must follow.
type verdictCache struct {
	mu         sync.Mutex
	young, old generation
}

const generationBytes = 16 << 20

type generation struct {
	entries map[*Rail]map[digest]cachedVerdict
	// details are the few results that say more than a score.
	details []check.Result
	bytes   int
}

type cachedVerdict struct {
	score  float64
	detail int // counted from 1
}

func (c *verdictCache) get(key verdictKey) (check.Result, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	result, known := c.young.get(key)
	if !known {
		if result, known = c.old.get(key); known {
			c.add(key, result)
		}
	}
	return result, known
}

func (c *verdictCache) set(key verdictKey, result check.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, result)
}

func (c *verdictCache) add(key verdictKey, r check.Result) {
	const entryBytes, resultBytes, spanBytes = 80, 200, 40
	if c.young.entries == nil || c.young.bytes > generationBytes {
		c.young, c.old = generation{entries: map[*Rail]map[digest]cachedVerdict{}}, c.young
	}
	g, entry := &c.young, cachedVerdict{score: r.Score}
	said := spanBytes*len(r.Spans) + len(r.Label) + len(r.Reason) + len(r.Say) + len(r.Action) + weigh(r.Messages)
	if r.Rewrite != nil {
		said += len(*r.Rewrite)
	}
	if r.Hit || said > 0 || r.Rewrite != nil || r.Messages != nil || r.Audit != nil {
		g.details, g.bytes = append(g.details, r), g.bytes+resultBytes+said
		entry.detail = len(g.details)
	}
	if g.entries[key.rail] == nil {
		g.entries[key.rail] = map[digest]cachedVerdict{}
	}
	g.entries[key.rail][key.read], g.bytes = entry, g.bytes+entryBytes
}

func (g *generation) get(key verdictKey) (check.Result, bool) {
	entry, known := g.entries[key.rail][key.read]
	if entry.detail > 0 {
		return g.details[entry.detail-1], true
	}
	return check.Result{Score: entry.score}, known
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
