//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// remembering is a classifier that keeps its logits in a file, so that trying another feature or
// fit costs no inference. It is for one goroutine.
type remembering struct {
	models.Classifier
	file  *os.File
	known map[models.Pair][]float32
}

type remembered struct {
	models.Pair
	Logits []float32
}

func remember(classifier models.Classifier, path string) (*remembering, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	r := &remembering{classifier, file, map[models.Pair][]float32{}}
	for decoder := json.NewDecoder(file); ; {
		var line remembered
		if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		r.known[line.Pair] = line.Logits
	}
}

func (r *remembering) ClassifyPairs(ctx context.Context, pairs ...models.Pair) (all []models.Windows, err error) {
	const entailment = 1
	for _, pair := range pairs {
		if r.known[pair] == nil {
			read, err := r.Classifier.ClassifyPairs(ctx, pair)
			if err != nil {
				return nil, err
			}
			r.known[pair] = read[0].Highest(entailment).Logits
			if err := json.NewEncoder(r.file).Encode(remembered{pair, r.known[pair]}); err != nil {
				return nil, err
			}
		}
		all = append(all, models.Windows{{Logits: r.known[pair], Scores: nn.Softmax.Probabilities(r.known[pair])}})
	}
	return all, nil
}
