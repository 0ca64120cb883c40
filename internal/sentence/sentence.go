// Package sentence cuts text into sentences, and into passages of a few, for models to read.
//
// A cut depends only on the text between it and the cut before. So a stream is cut where its whole
// text would be, and a piece that starts at a cut is cut the same way when it is read alone.
package sentence

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

// Splitter says how large pieces are, in visible characters, so that padding with spaces or
// invisible ones moves no cut. The zero value cuts after every sentence and line.
type Splitter struct {
	// Least joins sentences until a piece has this size.
	Least int
	// Most, unless zero, ends a piece of this size at the next space.
	Most int
}

// Split returns the pieces of s without the white space around them. Blank ones are left out.
func (sp Splitter) Split(s string) []text.Range {
	var pieces []text.Range
	start := 0
	add := func(end int) {
		rest := strings.TrimLeftFunc(s[start:end], unicode.IsSpace)
		if from := end - len(rest); strings.ContainsFunc(rest, isVisible) {
			pieces = append(pieces, text.Range{Start: from, End: from + len(strings.TrimRightFunc(rest, unicode.IsSpace))})
		}
		start = end
	}
	for cut := range sp.Cuts(s) {
		add(cut)
	}
	add(len(s))
	return pieces
}

// Settled returns the last cut in a text that is still growing, or 0.
func (sp Splitter) Settled(tail string) (last int) {
	for cut := range sp.Cuts(tail) {
		last = cut
	}
	return last
}

// Cuts yields the end of each complete piece, in order.
func (sp Splitter) Cuts(s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		size, word := 0, 0
		for i, r := range s {
			space := unicode.IsSpace(r)
			if isVisible(r) {
				size++
			}
			if !space && !strings.ContainsRune(unspacedStops, r) {
				continue
			}
			end := i + utf8.RuneLen(r)
			ends := !space || r == '\n' || endsSentence(s[word:i])
			if word = end; ends && size >= sp.Least || sp.Most > 0 && size >= sp.Most {
				if size = 0; !yield(end) {
					return
				}
			}
		}
	}
}

// Folded returns the text of each piece with its disguises taken off.
func Folded(s string, pieces []text.Range) []string {
	texts := make([]string, len(pieces))
	for i, piece := range pieces {
		texts[i] = text.Fold(s[piece.Start:piece.End]).Text
	}
	return texts
}

const (
	stops         = ".!?…؟।"
	unspacedStops = "。！？"
	closers       = `"'”’»)]*_`
)

var abbreviations = strings.Fields("mr mrs ms dr prof sr jr st mt ft ave rd apt inc ltd corp co vs cf fig approx sra srta mme mlle bzw ggf evtl nr")

// endsSentence reports whether a word that a space follows is the last of its sentence.
func endsSentence(word string) bool {
	word = strings.TrimRight(word, closers)
	stem := strings.TrimRight(word, stops)
	if word[len(stem):] != "." {
		return stem != word
	}
	// What follows the last dot makes "e.g." and "U.S." initials too.
	stem = strings.TrimLeft(stem[strings.LastIndexByte(stem, '.')+1:], `"'“‘«([*_`)
	if first, size := utf8.DecodeRuneInString(stem); size == len(stem) && unicode.IsLetter(first) {
		return false
	}
	return !slices.ContainsFunc(abbreviations, func(a string) bool { return strings.EqualFold(a, stem) })
}

func isVisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r > ' ' && r != unicode.MaxASCII
	}
	return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf, unicode.M, unicode.Other_Default_Ignorable_Code_Point)
}
