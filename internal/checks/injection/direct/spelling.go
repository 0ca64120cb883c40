package direct

import (
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// spread is the multiplier of every hash here. A product's high bits are the well mixed ones.
const spread = 0x9e3779b97f4a7c15

// asciiLetters maps each byte that can be in a word to the letter that it is read as, and others to 0.
// Leetspeak is undone here, at no cost.
var asciiLetters = func() (table [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = c, c
	}
	const from, to = "0123456789@$_", "oi2eas6tb9as_"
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

// scatter gives a letter bits that look random, so that adding them makes a hash.
func scatter(letter rune) uint64 {
	h := uint64(letter) * spread
	h = (h ^ h>>29) * spread
	return h ^ h>>32
}

// scattered holds scatter of each of the asciiLetters, which is 0 only for 0.
var scattered = func() (table [256]uint64) {
	for c, letter := range asciiLetters {
		table[c] = scatter(rune(letter))
	}
	return table
}()

func roll(hash, letter uint64) uint64 { return bits.RotateLeft64(hash, 7) + letter }

func (s *spelling) add(letter rune) {
	scattered := scatter(letter)
	s.hash, s.bag = roll(s.hash, scattered), s.bag+scattered
	if s.letters++; s.letters == stemLetters {
		s.head = s.hash
	}
}

// spellASCII spells the ASCII letters that s starts with. The head of a short word means nothing.
func spellASCII(s string) spelling {
	var hash, head, bag uint64
	table, n := &scattered, 0
	if len(s) >= stemLetters {
		head = roll(roll(roll(table[s[0]], table[s[1]]), table[s[2]]), table[s[3]])
	}
	for ; n < len(s) && table[s[n]] != 0; n++ {
		hash, bag = roll(hash, table[s[n]]), bag+table[s[n]]
	}
	return spelling{hash, head, bag, n}
}

// scrambled is the key of all words with these letters that start with the given one.
func (s spelling) scrambled(first byte) uint64 {
	return s.bag + bits.RotateLeft64(scattered[first], 32)
}

func spell(word string) (s spelling) {
	for _, r := range word {
		s.add(letterOf(r))
	}
	return s
}
