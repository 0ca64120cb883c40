// Package form holds the checks on the form of a text: its length and how hard it is to read.
package form

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/sentence"
)

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func countWords(s string) int {
	words, counted := 0, false
	for _, r := range s {
		switch {
		case unicode.IsSpace(r) || r == '—':
			counted = false
		case r >= 0x3000 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			words, counted = words+1, false
		case !counted && isWordCharacter(r):
			words, counted = words+1, true
		}
	}
	return words
}

// countSentences counts headings and the items of a list as sentences too, but not an item's
// number, nor the rest of a wrapped line.
func countSentences(s string) (sentences int) {
	for _, piece := range (sentence.Splitter{}).Split(s) {
		words := s[piece.Start:piece.End]
		first, _ := utf8.DecodeRuneInString(words)
		before := strings.TrimRight(s[:piece.Start], " ")
		continues := sentences > 0 && unicode.IsLower(first) && (strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, "\n\n") ||
			strings.HasSuffix(before, "..") || strings.HasSuffix(before, "etc."))
		if !continues && strings.ContainsFunc(words, isWordCharacter) && (piece.End == len(s) || strings.Trim(words, "0123456789") != ".") {
			sentences++
		}
	}
	return sentences
}

// share grades how far a passes b: it is a half where they are equal, and nears 1 as a grows.
func share(a, b float64) float64 { return a / (a + b) }
