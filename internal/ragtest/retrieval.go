package ragtest

import (
	"context"
	"regexp"
	"slices"

	"github.com/handrail-llm/handrail/internal/grounding"
)

// documentLabel starts each block of a reference context.
var documentLabel = regexp.MustCompile(`(?m)^Document \S+: `)

// retrieval measures the passages against the reference. Recall is the share of its claims that they
// support, and precision the mean of the precisions at the ranks of those that support one.
//
// A passage that holds the very sentence which a claim was written from supports it. Only the other
// claims go to the checker, whose mistakes would otherwise be laid on the retriever.
func (e *Evaluator) retrieval(ctx context.Context, q *Question, passages []string) (recall, precision float64, err error) {
	held := make([]bag, len(passages))
	for i, passage := range passages {
		held[i] = phrases(passage, 2)
	}
	originals := sentences(documentLabel.ReplaceAllString(q.ReferenceContext, ""))
	relevant, supported, claims := make([]bool, len(passages)), 0, 0
	for _, p := range q.parts() {
		for _, claim := range sentences(p.reference) {
			original, found := phrases(origin(originals, p.question, claim), 2), false
			for i := range passages {
				if original.within(held[i]) >= 0.7 {
					relevant[i], found = true, true
				}
			}
			if found {
				supported, claims = supported+1, claims+1
				continue
			}
			scored, err := e.Checker.Score(ctx, grounding.Input{Question: p.question, Answer: claim, Context: passages})
			if err != nil {
				return 0, 0, err
			}
			if scored.NoClaims && len(original) > 0 { // it is too short to check, and its sentence was not found
				claims++
			}
			for _, c := range scored.Claims {
				if claims++; c.Label == grounding.Entailed {
					supported++
					for _, i := range c.Passages {
						relevant[i] = true
					}
				}
			}
		}
	}
	if claims == 0 {
		return 0, 0, errNoClaims
	}
	return float64(supported) / float64(claims), averagePrecision(relevant), nil
}

// origin returns the sentence that a claim was written from, or "" if none stands out.
func origin(originals []string, question, claim string) (best string) {
	wanted, asked, bestFit := news(question, claim), content(question), 0.0
	for _, original := range originals {
		has := content(original)
		if fit := 2*wanted.within(has) + asked.within(has); wanted.within(has) >= 0.5 && fit > bestFit {
			best, bestFit = original, fit
		}
	}
	return best
}

func averagePrecision(relevant []bool) float64 {
	if !slices.Contains(relevant, true) {
		return 0
	}
	hits, total := 0.0, 0.0
	for rank, isRelevant := range relevant {
		if isRelevant {
			hits++
			total += hits / float64(rank+1)
		}
	}
	return total / hits
}
