package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func BenchmarkMul(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][3]int{{32, 384, 1536}, {128, 384, 1536}, {128, 3072, 768}} {
		rows, depth, cols := shape[0], shape[1], shape[2]
		a, m, c := randomMatrix(rng, rows, depth), randomMatrix(rng, cols, depth), randomMatrix(rng, rows, cols)
		var floats, ints Weights
		floats.PackTransposed(m)
		ints.PackInt8(m)
		for i, w := range []*Weights{&floats, &ints} {
			for _, active = range available() {
				b.Run(fmt.Sprint(Name(), "/", []string{"float32", "int8"}[i], shape), func(b *testing.B) {
					var s Scratch
					for b.Loop() {
						s.Mul(c, a, w, nil)
					}
					b.ReportMetric(2*float64(b.N)*float64(rows*depth*cols)/float64(b.Elapsed()), "GFLOP/s")
				})
			}
		}
	}
}
