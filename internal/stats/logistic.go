package stats

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Logistic is a logistic regression.
type Logistic struct {
	Bias    float64   `json:"bias"`
	Weights []float64 `json:"weights"`
}

// Chance is the predicted chance of a positive.
func (l Logistic) Chance(features []float64) float64 {
	return 1 / (1 + math.Exp(-l.Bias-floats.Dot(l.Weights, features)))
}

// ErrOneClass says that the rows to learn from are all positive or all negative.
var ErrOneClass = errors.New("the rows are all of one class")

// FitLogistic minimises the log loss plus penalty/2 times the squared weights, by Newton's method.
// The penalty must be above zero.
func FitLogistic(features [][]float64, positive []bool, counts Counts, penalty float64) (Logistic, error) {
	if c := Confuse(positive, positive, counts); c.Positives == 0 || c.Negatives == 0 {
		return Logistic{}, ErrOneClass
	}
	width := len(features[0]) + 1
	model := func(at []float64) Logistic { return Logistic{at[0], at[1:]} }
	loss := func(at []float64) float64 {
		sum := penalty / 2 * floats.Dot(at[1:], at[1:])
		for row, x := range features {
			against := at[0] + floats.Dot(at[1:], x)
			if positive[row] {
				against = -against
			}
			sum += counts.of(row) * (max(against, 0) + math.Log1p(math.Exp(-math.Abs(against))))
		}
		return sum
	}
	at, x := make([]float64, width), mat.NewVecDense(width, nil)
	for range 100 {
		gradient, curvature := mat.NewVecDense(width, nil), mat.NewSymDense(width, nil)
		for i := 1; i < width; i++ {
			gradient.SetVec(i, penalty*at[i])
			curvature.SetSym(i, i, penalty)
		}
		for row := range features {
			x.SetVec(0, 1)
			copy(x.RawVector().Data[1:], features[row])
			chance := model(at).Chance(features[row])
			excess := chance
			if positive[row] {
				excess--
			}
			gradient.AddScaledVec(gradient, counts.of(row)*excess, x)
			curvature.SymRankOne(curvature, counts.of(row)*chance*(1-chance), x)
		}
		var step mat.VecDense
		if err := step.SolveVec(curvature, gradient); err != nil {
			return Logistic{}, err
		}
		// A full step can overshoot where the classes are nearly apart.
		before, next := loss(at), slices.Clone(at)
		for length := 1.0; length > 1e-6; length /= 2 {
			if loss(floats.AddScaledTo(next, at, -length, step.RawVector().Data)) <= before {
				break
			}
		}
		if at = next; mat.Norm(&step, math.Inf(1)) < 1e-7 {
			break
		}
	}
	return model(at), nil
}
