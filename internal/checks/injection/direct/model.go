package direct

import (
	_ "embed"
	"encoding/binary"
	"math"
)

// Model is fitted weights as they are stored: a signed byte for each feature, then the size of
// one step and the bias, as little-endian float32. It is used in place, so there is nothing to load.
type Model string

//go:embed weights.bin
var builtIn string

// BuiltIn returns the model that the fit command made.
func BuiltIn() Model { return Model(builtIn) }

// NewModel rounds the weights of all [Features] to a model.
func NewModel(weights []float64, bias float64) Model {
	step := math.SmallestNonzeroFloat32
	for _, w := range weights {
		step = max(step, math.Abs(w)/math.MaxInt8)
	}
	stored := make([]byte, Features, Features+8)
	for i, w := range weights {
		stored[i] = byte(int8(math.Round(w / step)))
	}
	stored = binary.LittleEndian.AppendUint32(stored, math.Float32bits(float32(step)))
	return Model(binary.LittleEndian.AppendUint32(stored, math.Float32bits(float32(bias))))
}

func (m Model) sum(features []uint32) (steps int) {
	weights := m[:Features]
	for _, f := range features {
		steps += int(int8(weights[f%Features]))
	}
	return steps
}

func (m Model) logit(w window) float64 {
	return m.number(1) + m.number(0)*float64(w.sum)*damping(w.words)
}

func (m Model) number(i int) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32([]byte(m[Features+4*i:][:4]))))
}
