package kernel

import "math"

// split cuts x into the part that the active routines take and a tail for the portable ones.
func split(x []float32) (body, tail []float32) {
	n := len(x) &^ (vectorStep - 1)
	return x[:n], x[n:]
}

// Add adds y to x.
func Add(x, y []float32) {
	body, tail := split(x)
	active.add(body, y[:len(x)])
	portable.add(tail, y[len(body):])
}

// Scale multiplies x by factor.
func Scale(x []float32, factor float32) {
	body, tail := split(x)
	active.scale(body, factor)
	portable.scale(tail, factor)
}

// GELU applies the Gaussian error linear unit to x.
func GELU(x []float32) {
	body, tail := split(x)
	active.gelu(body)
	portable.gelu(tail)
}

// GELUTanh applies GPT-2's approximation of [GELU] to x.
func GELUTanh(x []float32) {
	body, tail := split(x)
	active.geluTanh(body)
	portable.geluTanh(tail)
}

// ReLU clears the negative values of x.
func ReLU(x []float32) {
	for i, v := range x {
		x[i] = max(v, 0)
	}
}

// Tanh applies the hyperbolic tangent to x.
func Tanh(x []float32) {
	for i, v := range x {
		x[i] = float32(math.Tanh(float64(v)))
	}
}

// Softmax replaces x by the softmax of x*factor, for a positive factor.
func Softmax(x []float32, factor float32) {
	_, sum := exponentiate(x, factor)
	Scale(x, 1/sum)
}

// LogSumExp returns the logarithm of the sum of the exponentials of x, which it overwrites.
func LogSumExp(x []float32) float32 {
	top, sum := exponentiate(x, 1)
	return top + float32(math.Log(float64(sum)))
}

func exponentiate(x []float32, factor float32) (top, sum float32) {
	body, tail := split(x)
	top = max(active.largest(body), portable.largest(tail))
	return top, active.exp(body, top, factor) + portable.exp(tail, top, factor)
}

// LayerNorm gives x a mean of 0 and a variance of 1, then applies gain and bias.
func LayerNorm(x, gain, bias []float32, epsilon float32) {
	body, tail := split(x)
	n := float32(len(x))
	mean := (active.sum(body) + portable.sum(tail)) / n
	variance := (active.center(body, mean) + portable.center(tail, mean)) / n
	factor := float32(1 / math.Sqrt(float64(variance+epsilon)))
	active.affine(body, gain[:len(x)], bias[:len(x)], factor)
	portable.affine(tail, gain[len(body):], bias[len(body):], factor)
}
