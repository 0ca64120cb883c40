package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomVector(rng *rand.Rand, n int, spread float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64() * spread)
	}
	return x
}

func randomMatrix(rng *rand.Rand, rows, cols int) (m Matrix) {
	m.Resize(rows, cols)
	copy(m.Data, randomVector(rng, len(m.Data), 1))
	return m
}

func transpose(m Matrix) (t Matrix) {
	t.Resize(m.Cols, m.Rows)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			t.Row(j)[i] = v
		}
	}
	return t
}

// portably runs f with the portable routines active.
func portably(f func()) {
	defer func(was routines) { active = was }(active)
	active = portable
	f()
}

func assertClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*max(1, math.Abs(float64(want[i])))) {
			t.Fatalf("%s with %s: element %d is %g, want %g", what, Name(), i, got[i], want[i])
		}
	}
}

func TestMulMatchesDefinitionAndPortable(t *testing.T) { withEachAssembly(t, testMul) }

// withEachAssembly also tests the instruction sets that this processor would pass over.
func withEachAssembly(t *testing.T, test func(*testing.T)) {
	defer func(was routines) { active = was }(active)
	for _, active = range append(available(), portable) {
		t.Run(Name(), test)
	}
}

func testMul(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	shapes := [][3]int{{150, 24, 33}, {300, 5, 16}, {7, 512, 32}, {8, 513, 21}, {5, 1100, 35}}
	for rows := 1; rows <= 25; rows++ {
		shapes = append(shapes, [3]int{rows, rows, 16}, [3]int{rows, 1 + rng.IntN(70), 1 + rng.IntN(70)})
	}
	var s Scratch
	var w Weights // shared, so that stale contents would show
	for i, shape := range shapes {
		rows, depth, cols := shape[0], shape[1], shape[2]
		a, m := randomMatrix(rng, rows, depth), randomMatrix(rng, cols, depth)
		first := rng.IntN(cols) / ColumnStep * ColumnStep
		var bias []float32
		if i%3 > 0 {
			bias = randomVector(rng, cols-first, 1)
		}
		// Comparing the whole of a wider matrix catches writes outside the result.
		before := randomMatrix(rng, rows+1, cols+3)
		want := slices.Clone(before.Data)
		for r := range rows {
			for c := range cols - first {
				var sum float64
				for k, v := range a.Row(r) {
					sum += float64(v) * float64(m.Row(first + c)[k])
				}
				if bias != nil {
					sum += float64(bias[c])
				}
				want[r*before.Stride+1+c] = float32(sum)
			}
		}
		for _, packing := range []struct {
			name      string
			pack      func()
			tolerance float64
		}{
			{"Pack", func() { w.Pack(transpose(m)) }, 1e-4},
			{"PackInt8", func() { w.PackInt8(m) }, 0.06 * math.Sqrt(float64(depth))},
			{"PackTransposed", func() { w.PackTransposed(m) }, 1e-4},
		} {
			product := func() []float32 {
				c := before
				c.Data = slices.Clone(c.Data)
				packing.pack()
				s.MulFrom(c.RowRange(0, rows).ColRange(1, 1+cols-first), a, &w, first, bias)
				return c.Data
			}
			what, got := fmt.Sprint(packing.name, shape), product()
			assertClose(t, what, got, want, packing.tolerance)
			portably(func() { assertClose(t, what, product(), got, 1e-4) })
		}
	}
}

// Rotating twice gives back a row, so these rows are all at the limit of a byte once rotated.
func TestInt8NeverSaturates(t *testing.T) { withEachAssembly(t, testSaturation) }

func testSaturation(t *testing.T) {
	const depth = 2 * blockDepth
	unrotated := func(v float32) []float32 {
		row := slices.Repeat([]float32{v}, depth)
		rotate(row, row, slices.Repeat([]float32{1}, rotationSize))
		for i := range row {
			row[i] *= rotationSigns[i%rotationSize] / rotationSize
		}
		return row
	}
	rows := Dense(slices.Concat(unrotated(1), unrotated(-1), unrotated(0)), depth)
	var w Weights
	w.PackInt8(rows)
	c := Dense(make([]float32, 9), 3)
	new(Scratch).Mul(c, rows, &w, nil)
	assertClose(t, "extremes", c.Data, []float32{16, -16, 0, -16, 16, 0, 0, 0, 0}, 0.01)
}

func TestInt8KeepsSmallValuesBesideAnOutlier(t *testing.T) {
	const depth, cols = 384, 64
	rng := rand.New(rand.NewPCG(5, 6))
	a, m := randomMatrix(rng, 8, depth), randomMatrix(rng, cols, depth)
	for r := range a.Rows {
		a.Row(r)[7] = 300 // on this scale, most of the others would round to zero
	}
	var w Weights
	var s Scratch
	want, got := Dense(make([]float32, 8*cols), cols), Dense(make([]float32, 8*cols), cols)
	w.PackTransposed(m)
	s.Mul(want, a, &w, nil)
	w.PackInt8(m)
	s.Mul(got, a, &w, nil)
	var squares float64
	for i, v := range got.Data {
		squares += math.Pow(float64(v-want.Data[i]), 2)
	}
	// Plain rounding would miss by 300/127 * sqrt(depth/12), which is 13.
	if miss := math.Sqrt(squares / float64(len(got.Data))); miss > 5 {
		t.Errorf("the typical error is %.1f, want at most 5", miss)
	}
}

func TestRoundingMatchesPortable(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	var q quantizer
	for _, n := range []int{1, 63, 64, 65, 384, blockDepth} {
		for _, spread := range []float64{0, 1e-20, 1, 1e20} {
			x, got, want := randomVector(rng, n, spread), make([]uint8, roundedStride), make([]uint8, roundedStride)
			scale := q.activations(x, got)
			portably(func() {
				if wantScale := q.activations(x, want); scale != wantScale || !slices.Equal(got, want) {
					t.Errorf("%d values of spread %g: got %g * %v, want %g * %v", n, spread, scale, got, wantScale, want)
				}
			})
		}
	}
}

func TestVectorRoutinesMatchPortable(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	y, z := randomVector(rng, 1000, 1), randomVector(rng, 1000, 1)
	for name, routine := range map[string]func(x []float32){
		"Add":       func(x []float32) { Add(x, y) },
		"Scale":     func(x []float32) { Scale(x, -0.3) },
		"GELU":      GELU,
		"GELUTanh":  GELUTanh,
		"Softmax":   func(x []float32) { Softmax(x, 0.7) },
		"LayerNorm": func(x []float32) { LayerNorm(x, y, z, 1e-5) },
		"LogSumExp": func(x []float32) { x[0] = LogSumExp(x) },
		"LogSumExp of negatives": func(x []float32) {
			Add(x, slices.Repeat([]float32{-1e6}, len(x)))
			x[0] = LogSumExp(x)
		},
	} {
		for _, n := range []int{1, 7, 8, 9, 16, 31, 384, 999} {
			for _, spread := range []float64{0, 0.1, 3, 40, 1e5} {
				got := randomVector(rng, n+1, spread) // the last element must stay as it is
				want := slices.Clone(got)
				routine(got[:n])
				portably(func() { routine(want[:n]) })
				assertClose(t, fmt.Sprintf("%s of %d, spread %g", name, n, spread), got, want, 5e-6)
			}
		}
	}
}

func TestKnownValues(t *testing.T) {
	ones, zeros := []float32{1, 1, 1}, []float32{0, 0, 0}
	for name, c := range map[string]struct {
		routine func([]float32)
		want    []float32
	}{
		"GELU":      {GELU, []float32{-0.1586553, 0, 1.9544997}},
		"GELUTanh":  {GELUTanh, []float32{-0.1588080, 0, 1.9545977}},
		"ReLU":      {ReLU, []float32{0, 0, 2}},
		"Tanh":      {Tanh, []float32{-0.7615942, 0, 0.9640276}},
		"Softmax":   {func(x []float32) { Softmax(x, 1) }, []float32{0.0420101, 0.1141952, 0.8437947}},
		"LayerNorm": {func(x []float32) { LayerNorm(x, ones, zeros, 0) }, []float32{-1.0690450, -0.2672612, 1.3363062}},
	} {
		x := []float32{-1, 0, 2}
		c.routine(x)
		assertClose(t, name, x, c.want, 1e-6)
	}
}
