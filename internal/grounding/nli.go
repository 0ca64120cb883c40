package grounding

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

// DefaultModel is the NLI checkpoint that the built-in weights were fitted with.
const DefaultModel = "cross-encoder/nli-deberta-v3-small"

// NLI says whether one text follows from another.
type NLI struct {
	classifier models.Classifier
	// The labels' places. A model with two labels has no contradiction, which is then -1.
	entailment, contradiction int
}

// LoadNLI loads a checkpoint, which is [DefaultModel] unless the source names another.
func LoadNLI(ctx context.Context, library *models.Library, dir string, source models.Source) (*NLI, error) {
	source.Model = cmp.Or(source.Model, ModelName(source))
	classifier, err := library.Classifier(ctx, dir, source, models.ClassifierOptions{})
	if err != nil {
		return nil, err
	}
	return NewNLI(classifier)
}

// NewNLI finds the meaning of a classifier's labels from their names.
func NewNLI(classifier models.Classifier) (*NLI, error) {
	labels := classifier.Labels()
	place := func(names ...string) int {
		return slices.IndexFunc(labels, func(label string) bool { return slices.Contains(names, strings.ToLower(label)) })
	}
	n := &NLI{classifier, place("entailment", "entailed", "supported", "supports", "consistent"), place("contradiction", "contradicted", "refutes")}
	if n.entailment < 0 || len(labels) < 2 {
		return nil, fmt.Errorf("the model's labels are %s, and none means entailment; name an NLI model such as %s", strings.Join(labels, ", "), DefaultModel)
	}
	return n, nil
}

// Inference is the model's verdict on a pair, as the log odds of entailment against each other label.
type Inference struct{ overContradiction, overNeutral float64 }

// verbatim stands in for the model where a claim is a copy of a sentence.
var verbatim = Inference{8, 5}

// Entailment is the chance that the second text follows from the first.
func (i Inference) Entailment() float64 {
	return 1 / (1 + math.Exp(-i.overContradiction) + math.Exp(-i.overNeutral))
}

// Contradiction is the chance that they cannot both be true.
func (i Inference) Contradiction() float64 {
	return 1 / (1 + math.Exp(i.overContradiction) + math.Exp(i.overContradiction-i.overNeutral))
}

// negated is the verdict on the opposite claim.
func (i Inference) negated() Inference {
	return Inference{-i.overContradiction, i.overNeutral - i.overContradiction}
}

// Compare reads each pair, evidence first. Of a long one it takes the window that supports it most.
func (n *NLI) Compare(ctx context.Context, pairs ...models.Pair) ([]Inference, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	results, err := n.classifier.ClassifyPairs(ctx, pairs...)
	if err != nil {
		return nil, err
	}
	inferences := make([]Inference, len(results))
	for i, windows := range results {
		logits := windows.Highest(n.entailment).Logits
		rest := math.Inf(-1)
		for label, logit := range logits {
			if label != n.entailment && (label != n.contradiction || len(logits) == 2) {
				rest = max(rest, float64(logit))
			}
		}
		entailment := float64(logits[n.entailment])
		// Without a label of its own, contradiction is taken to be the rarer way not to follow.
		inferences[i] = Inference{entailment - rest + 2, entailment - rest}
		if n.contradiction >= 0 {
			inferences[i].overContradiction = entailment - float64(logits[n.contradiction])
		}
	}
	return inferences, nil
}

// compareDistinct is Compare that reads no pair twice, nor one whose texts are the same.
func (n *NLI) compareDistinct(ctx context.Context, cost *Cost, pairs []models.Pair) ([]Inference, error) {
	places := map[models.Pair]int{}
	var distinct []models.Pair
	for _, pair := range pairs {
		if _, seen := places[pair]; !seen && pair.First != pair.Second {
			places[pair], distinct = len(distinct), append(distinct, pair)
		}
	}
	inferred, err := n.Compare(ctx, distinct...)
	if err != nil {
		return nil, err
	}
	cost.Pairs += len(distinct)
	inferences := slices.Repeat([]Inference{verbatim}, len(pairs))
	for i, pair := range pairs {
		if at, read := places[pair]; read {
			inferences[i] = inferred[at]
		}
	}
	return inferences, nil
}

// ModelName names the checkpoint that [LoadNLI] would load, and is empty for a server's.
func ModelName(source models.Source) string {
	if source.Endpoint != "" {
		return ""
	}
	return cmp.Or(source.Model, DefaultModel)
}
