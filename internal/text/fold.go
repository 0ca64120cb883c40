package text

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Folded is a view of a text with its disguises taken off. Its Back method leads from a range of
// Text to the original.
type Folded struct {
	Text string
	Shifts
}

// Fold returns s as a reader would take it, keeping its case:
//
//   - wide, styled and joined characters become plain ones (NFKC), as do the digits of every
//     script, and typographic hyphens, quotes and spaces;
//   - invisible characters go, and so do accents and other marks piled on a letter;
//   - Greek and Cyrillic letters that look Latin become Latin, in a word that has a Latin letter.
//
// A text that needs none of this is not copied.
func Fold(s string) Folded { return fold(s, false) }

// foldKeepingAccents is Fold for a pattern that spells out accented letters.
func foldKeepingAccents(s string) Folded { return fold(s, true) }

func fold(s string, keepAccents bool) Folded {
	f := folder{source: s, keepAccents: keepAccents}
	for i := skipASCII(s, 0); i < len(s); i = skipASCII(s, i) {
		c, size := characterAt(s, i)
		for !c.changes && c.kind <= ideograph && i+size < len(s) && s[i+size] >= utf8.RuneSelf {
			i += size
			c, size = characterAt(s, i)
		}
		if !c.kind.visible() && i > f.copied && s[i-1] < utf8.RuneSelf {
			if end := f.cluster(i - 1); end > i { // a mark belongs with the letter before it
				i = end
				continue
			}
		}
		i = f.cluster(i)
	}
	if f.copied == 0 {
		return Folded{Text: s}
	}
	f.out.WriteString(s[f.copied:])
	return Folded{f.out.String(), f.shifts}
}

type folder struct {
	source      string
	keepAccents bool
	out         strings.Builder
	shifts      Shifts
	copied      int  // how much of source is in out
	wordEnd     int  // the end of the last word that inLatinWord read
	wordIsLatin bool // and its answer
}

// cluster folds the character at start with its marks, and returns where they end.
func (f *folder) cluster(start int) int {
	s := f.source
	base, size := characterAt(s, start)
	end, spelt := start+size, false
	if base.kind == invisible || base.kind == accent {
		for end < len(s) {
			if base, size = characterAt(s, end); base.kind != invisible && base.kind != accent {
				break
			}
			end += size
		}
		f.replace(start, end, "")
		return end
	}
	for i := end; base.kind.takesMarks() && i < len(s) && s[i] >= utf8.RuneSelf; {
		next, n := characterAt(s, i)
		if next.kind.visible() {
			break
		}
		if i += n; next.kind != invisible {
			end, spelt = i, spelt || next.kind == scriptMark
		}
	}

	folded := s[start : start+size]
	switch {
	case f.keepAccents && (base.changes || end > start+size) && base.kind.takesMarks():
		folded = compose(s[start:end], accent)
	case spelt && !base.kind.alphabetic():
		folded = compose(s[start:end], scriptMark)
	case base.changes:
		folded = base.folded
	}
	if base.kind == cognate && f.inLatinWord(start) {
		folded = strings.Map(latinTwin, folded)
	}
	if folded != s[start:end] {
		f.replace(start, end, folded)
	}
	return end
}

// compose normalises a letter with its marks, less those of a kind before keep.
func compose(cluster string, keep kind) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		if k := characterOf(r).kind; !k.visible() && k < keep {
			return -1
		}
		return r
	}, cluster))
}

func (f *folder) replace(start, end int, with string) {
	if f.copied == 0 {
		f.out.Grow(len(f.source))
	}
	f.out.WriteString(f.source[f.copied:start])
	f.out.WriteString(with)
	f.shifts.Add(start, end, len(with))
	f.copied = end
}

// inLatinWord reports whether the word around offset i has a Latin letter. It reads a word once.
func (f *folder) inLatinWord(i int) bool {
	if i < f.wordEnd {
		return f.wordIsLatin
	}
	f.wordIsLatin = false
	for f.wordEnd = wordStart(f.source, i); f.wordEnd < len(f.source); {
		c, size := characterAt(f.source, f.wordEnd)
		if c.kind < digit {
			break
		}
		f.wordIsLatin = f.wordIsLatin || c.kind == latin
		f.wordEnd += size
	}
	return f.wordIsLatin
}

// wordStart steps back from i over alphabetic characters, marks and invisible ones.
func wordStart(s string, i int) int {
	for i > 0 {
		c, size := characterBefore(s, i)
		if c.kind < digit {
			break
		}
		i -= size
	}
	return i
}

// lowerBeyondASCII lowers the case of all but ASCII letters, and moves no offset.
func lowerBeyondASCII(s string) string {
	var lowered []byte
	for i := skipASCII(s, 0); i < len(s); i = skipASCII(s, i) {
		c, size := characterAt(s, i)
		if sharpS := strings.HasPrefix(s[i:], "ß"); sharpS || c.lower != 0 {
			if lowered == nil {
				lowered = []byte(s)
			}
			if sharpS {
				copy(lowered[i:], "ss")
			} else {
				utf8.EncodeRune(lowered[i:], c.lower)
			}
		}
		i += size
	}
	if lowered == nil {
		return s
	}
	return string(lowered)
}
