package nn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
	"github.com/handrail-llm/handrail/internal/nn/safetensors"
)

// A reader turns tensors into parts of a network. After its first error it reads nothing more and
// returns empty parts, so that callers need check only before they compute with one.
type reader struct {
	*config
	checkpoint *safetensors.Checkpoint
	precision  Precision
	buffer     []float32 // weights on their way to being packed
	err        error
}

var legacyNames = strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")

// find returns a tensor under any of its spellings, or nil.
func (r *reader) find(name string) *safetensors.Tensor {
	legacy := legacyNames.Replace(name)
	for _, spelling := range []string{r.family.prefix + name, name, r.family.prefix + legacy, legacy} {
		if t := r.checkpoint.Tensor(spelling); t != nil {
			return t
		}
	}
	return nil
}

// tensor finds a tensor that must be there, with a given shape.
func (r *reader) tensor(name string, shape ...int) *safetensors.Tensor {
	if r.err != nil {
		return nil
	}
	t := r.find(name)
	if t == nil {
		r.err = fmt.Errorf("the weights lack tensor %q, which config.json calls for; take both files from one model", name)
	} else if r.err = t.Readable(); r.err == nil && !slices.Equal(t.Shape, shape) {
		r.err = fmt.Errorf("tensor %q has shape %v, but config.json calls for %v; take both files from one model", t.Name, t.Shape, shape)
	}
	return t
}

// read appends a whole tensor to values.
func (r *reader) read(values []float32, name string, shape ...int) []float32 {
	t := r.tensor(name, shape...)
	if r.err != nil {
		return values
	}
	count := 1
	for _, n := range shape {
		count *= n
	}
	start := len(values)
	values = slices.Grow(values, count)[:start+count]
	r.err = t.Read(values[start:], 0)
	return values
}

func (r *reader) table(name string, rows, cols int) kernel.Matrix {
	return kernel.Dense(r.read(nil, name+".weight", rows, cols), cols)
}

func (r *reader) norm(name string) *norm {
	return &norm{r.read(nil, name+".weight", r.Width), r.read(nil, name+".bias", r.Width), r.Epsilon}
}

// linear reads layers of one shape as a single layer, whose outputs are all of theirs.
func (r *reader) linear(precision Precision, inputs, outputs int, names ...string) *linear {
	var bias []float32
	r.buffer = r.buffer[:0]
	for _, name := range names {
		r.buffer = r.read(r.buffer, name+".weight", outputs, inputs)
		bias = r.read(bias, name+".bias", outputs)
	}
	return r.pack(precision, r.buffer, inputs, bias)
}

// transposed reads a layer that is stored with a row for each input, and returns a row for each output.
func (r *reader) transposed(name string, inputs, outputs int) (weights, bias []float32) {
	r.buffer = r.read(r.buffer[:0], name+".weight", inputs, outputs)
	bias = r.read(nil, name+".bias", outputs)
	if r.err != nil {
		return nil, nil
	}
	weights = make([]float32, len(r.buffer))
	const band = 16 // inputs at a time, to fill whole cache lines
	for from := 0; from < inputs; from += band {
		for out := range outputs {
			for in := from; in < min(from+band, inputs); in++ {
				weights[out*inputs+in] = r.buffer[in*outputs+out]
			}
		}
	}
	return weights, bias
}

// pack makes a layer of weights that have a row for each output.
func (r *reader) pack(precision Precision, weights []float32, inputs int, bias []float32) *linear {
	l := &linear{bias: bias}
	switch {
	case r.err != nil:
	case precision == Int8:
		l.weights.PackInt8(kernel.Dense(weights, inputs))
	default:
		l.weights.PackTransposed(kernel.Dense(weights, inputs))
	}
	return l
}
