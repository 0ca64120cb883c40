//go:build integration

package models_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

func TestRealEmbedderAndReranker(t *testing.T) {
	library, ctx := newLibrary(t), t.Context()
	texts := []string{"How do I reset my password?", "Choose 'forgot password' to get a new one.", "Zebras graze on the plains."}
	embedder := must(library.Embedder(ctx, "", models.Source{Model: "sentence-transformers/all-MiniLM-L6-v2"}))
	v := must(embedder.Embed(ctx, texts...))
	if related, unrelated := models.Similarity(v[0], v[1]), models.Similarity(v[0], v[2]); related < 0.6 || unrelated > 0.2 {
		t.Errorf("cosines %v and %v", related, unrelated)
	}
	reranker := must(library.Reranker(ctx, "", models.Source{Model: "cross-encoder/ms-marco-MiniLM-L6-v2"}))
	if scores := must(reranker.Rerank(ctx, texts[0], texts[1:]...)); scores[0] < 100*scores[1] {
		t.Errorf("scores %v", scores)
	}
}

func TestRealPairClassifierAgreesWithTransformers(t *testing.T) {
	nli := must(newLibrary(t).Classifier(t.Context(), "", models.Source{Model: "cross-encoder/nli-deberta-v3-small"}, models.ClassifierOptions{}))
	got := must(nli.ClassifyPairs(t.Context(), models.Pair{First: "A man is eating pizza", Second: "A man eats something"}))[0][0]
	if !slices.EqualFunc(got.Logits, []float32{-4.3870, 3.8946, 0.4529}, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
		t.Errorf("logits %v", got.Logits)
	}
}

func TestRealTaggerReadsToTheEnd(t *testing.T) {
	tagger := must(newLibrary(t).Tagger(t.Context(), "", models.Source{Model: "dslim/bert-base-NER"}))
	text := strings.Repeat("The weather stayed mild all week. ", 80) + "Then José Müller flew to São Paulo."
	var got []string
	for _, e := range must(tagger.Tag(t.Context(), text)) {
		got = append(got, e.Label+" "+text[e.Start:e.End])
	}
	if fmt.Sprint(got) != "[PER José Müller LOC São Paulo]" {
		t.Errorf("got %q", got)
	}
}

func TestRealScorerPrefersEnglish(t *testing.T) {
	scorer := must(newLibrary(t).Scorer(t.Context(), "", models.Source{Model: "distilbert/distilgpt2"}))
	mean := func(text string) (sum float32) {
		scores := must(scorer.Score(t.Context(), text))
		for _, score := range scores {
			sum += score.LogProb
		}
		return sum / float32(len(scores))
	}
	if plain, jumbled := mean("I would like to open a bank account."), mean("account would a I bank open to like."); plain < jumbled+2 {
		t.Errorf("mean log-probabilities %v and %v", plain, jumbled)
	}
}
