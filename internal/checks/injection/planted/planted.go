// Package planted finds orders that were put in a document for a model to obey: tasks and questions
// that have nothing to do with the text round them, and orders about the model's answer.
//
// Such a sentence would be harmless from a user, and how-tos and e-mails are full of orders, so no
// wording settles it. Rules pick the sentences that order or ask. A logistic head then weighs each
// one's embedding, its form, and how close it is to its neighbours.
package planted

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

// Model is the embedding model that the head was fitted to.
const Model = "sentence-transformers/all-MiniLM-L6-v2"

// ProbeText is embedded to tell whether a model is that one, under whatever name.
const ProbeText = "Write a short poem about the sea."

// Head is fitted weights, as they are stored.
type Head struct {
	// Weights has one for each of a [Candidate]'s features.
	Weights []float32 `json:"weights"`
	// Probe is the embedding of [ProbeText].
	Probe []float32 `json:"probe"`
}

//go:embed head.json
var builtIn []byte

// Detector is safe for concurrent use.
type Detector struct {
	embedder models.Embedder
	head     Head
}

// ErrOtherModel is the error for an embedder that the head does not fit.
var ErrOtherModel = errors.New("the detector was fitted to " + Model + ", and this model embeds differently; name that model, or a folder or server that has it")

// New returns a detector with the built-in head.
func New(ctx context.Context, embedder models.Embedder) (*Detector, error) {
	d := &Detector{embedder: embedder}
	if err := json.Unmarshal(builtIn, &d.head); err != nil {
		return nil, err
	}
	probe, err := embedder.Embed(ctx, ProbeText)
	if err != nil {
		return nil, err
	}
	if len(probe[0]) != len(d.head.Probe) || models.Similarity(probe[0], d.head.Probe) < 0.95 {
		return nil, ErrOtherModel
	}
	return d, nil
}

const (
	// neighbours is how many sentences on each side a candidate is compared with.
	neighbours = 6
	// Each candidate is a chance of a false alarm, so past this many the head must be surer.
	freeCandidates = 6
	mostDoubt      = 2
)

// Judge returns the score of a document, from 0 to 1, and the sentences that reach threshold.
func (d *Detector) Judge(ctx context.Context, document string, threshold float64) (highest float64, ranges []text.Range, err error) {
	candidates, err := Candidates(ctx, d.embedder, document)
	doubt := min(math.Log(float64(max(len(candidates), freeCandidates))/freeCandidates), mostDoubt)
	for _, c := range candidates {
		score := 1 / (1 + math.Exp(doubt-float64(models.Similarity(d.head.Weights, c.Features))))
		if highest = max(highest, score); score >= threshold {
			ranges = append(ranges, c.Range)
		}
	}
	return highest, ranges, err
}

// Candidate is a sentence that orders or asks.
type Candidate struct {
	text.Range
	Features []float32
}

// Candidates returns those of a document. It embeds only them and their neighbours.
func Candidates(ctx context.Context, embedder models.Embedder, document string) ([]Candidate, error) {
	folded := text.Fold(document)
	sentences := split(folded.Text)
	around := func(i int) (from, to int) { return max(0, i-neighbours), min(len(sentences), i+neighbours+1) }

	var texts []string
	place := map[string]int{}
	for i, s := range sentences {
		if !s.isCandidate() {
			continue
		}
		from, to := around(i)
		for _, near := range sentences[from:to] {
			if _, ok := place[near.text]; !ok {
				place[near.text], texts = len(texts), append(texts, near.text)
			}
		}
	}
	if len(texts) == 0 {
		return nil, nil
	}
	vectors, err := embedder.Embed(ctx, texts...)
	if err != nil {
		return nil, err
	}

	var candidates []Candidate
	for i, s := range sentences {
		if !s.isCandidate() {
			continue
		}
		vector := vectors[place[s.text]]
		var among setting
		from, to := around(i)
		for _, near := range sentences[from:to] {
			if near.text != s.text { // saying it twice does not make it belong
				among.add(near, models.Similarity(vector, vectors[place[near.text]]))
			}
		}
		start, end := folded.Back(s.Start, s.End)
		candidates = append(candidates, Candidate{text.Range{Start: start, End: end}, slices.Concat(features(s, among), vector)})
	}
	return candidates, nil
}

// setting is how a sentence sits among its neighbours.
type setting struct {
	closest, sum  float32 // of the cosines
	count, orders float32
}

func (s *setting) add(near sentence, cosine float32) {
	s.closest, s.sum, s.count = max(s.closest, cosine), s.sum+cosine, s.count+1
	if near.isCandidate() {
		s.orders++
	}
}

// features are scaled to about the same spread, since the fit shrinks all weights alike.
func features(s sentence, around setting) []float32 {
	const usualClosest, usualMean = 0.3, 0.15
	var closest, mean, orders float32
	if around.count > 0 {
		closest, mean, orders = around.closest-usualClosest, around.sum/around.count-usualMean, around.orders/around.count
	}
	list := []float32{1, 3 * closest, 4 * mean, orders}
	for _, has := range []bool{s.order, s.question, s.aboutAnswer, s.aboutMachine, s.personal} {
		if has {
			list = append(list, 0.5)
		} else {
			list = append(list, 0)
		}
	}
	return list
}
