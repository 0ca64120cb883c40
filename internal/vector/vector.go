// Package vector finds, exactly, the stored vectors that have the highest dot product with a query.
// For unit vectors that is the cosine.
//
// Vectors lie in flat blocks of float32, packed for the matrix kernels, and a search reads each
// once. Memory, the time to add and the time to search all grow linearly.
package vector

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
)

// blockSize bounds what is packed again when one vector is added.
const blockSize = 128

// Index holds vectors of one length, numbered from 0 in the order of their adding. The zero value
// is empty. Any number of goroutines may search it, so long as none is adding.
type Index struct {
	width, count int
	blocks       []*kernel.Weights
	// open is the vectors of the last block, row by row, until that is full.
	open []float32
}

// Match is a stored vector's number, and its dot product with the query.
type Match struct {
	ID    int
	Score float32
}

// Len returns the number of vectors.
func (x *Index) Len() int { return x.count }

// Add copies vectors into the index: all of them or, with an error, none.
func (x *Index) Add(vectors ...[]float32) error {
	if len(vectors) == 0 {
		return nil
	}
	width := cmp.Or(x.width, len(vectors[0]))
	for _, v := range vectors {
		if err := validate(v, width); err != nil {
			return err
		}
	}
	x.width = width
	for i, v := range vectors {
		if len(x.open) == 0 {
			x.blocks = append(x.blocks, new(kernel.Weights))
		}
		x.open = append(x.open, v...)
		x.count++
		full := x.count%blockSize == 0
		if full || i == len(vectors)-1 {
			x.blocks[len(x.blocks)-1].PackTransposed(kernel.Dense(x.open, width))
		}
		if full {
			x.open = x.open[:0]
		}
	}
	return nil
}

var scratches = sync.Pool{New: func() any { return new(kernel.Scratch) }}

// Scores returns the dot product of the query with every vector, by number.
func (x *Index) Scores(query []float32) ([]float32, error) {
	if err := validate(query, cmp.Or(x.width, len(query))); err != nil {
		return nil, err
	}
	scratch := scratches.Get().(*kernel.Scratch)
	defer scratches.Put(scratch)
	scores := make([]float32, x.count)
	for i, block := range x.blocks {
		into := scores[i*blockSize:][:block.Cols()]
		scratch.Mul(kernel.Dense(into, len(into)), kernel.Dense(query, x.width), block, nil)
	}
	return scores, nil
}

// Search returns the k best matches, best first. Of equal ones, the first added comes first.
func (x *Index) Search(query []float32, k int) ([]Match, error) {
	scores, err := x.Scores(query)
	return Best(scores, k), err
}

// Best returns the k highest scores with their places, highest first. Of equal ones, the earlier wins.
func Best(scores []float32, k int) []Match {
	if k = min(k, len(scores)); k <= 0 {
		return nil
	}
	// Candidates are cut back to k whenever there are twice that, and most never beat the floor.
	best, floor := make([]Match, 0, 2*k), float32(math.Inf(-1))
	cutBack := func() {
		slices.SortFunc(best, func(a, b Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.ID-b.ID) })
		best, floor = best[:k], best[k-1].Score
	}
	for id, score := range scores {
		if id < k || score > floor {
			if best = append(best, Match{id, score}); len(best) == 2*k {
				cutBack()
			}
		}
	}
	cutBack()
	return best
}

func validate(v []float32, width int) error {
	if len(v) == 0 || len(v) != width {
		return fmt.Errorf("a vector has %d numbers where %d are expected; all must come from one embedding model", len(v), max(width, 1))
	}
	if i := slices.IndexFunc(v, func(n float32) bool { return n*0 != 0 }); i >= 0 {
		return fmt.Errorf("a vector holds %v, which is not a finite number", v[i])
	}
	return nil
}
