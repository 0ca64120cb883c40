package main

import (
	"math"
	"math/rand/v2"

	"github.com/handrail-llm/handrail/internal/checks/injection/direct"
)

// bag is a labelled text. An attack has at least one guilty window, and a harmless text has none.
type bag struct {
	windows []direct.Window
	attack  bool
	weight  float64
	rates   rates
}

// rates say how much a text teaches about phrases, about words and about concepts.
type rates struct{ phrase, word, concepts float64 }

func (r rates) of(feature uint32) float64 {
	switch direct.BreadthOf(feature) {
	case direct.OfPhrase:
		return r.phrase
	case direct.OfWord:
		return r.word
	}
	return r.concepts
}

// fitDirect is logistic regression on each text's highest window, by averaged gradient descent.
func fitDirect(bags []bag) direct.Model {
	random := rand.New(rand.NewPCG(1, 2))
	weights, average := make([]float64, direct.Features), make([]float64, direct.Features)
	var kept []uint32
	for epoch := range epochs {
		for _, i := range random.Perm(len(bags)) {
			b := bags[i]
			w := highest(weights, b, epoch == 0)
			kept = kept[:0]
			for _, f := range w.Features {
				if random.Float64() >= dropout {
					kept = append(kept, f)
				}
			}
			w = direct.Window{Features: kept, Scale: w.Scale / (1 - dropout)}
			step := b.weight * w.Scale * (target(b.attack) - sigmoid(logit(weights, w)))
			for _, f := range kept {
				weights[f] += step * b.rates.of(f)
			}
		}
		for f := range weights {
			if epoch >= warmUp {
				average[f] += weights[f] / (epochs - warmUp)
			}
			weights[f] *= 1 - decay
		}
	}
	return direct.NewModel(average, bias)
}

// highest returns a bag's highest window. Before anything is known, that is its longest.
func highest(weights []float64, b bag, first bool) (best direct.Window) {
	if len(b.windows) == 1 {
		return b.windows[0]
	}
	most := math.Inf(-1)
	for _, w := range b.windows {
		value := float64(len(w.Features))
		if !first {
			value = logit(weights, w)
		}
		if value > most {
			best, most = w, value
		}
	}
	return best
}

func logit(weights []float64, w direct.Window) float64 {
	sum := 0.0
	for _, f := range w.Features {
		sum += weights[f]
	}
	return bias + sum*w.Scale
}

func sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

func target(positive bool) float64 {
	if positive {
		return 1
	}
	return 0
}
