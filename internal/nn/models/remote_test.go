package models_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
	"github.com/handrail-llm/handrail/llm"
)

// zebra is a logit that is high if the texts hold that word.
func zebra(first, second string) float32 {
	if strings.Contains(first+second, "zebra") {
		return 4
	}
	return -4
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRemoteEmbedder(t *testing.T) {
	key := "sk-" + "fake"
	t.Setenv("EMBED_KEY", key)
	var posts atomic.Int32
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		modelstest.Server{Key: key}.ServeHTTP(w, r)
	})
	texts := []string{"", strings.Repeat("cat ", 2000) + strings.Repeat("dog ", 2000)}
	for i := range 50 {
		texts = append(texts, fmt.Sprint("word", i))
	}
	for _, source := range []models.Source{{Endpoint: endpoint}, {Endpoint: endpoint + "/v1/", API: models.OpenAI, Model: "m"}} {
		source.APIKeyEnvVar = "EMBED_KEY"
		embedder := must(newLibrary(t).Embedder(t.Context(), "", source))
		posts.Store(0)
		vectors := must(embedder.Embed(t.Context(), texts...))
		if posts.Load() != 3 {
			t.Errorf("%d requests", posts.Load())
		}
		for i, text := range texts[2:] {
			if !near(models.Similarity(vectors[i+2], modelstest.BagOfWords(text)), 1) {
				t.Errorf("%q has another text's vector", text)
			}
		}
		if got := models.Similarity(vectors[1], modelstest.BagOfWords("dog")); got < 0.6 || got > 0.8 {
			t.Errorf("the second half of a long text weighs %v", got)
		}
	}
}

func TestRemoteClassifierReadsToTheEnd(t *testing.T) {
	source := modelstest.Server{
		Labels: []string{"plain", "striped"}, MaxTokens: 64,
		Logits: func(first, second string) []float32 { return []float32{4, zebra(first, second)} },
	}.Start(t)
	library := newLibrary(t)
	classifier := must(library.Classifier(t.Context(), "", source, models.ClassifierOptions{}))
	// These words take twice the tokens that are estimated, so the first windows are refused.
	dense := strings.Repeat("horses ", 3000) + "zebra"
	all := must(classifier.Classify(t.Context(), longText, dense))
	if w := all[1].Highest(1); !near(w.Scores[1], 0.5) || w.End != len(dense) || w.Start < len(dense)-500 {
		t.Errorf("best window %+v", w)
	}
	if alone := must(classifier.Classify(t.Context(), longText))[0]; len(alone) != len(all[0]) || alone.Highest(1).Scores[1] > 0.01 {
		t.Errorf("%d windows alone, %d beside another text", len(alone), len(all[0]))
	}

	classifier = must(library.Classifier(t.Context(), "", source, models.ClassifierOptions{MultiLabel: true}))
	w := must(classifier.ClassifyPairs(t.Context(), models.Pair{First: "a", Second: "zebra"}))[0][0]
	if !near(w.Scores[1], 0.98201) || !slices.Equal(w.Logits, []float32{4, 4}) || w.Second.End != 5 {
		t.Errorf("pair: %+v", w)
	}
}

func TestRemoteReranker(t *testing.T) {
	source := modelstest.Server{
		Labels: []string{"LABEL_0"}, MaxTokens: 64,
		Logits: func(query, text string) []float32 { return []float32{zebra(query, text)} },
	}.Start(t)
	reranker := must(newLibrary(t).Reranker(t.Context(), "", source))
	for _, query := range []string{"stripes", longText} {
		scores := must(reranker.Rerank(t.Context(), query, "cat", longText+"zebra", longText))
		if !slices.EqualFunc(scores, []float32{0.01799, 0.98201, 0.01799}, near) {
			t.Errorf("scores %v", scores)
		}
	}
}

func TestRemoteFailuresAreTypedAndHideTheKey(t *testing.T) {
	key := "sk-" + "fake" + "1234"
	t.Setenv("SERVER_KEY", key)
	for _, c := range []struct {
		status     int
		body, code string
		temporary  bool
	}{
		{429, `{"error":"busy","error_type":"Overloaded"}`, "overloaded", true},
		{424, `{"error":"backend ` + key + `"}`, "model_server_error", true},
		{401, `{"error":{"message":"wrong key sk-***1234"}}`, "model_server_unauthorized", false},
		{413, `always too large`, "model_server_error", false},
		{307, ``, "model_server_error", false},
		{200, `<html>`, "model_server_error", true},
		{200, `[]`, "model_server_error", true},
		{200, `[[{"label":"a","score":1}]]`, "model_server_error", true},
		{200, `[[{"label":"a","score":1},{"label":"b","score":null}]]`, "model_server_error", true},
		{0, ``, "model_server_unreachable", true},
	} {
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/info":
				modelstest.Server{Labels: []string{"a", "b"}}.ServeHTTP(w, r)
			case r.URL.Path != "/predict":
				t.Error("followed a redirect")
			case c.status == 0:
				panic(http.ErrAbortHandler)
			default:
				w.Header().Set("Location", "/elsewhere")
				w.Header().Set("Retry-After", "7")
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}
		})
		source := models.Source{Endpoint: endpoint + "?key=" + key, APIKeyEnvVar: "SERVER_KEY"}
		_, err := must(newLibrary(t).Classifier(t.Context(), "", source, models.ClassifierOptions{})).Classify(t.Context(), "text")
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok || failure.Code != c.code || failure.Temporary() != c.temporary || strings.Contains(fmt.Sprintf("%#v", failure), "sk-") {
			t.Errorf("%d %s: got %#v", c.status, c.body, err)
		} else if c.code == "overloaded" && (failure.Status != 503 || failure.Header.Get("Retry-After") != "7") {
			t.Errorf("overload: %#v", failure)
		}
	}
	_, err := newLibrary(t).Embedder(t.Context(), "", models.Source{Endpoint: modelstest.Server{}.Start(t).Endpoint, APIKeyEnvVar: key})
	if err == nil || strings.Contains(err.Error(), key) {
		t.Errorf("a key given in place of its variable: %v", err)
	}
}
