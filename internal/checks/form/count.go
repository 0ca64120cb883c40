// Package form holds the checks on the form of a text: its length and how hard it is to read.
package form

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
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

var (
	sentenceEnd  = regexp.MustCompile(`[.!?…؟।]+["'”’)\]*_]*\s+|[。！？]+|\n\s*`)
	abbreviation = regexp.MustCompile(`(?:^\s*\d+|(?:^|[\s(])(?:\p{Lu}|(?:\pL\.)+\pL|Mr|Mrs|Ms|Dr|Prof|St|vs|cf|Fig|approx))$`)
)

// countSentences counts headings and the items of a list as sentences too.
func countSentences(s string) int {
	sentences, start, previous := 0, 0, 0
	for _, end := range sentenceEnd.FindAllStringIndex(s, -1) {
		next, _ := utf8.DecodeRuneInString(s[end[1]:])
		stop, before := s[end[0]:end[1]], s[previous:end[0]]
		previous = end[1]
		wrapped := unicode.IsLower(next) && (stop == "\n" || strings.HasPrefix(stop, "..") || strings.HasSuffix(before, "etc"))
		if wrapped || stop == ". " && abbreviation.MatchString(before) {
			continue
		}
		if strings.ContainsFunc(s[start:end[0]], isWordCharacter) {
			sentences++
		}
		start = end[1]
	}
	if strings.ContainsFunc(s[start:], isWordCharacter) {
		sentences++
	}
	return sentences
}

// share grades how far a passes b: it is a half where they are equal, and nears 1 as a grows.
func share(a, b float64) float64 { return a / (a + b) }
