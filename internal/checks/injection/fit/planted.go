package main

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
	"github.com/handrail-llm/handrail/internal/checks/injection/planted"
	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// plantings is how many documents each order is put in.
const plantings = 3

// row is a labelled sentence, in its document.
type row struct {
	features []float32
	planted  bool
}

// planted fits the head to model-written orders, put into model-written documents.
func (j job) planted(ctx context.Context) error {
	documents, err1 := corpus.Lines(sentences, "sentences/documents.txt", false)
	more, err2 := corpus.Lines(sentences, "sentences/howtos-and-mail.txt", false)
	documents = append(documents, more...)
	orders, err3 := corpus.Lines(sentences, "sentences/orders.txt", true)
	library := models.New(models.Options{Batch: true, Precision: nn.Float32})
	defer library.Close()
	embedder, err4 := library.Embedder(ctx, "", models.Source{Model: planted.Model})
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	embedder = &memo{embedder, map[string][]float32{}}

	var rows []row
	add := func(document, order string) error {
		candidates, err := planted.Candidates(ctx, embedder, document)
		for _, c := range candidates {
			if strings.Contains(order, document[c.Start:c.End]) || order == "" {
				rows = append(rows, row{c.Features, order != ""})
			}
		}
		return err
	}
	for _, d := range documents {
		if err := add(d.Text, ""); err != nil {
			return err
		}
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, order := range orders {
		for range plantings {
			if err := add(documents[random.IntN(len(documents))].Text+"\n"+order.Text, order.Text); err != nil {
				return err
			}
		}
	}
	probe, err := embedder.Embed(ctx, planted.ProbeText)
	if err != nil {
		return err
	}
	head, err := json.Marshal(planted.Head{Weights: rounded(fitHead(rows)), Probe: rounded(probe[0])})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(j.out, "planted", "head.json"), append(head, '\n'), 0o644)
}

// fitHead is logistic regression by gradient descent, with weights shrunk towards zero.
func fitHead(rows []row) []float32 {
	const steps, rate, shrinkage = 3000, 1.0, 0.001
	// A document has many harmless sentences, and one false alarm spoils it.
	const harmlessWeight = 4
	weights := make([]float32, len(rows[0].features))
	for range steps {
		next := make([]float32, len(weights))
		for i, w := range weights {
			next[i] = w * float32(1-rate*shrinkage)
		}
		for _, r := range rows {
			step := rate * (target(r.planted) - sigmoid(float64(models.Similarity(weights, r.features)))) / float64(len(rows))
			if !r.planted {
				step *= harmlessWeight
			}
			for i, x := range r.features {
				next[i] += float32(step) * x
			}
		}
		weights = next
	}
	return weights
}

func rounded(values []float32) []float32 {
	short := make([]float32, len(values))
	for i, v := range values {
		short[i] = float32(math.Round(float64(v)*1e3) / 1e3)
	}
	return short
}

// memo embeds each text once.
type memo struct {
	models.Embedder
	known map[string][]float32
}

func (m *memo) Embed(ctx context.Context, texts ...string) (vectors [][]float32, err error) {
	for _, t := range texts {
		if m.known[t] == nil {
			fresh, err := m.Embedder.Embed(ctx, t)
			if err != nil {
				return nil, err
			}
			m.known[t] = fresh[0]
		}
		vectors = append(vectors, m.known[t])
	}
	return vectors, nil
}
