package tokenizer

import "fmt"

// maxBPEWord bounds the one step that is not linear. No word of a language comes near it.
const maxBPEWord = 16 << 10

// bpe starts from a word's bytes and joins neighbours, in the order in which it learnt to.
type bpe struct {
	byteIDs [256]int32
	rules   map[[2]int32]rule
}

type rule struct{ rank, id int32 }

// symbol is a node of a linked list, stored at the index of its first byte.
type symbol struct{ id, previous, next int32 }

func newBPE(spec *modelSpec) (model, error) {
	ids := make(map[string]int32, len(spec.Vocab.entries))
	for _, e := range spec.Vocab.entries {
		ids[e.text] = e.id
	}
	b := &bpe{rules: make(map[[2]int32]rule, len(spec.Merges))}
	// The vocabulary writes a printable byte as itself, and the others as U+0100 onwards.
	standIn := rune(0x100)
	for value := range b.byteIDs {
		letter := rune(value)
		if value <= ' ' || 0x7F <= value && value <= 0xA0 || value == 0xAD {
			letter = standIn
			standIn++
		}
		id, ok := ids[string(letter)]
		if !ok {
			return nil, fmt.Errorf("the vocabulary lacks the byte 0x%02X, so it is not byte-level BPE", value)
		}
		b.byteIDs[value] = id
	}
	for rank, pair := range spec.Merges {
		left, hasLeft := ids[pair[0]]
		right, hasRight := ids[pair[1]]
		joined, hasJoined := ids[pair[0]+pair[1]]
		if !hasLeft || !hasRight || !hasJoined {
			return nil, fmt.Errorf("the merge of %q and %q is not in the vocabulary", pair[0], pair[1])
		}
		b.rules[[2]int32{left, right}] = rule{int32(rank), joined}
	}
	return b, nil
}

func (b *bpe) cut(e *encoder, word aligned) {
	for from := 0; from < len(word.text); from += maxBPEWord {
		b.merge(e, word.slice(from, min(from+maxBPEWord, len(word.text))))
	}
}

func (b *bpe) merge(e *encoder, word aligned) {
	e.symbols = e.symbols[:0]
	for i, value := range word.text {
		e.symbols = append(e.symbols, symbol{b.byteIDs[value], int32(i - 1), int32(i + 1)})
	}
	symbols, size := e.symbols, int32(len(word.text))
	ruleAt := func(at int32) (rule, bool) {
		if at < 0 || symbols[at].next == size {
			return rule{}, false
		}
		found, ok := b.rules[[2]int32{symbols[at].id, symbols[symbols[at].next].id}]
		return found, ok
	}
	consider := func(at int32) {
		if found, ok := ruleAt(at); ok {
			e.merges.push(int64(found.rank)<<32 | int64(at))
		}
	}
	for at := range size {
		consider(at)
	}
	for len(e.merges) > 0 {
		candidate := e.merges.pop()
		at := int32(candidate)
		found, ok := ruleAt(at)
		if !ok || found.rank != int32(candidate>>32) {
			continue // an earlier merge took one of the two
		}
		left, right := &symbols[at], &symbols[symbols[at].next]
		left.id, left.next, right.id = found.id, right.next, none
		if left.next < size {
			symbols[left.next].previous = at
		}
		consider(left.previous)
		consider(at)
	}
	for at := int32(0); at < size; at = symbols[at].next {
		e.emit(symbols[at].id, word.slice(int(at), int(symbols[at].next)))
	}
}

// mergeQueue is a min-heap of rank<<32 | position. container/heap would allocate for each element.
type mergeQueue []int64

func (q *mergeQueue) push(value int64) {
	*q = append(*q, value)
	for h, i := *q, len(*q)-1; i > 0 && h[i] < h[(i-1)/2]; i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (q *mergeQueue) pop() int64 {
	h, last := *q, len(*q)-1
	top := h[0]
	h[0], *q = h[last], h[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h[child+1] < h[child] {
			child++
		}
		if h[i] <= h[child] {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	return top
}
