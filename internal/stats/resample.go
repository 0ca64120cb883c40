package stats

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Groups numbers each row's group from 0. Rows of a group, such as the answers about one
// document, are not independent, and so are drawn and held out together.
type Groups []int

// GroupBy numbers keys in the order of their first appearance.
func GroupBy[K comparable](keys []K) Groups {
	groups, numbers := make(Groups, len(keys)), map[K]int{}
	for row, key := range keys {
		if _, seen := numbers[key]; !seen {
			numbers[key] = len(numbers)
		}
		groups[row] = numbers[key]
	}
	return groups
}

// Len is the number of groups.
func (g Groups) Len() int {
	if len(g) == 0 {
		return 0
	}
	return slices.Max(g) + 1
}

// Folds deals the groups into k folds at random, and returns each row's fold.
func (g Groups) Folds(k int, seed uint64) []int {
	places := rand.New(rand.NewPCG(seed, 1)).Perm(g.Len())
	folds := make([]int, len(g))
	for row, group := range g {
		folds[row] = places[group] % k
	}
	return folds
}

// Spread is a statistic with its 95% interval and standard error. What is not defined is NaN.
type Spread struct{ Value, Low, High, StdErr float64 }

// Bootstrap takes statistics of the rows, and of so many resamples of their groups. The interval
// is by percentiles. A statistic that over a tenth of the resamples leave undefined has none.
func (g Groups) Bootstrap(resamples int, seed uint64, statistics ...func(Counts) float64) []Spread {
	random := rand.New(rand.NewPCG(seed, 2))
	drawn, counts, values := make([]float64, g.Len()), make(Counts, len(g)), make([][]float64, len(statistics))
	for range resamples {
		clear(drawn)
		for range drawn {
			drawn[random.IntN(len(drawn))]++
		}
		for row, group := range g {
			counts[row] = drawn[group]
		}
		for i, statistic := range statistics {
			if value := statistic(counts); !math.IsNaN(value) {
				values[i] = append(values[i], value)
			}
		}
	}
	spreads := make([]Spread, len(statistics))
	for i, statistic := range statistics {
		spreads[i] = Spread{statistic(nil), math.NaN(), math.NaN(), math.NaN()}
		if len(drawn) < 2 || len(values[i]) < max(2, resamples*9/10) {
			continue
		}
		var mean Mean
		for _, value := range values[i] {
			mean.Add(value)
		}
		slices.Sort(values[i])
		spreads[i].Low, spreads[i].High = percentile(values[i], 0.025), percentile(values[i], 0.975)
		spreads[i].StdErr = mean.StdErr() * math.Sqrt(float64(mean.N))
	}
	return spreads
}

func percentile(sorted []float64, share float64) float64 {
	place, beyond := math.Modf(share * float64(len(sorted)-1))
	below := sorted[int(place)]
	return below + beyond*(sorted[min(int(place)+1, len(sorted)-1)]-below)
}
