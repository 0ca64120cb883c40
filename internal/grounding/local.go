package grounding

import (
	"context"
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

// DefaultThreshold is the least score at which an answer passes.
const DefaultThreshold = 0.5

// Local scores each sentence of an answer against the few sentences of the context that account
// for it best. The NLI model reads only those, so its cost does not grow with the context.
type Local struct {
	NLI *NLI
}

// Score implements [Strategy].
func (l Local) Score(ctx context.Context, in Input) (Result, error) {
	readings, cost, err := l.Read(ctx, in)
	if err != nil {
		return Result{Cost: cost}, err
	}
	result := builtIn.Judge(readings)
	result.Cost = cost
	return result, nil
}

// Reading is a claim with its evidence and measurements, before they are weighed.
type Reading struct {
	Claim    Claim
	Features []float64
	verdict  inference
}

// Read measures each claim of an answer.
func (l Local) Read(ctx context.Context, in Input) (readings []Reading, cost Cost, err error) {
	if err := in.fits(); err != nil {
		return nil, cost, err
	}
	s := newSource(in.Context)
	claims := assertions(s.lexicon, in.Question, in.Answer)
	evidence, verdicts := make([][]int32, len(claims)), make([]inference, len(claims))
	var pairs []models.Pair
	var asked []int
	for i, claim := range claims {
		if err := ctx.Err(); err != nil {
			return nil, cost, err
		}
		evidence[i] = s.evidence(claim.words)
		switch {
		case len(evidence[i]) == 0:
			verdicts[i] = inference{0, -5}
		case copies(claim.words, s.lines[evidence[i][0]].words):
			verdicts[i] = verbatim
		default:
			pairs, asked = append(pairs, models.Pair{First: s.premise(evidence[i]), Second: claim.plain}), append(asked, i)
		}
	}
	inferred, err := l.NLI.infer(ctx, pairs)
	if err != nil {
		return nil, cost, err
	}
	for k, i := range asked {
		verdicts[i] = inferred[k]
	}
	question := s.lexicon.words(tidy(in.Question))
	for i, claim := range claims {
		if claim.denied {
			verdicts[i] = verdicts[i].negated()
		}
		r := Reading{Claim: Claim{Text: in.Answer[claim.span.Start:claim.span.End], Span: claim.span}, verdict: verdicts[i]}
		r.Claim.Evidence, r.Claim.Passages = s.quote(evidence[i])
		r.Features = measure(s, question, claim, evidence[i], verdicts[i])
		readings = append(readings, r)
	}
	return readings, Cost{Pairs: len(pairs)}, nil
}

// copies reports whether a claim is a whole sentence of the source. A part of one is not enough:
// what was cut may have been "It is not true that".
func copies(claim, line []word) bool {
	return slices.EqualFunc(claim, line, func(a, b word) bool { return a.stem == b.stem })
}

// Weights turn a claim's features into its support, by logistic regression. The first is the bias.
type Weights []float64

var builtIn = Weights{-0.49, 1.06, 0.52, -1.47, -1.56}

// Judge weighs the readings of one answer.
func (w Weights) Judge(readings []Reading) Result {
	if len(readings) == 0 {
		return noClaims(Cost{})
	}
	var result Result
	sum, least := 0.0, 1.0
	for _, r := range readings {
		logit := w[0]
		for i, feature := range r.Features {
			logit += w[i+1] * feature
		}
		claim := r.Claim
		claim.Support, claim.Label = 1/(1+math.Exp(-logit)), Entailed
		if claim.Support < DefaultThreshold {
			if claim.Label = Neutral; r.verdict.contradiction() > 0.5 {
				claim.Label = Contradicted
			}
		}
		result.Claims = append(result.Claims, claim)
		sum, least = sum+claim.Support, min(least, claim.Support)
	}
	result.Score = (sum/float64(len(readings)) + least) / 2
	return result
}
