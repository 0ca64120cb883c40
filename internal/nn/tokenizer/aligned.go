package tokenizer

import "unicode/utf8"

// aligned is valid UTF-8 with, for each byte, the offset of the original character behind it.
type aligned struct {
	text   []byte
	origin []int32
}

func align(original string) aligned {
	out := newAligned(len(original))
	for at, r := range original {
		out.add(r, int32(at))
	}
	return out
}

func newAligned(size int) aligned {
	return aligned{make([]byte, 0, size), make([]int32, 0, size)}
}

func (a aligned) slice(from, to int) aligned { return aligned{a.text[from:to], a.origin[from:to]} }

// runeAt returns the character at a byte, and where the next one starts.
func (a aligned) runeAt(at int) (r rune, next int) {
	r, width := utf8.DecodeRune(a.text[at:])
	return r, at + width
}

func (a *aligned) add(r rune, origin int32) {
	a.text = utf8.AppendRune(a.text, r)
	for len(a.origin) < len(a.text) {
		a.origin = append(a.origin, origin)
	}
}

func (a *aligned) addAll(more aligned) {
	a.text, a.origin = append(a.text, more.text...), append(a.origin, more.origin...)
}

// addInstead adds a replacement for old. Characters pair off in order, and any extra ones stand
// for the last of old.
func (a *aligned) addInstead(replacement []byte, old aligned) {
	at := 0
	for _, r := range string(replacement) {
		a.add(r, old.origin[at])
		if _, next := old.runeAt(at); next < len(old.text) {
			at = next
		}
	}
}
