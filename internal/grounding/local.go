package grounding

import (
	"context"
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"sync"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/stats"
)

// DefaultThreshold is the least score at which an answer passes.
const DefaultThreshold = 0.5

// Local scores each sentence of an answer against the few sentences of the context that account
// for it best. The NLI model reads only those, so its cost does not grow with the context.
type Local struct {
	NLI *NLI
	// Embedder, if set, helps to tell which claims bear on a question that is a focus.
	Embedder models.Embedder
}

// Score implements [Strategy].
func (l Local) Score(ctx context.Context, in Input) (Result, error) {
	readings, cost, err := l.Read(ctx, in)
	if err != nil {
		return Result{Cost: cost}, err
	}
	result := builtIn().Judge(readings)
	result.Cost = cost
	return result, nil
}

// Reading is a claim with its evidence and measurements, before they are weighed.
type Reading struct {
	Claim    Claim
	Features []float64
	verdict  Inference
	// quoted says that the claim is supported whatever its features weigh, and vetoed that it is not.
	quoted, vetoed bool
}

// Read measures each claim of an answer.
func (l Local) Read(ctx context.Context, in Input) (readings []Reading, cost Cost, err error) {
	if err := in.fits(); err != nil {
		return nil, cost, err
	}
	s := newSource(in.Context)
	claims := assertions(s.lexicon, in.Question, in.Answer)
	question := s.lexicon.words(tidy(in.Question))
	if in.Focus && len(question) > 0 {
		if claims, err = l.focus(ctx, in.Question, question, claims); err != nil {
			return nil, cost, err
		}
	}
	evidence, verdicts := make([][]int32, len(claims)), make([]Inference, len(claims))
	var pairs []models.Pair
	var asked []int
	for i, claim := range claims {
		if err := ctx.Err(); err != nil {
			return nil, cost, err
		}
		evidence[i] = s.evidence(claim.words)
		switch {
		case len(evidence[i]) == 0:
			verdicts[i] = Inference{0, -5}
		case copies(claim.words, s.lines[evidence[i][0]].words):
			verdicts[i] = verbatim
		default:
			pairs, asked = append(pairs, models.Pair{First: s.premise(evidence[i]), Second: claim.plain}), append(asked, i)
		}
	}
	inferred, err := l.NLI.compareDistinct(ctx, &cost, pairs)
	if err != nil {
		return nil, cost, err
	}
	for k, i := range asked {
		verdicts[i] = inferred[k]
	}
	for i, claim := range claims {
		if claim.denied {
			verdicts[i] = verdicts[i].negated()
		}
		r := Reading{Claim: Claim{Text: in.Answer[claim.span.Start:claim.span.End], Span: claim.span}, verdict: verdicts[i]}
		r.Claim.Evidence, r.Claim.Passages = s.quote(evidence[i])
		m := s.match(claim, evidence[i])
		r.Features, r.quoted, r.vetoed = m.features(r.verdict), m.quotes(r.verdict), m.plainlyUnsupported(r.verdict)
		if claim.denied && r.verdict.Entailment() < 0.5 { // its words are the question's, and say nothing for "no"
			r.vetoed = true
		}
		readings = append(readings, r)
	}
	return readings, cost, nil
}

// copies reports whether a claim is a whole sentence of the source. A part of one is not enough:
// what was cut may have been "It is not true that".
func copies(claim, line []word) bool {
	return slices.EqualFunc(claim, line, func(a, b word) bool { return a.stem == b.stem })
}

// Weights turn a claim's features into its support.
type Weights stats.Logistic

// fitted is written by bench/score; see CARD.md.
//
//go:embed weights.json
var fitted []byte

var builtIn = sync.OnceValue(func() (w Weights) {
	if err := json.Unmarshal(fitted, &w); err != nil {
		panic("grounding: weights.json: " + err.Error())
	}
	return w
})

// vetoedSupport is the most support that a plainly unsupported claim keeps. It is low enough for
// one such claim to fail an answer of any length.
const vetoedSupport = 0.2

// Judge weighs the readings of one answer.
func (w Weights) Judge(readings []Reading) Result {
	if len(readings) == 0 {
		return noClaims(Cost{})
	}
	claims := make([]Claim, len(readings))
	for i, r := range readings {
		claims[i] = r.Claim
		claims[i].Support = stats.Logistic(w).Chance(r.Features)
		if r.quoted {
			claims[i].Support = 1
		} else if r.vetoed {
			claims[i].Support *= vetoedSupport
		}
		claims[i].Label = labelFor(claims[i].Support, r.verdict.Contradiction())
	}
	return Result{Score: overall(claims), Claims: claims}
}

func labelFor(support, contradiction float64) Label {
	switch {
	case support >= DefaultThreshold:
		return Entailed
	case contradiction > 0.5:
		return Contradicted
	}
	return Neutral
}

// overall is the geometric mean of the mean support and the least, since a mean alone hides one bad
// sentence among many good ones.
func overall(claims []Claim) float64 {
	sum, least := 0.0, 1.0
	for _, claim := range claims {
		sum, least = sum+claim.Support, min(least, claim.Support)
	}
	return math.Sqrt(sum / float64(len(claims)) * least)
}

// focus keeps the claims that share a word with the question or are close to it in meaning. If
// none does it keeps all, so that a question never lets an answer go unchecked.
func (l Local) focus(ctx context.Context, question string, asked []word, claims []assertion) ([]assertion, error) {
	const near = 0.25
	var vectors [][]float32
	if l.Embedder != nil {
		texts := []string{question}
		for _, claim := range claims {
			texts = append(texts, claim.plain)
		}
		var err error
		if vectors, err = l.Embedder.Embed(ctx, texts...); err != nil {
			return nil, err
		}
	}
	var kept []assertion
	stems := stemsOf(asked)
	for i, claim := range claims {
		shares := slices.ContainsFunc(claim.words, func(w word) bool { return w.matters() && stems[w.stem] })
		if shares || vectors != nil && models.Similarity(vectors[0], vectors[i+1]) >= near {
			kept = append(kept, claim)
		}
	}
	if kept == nil {
		return claims, nil
	}
	return kept, nil
}
