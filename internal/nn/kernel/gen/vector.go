package main

import "math"

// A vector is a machine's name for a register or a constant.
type vector any

type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	maximum
	minimum
	and
	addInt
)

// A machine emits one instruction set, so that each vector routine is written once.
// Slices and scalars are named by their parameters.
type machine interface {
	constant(v float32) vector // read only
	scalar(name string) vector // the parameter in each lane
	clone(v vector) vector
	do(op operation, x, y vector) // x = x op y
	mulAdd(x, y, z vector)        // x = x*y + z
	toExponent(x vector)          // shifts each lane's low bits into its exponent

	loop(body func()) // steps through the slice x
	load(slice string) vector
	store(slice string, v vector)
	storeByte(slice string, v vector) // rounds, and adds zeroByte
	result(op operation, v vector)    // folds the lanes into the return value
}

var vectorRoutines = []struct {
	name, signature string
	emit            func(m machine)
}{
	{"add", "(x, y []float32)", func(m machine) {
		update(m, func(x vector) { m.do(add, x, m.load("y")) })
	}},
	{"scale", "(x []float32, factor float32)", func(m machine) {
		factor := m.scalar("factor")
		update(m, func(x vector) { m.do(multiply, x, factor) })
	}},
	{"affine", "(x, gain, bias []float32, factor float32)", func(m machine) {
		factor := m.scalar("factor")
		update(m, func(x vector) {
			m.do(multiply, x, factor)
			m.mulAdd(x, m.load("gain"), m.load("bias"))
		})
	}},
	{"round", "(x []float32, to []uint8, factor float32)", func(m machine) {
		factor := m.scalar("factor")
		m.loop(func() {
			x := m.load("x")
			m.do(multiply, x, factor)
			m.storeByte("to", x)
		})
	}},
	{"sum", "(x []float32) float32", func(m machine) {
		fold(m, add, 0, func(vector) {})
	}},
	{"largest", "(x []float32) float32", func(m machine) {
		fold(m, maximum, -math.MaxFloat32, func(vector) {})
	}},
	{"magnitude", "(x []float32) float32", func(m machine) {
		fold(m, maximum, 0, func(x vector) { m.do(and, x, m.constant(math.Float32frombits(math.MaxInt32))) })
	}},
	{"center", "(x []float32, mean float32) float32", func(m machine) {
		mean := m.scalar("mean")
		fold(m, add, 0, func(x vector) {
			m.do(subtract, x, mean)
			m.store("x", x)
			m.do(multiply, x, x)
		})
	}},
	{"exp", "(x []float32, shift, factor float32) float32", func(m machine) {
		shift, factor := m.scalar("shift"), m.scalar("factor")
		m.do(multiply, factor, m.constant(math.Log2E))
		fold(m, add, 0, func(x vector) {
			m.do(subtract, x, shift)
			m.do(multiply, x, factor)
			exp2(m, x)
			m.store("x", x)
		})
	}},
	// A minimax fit of logit(Φ(x))/x, which puts the result within 1e-6 of x*Φ(x).
	{"gelu", "(x []float32)", gelu(
		3.55792351e-09, -2.64725528e-07, 7.90623086e-06, -0.000110265957, -6.69256683e-05, 0.0726694305, 1.5957681)},
	// Exact, since (1 + tanh(u))/2 is sigmoid(2u).
	{"geluTanh", "(x []float32)", gelu(0.044715*2*math.Sqrt2/math.SqrtPi, 2*math.Sqrt2/math.SqrtPi)},
}

// update changes each element of x in place.
func update(m machine, change func(x vector)) {
	m.loop(func() {
		x := m.load("x")
		change(x)
		m.store("x", x)
	})
}

// fold returns op over the elements of x, each changed first.
func fold(m machine, op operation, start float32, change func(x vector)) {
	total := m.clone(m.constant(start))
	m.loop(func() {
		x := m.load("x")
		change(x)
		m.do(op, total, x)
	})
	m.result(op, total)
}

// gelu emits x * sigmoid(x * p(x²)) for the polynomial p.
func gelu(p ...float64) func(machine) {
	return func(m machine) {
		update(m, func(x vector) {
			square := m.clone(x)
			m.do(multiply, square, x)
			m.do(minimum, square, m.constant(36)) // past 6 the sigmoid is flat, and the fit ends
			e := polynomial(m, square, -math.Log2E, p...)
			m.do(multiply, e, x)
			m.do(minimum, e, m.constant(exponentLimit))
			exp2(m, e)
			m.do(add, e, m.constant(1))
			m.do(divide, x, e)
		})
	}
}

// exponentLimit keeps powers of two, and their products with activations, clear of the slow subnormals.
const exponentLimit = 80

// exp2 raises 2 to the power x, which is at most exponentLimit, with a relative error of 2e-7.
func exp2(m machine, x vector) {
	// Adding this leaves the nearest integer in a float's low bits.
	rounder := m.constant(3 << 22)
	m.do(maximum, x, m.constant(-exponentLimit))
	whole := m.clone(x)
	m.do(add, whole, rounder)
	nearest := m.clone(whole)
	m.do(subtract, nearest, rounder)
	m.do(subtract, x, nearest)
	power := polynomial(m, x, 1, 0.00132186823, 0.00967171651, 0.0555089316, 0.240222377, 0.693146856)
	m.mulAdd(x, power, m.constant(1))
	m.toExponent(whole)
	m.do(addInt, x, whole)
}

// polynomial evaluates factor*p(x), given p's coefficients from the highest power down.
func polynomial(m machine, x vector, factor float64, p ...float64) vector {
	y := m.clone(m.constant(float32(factor * p[0])))
	for _, c := range p[1:] {
		m.mulAdd(y, x, m.constant(float32(factor*c)))
	}
	return y
}
