package form

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
)

type lengthParams struct {
	MinChars     *int `json:"min_chars" min:"1" jsonschema:"The fewest characters allowed."`
	MaxChars     *int `json:"max_chars" min:"1" jsonschema:"The most characters allowed, counted as Unicode code points."`
	MinWords     *int `json:"min_words" min:"1" jsonschema:"The fewest words allowed."`
	MaxWords     *int `json:"max_words" min:"1" jsonschema:"The most words allowed. White space separates words, and each Chinese or Japanese character is one."`
	MinSentences *int `json:"min_sentences" min:"1" jsonschema:"The fewest sentences allowed."`
	MaxSentences *int `json:"max_sentences" min:"1" jsonschema:"The most sentences allowed. A heading or an item of a list is one."`
}

// LengthSpec describes the length check.
func LengthSpec() check.Spec {
	return check.Define("length", `Hits when a text is too long or too short, in characters, words or sentences.

Give at least one limit. A text exactly at a limit passes and scores 0.5; the score nears 1 the further it is beyond.`,
		lengthParams{}, buildLength)
}

// measure is the limits in one unit. Either may be nil.
type measure struct {
	key, unit string
	count     func(string) int
	min, max  *int
}

type length []measure

func buildLength(_ context.Context, _ check.Env, p lengthParams) (check.Check, check.Traits, error) {
	var measures length
	for _, m := range []measure{
		{"chars", "characters", utf8.RuneCountInString, p.MinChars, p.MaxChars},
		{"words", "words", countWords, p.MinWords, p.MaxWords},
		{"sentences", "sentences", countSentences, p.MinSentences, p.MaxSentences},
	} {
		switch {
		case m.min != nil && *m.min < 1:
			return nil, check.Traits{}, check.ParamErrorf("min_"+m.key, "must be at least 1")
		case m.max != nil && *m.max < 1:
			return nil, check.Traits{}, check.ParamErrorf("max_"+m.key, "must be at least 1")
		case m.min != nil && m.max != nil && *m.min > *m.max:
			return nil, check.Traits{}, check.ParamErrorf("min_"+m.key, "is above max_%s, so no text could pass", m.key)
		case m.min != nil || m.max != nil:
			measures = append(measures, m)
		}
	}
	if len(measures) == 0 {
		return nil, check.Traits{}, check.ParamErrorf("max_chars", "no limit is set; give a min_ or max_ of chars, words or sentences")
	}
	return measures, check.Traits{Pure: true, Scope: check.Content}, nil
}

func (measures length) Check(_ context.Context, in *check.Input) (check.Result, error) {
	var result check.Result
	var faults []string
	for _, m := range measures {
		n := m.count(in.Part.Text)
		if m.max != nil {
			result.Score = max(result.Score, share(float64(n), float64(*m.max)))
			if n > *m.max {
				result.Label = "too_long"
				faults = append(faults, fmt.Sprintf("The text has %d %s, and may have at most %d.", n, m.unit, *m.max))
			}
		}
		if m.min != nil {
			result.Score = max(result.Score, share(float64(*m.min), float64(n)))
			if n < *m.min {
				result.Label = "too_short"
				faults = append(faults, fmt.Sprintf("The text has %d %s, and must have at least %d.", n, m.unit, *m.min))
			}
		}
	}
	result.Hit, result.Reason = len(faults) > 0, strings.Join(faults, " ")
	return result, nil
}
