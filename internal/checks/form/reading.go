package form

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

type readingParams struct {
	MaxGrade float64 `json:"max_grade" min:"1" jsonschema:"The highest US school grade allowed. Plain English for the public is about 8."`
	MinWords int     `json:"min_words" min:"1" jsonschema:"Texts with fewer words pass and score 0, since the formula means little for them."`
}

// ReadingLevelSpec describes the reading_level check.
func ReadingLevelSpec() check.Spec {
	return check.Define("reading_level", `Hits when a text is harder to read than a school grade, by the Flesch-Kincaid formula.

The formula is for English, and syllables are estimated from spelling. Code and web addresses are left out. A text at the limit scores 0.5.`,
		readingParams{MaxGrade: 8, MinWords: 15},
		func(_ context.Context, _ check.Env, p readingParams) (check.Check, check.Traits, error) {
			if p.MaxGrade < 1 {
				return nil, check.Traits{}, check.ParamErrorf("max_grade", "must be at least 1")
			}
			return p, check.Traits{Pure: true, Scope: check.Content}, nil
		})
}

var notProse = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`|https?://[^\\s)]*[^\\s).,]")

func (p readingParams) Check(_ context.Context, in *check.Input) (check.Result, error) {
	prose := text.Fold(notProse.ReplaceAllString(in.Part.Text, "")).Text
	words, syllables := 0, 0
	for word := range strings.FieldsFuncSeq(strings.ToLower(prose), func(r rune) bool { return r != '\'' && !unicode.IsLetter(r) }) {
		if word = strings.ReplaceAll(word, "'", ""); word != "" {
			words, syllables = words+1, syllables+countSyllables(word)
		}
	}
	if words < max(1, p.MinWords) {
		return check.Result{}, nil
	}
	perSentence, perWord := float64(words)/float64(max(1, countSentences(prose))), float64(syllables)/float64(words)
	grade := max(0, math.Round(10*(0.39*perSentence+11.8*perWord-15.59))/10)
	result := check.Result{Hit: grade > p.MaxGrade, Score: share(grade, p.MaxGrade)}
	if result.Hit {
		result.Label = "hard_to_read"
		result.Reason = fmt.Sprintf("The text reads at grade %.1f, and may be at most grade %g. Use shorter words and shorter sentences (they average %.0f words).",
			grade, p.MaxGrade, perSentence)
	}
	return result, nil
}

var (
	// silentE matches the endings of "make", "makes", "walked" and "lately".
	silentE = regexp.MustCompile(`(?:[^aeiouyl]e|[aeiouyl]le|[^aeiouylcgsxzh]es|[aeiouy]les|[^aeiouytdl]ed|[aeiouyl]led|[aeiouy][^aeiouy]e(?:ly|ful|less|ments?))$`)
	// hiatus matches two vowels that are sounded apart, as in "radio", "actual" and "being".
	hiatus = regexp.MustCompile(`[^cstgln]i[ao]|[^qg]ua|iu|[aeiouy]ing$`)
)

func countSyllables(word string) int {
	n, inVowels := 0, false
	for _, r := range word {
		vowel := strings.ContainsRune("aeiouy", r)
		if vowel && !inVowels {
			n++
		}
		inVowels = vowel
	}
	if n > 1 && silentE.MatchString(word) {
		n--
	}
	if hiatus.MatchString(word) {
		n++
	}
	return max(1, n)
}
