package models

import (
	"context"
	"errors"
	"math"

	"github.com/handrail-llm/handrail/internal/nn"
)

// reader runs a network, local or remote, over the windows of each item. Unless paired, only the
// items' first texts count.
type reader func(ctx context.Context, items []Pair, paired bool) ([][]reading, error)

func singles(texts []string) []Pair {
	items := make([]Pair, len(texts))
	for i, text := range texts {
		items[i].First = text
	}
	return items
}

type embedder struct{ read reader }

func (e embedder) Embed(ctx context.Context, texts ...string) ([][]float32, error) {
	results, err := e.read(ctx, singles(texts), false)
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(results))
	for i, readings := range results {
		vectors[i] = make([]float32, len(readings[0].values))
		for _, r := range readings {
			if err := normalize(r.values); err != nil {
				return nil, err
			}
			weight := float32(max(len(r.first.tokens), 1))
			for k, x := range r.values {
				vectors[i][k] += weight * x
			}
		}
		if err := normalize(vectors[i]); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

func normalize(vector []float32) error {
	length := math.Sqrt(float64(Similarity(vector, vector)))
	if length == 0 || math.IsInf(length, 0) {
		return errors.New("the model gave an embedding that has no direction")
	}
	for i := range vector {
		vector[i] /= float32(length)
	}
	return nil
}

type classifier struct {
	read    reader
	labels  []string
	problem nn.Problem
}

func (c classifier) Labels() []string { return c.labels }

func (c classifier) Classify(ctx context.Context, texts ...string) ([]Windows, error) {
	return c.classify(ctx, singles(texts), false)
}

func (c classifier) ClassifyPairs(ctx context.Context, pairs ...Pair) ([]Windows, error) {
	return c.classify(ctx, pairs, true)
}

func (c classifier) classify(ctx context.Context, items []Pair, paired bool) ([]Windows, error) {
	results, err := c.read(ctx, items, paired)
	if err != nil {
		return nil, err
	}
	all := make([]Windows, len(results))
	for i, readings := range results {
		for _, r := range readings {
			all[i] = append(all[i], Window{r.first.bytes, r.second.bytes, c.problem.Probabilities(r.values), r.values})
		}
	}
	return all, nil
}

type reranker struct{ classifier Classifier }

func (r reranker) Rerank(ctx context.Context, query string, texts ...string) ([]float32, error) {
	pairs := make([]Pair, len(texts))
	for i, text := range texts {
		pairs[i] = Pair{query, text}
	}
	all, err := r.classifier.ClassifyPairs(ctx, pairs...)
	if err != nil {
		return nil, err
	}
	scores := make([]float32, len(all))
	for i, windows := range all {
		scores[i] = windows.Highest(0).Scores[0]
	}
	return scores, nil
}
