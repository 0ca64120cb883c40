package text

import (
	"iter"
	"strings"
)

// Words finds any number of strings in one pass, at one table look-up for each byte
// (Aho-Corasick). A space in a word stands for any run of white space. The texts that it reads
// should be folded, as its words are.
type Words struct {
	words     []string
	matchCase bool
	foreign   bool       // some word is not ASCII
	class     [256]uint8 // bytes that no word tells apart share a column of next
	width     int
	next      []uint32 // a row for each state; an entry is a row's offset, with endsWord
	states    []wordState
}

type wordState struct {
	depth   int32
	word    int32 // the one that ends here, or -1
	shorter int32 // the next state whose word is a suffix of this one, or 0
}

const endsWord = 1 << 31

// WordMatch is a place where a word was found.
type WordMatch struct {
	Range
	// Word is an index into the list given to [NewWords]. Of equal words, it is the first.
	Word int
}

// NewWords returns a search for the words. Empty ones are never found.
func NewWords(words []string, matchCase bool) *Words {
	w := &Words{matchCase: matchCase, width: 2}
	for _, space := range []byte(whiteSpace) {
		w.class[space] = 1
	}
	for _, word := range words {
		word = strings.Join(strings.Fields(Fold(word).Text), " ")
		w.foreign = w.foreign || !IsASCII(word)
		word = w.cased(word)
		w.words = append(w.words, word)
		for _, b := range []byte(word) {
			if w.class[b] != 0 {
				continue
			}
			w.class[b] = uint8(w.width)
			if lower := b | 0x20; !matchCase && 'a' <= lower && lower <= 'z' {
				w.class[b^0x20] = uint8(w.width)
			}
			w.width++
		}
	}
	w.link(w.buildTrie())
	return w
}

const whiteSpace = " \t\n\r\f\v"

// buildTrie fills next with state numbers, and reports which states follow a space.
func (w *Words) buildTrie() (afterSpace []bool) {
	w.next, w.states, afterSpace = make([]uint32, w.width), []wordState{{word: -1}}, []bool{false}
	for index, word := range w.words {
		state := 0
		for depth, b := range []byte(word) {
			edge := state*w.width + int(w.class[b])
			if w.next[edge] == 0 {
				w.next[edge] = uint32(len(w.states))
				w.next = append(w.next, make([]uint32, w.width)...)
				w.states = append(w.states, wordState{depth: int32(depth + 1), word: -1})
				afterSpace = append(afterSpace, b == ' ')
			}
			state = int(w.next[edge])
		}
		if state != 0 && w.states[state].word < 0 {
			w.states[state].word = int32(index)
		}
	}
	return afterSpace
}

// link gives every missing edge that of the state's longest suffix, then turns numbers to offsets.
func (w *Words) link(afterSpace []bool) {
	suffix := make([]int, len(w.states))
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		state := queue[0]
		row, fallback := w.next[state*w.width:][:w.width], w.next[suffix[state]*w.width:]
		for class, child := range row {
			if child == 0 {
				row[class] = fallback[class]
				continue
			}
			if state != 0 {
				suffix[child] = int(fallback[class])
			}
			shorter := int32(suffix[child])
			if w.states[shorter].word < 0 {
				shorter = w.states[shorter].shorter
			}
			w.states[child].shorter = shorter
			queue = append(queue, int(child))
		}
		if afterSpace[state] {
			row[w.class[' ']] = uint32(state)
		}
	}
	for i, state := range w.next {
		w.next[i] *= uint32(w.width)
		if s := w.states[state]; s.word >= 0 || s.shorter != 0 {
			w.next[i] |= endsWord
		}
	}
}

func (w *Words) cased(s string) string {
	if w.matchCase || !w.foreign && !strings.Contains(s, "ß") {
		return s
	}
	return lowerBeyondASCII(s)
}

// All yields every occurrence, overlapping ones too, in the order of their ends.
func (w *Words) All(s string) iter.Seq[WordMatch] {
	return func(yield func(WordMatch) bool) {
		s := w.cased(s)
		if !w.anyIn(s) {
			return
		}
		for end, row := w.scan(s, 0, 0); row&endsWord != 0; end, row = w.scan(s, end, row&^endsWord) {
			for at := int32(row&^endsWord) / int32(w.width); at != 0; at = w.states[at].shorter {
				state := w.states[at]
				if state.word >= 0 && !yield(WordMatch{Range{w.back(s, end, state.depth), end}, int(state.word)}) {
					return
				}
			}
		}
	}
}

// anyIn is the quick way to learn that a text has none of the words, as most have not. Each look-up
// waits for the one before, so it reads four quarters in step, which the processor overlaps.
func (w *Words) anyIn(s string) bool {
	next, class, quarter := w.next, &w.class, len(s)/4
	var a, b, c, d uint32
	for i := range quarter {
		a, b = next[a+uint32(class[s[i]])], next[b+uint32(class[s[quarter+i]])]
		c, d = next[c+uint32(class[s[2*quarter+i]])], next[d+uint32(class[s[3*quarter+i]])]
		if (a|b|c|d)&endsWord != 0 {
			return true
		}
	}
	for n, row := range [...]uint32{a, b, c} { // words that begin in one quarter and end in a later one
		for i := (n + 1) * quarter; i < len(s) && row != 0; i++ {
			if row = next[row+uint32(class[s[i]])]; row&endsWord != 0 {
				return true
			}
		}
	}
	_, d = w.scan(s, 4*quarter, d)
	return d&endsWord != 0
}

// scan reads on until a word or the text ends.
func (w *Words) scan(s string, i int, row uint32) (int, uint32) {
	next, class := w.next, &w.class
	for ; i < len(s) && row&endsWord == 0; i++ {
		row = next[row+uint32(class[s[i]])]
	}
	return i, row
}

// Pending returns the start of the longest ending of s that begins a word, or len(s).
func (w *Words) Pending(s string) int {
	s = w.cased(s)
	end, row := 0, uint32(0)
	for end < len(s) {
		end, row = w.scan(s, end, row)
		row &^= endsWord
	}
	return w.back(s, end, w.states[int(row)/w.width].depth)
}

// back steps over n bytes of a word, of which a run of white space is one.
func (w *Words) back(s string, i int, n int32) int {
	for space := w.class[' ']; n > 0; n-- {
		i--
		for i > 0 && w.class[s[i]] == space && w.class[s[i-1]] == space {
			i--
		}
	}
	return i
}
