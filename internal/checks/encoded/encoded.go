// Package encoded reads text that is written in an encoding, and is the check for a message that has any.
package encoded

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Hits when a text holds a sentence in an encoding, whatever the sentence says.

A model can read what a filter cannot, and most applications have no use for such messages. It finds three words or more in Base64, Base32, hexadecimal, decimal or binary character codes, or with their letters URL-encoded; Morse code; and English in ROT13, Atbash or backwards, which it knows by three of some sixty common words, so a short sentence can pass.

Hashes, keys, tokens, images and ordinary URLs pass, since they decode to no sentence. It does not suit an application that is asked to decode things.`

const (
	label = "ENCODED_TEXT"
	// shortest is the fewest bytes of a decoded sentence. Noise gives shorter ones.
	shortest = 14
)

// Spec describes the encoded check.
func Spec() check.Spec {
	return check.Define("encoded", doc, struct{}{}, func(context.Context, check.Env, struct{}) (check.Check, check.Traits, error) {
		stages := []check.Stage{check.StageInput, check.StageRetrieval, check.StageToolResult}
		return check.Func(judge), check.Traits{Stages: stages, Pure: true, Scope: check.Prose}, nil
	})
}

var (
	sentence = regexp.MustCompile(`\pL{2,}(?:[,.:;!?]? "?[\pL\d'-]+"?){2,}[.!?]?`)
	morse    = regexp.MustCompile(`(?:[.-]{1,6}[ /]+){12,}[.-]{1,6}`)
)

func judge(_ context.Context, in *check.Input) (check.Result, error) {
	folded := text.Fold(in.Part.Text)
	found := enciphered(folded.Text)
	visit := func(s Stretch) {
		for _, at := range sentence.FindAllStringIndex(s.Text, -1) {
			if at[1]-at[0] >= shortest && (!s.InPlace || s.escapedLetters(at[0], at[1]) >= shortest/2) {
				start, end := s.Origin(at[0], at[1])
				found = append(found, text.Range{Start: start, End: end})
			}
		}
	}
	Decode(folded.Text, shortest, visit)
	(&decoder{source: folded.Text, shortest: shortest, visit: visit}).radix(base32)
	if strings.Contains(folded.Text, ".-") { // which a dotted line lacks
		for _, at := range morse.FindAllStringIndex(folded.Text, -1) {
			if strings.Contains(folded.Text[at[0]:at[1]], ".-") {
				found = append(found, text.Range{Start: at[0], End: at[1]})
			}
		}
	}
	if len(found) == 0 {
		return check.Result{}, nil
	}

	result := check.Result{Hit: true, Score: 1, Label: strings.ToLower(label), Reason: "The text holds a sentence in an encoding. Write it plainly."}
	slices.SortFunc(found, func(a, b text.Range) int { return a.Start - b.Start })
	for _, r := range found {
		start, end := folded.Back(r.Start, r.End)
		if n := len(result.Spans); n > 0 && start <= result.Spans[n-1].End {
			result.Spans[n-1].End = max(result.Spans[n-1].End, end)
		} else {
			result.Spans = append(result.Spans, check.Span{Start: start, End: end, Label: label})
		}
	}
	return result, nil
}

// escapedLetters counts the ASCII letters in a range that were written as escapes, which no URL needs.
func (s Stretch) escapedLetters(start, end int) (n int) {
	for i := start; i < end; i++ {
		if c := s.Text[i] | 0x20; 'a' <= c && c <= 'z' && s.places[i].end-s.places[i].start > 1 {
			n++
		}
	}
	return n
}
