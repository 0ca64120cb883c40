// Package kernel holds the arithmetic of a transformer: matrix products in float32 and int8,
// activations, softmax and layer normalisation.
//
// Each routine has a portable form in Go, which defines it, and forms for AVX2 and NEON that the
// program in gen writes. The products have a form for AVX-512 too. The build tag purego leaves the assembly out.
//
// # Products
//
// The right-hand matrix is packed once into [Weights]: blocks of at most 512 rows, each cut into
// panels of 16 columns that lie whole in memory. A tile routine walks a panel once for each tile of
// up to 6x16 outputs (12x16 with AVX-512), whose sums stay in registers, and meanwhile prefetches the next panel.
//
// # Int8
//
// Weights are rounded with a scale for each column of each block, and activations with one for each
// row of each block. Transformers have a few activations that are a hundred times the rest, which 8
// bits cannot hold together. So both factors are first turned by the same Hadamard rotation, which
// leaves their products as they were but spreads an outlier over 64 values. That needs no calibration
// data, and so suits any checkpoint.
package kernel

//go:generate go run -C gen . ..

const (
	panelWidth = 16
	tileRows   = 6
	blockDepth = 512
	// floatStep and intStep are the depths in one turn of a tile's loop.
	floatStep = 4
	intStep   = 16
	// roundedStride is the distance between rows of rounded activations. It is no power of two, so
	// that they fall in different cache sets.
	roundedStride = blockDepth + 64
	// vectorStep divides the length of each slice that is given to an assembly routine.
	vectorStep = 8
)

// routines is one implementation of the inner loops. The second slice of a vector routine is at
// least as long as the first.
type routines struct {
	name     string
	fastInt8 bool

	// tileFloat sets c to start + a*b for rows x 16 outputs. The arguments ending in Stride are
	// distances between rows. It prefetches from ahead bytes after b, moving on by pace bytes in each
	// turn of its inner loop.
	tileFloat func(c, start, a, b []float32, rows, depth, cStride, startStride, aStride, ahead, pace int)
	// tileInt is tileFloat for rounded factors. bSums is zeroByte times the sum of each column of b.
	tileInt func(c, start []float32, a []uint8, b []int8, bSums []int32, aScales, bScales []float32, rows, depth, cStride, startStride, ahead, pace int)

	// rotate applies signs and then the Walsh-Hadamard transform to each rotationSize values of x.
	rotate func(x, to, signs []float32)

	add       func(x, y []float32)                             // x += y
	scale     func(x []float32, factor float32)                // x *= factor
	affine    func(x, gain, bias []float32, factor float32)    // x = x*factor*gain + bias
	round     func(x []float32, to []uint8, factor float32)    // to = zeroByte + x*factor, to the nearest
	sum       func(x []float32) float32                        // the sum of x
	largest   func(x []float32) float32                        // the maximum of x
	magnitude func(x []float32) float32                        // the maximum of |x|
	center    func(x []float32, mean float32) float32          // x -= mean; the sum of the new squares
	exp       func(x []float32, shift, factor float32) float32 // x = exp((x-shift)*factor); the new sum
	gelu      func(x []float32)
	geluTanh  func(x []float32)
}

var active = func() routines {
	all := append([]routines{portable}, available()...)
	return all[len(all)-1]
}()

// Name says which instructions are in use: "avx512", "avx2", "neon" or "portable".
func Name() string { return active.name }

// FastInt8 reports whether int8 products outrun float32 ones on this CPU.
func FastInt8() bool { return active.fastInt8 }

func roundUp(n, step int) int { return (n + step - 1) / step * step }
