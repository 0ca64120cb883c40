package topic

import (
	"context"
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
)

const (
	steps     = 80
	firstRate = 4
	momentum  = 0.9
	// penalty is on the squared weights, against a loss in which each topic counts as one example.
	penalty = 0.002
	// sharpness turns centres into the first guess at the weights.
	sharpness = 10
)

// regress fits a multinomial logistic regression by Nesterov's method, and returns a row of weights
// for each topic. It tells close topics apart better than their centres do. Nothing in it is random.
func regress(ctx context.Context, groups [][][]float32, centres [][]float32) ([][]float32, error) {
	width := len(centres[0])
	loss := newLoss(groups, width)
	weights := slices.Concat(centres...)
	kernel.Scale(weights, sharpness)
	velocity, gradient := make([]float32, len(weights)), make([]float32, len(weights))
	ahead, rate, lowest := slices.Clone(weights), float32(firstRate), math.Inf(1)
	best := slices.Clone(weights)
	for range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		value := loss.at(ahead, gradient)
		if value > 1.05*lowest { // the step is too long for these vectors
			copy(weights, best)
			copy(ahead, best)
			clear(velocity)
			rate /= 2
			continue
		} else if value < lowest {
			lowest = value
			copy(best, ahead)
		}
		for i := range weights {
			velocity[i] = momentum*velocity[i] - rate*gradient[i]
			weights[i] += velocity[i]
			ahead[i] = weights[i] + momentum*velocity[i]
		}
	}
	return slices.Collect(slices.Chunk(best, width)), nil
}

// loss is the penalised cross-entropy of the examples.
type loss struct {
	sizes   []int
	width   int
	rows    kernel.Weights // the examples, one to a row
	columns kernel.Weights // and one to a column
	// logits has a row for each topic and a column for each example.
	logits  kernel.Matrix
	scratch kernel.Scratch
}

func newLoss(groups [][][]float32, width int) *loss {
	l := &loss{width: width}
	for _, group := range groups {
		l.sizes = append(l.sizes, len(group))
	}
	all := kernel.Dense(slices.Concat(slices.Concat(groups...)...), width)
	l.rows.Pack(all)
	l.columns.PackTransposed(all)
	l.logits.Resize(len(groups), all.Rows)
	return l
}

// at returns the loss at the given weights, and writes its gradient.
func (l *loss) at(weights, gradient []float32) (sum float64) {
	l.scratch.Mul(l.logits, kernel.Dense(weights, l.width), &l.columns, nil)
	example, shares := 0, make([]float32, len(l.sizes))
	for topic, size := range l.sizes {
		for range size {
			column := l.logits.Data[example:]
			for k := range shares {
				shares[k] = column[k*l.logits.Stride]
			}
			kernel.Softmax(shares, 1)
			sum -= math.Log(float64(shares[topic])) / float64(size)
			shares[topic]--
			for k, share := range shares {
				column[k*l.logits.Stride] = share / float32(size)
			}
			example++
		}
	}
	l.scratch.Mul(kernel.Dense(gradient, l.width), l.logits, &l.rows, nil)
	for i, w := range weights {
		gradient[i] += penalty * w
		sum += penalty / 2 * float64(w*w)
	}
	return sum
}
