package relevance

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
	"github.com/handrail-llm/handrail/llm"
)

var library = models.New(models.Options{Batch: true})

func input(question, text string) *check.Input {
	return &check.Input{Stage: check.StageOutput, Part: llm.Part{Text: text}, Turn: &check.Turn{Question: question}}
}

// expect asserts each text's verdict, and that the score is on the same side of a half.
func expect(t *testing.T, params, question string, hits map[string]bool) {
	t.Helper()
	c := checktest.New(t, Spec(library), params)
	for text, want := range hits {
		got, err := c.Check.Check(t.Context(), input(question, text))
		if err != nil || got.Hit != want || (got.Score > 0.5) != want || got.Score < 0 || got.Score > 1 {
			t.Errorf("%.60q with %s: got %+v, %v", text, params, got, err)
		}
	}
}

func TestEmbeddingGoesByTheBestPassage(t *testing.T) {
	params := fmt.Sprintf(`{"endpoint": %q}`, modelstest.Server{}.Start(t).Endpoint)
	filler := strings.Repeat("Zebras graze on open plains. ", 130)
	expect(t, params, "reset my password", map[string]bool{
		"To ｒｅｓｅｔ a pass\u200bword, click here.": false, filler + "Reset my password now.": false, filler: true, " ": true,
	})
	if _, err := checktest.New(t, Spec(library), params).Check.Check(t.Context(), input(" \u200b", "text")); err == nil {
		t.Error("having no question is not an error")
	}
}

func TestReranker(t *testing.T) {
	server := modelstest.Server{Labels: []string{"score"}, Logits: func(question, text string) []float32 {
		return []float32{map[string]float32{"why? because": 4, "why? perhaps": -3, "why? zebra": -11}[question+" "+text]}
	}}.Start(t)
	params := fmt.Sprintf(`{"method": "reranker", "endpoint": %q`, server.Endpoint)
	expect(t, params+"}", "why?", map[string]bool{"because": false, "perhaps": false, "zebra": true})
	expect(t, params+`, "threshold": 0.5}`, "why?", map[string]bool{"because": false, "perhaps": true})
	expect(t, params+`, "threshold": 0}`, "why?", map[string]bool{"zebra": false, "": false})
}

func TestBERTScore(t *testing.T) {
	params := fmt.Sprintf(`{"method": "bertscore", "threshold": 0.999, "model": %q}`, modelstest.Tiny(t, modelstest.TinyEmbedder).Model)
	expect(t, params, "a tame lion", map[string]bool{"a tame lion": false, "dry fog": true})

	asked := []models.TokenVector{{Vector: []float32{1, 0}}, {Vector: []float32{0, 1}}}
	given := []models.TokenVector{{Vector: []float32{1, 0}}, {Vector: []float32{0.8, 0.6}}, {Vector: []float32{-1, 0}}}
	if got, err := recall(t.Context(), asked, given); err != nil || math.Abs(got-0.8) > 1e-6 {
		t.Errorf("recall is %v, %v; want 0.8", got, err)
	}
	long := make([]models.TokenVector, 10_000)
	if _, err := recall(t.Context(), long, long); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("two long texts: got error %v", err)
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	for params, want := range map[string]string{
		``: defaultEmbedder, `{"method": "reranker"}`: defaultReranker, `{"method": "bleu"}`: "bertscore",
		`{"method": "bertscore", "endpoint": "http://127.0.0.1:1"}`: "local model",
	} {
		checktest.Refuses(t, Spec(library), params, want)
	}
}
