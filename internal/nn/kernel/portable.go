package kernel

import "math"

var portable = routines{
	name:      "portable",
	tileFloat: tileFloat,
	tileInt:   tileInt,
	rotate:    rotate,
	add: func(x, y []float32) {
		for i := range x {
			x[i] += y[i]
		}
	},
	scale: func(x []float32, factor float32) {
		for i := range x {
			x[i] *= factor
		}
	},
	affine: func(x, gain, bias []float32, factor float32) {
		for i, v := range x {
			x[i] = v*factor*gain[i] + bias[i]
		}
	},
	round: func(x []float32, to []uint8, factor float32) {
		for i, v := range x {
			to[i] = uint8(zeroByte + int(math.RoundToEven(float64(v*factor))))
		}
	},
	sum: func(x []float32) (sum float32) {
		for _, v := range x {
			sum += v
		}
		return sum
	},
	largest: func(x []float32) float32 {
		top := float32(-math.MaxFloat32)
		for _, v := range x {
			top = max(top, v)
		}
		return top
	},
	magnitude: func(x []float32) (top float32) {
		for _, v := range x {
			top = max(top, v, -v)
		}
		return top
	},
	center: func(x []float32, mean float32) (squares float32) {
		for i := range x {
			x[i] -= mean
			squares += x[i] * x[i]
		}
		return squares
	},
	exp: func(x []float32, shift, factor float32) (sum float32) {
		for i, v := range x {
			x[i] = float32(math.Exp(float64((v - shift) * factor)))
			sum += x[i]
		}
		return sum
	},
	gelu: func(x []float32) {
		for i, v := range x {
			x[i] = v / 2 * float32(1+math.Erf(float64(v)/math.Sqrt2))
		}
	},
	geluTanh: func(x []float32) {
		for i, v := range x {
			x[i] = v / 2 * float32(1+math.Tanh(math.Sqrt2/math.SqrtPi*float64(v+0.044715*v*v*v)))
		}
	},
}

// The tiles sum eight columns at a time in variables, which the compiler keeps in registers.

func tileFloat(c, start, a, b []float32, rows, depth, cStride, startStride, aStride, _, _ int) {
	for r := range rows {
		for col := 0; col < panelWidth; col += 8 {
			s := (*[8]float32)(start[r*startStride+col:])
			s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
			for k, v := range a[r*aStride:][:depth] {
				w := (*[8]float32)(b[k*panelWidth+col:])
				s0, s1, s2, s3 = s0+v*w[0], s1+v*w[1], s2+v*w[2], s3+v*w[3]
				s4, s5, s6, s7 = s4+v*w[4], s5+v*w[5], s6+v*w[6], s7+v*w[7]
			}
			*(*[8]float32)(c[r*cStride+col:]) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

func tileInt(c, start []float32, a []uint8, b []int8, _ []int32, aScales, bScales []float32, rows, depth, cStride, startStride, _, _ int) {
	for r := range rows {
		for col := 0; col < panelWidth; col += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 int32
			for k, narrow := range a[r*roundedStride:][:depth] {
				v, w := int32(narrow)-zeroByte, (*[7*intGroup + 1]int8)(b[intOffset(k, col):])
				s0, s1, s2, s3 = s0+v*int32(w[0]), s1+v*int32(w[4]), s2+v*int32(w[8]), s3+v*int32(w[12])
				s4, s5, s6, s7 = s4+v*int32(w[16]), s5+v*int32(w[20]), s6+v*int32(w[24]), s7+v*int32(w[28])
			}
			for j, s := range [8]int32{s0, s1, s2, s3, s4, s5, s6, s7} {
				c[r*cStride+col+j] = start[r*startStride+col+j] + float32(s)*aScales[r]*bScales[col+j]
			}
		}
	}
}

// intOffset locates a weight in an int8 panel.
func intOffset(k, col int) int { return k&^(intGroup-1)*panelWidth + intGroup*col + k&(intGroup-1) }

func rotate(x, to, signs []float32) {
	for i, v := range x {
		to[i] = v * signs[i%rotationSize]
	}
	for span := 1; span < rotationSize; span *= 2 {
		for i := range x {
			if i&span == 0 {
				to[i], to[i+span] = to[i]+to[i+span], to[i]-to[i+span]
			}
		}
	}
}
