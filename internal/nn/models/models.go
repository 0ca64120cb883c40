// Package models gives checks the networks they need, in terms of text.
//
// A process has one [Library]. A check embeds a [Source] in its parameters, and asks the library
// for an [Embedder], [Classifier], [Reranker], [Tagger] or [Scorer] when it is built. That loads
// the model, or reaches the server, so a model that is missing fails then and not on a request.
//
// No text is cut off: what is too long for a model is read in overlapping windows. Local windows
// run on one pool, which calls share fairly. When its queue is full, a new call fails at once
// with an [*llm.Error] of status 503. Everything here is safe for concurrent use, results belong
// to the caller, and offsets are bytes of the text given, end exclusive.
package models

import (
	"context"
	"net/http"

	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// MaxTextBytes is the longest text that is read, about 700,000 words. Past it the answer is a 400.
const MaxTextBytes = 4 << 20

// Embedder places texts so that similar ones are close. See [Similarity].
type Embedder interface {
	// Embed returns a unit vector for each text. A long text gets the mean of its windows.
	Embed(ctx context.Context, texts ...string) ([][]float32, error)
}

// TokenEmbedder is an [Embedder] that is local.
type TokenEmbedder interface {
	Embedder
	// EmbedTokens returns a unit vector for each token in its context, special tokens left out.
	EmbedTokens(ctx context.Context, text string) ([]TokenVector, error)
}

// TokenVector is one token's embedding.
type TokenVector struct {
	text.Range
	Vector []float32
}

// Classifier scores texts against a fixed list of labels. Each text or pair, even an empty one,
// gets at least one window.
type Classifier interface {
	// Labels is in the order of the scores, and is read only.
	Labels() []string
	Classify(ctx context.Context, texts ...string) ([]Windows, error)
	ClassifyPairs(ctx context.Context, pairs ...Pair) ([]Windows, error)
}

// Pair is two texts that are read together, such as evidence and then a claim.
type Pair struct{ First, Second string }

// Window is a classifier's verdict on as much of a text as it reads at once.
type Window struct {
	// Range is of the text, or of a pair's first text. Second is of a pair's other.
	text.Range
	Second text.Range
	// Scores are the labels' probabilities, made from Logits.
	Scores, Logits []float32
}

// Windows cover a text, overlapping.
type Windows []Window

// Highest returns the window that gives a label, by its index, the highest score.
func (w Windows) Highest(label int) Window {
	best := w[0]
	for _, window := range w[1:] {
		if window.Scores[label] > best.Scores[label] {
			best = window
		}
	}
	return best
}

// Reranker judges how well texts answer a query.
type Reranker interface {
	// Rerank returns a score from 0 to 1 for each text, in order: that of its best window.
	Rerank(ctx context.Context, query string, texts ...string) ([]float32, error)
}

// Tagger finds named entities.
type Tagger interface {
	// Labels lists the kinds of entity, such as PER, and is read only.
	Labels() []string
	// Tag returns entities in order, without overlap. A word takes its first piece's label.
	Tag(ctx context.Context, text string) ([]Entity, error)
}

// Entity is a run of whole words.
type Entity struct {
	text.Range
	Label string
	// Score is the mean of the words' probabilities.
	Score float32
}

// Scorer says how expected a text is to a language model.
type Scorer interface {
	// Score covers every token. The first is scored as the start of a document.
	Score(ctx context.Context, text string) ([]TokenScore, error)
}

// TokenScore is the natural logarithm of a token's probability, given the text before it.
type TokenScore struct {
	text.Range
	LogProb float32
}

// Similarity is the cosine of two unit vectors from the same model.
func Similarity(a, b []float32) (sum float32) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// measure returns the bytes in all the items, or refuses one that is too long.
func measure(items []Pair) (total int, err error) {
	for _, item := range items {
		if size := max(len(item.First), len(item.Second)); size > MaxTextBytes {
			return 0, tooLong(size, MaxTextBytes, "bytes")
		}
		total += len(item.First) + len(item.Second)
	}
	return total, nil
}

func tooLong(size, limit int, unit string) error {
	return llm.Errorf(http.StatusBadRequest, "text_too_long",
		"a text has %d %s, and this model reads at most %d; send it in parts", size, unit, limit)
}
