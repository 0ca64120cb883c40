package nn

import (
	"fmt"
	"math"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
)

// scratch is the working memory of one call.
type scratch struct {
	kernel.Scratch
	state kernel.Matrix // a row for each token, passed from layer to layer
	step  kernel.Matrix // a step's normalised input, and then its output

	queries, keyValues, scores, context kernel.Matrix
	keys, values                        kernel.Weights // of one head
	byQuery, byKey                      kernel.Matrix  // scores against distances
	inner, convolved                    kernel.Matrix
}

// linear is a dense layer.
type linear struct {
	weights    kernel.Weights
	bias       []float32  // may be nil
	activation activation // may be nil
}

func (l *linear) apply(s *scratch, out *kernel.Matrix, in kernel.Matrix) {
	out.Resize(in.Rows, l.weights.Cols())
	s.Mul(*out, in, &l.weights, l.bias)
	if l.activation != nil {
		for i := range out.Rows {
			l.activation(out.Row(i))
		}
	}
}

type norm struct {
	gain, bias []float32
	epsilon    float32
}

func (n *norm) apply(m kernel.Matrix) {
	for i := range m.Rows {
		kernel.LayerNorm(m.Row(i), n.gain, n.bias, n.epsilon)
	}
}

// layer is one transformer block: an attention step and a feed-forward step, each added to the state.
type layer struct {
	attention
	mix, expand, contract *linear
	attentionNorm, ffNorm *norm
	normFirst             bool
}

func (r *reader) layer(index int, distances *distances) *layer {
	f, width := r.family, r.Width
	prefix := fmt.Sprintf(f.layer, index)
	dense := func(name string, inputs, outputs int) *linear {
		if f.decoder {
			weights, bias := r.transposed(prefix+name, inputs, outputs)
			return r.pack(r.precision, weights, inputs, bias)
		}
		return r.linear(r.precision, inputs, outputs, prefix+name)
	}
	l := &layer{
		attention: attention{heads: r.Heads, scale: r.attentionScale(index), causal: f.decoder},
		mix:       dense(f.mix, width, width), expand: dense(f.expand, width, r.Inner), contract: dense(f.contract, r.Inner, width),
		attentionNorm: r.norm(prefix + f.attentionNorm), ffNorm: r.norm(prefix + f.ffNorm), normFirst: f.decoder,
	}
	l.expand.activation = activations[r.Activation]
	if !f.decoder {
		l.query = dense(f.query, width, width)
		l.keyValue = r.linear(r.precision, width, width, prefix+f.key, prefix+f.value)
	} else if weights, bias := r.transposed(prefix+f.query, width, 3*width); r.err == nil {
		l.query = r.pack(r.precision, weights[:width*width], width, bias[:width])
		l.keyValue = r.pack(r.precision, weights[width*width:], width, bias[width:])
	}
	if distances != nil {
		l.relative = r.relative(prefix, distances)
	}
	return l
}

func (c *config) attentionScale(layer int) float32 {
	scale := 1.0
	if c.ScaleByWidth {
		scale /= math.Sqrt(float64(c.Width / c.Heads * c.scoreTerms()))
	}
	if c.ScaleByLayer {
		scale /= float64(layer + 1)
	}
	return float32(scale)
}

// apply advances s.state and keeps only its first rows, though those attend to all.
func (l *layer) apply(s *scratch, rows int) {
	l.attend(s, l.enter(s, l.attentionNorm), rows)
	s.state.Rows = rows
	l.mix.apply(s, &s.step, s.context)
	l.leave(s, l.attentionNorm)

	l.expand.apply(s, &s.inner, l.enter(s, l.ffNorm))
	l.contract.apply(s, &s.step, s.inner)
	l.leave(s, l.ffNorm)
}

// enter returns a step's input.
func (l *layer) enter(s *scratch, n *norm) kernel.Matrix {
	if !l.normFirst {
		return s.state
	}
	s.step.Resize(s.state.Rows, s.state.Cols)
	copy(s.step.Data, s.state.Data)
	n.apply(s.step)
	return s.step
}

// leave adds a step's output to the state.
func (l *layer) leave(s *scratch, n *norm) {
	addRows(s.state, s.step)
	if !l.normFirst {
		n.apply(s.state)
	}
}

func addRows(to, from kernel.Matrix) {
	for i := range to.Rows {
		kernel.Add(to.Row(i), from.Row(i))
	}
}
