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
}

const (
	epochs = 80
	warmUp = 10 // epochs that are left out of the average
	rate   = 0.15
	// generalRate is for features made of concepts, which should do most of the work.
	generalRate = 3 * rate
	decay       = 0.3  // of every weight, in each epoch
	bias        = -3.0 // fixed, so that a sentence of unknown words is harmless
	// dropout hides features at random, so that no verdict rests on one word.
	dropout = 0.25
)

// fitDirect is logistic regression on each text's highest window, by averaged gradient descent.
func fitDirect(bags []bag) direct.Model {
	random := rand.New(rand.NewPCG(1, 2))
	weights, average := make([]float64, direct.Features), make([]float64, direct.Features)
	var kept []uint32
	for epoch := range epochs {
		for _, i := range random.Perm(len(bags)) {
			b := bags[i]
			if len(b.windows) == 0 {
				continue
			}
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
				if direct.IsGeneral(f) {
					weights[f] += generalRate * step
				} else {
					weights[f] += rate * step
				}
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
