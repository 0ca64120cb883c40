package models

import (
	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
	"github.com/handrail-llm/handrail/internal/text"
)

const (
	// maxOverlap is a few sentences, in tokens. A passage that short lies whole in some window.
	maxOverlap = 64
	// minWindow leaves room for a pair and its special tokens.
	minWindow = 16
	// maxPairings bounds the windows of one text that meet each window of the other, when both of
	// a pair are long. Meeting them all would be quadratic.
	maxPairings = 4
)

// stretch is the tokens of a text that one window holds.
type stretch struct {
	tokens []tokenizer.Token
	first  int        // the index of tokens[0] in the text
	bytes  text.Range // the stretches of a text leave no byte out, even one that has no token
}

func (s stretch) end() int { return s.first + len(s.tokens) }

// stretches covers a text of size bytes with at least one stretch. They hold at most room tokens,
// overlap, and part between words where they can.
func stretches(tokens []tokenizer.Token, size, room int) (all []stretch) {
	overlap := min(room/4, maxOverlap)
	wordStart := func(at int) int {
		for i := at; i > at-overlap/2; i-- {
			if tokens[i].Word != tokens[i-1].Word {
				return i
			}
		}
		return at
	}
	for from, start := 0, 0; ; start = tokens[from].Start {
		if from+room >= len(tokens) {
			return append(all, stretch{tokens[from:], from, text.Range{Start: start, End: size}})
		}
		to := wordStart(from + room)
		all = append(all, stretch{tokens[from:to], from, text.Range{Start: start, End: max(tokens[to-1].End, tokens[to].Start)}})
		from = wordStart(to - overlap)
	}
}

// reading is one window and what a network made of it. For a single text, second is zero.
type reading struct {
	first, second stretch
	values        []float32
}

// plan returns the windows of a text, or of a pair if b is not nil.
func plan(item Pair, a, b []tokenizer.Token, room int) (all []reading) {
	if b == nil {
		for _, s := range stretches(a, len(item.First), room) {
			all = append(all, reading{first: s})
		}
		return all
	}
	// The shorter text stays whole if it leaves the other a fair part of the window.
	share := min(len(a), len(b))
	if share > room*3/4 {
		share = room / 2
	}
	roomA := share
	if len(a) > len(b) {
		roomA = room - roomA
	}
	firsts, seconds := stretches(a, len(item.First), roomA), stretches(b, len(item.Second), room-roomA)
	many, few := max(len(firsts), len(seconds)), min(len(firsts), len(seconds))
	meetings := min(few, maxPairings)
	for n := range many * meetings {
		i, j := n/meetings, n%few
		if len(firsts) < len(seconds) {
			i, j = j, i
		}
		all = append(all, reading{first: firsts[i], second: seconds[j]})
	}
	return all
}
