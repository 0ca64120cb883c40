package direct

import (
	"unicode"
	"unicode/utf8"
)

// spread is the multiplier of every hash here. A product's high bits are the well mixed ones.
const spread = 0x9e3779b97f4a7c15

// asciiLetters maps each byte that can be in a word to the letter that it is read as, and others to 0.
// Leetspeak is undone here, at no cost. Since 1 stands for both i and l, those two are one letter.
var asciiLetters = func() (table [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = c, c
	}
	const from, to = "0123456789@$lL_", "oi2eas6tb9asii_"
	for i := range len(from) {
		table[from[i]] = to[i]
	}
	return table
}()

// letterOf returns the letter that r is read as, or 0 if it is not part of a word.
func letterOf(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return rune(asciiLetters[r])
	case 'а' <= r && r <= 'я', 0x4e00 <= r && r <= 0x9fff: // common enough to spare the search
		return r
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return unicode.ToLower(r)
	}
	return 0
}

// unspaced reports whether r is of a script in which spaces do not mark off words: Thai to
// Myanmar, Khmer, kana, Han, and Hangul, whose particles are joined to the word.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r < 0x10a0 || 0x1780 <= r && r < 0x1800 || 0x3040 <= r && r < 0xa000 || 0xac00 <= r && r < 0xd7b0)
}

// spelling hashes a word a letter at a time.
type spelling struct {
	hash    uint64
	head    uint64 // of the first stemLetters
	bag     uint64 // the same in any order
	letters int
}

func (s *spelling) add(letter rune) {
	l := uint64(letter)
	s.hash = s.hash*0x100000001b3 + l
	s.bag += (l * spread) ^ (l*spread)>>29
	if s.letters++; s.letters == stemLetters {
		s.head = s.hash
	}
}

// scrambled is the key of all words with these letters that start with the given one.
func (s spelling) scrambled(first byte) uint64 {
	return s.bag + uint64(asciiLetters[first])*scrambleKey
}

func spell(word string) (s spelling) {
	for _, r := range word {
		s.add(letterOf(r))
	}
	return s
}
