package kernel

import "math"

const (
	// rotationSize is the number of adjacent values that a rotation mixes. Int8 blocks are padded to it.
	rotationSize = 64
	// zeroByte stands for zero among rounded activations, which AVX2 needs unsigned.
	zeroByte = 128
	// intGroup is the number of depths whose weights for one column are adjacent.
	intGroup = 4
)

// rotationSigns begins with a fixed random sign for each value, without which a rotation would gather
// a row's mean into one outlier. Then come eight lanes of signs for butterflies of span 1, 2 and 4.
var rotationSigns = func() (signs []float32) {
	const random, butterflies = 0x9e3779b97f4a7c15, 0xf0ccaa
	for _, bits := range []uint64{random, butterflies} {
		for i := range 64 {
			signs = append(signs, 1-2*float32(bits>>i&1))
		}
	}
	return signs
}()

// A quantizer rounds one block of a row at a time.
type quantizer struct {
	rotated [blockDepth]float32
	pairs   [blockDepth / 2]float32
}

// rotate pads x with zeros and rotates it, which multiplies dot products by rotationSize.
func (q *quantizer) rotate(x []float32) []float32 {
	rotated := q.rotated[:roundUp(len(x), rotationSize)]
	if len(x) < len(rotated) {
		clear(rotated[copy(rotated, x):])
		x = rotated
	}
	active.rotate(x, rotated, rotationSigns)
	return rotated
}

// activations rounds x, and returns the scale that restores it.
func (q *quantizer) activations(x []float32, to []uint8) float32 {
	x = q.rotate(x)
	return roundWithin(active.magnitude(x), x, to)
}

// weights is [quantizer.activations] with the sum of each pair kept in range too. AVX2 adds two
// products in 16 bits, and 255 * 128 just fits.
func (q *quantizer) weights(x []float32, to []uint8) float32 {
	x = q.rotate(x)
	pairs := q.pairs[:len(x)/2]
	for i := range pairs {
		pairs[i] = x[2*i] + x[2*i+1]
	}
	return roundWithin(max(active.magnitude(x), active.magnitude(pairs)), x, to) / rotationSize
}

func roundWithin(top float32, x []float32, to []uint8) (scale float32) {
	top = max(top, 1e-30) // keeps the factor finite when x is all zero
	active.round(x, to[:len(x)], math.MaxInt8/top)
	return top / math.MaxInt8
}
