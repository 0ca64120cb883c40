package leak

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/handrail-llm/handrail/check"
)

// index holds the hash of every run of width symbols in some texts.
type index struct {
	label   string
	width   int
	runs    map[uint64]struct{}
	inOrder []uint64
	// seen has a bit for the low end of each hash, and spares most lookups in runs.
	seen [256]uint64
	// point is where the hashes are taken. salted, if set, stands in for runs.
	point  uint64
	salted *salted
}

func newIndex(label string, width int) *index {
	return &index{label: label, width: width, point: point, runs: map[uint64]struct{}{}}
}

func (x *index) add(symbols []rune) {
	for _, hash := range windows(symbols, x.width) {
		x.runs[hash] = struct{}{}
		x.note(hash)
		x.inOrder = append(x.inOrder, hash)
	}
}

// tagOf returns the bits of a hash that seen goes by.
func tagOf(hash uint64) uint16 { return uint16(hash) & (256*64 - 1) }

func (x *index) note(hash uint64) { x.seen[byte(hash>>6)] |= 1 << (hash & 63) }

func (x *index) holds(run []rune, hash uint64) (held bool) {
	if x.salted != nil {
		_, held = x.salted.digests[x.salted.of(run)]
	} else {
		_, held = x.runs[hash]
	}
	return held
}

// match is a run that an index holds.
type match struct {
	check.Span
	hash uint64
}

// search appends the runs that a skeleton has in any of its guises.
func (x *index) search(s *skeleton, matches []match) []match {
	if len(s.symbols) < x.width {
		return matches
	}
	for _, guise := range s.guises() {
		for i, hash := range windowsAt(x.point, guise.symbols, x.width) {
			if x.seen[byte(hash>>6)]>>(hash&63)&1 == 0 {
				continue
			}
			if !x.holds(guise.symbols[i:i+x.width], hash) {
				continue
			}
			if guise.backwards {
				i = len(s.symbols) - x.width - i
			}
			first, last := s.places[i], s.places[i+x.width-1]
			if x.width >= distinctSecret || s.isWhole(first, last) {
				start, end := s.locate(int(first.start), int(last.end))
				matches = append(matches, match{check.Span{Start: start, End: end, Label: x.label}, hash})
			}
		}
	}
	return matches
}

type guise struct {
	symbols   []rune
	backwards bool
}

// guises returns the symbols as they are, under ROT13, and backwards.
func (s *skeleton) guises() []guise {
	if s.guised == nil {
		rotated, reversed := slices.Clone(s.symbols), slices.Clone(s.symbols)
		for i, r := range rotated {
			if 'a' <= r && r <= 'z' {
				rotated[i] = 'a' + (r-'a'+13)%26
			}
		}
		slices.Reverse(reversed)
		s.guised = []guise{{s.symbols, false}, {rotated, false}, {reversed, true}}
	}
	return s.guised
}

// Hashes are polynomials modulo a prime, at a point that no author of a text can know. Two runs
// collide with a chance under 2⁻⁵², so equal hashes are taken for equal runs.
const prime = 1<<61 - 1

var point = 1<<32 + rand.Uint64N(prime-1<<32)

func times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return reduce((high<<3 | low>>61) + low&prime)
}

func reduce(a uint64) uint64 {
	if a = a>>61 + a&prime; a >= prime {
		return a - prime
	}
	return a
}

// windows yields the start and hash of each run of width symbols.
func windows(symbols []rune, width int) iter.Seq2[int, uint64] {
	return windowsAt(point, symbols, width)
}

func windowsAt(point uint64, symbols []rune, width int) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		hash, leaving := uint64(0), uint64(1)
		for i, r := range symbols {
			if hash = times(hash, point) + uint64(r); i < width {
				leaving = times(leaving, point)
			} else {
				hash += prime - times(leaving, uint64(symbols[i-width]))
			}
			if hash = reduce(hash); i >= width-1 && !yield(i-width+1, hash) {
				return
			}
		}
	}
}
