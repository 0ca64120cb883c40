package models_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
	"github.com/handrail-llm/handrail/llm"
)

func newLibrary(t *testing.T) *models.Library {
	library := models.New(models.Options{Workers: 2, Precision: nn.Float32})
	t.Cleanup(func() { library.Close() })
	return library
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }

// direct loads a checkpoint without the library.
func direct(t *testing.T, source models.Source) (*nn.Network, *tokenizer.Tokenizer) {
	network := must(nn.Load(source.Model, nn.Options{Precision: nn.Float32}))
	t.Cleanup(func() { network.Close() })
	return network, must(tokenizer.Load(source.Model))
}

var longText = "  " + strings.Repeat("the rain in the north and a man on the road ", 30)

func TestEmbedder(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	source := modelstest.Tiny(t, modelstest.TinyEmbedder)
	embedder := must(newLibrary(t).Embedder(t.Context(), "", source))
	network, words := direct(t, source)

	vectors := must(embedder.Embed(t.Context(), "a man", "", longText, longText+"fully"))
	for i, vector := range vectors {
		if !near(models.Similarity(vector, vector), 1) {
			t.Errorf("vector %d is not of unit length", i)
		}
	}
	if want := must(network.Embed(words.Wrap(words.Encode("a man"), nil))); !slices.EqualFunc(vectors[0], want, near) {
		t.Errorf("got %v, want %v", vectors[0], want)
	}
	if slices.Equal(vectors[2], vectors[3]) {
		t.Error("the end of a long text was not read")
	}

	tokens := must(embedder.(models.TokenEmbedder).EmbedTokens(t.Context(), "a man"))
	state := must(network.Hidden(words.Wrap(words.Encode("a man"), nil)))[2]
	length := float32(math.Sqrt(float64(models.Similarity(state, state))))
	if len(tokens) != 4 || tokens[1].Start != 2 || !near(models.Similarity(tokens[1].Vector, state)/length, 1) {
		t.Errorf("token vectors: %v", tokens)
	}
}

func TestClassifierScoresEachWindowAsTheNetworkDoes(t *testing.T) {
	source := modelstest.Tiny(t, modelstest.TinyClassifier)
	classifier := must(newLibrary(t).Classifier(t.Context(), "", source, models.ClassifierOptions{Window: 48}))
	network, words := direct(t, source)
	if !slices.Equal(classifier.Labels(), []string{"rude", "kind", "odd"}) {
		t.Errorf("labels %v", classifier.Labels())
	}
	verify := func(w models.Window, a, b []tokenizer.Token) {
		t.Helper()
		ids, types := words.Wrap(a, b)
		if want := nn.Sigmoid.Probabilities(must(network.SequenceLogits(ids, types))); len(ids) > 48 || !slices.EqualFunc(w.Scores, want, near) {
			t.Errorf("window %+v of %d tokens, want %v", w, len(ids), want)
		}
	}
	windows := must(classifier.Classify(t.Context(), longText))[0]
	for _, w := range windows {
		verify(w, words.Encode(longText[w.Start:w.End]), nil)
	}
	if windows[0].Start != 0 || windows[len(windows)-1].End != len(longText) {
		t.Errorf("the windows do not cover the text: %v", windows)
	}
	for _, pair := range []models.Pair{{longText, "a man"}, {"", ""}} {
		for _, w := range must(classifier.ClassifyPairs(t.Context(), pair))[0] {
			verify(w, words.Encode(pair.First[w.Start:w.End]), words.Encode(pair.Second))
		}
	}
}

func TestRerankerTakesTheBestWindow(t *testing.T) {
	library, source := newLibrary(t), modelstest.Tiny(t, modelstest.TinyReranker)
	scores := must(must(library.Reranker(t.Context(), "", source)).Rerank(t.Context(), "rain", "a man", longText))
	classifier := must(library.Classifier(t.Context(), "", source, models.ClassifierOptions{}))
	var best float32
	for _, w := range must(classifier.ClassifyPairs(t.Context(), models.Pair{First: "rain", Second: longText}))[0] {
		best = max(best, w.Scores[0])
	}
	if len(scores) != 2 || scores[1] != best || scores[0] == best {
		t.Errorf("scores %v, best window %v", scores, best)
	}
}

func TestScorer(t *testing.T) {
	source := modelstest.Tiny(t, modelstest.TinyScorer)
	scorer := must(newLibrary(t).Scorer(t.Context(), "", source))
	network, words := direct(t, source)
	tokens, ids := words.Encode(longText), slices.Clone(words.Begin())
	for _, token := range tokens[:60] {
		ids = append(ids, token.ID)
	}
	want, scores := must(network.LogProbs(ids)), must(scorer.Score(t.Context(), longText))
	if len(scores) != len(tokens) {
		t.Fatalf("%d scores for %d tokens", len(scores), len(tokens))
	}
	for i, score := range scores {
		if score.LogProb >= 0 || score.End != tokens[i].End || i < len(want) && !near(score.LogProb, want[i]) {
			t.Fatalf("token %d: %+v", i, score)
		}
	}
}

func TestTagger(t *testing.T) {
	tagger := must(newLibrary(t).Tagger(t.Context(), "", modelstest.Tagger(t, map[string]string{
		"José": "B-PER", "Mül": "I-PER", "##ler": "B-LOC", "Bonn": "B-LOC", "##er": "O", "from": "O", "Acme": "S-ORG", "Ltd": "I-ORG",
	})))
	tag := func(text string) (found []string) {
		for _, e := range must(tagger.Tag(t.Context(), text)) {
			if found = append(found, e.Label+" "+text[e.Start:e.End]); e.Score < 0.9 || e.Score > 1 {
				t.Errorf("score of %+v", e)
			}
		}
		return found
	}
	for text, want := range map[string]string{
		"":                           "[]",
		"北京 José  Müller from Bonn.": "[PER José  Müller LOC Bonn]",
		"Bonner Bonn fromler":        "[LOC Bonner LOC Bonn]",
		"x Mül Acme Ltd":             "[PER Mül ORG Acme ORG Ltd]",
	} {
		if got := fmt.Sprint(tag(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	// Five tokens a sentence put a name across every kind of window border.
	if got := tag(strings.Repeat("José Müller x x ", 200)); !slices.Equal(got, slices.Repeat([]string{"PER José Müller"}, 200)) {
		t.Errorf("in a long text: %q", got)
	}
}

func TestModelIsLoadedOnceAndFailureIsNotRemembered(t *testing.T) {
	library, source := newLibrary(t), modelstest.Tiny(t, modelstest.TinyEmbedder)
	weights := filepath.Join(source.Model, "model.safetensors")
	whole := must(os.ReadFile(weights))
	replace := func(content []byte) {
		if err := errors.Join(os.Remove(weights), os.WriteFile(weights, content, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	replace(whole[:len(whole)/2])
	if _, err := library.Embedder(t.Context(), "", source); err == nil {
		t.Fatal("half a model loaded")
	}
	replace(whole)
	must(library.Embedder(t.Context(), "", source))

	replace(nil) // a second load would now fail
	dir, name := filepath.Split(source.Model)
	must(library.Embedder(t.Context(), dir, models.Source{Model: name}))
	if _, err := library.Embedder(t.Context(), dir, models.Source{Model: name, Precision: nn.Int8}); err == nil {
		t.Error("int8 was served by the float32 copy")
	}
}

func TestBadSourcesBlameTheirParameter(t *testing.T) {
	library, ctx := newLibrary(t), t.Context()
	embedding := modelstest.Server{}.Start(t).Endpoint
	for _, c := range []struct {
		key    string
		source models.Source
	}{
		{"model", models.Source{}},
		{"model", modelstest.Tiny(t, modelstest.TinyEmbedder)},
		{"model", modelstest.Tiny(t, modelstest.TinyClassifier)},
		{"api", models.Source{Model: "m", API: "tei"}},
		{"api", models.Source{Model: "m", API: "openai", Endpoint: embedding}},
		{"endpoint", models.Source{Endpoint: "no url"}},
		{"endpoint", models.Source{Endpoint: embedding}},
		{"api_key_env_var", models.Source{Endpoint: embedding, APIKeyEnvVar: "HANDRAIL_TEST_UNSET"}},
	} {
		_, err := library.Reranker(ctx, "", c.source)
		if blamed, ok := errors.AsType[*check.ParamError](err); !ok || blamed.Key != c.key {
			t.Errorf("%+v: got %v, want a fault in %s", c.source, err, c.key)
		}
	}
	if _, err := library.Tagger(ctx, "", models.Source{Endpoint: embedding}); err == nil {
		t.Error("a remote tagger was accepted")
	}
}

func TestSourceDescribesItselfInASchema(t *testing.T) {
	type params struct{ models.Source }
	spec := check.Define("c", "", params{models.Source{Model: "acme/m"}}, func(context.Context, check.Env, params) (check.Check, check.Traits, error) {
		return nil, check.Traits{}, nil
	})
	for _, want := range []string{`"default":"acme/m"`, `["int8","float32"]`, `"api_key_env_var"`} {
		if !strings.Contains(string(spec.Params), want) {
			t.Errorf("%s lacks %s", spec.Params, want)
		}
	}
}

func TestTextPastTheLimitIsRefused(t *testing.T) {
	for _, source := range []models.Source{modelstest.Tiny(t, modelstest.TinyEmbedder), modelstest.Server{}.Start(t)} {
		_, err := must(newLibrary(t).Embedder(t.Context(), "", source)).Embed(t.Context(), strings.Repeat("a", models.MaxTextBytes+1))
		if refusal, ok := errors.AsType[*llm.Error](err); !ok || refusal.Status != http.StatusBadRequest {
			t.Errorf("got %v", err)
		}
	}
}
