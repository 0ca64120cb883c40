// Package groundingtest supplies an NLI model for tests, which needs no download.
package groundingtest

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
)

// NLI serves a model until the test ends. To it, a claim follows if the evidence has all its long
// words and numbers. It is contradicted if they differ in a "not", or in just one such word.
func NLI(t testing.TB) models.Source {
	return modelstest.Server{Labels: []string{"contradiction", "entailment", "neutral"}, Logits: logits}.Start(t)
}

func logits(evidence, claim string) []float32 {
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
	}
	given, lacking := words(evidence), 0
	for _, word := range words(claim) {
		if (len(word) > 3 || unicode.IsDigit(rune(word[0]))) && !slices.Contains(given, word) {
			lacking++
		}
	}
	switch opposed := slices.Contains(given, "not") != slices.Contains(words(claim), "not"); {
	case lacking == 0 && !opposed:
		return []float32{-4, 4, 0}
	case lacking <= 1:
		return []float32{5, -4, -2}
	}
	return []float32{-2, -3, 4}
}
