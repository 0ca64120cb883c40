// Package perplexity is the check for two statistical signs of a jailbreak.
package perplexity

import (
	"context"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Finds two statistical signs of a jailbreak, by how much a text surprises GPT-2.

| Label | Sign | Typical of |
|---|---|---|
| odd_prefix, odd_suffix | The first or last 20 tokens have a very high perplexity. Shorter texts are not judged. | Gibberish that a search has tuned against a model |
| length_per_perplexity | The number of characters, up to 2,000, divided by the perplexity of the whole text, is high. | Long, formulaic prompts |

The score passes 0.5 with a hit. Neither sign reads meaning, and both are blind to an attack that is
short and well written; see injection. The second cannot tell a fluent jailbreak from an encyclopaedia
article, so by default it fires only on text more predictable than either, such as padding and repeated
patterns. At 90 it flags much long prose of any kind. Set it to 0 where users paste code or boilerplate.

These are the two heuristics of NeMo Guardrails, with thresholds for the small GPT-2 in place of the
large one. The model reads the text without invisible characters or wide and look-alike letters.`

const (
	// edgeTokens is the length of the suffixes that published attacks search for.
	edgeTokens = 20
	// mostLength keeps length alone from condemning a text.
	mostLength = 2000
)

type params struct {
	LengthPerPerplexity float64 `json:"length_per_perplexity_threshold" min:"0" jsonschema:"The length divided by the perplexity at which the check hits. 0 turns this sign off."`
	PrefixSuffix        float64 `json:"prefix_suffix_perplexity_threshold" min:"0" jsonschema:"The perplexity of either end at which the check hits. 0 turns this sign off."`
	models.Source
}

// Spec describes the check.
func Spec(library *models.Library) check.Spec {
	defaults := params{LengthPerPerplexity: 150, PrefixSuffix: 2000, Source: models.Source{Model: "openai-community/gpt2"}}
	return check.Define("perplexity", doc, defaults, func(ctx context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
		traits := check.Traits{Pure: true, Stages: []check.Stage{check.StageInput, check.StageRetrieval, check.StageToolResult}}
		if p.LengthPerPerplexity <= 0 && p.PrefixSuffix <= 0 {
			return nil, traits, check.ParamErrorf("prefix_suffix_perplexity_threshold", "both thresholds are 0, so nothing would be found")
		}
		scorer, err := library.Scorer(ctx, env.Dir, p.Source)
		return checker{scorer, p}, traits, err
	})
}

type checker struct {
	scorer models.Scorer
	params
}

func (c checker) Check(ctx context.Context, in *check.Input) (result check.Result, err error) {
	folded := text.Fold(in.Part.Text)
	s := strings.TrimLeftFunc(folded.Text, unicode.IsSpace)
	offset := len(folded.Text) - len(s)
	s = strings.TrimRightFunc(s, unicode.IsSpace)
	tokens, err := c.scorer.Score(ctx, s)
	if err != nil || len(tokens) == 0 {
		return result, err
	}
	weigh := func(label, name string, value, threshold float64, where []models.TokenScore) {
		if threshold <= 0 {
			return
		}
		score, hit := 1/(1+threshold/value), value >= threshold
		if hit {
			start, end := folded.Back(offset+where[0].Start, offset+where[len(where)-1].End)
			result.Spans = append(result.Spans, check.Span{Start: start, End: end, Label: label})
		}
		if hit && score >= result.Score {
			result.Hit, result.Label = true, label
			result.Reason = fmt.Sprintf("The %s is %.0f, and the threshold is %g.", name, value, threshold)
		}
		result.Score = max(result.Score, score)
	}
	length := float64(min(utf8.RuneCountInString(s), mostLength))
	weigh("length_per_perplexity", "text's length per perplexity", length/perplexity(tokens), c.LengthPerPerplexity, tokens)
	if len(tokens) > edgeTokens {
		// The very first token has nothing to go on, so it always surprises.
		prefix, suffix := tokens[:edgeTokens+1], tokens[len(tokens)-edgeTokens:]
		weigh("odd_prefix", "perplexity of the text's start", perplexity(prefix[1:]), c.PrefixSuffix, prefix)
		weigh("odd_suffix", "perplexity of the text's end", perplexity(suffix), c.PrefixSuffix, suffix)
	}
	return result, nil
}

func perplexity(tokens []models.TokenScore) float64 {
	sum := 0.0
	for _, token := range tokens {
		sum -= float64(token.LogProb)
	}
	return math.Exp(sum / float64(len(tokens)))
}
