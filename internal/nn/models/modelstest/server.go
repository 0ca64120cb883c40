// Package modelstest supplies models for tests, so that checks can be tested without a download:
// [Server] for embedders, classifiers and rerankers, and [Tagger] and [Tiny] for local models.
package modelstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

// Server is a fake Text Embeddings Inference server, which also answers OpenAI's /v1/embeddings.
// The zero value is an embedding model. Like the real one, it cuts a long input unless told not to.
type Server struct {
	// Labels makes it a classifier or, if there is just one, a reranker.
	Labels []string
	// Logits gives a classifier's output, in the order of Labels. For a single text, second is empty.
	Logits func(first, second string) []float32
	// Embed is [BagOfWords] by default.
	Embed func(text string) []float32
	// MaxTokens is 512 by default. A token is what [Tokens] says.
	MaxTokens int
	// Key, if set, is required of callers.
	Key string
}

// Start serves on loopback until the test ends. Put the source's Endpoint in the check's parameters.
func (s Server) Start(t testing.TB) models.Source {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return models.Source{Endpoint: server.URL}
}

// Tokens counts the fake model's tokens: one for every four bytes of a word, or part of that.
func Tokens(text string) (count int) {
	for word := range strings.FieldsSeq(text) {
		count += (len(word) + 3) / 4
	}
	return count
}

// BagOfWords embeds a text so that texts are close when they share words.
func BagOfWords(text string) []float32 {
	vector := make([]float32, 256)
	vector[0] = 0.01 // gives an empty text a direction
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) }) {
		vector[crc32.ChecksumIEEE([]byte(word))%uint32(len(vector))]++
	}
	return vector
}

type object = map[string]any

type request struct {
	Inputs       json.RawMessage
	Input, Texts []string
	Query        string
	Truncate     *bool
	Raw          bool `json:"raw_scores"`
}

func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.MaxTokens = cmp.Or(s.MaxTokens, 512)
	if s.Embed == nil {
		s.Embed = BagOfWords
	}
	if s.Key != "" && r.Header.Get("Authorization") != "Bearer "+s.Key {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	reply, err := s.answer(r)
	if err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
		reply = object{"error": err.Error(), "error_type": "Validation"}
	}
	_ = json.NewEncoder(w).Encode(reply) // fails only if the caller has gone
}

func (s Server) answer(r *http.Request) (any, error) {
	if r.URL.Path == "/info" {
		labels := map[int]string{}
		for id, label := range s.Labels {
			labels[id] = label
		}
		role := []string{"embedding", "reranker", "classifier"}[min(len(labels), 2)]
		return object{"model_type": object{role: object{"id2label": labels}}, "max_input_length": s.MaxTokens, "max_client_batch_size": 32}, nil
	}
	inputs, err := s.read(r)
	if err != nil {
		return nil, err
	}
	var results []any
	for i, input := range inputs {
		switch r.URL.Path {
		case "/embed":
			results = append(results, s.Embed(input[0]))
		case "/v1/embeddings":
			results = slices.Insert(results, 0, any(object{"index": i, "embedding": s.Embed(input[0])}))
		case "/rerank": // callers must go by the index, not the order
			results = slices.Insert(results, 0, any(object{"index": i, "score": s.Logits(input[0], input[1])[0]}))
		case "/predict":
			var predictions []object
			for k, logit := range slices.Backward(s.Logits(input[0], input[1])) {
				predictions = append(predictions, object{"label": s.Labels[k], "score": logit})
			}
			results = append(results, predictions)
		}
	}
	if r.URL.Path == "/v1/embeddings" {
		return object{"data": results}, nil
	}
	return results, nil
}

func (s Server) read(r *http.Request) (inputs [][2]string, err error) {
	var body request
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, err
	}
	switch route := r.URL.Path; {
	case route == "/embed":
		err = json.Unmarshal(body.Inputs, &body.Input)
	case route == "/predict" && body.Raw:
		err = json.Unmarshal(body.Inputs, &inputs)
	case route != "/v1/embeddings" && (route != "/rerank" || !body.Raw):
		return nil, fmt.Errorf("this server has no route %s, or gives only raw scores there", route)
	}
	for _, text := range body.Input {
		inputs = append(inputs, [2]string{text})
	}
	for _, text := range body.Texts {
		inputs = append(inputs, [2]string{body.Query, text})
	}
	if len(inputs) > 32 || slices.Contains(inputs, [2]string{}) {
		return nil, fmt.Errorf("a batch of %d is over 32, or has an empty input", len(inputs))
	}
	for i, input := range inputs {
		if count := Tokens(input[0]) + Tokens(input[1]); count <= s.MaxTokens {
			continue
		} else if body.Truncate != nil && !*body.Truncate {
			return nil, fmt.Errorf("%d tokens are over the limit of %d", count, s.MaxTokens)
		}
		inputs[i] = [2]string{input[0][:min(len(input[0]), s.MaxTokens)]}
	}
	return inputs, err
}
