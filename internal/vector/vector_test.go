package vector

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSearchAgreesWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{1, 3, 17, 384, 1030} {
		draw := func() []float32 { // small whole numbers, so that sums are exact and ties are common
			v := make([]float32, width)
			for i := range v {
				v[i] = float32(random.IntN(7) - 3)
			}
			return v
		}
		var index Index
		var stored [][]float32
		for _, batch := range []int{0, 1, 1, 15, 110, 1, 1, 300} {
			for range batch {
				stored = append(stored, draw())
			}
			if err := index.Add(stored[index.Len():]...); err != nil {
				t.Fatal(err)
			}
			query, want := draw(), make([]Match, len(stored))
			for id, v := range stored {
				want[id].ID = id
				for i := range v {
					want[id].Score += v[i] * query[i]
				}
			}
			slices.SortStableFunc(want, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
			for _, k := range []int{0, 1, 5, 100, math.MaxInt} {
				got, err := index.Search(query, k)
				if want := want[:min(k, len(want))]; err != nil || !slices.Equal(got, want) {
					t.Fatalf("top %d of %d at width %d: got %v, %v; want %v", k, len(stored), width, got, err, want)
				}
			}
		}
	}
}

func TestBadVectorsAreRefusedAndChangeNothing(t *testing.T) {
	var index Index
	if err := index.Add([]float32{1, 2}); err != nil {
		t.Fatal(err)
	}
	for _, bad := range [][]float32{nil, {1}, {1, 2, 3}, {1, float32(math.NaN())}, {float32(math.Inf(1)), 0}} {
		if err := index.Add([]float32{3, 4}, bad); err == nil || index.Len() != 1 {
			t.Errorf("adding %v: error %v, and %d vectors", bad, err, index.Len())
		}
		if _, err := index.Search(bad, 1); err == nil {
			t.Errorf("searching for %v gave no error", bad)
		}
	}
}
