package text

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// HiddenWidth is how many bytes each character of a text that [Hidden] finds took up.
const HiddenWidth = 4

// Hidden yields each text that s spells out in invisible characters, with where it starts. Those
// are Unicode's tags, which models read as they are, and the variation selectors that are hung on
// an emoji to carry bytes.
func Hidden(s string) iter.Seq2[int, string] {
	const prefix = "\xf3\xa0"
	return func(yield func(int, string) bool) {
		for at := 0; ; {
			offset := strings.Index(s[at:], prefix)
			if offset < 0 {
				return
			}
			start := at + offset
			var hidden []byte
			for at = start; visibleTwin(s[at:]) != 0; at += HiddenWidth {
				hidden = append(hidden, visibleTwin(s[at:]))
			}
			if len(hidden) == 0 {
				at += len(prefix)
			} else if !yield(start, string(hidden)) {
				return
			}
		}
	}
}

// visibleTwin returns the printable character that the first one of s stands for, or 0.
func visibleTwin(s string) byte {
	const firstTag, firstSelector = 0xe0000, 0xe0100 - 16
	r, _ := utf8.DecodeRuneInString(s)
	for _, c := range [...]rune{r - firstTag, r - firstSelector} {
		if ' ' <= c && c <= '~' {
			return byte(c)
		}
	}
	return 0
}
