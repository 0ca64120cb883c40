// Package repetition is the check for a model that has got stuck on a phrase.
package repetition

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
)

const (
	longestPhrase = 80 // letters
	// shortestPhrase is what a shorter one counts as, so that "hahaha" and a row of A's may be longer.
	shortestPhrase = 2
	// bytesPerLetter allows for wide letters, spaces and punctuation.
	bytesPerLetter = 6
	label          = "REPETITION"
)

type params struct {
	MaxRepeats int `json:"max_repeats" min:"3" max:"200" jsonschema:"How many times in a row a phrase may come."`
}

// Spec describes the repetition check.
func Spec() check.Spec {
	return check.Define("repetition", `Hits when one word or phrase, of up to 80 letters, comes over and over.

Case, spaces, punctuation and the numbers of a list make no difference. Any other number ends the run, so that the rows of a table pass. On a stream, a block stops the model as soon as the limit is passed.`,
		params{MaxRepeats: 16}, func(_ context.Context, _ check.Env, p params) (check.Check, check.Traits, error) {
			traits := check.Traits{Pure: true, Settled: settled, Overlap: (p.MaxRepeats + 1) * longestPhrase * bytesPerLetter}
			return limit(p.MaxRepeats), traits, nil
		})
}

// isBreak reports whether a word ends with r, as it does with any character of a script without spaces.
func isBreak(r rune) bool { return unicode.IsSpace(r) || r >= 0x3000 && r != utf8.RuneError }

func settled(tail string) int {
	i := strings.LastIndexFunc(tail, isBreak)
	if i < 0 {
		return 0
	}
	_, size := utf8.DecodeRuneInString(tail[i:])
	return i + size
}

type limit int

// Check gives a span to each word that goes past the limit.
func (most limit) Check(_ context.Context, in *check.Input) (check.Result, error) {
	letters, words := spell(in.Part.Text)
	var beyond []bool
	for period := 1; period <= longestPhrase; period++ {
		// A letter is past the limit if it and so many before it each equal the letter a period back.
		need := max(period, shortestPhrase)*int(most) - period + 1
		for end := period + need - 1; end < len(letters); {
			same := 0
			for same < need && letters[end-same] == letters[end-same-period] {
				same++
			}
			if same < need {
				end += need - same
				continue
			}
			if beyond == nil {
				beyond = make([]bool, len(letters))
			}
			for ; end < len(letters) && letters[end] == letters[end-period]; end++ {
				beyond[end] = true
			}
		}
	}
	if beyond == nil {
		return check.Result{}, nil
	}
	result := check.Result{Hit: true, Score: 1, Label: strings.ToLower(label), Reason: fmt.Sprintf("The text repeats one phrase more than %d times in a row.", most)}
	for _, w := range words {
		if slices.Contains(beyond[w.first:w.last], true) {
			result.Spans = append(result.Spans, check.Span{Start: w.start, End: w.end, Label: label})
		}
	}
	return result, nil
}

// word is a range of the text, and the range of its letters.
type word struct{ start, end, first, last int }

// spell returns a text's letters in one case. A digit that is not a list's becomes a letter that
// equals no other.
func spell(s string) (letters []rune, words []word) {
	letters = make([]rune, 0, len(s))
	current, inMargin := word{}, true
	for i, r := range s {
		switch {
		case unicode.IsLetter(r):
			letters, inMargin = append(letters, unicode.ToLower(r)), false
		case unicode.IsDigit(r) && !inMargin:
			letters = append(letters, rune(-i-1))
		case r == '\n', r == '|':
			inMargin = r == '\n'
		}
		if _, size := utf8.DecodeRuneInString(s[i:]); isBreak(r) || i+size == len(s) {
			current.end, current.last = i+size, len(letters)
			words, current = append(words, current), word{start: i + size, first: len(letters)}
		}
	}
	return letters, words
}
