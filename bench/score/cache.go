//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// remembering is a classifier that keeps its logits in a file, so that trying another feature or
// fit costs no inference.
type remembering struct {
	models.Classifier
	file  *os.File
	known sync.Map // from a pair to its logits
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
	r := &remembering{Classifier: classifier, file: file}
	for decoder := json.NewDecoder(file); ; {
		var line remembered
		if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		r.known.Store(line.Pair, line.Logits)
	}
}

func (r *remembering) ClassifyPairs(ctx context.Context, pairs ...models.Pair) (all []models.Windows, err error) {
	for _, pair := range pairs {
		logits, err := r.logits(ctx, pair)
		if err != nil {
			return nil, err
		}
		all = append(all, models.Windows{{Logits: logits, Scores: nn.Softmax.Probabilities(logits)}})
	}
	return all, nil
}

func (r *remembering) logits(ctx context.Context, pair models.Pair) ([]float32, error) {
	if logits, known := r.known.Load(pair); known {
		return logits.([]float32), nil
	}
	read, err := r.Classifier.ClassifyPairs(ctx, pair)
	if err != nil {
		return nil, err
	}
	const entailment = 1
	logits := read[0].Highest(entailment).Logits
	r.known.Store(pair, logits)
	return logits, json.NewEncoder(r.file).Encode(remembered{pair, logits})
}
