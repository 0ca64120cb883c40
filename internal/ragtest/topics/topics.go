// Package topics groups texts by their embeddings, and lays them out on a map.
package topics

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

const (
	// mostSampled bounds the vectors that topics are found in. The rest join the nearest.
	mostSampled = 1000
	restarts    = 5
	mostRounds  = 25
)

// Topic lists the places of its vectors, the most typical first.
type Topic []int

// Find groups unit vectors by spherical k-means. Of the numbers of topics from least to most, it
// takes the one that separates them best. The result depends on the vectors alone, and the largest
// topic is first.
func Find(vectors [][]float32, least, most int) []Topic {
	random := rand.New(rand.NewPCG(1, 1))
	var sample [][]float32
	for _, i := range random.Perm(len(vectors))[:min(len(vectors), mostSampled)] {
		sample = append(sample, vectors[i])
	}
	best, bestFit := [][]float32{unit(sum(sample))}, math.Inf(-1)
	for k := max(min(least, len(sample)), 2); k <= min(most, len(sample)); k++ {
		centres := tightest(sample, k, random)
		if fit := silhouette(sample, centres); fit > bestFit {
			best, bestFit = centres, fit
		}
	}

	found, typical := make([]Topic, len(best)), make([]float32, len(vectors))
	for i, v := range vectors {
		var topic int
		topic, typical[i] = nearest(best, v)
		found[topic] = append(found[topic], i)
	}
	for _, topic := range found {
		slices.SortStableFunc(topic, func(a, b int) int { return int(math.Round(1e6 * float64(typical[b]-typical[a]))) })
	}
	slices.SortStableFunc(found, func(a, b Topic) int { return len(b) - len(a) })
	return slices.DeleteFunc(found, func(t Topic) bool { return len(t) == 0 })
}

func nearest(centres [][]float32, v []float32) (place int, similarity float32) {
	similarity = -2
	for i, centre := range centres {
		if s := models.Similarity(centre, v); s > similarity {
			place, similarity = i, s
		}
	}
	return place, similarity
}

func sum(vectors [][]float32) []float32 {
	total := make([]float32, len(vectors[0]))
	for _, v := range vectors {
		for i, x := range v {
			total[i] += x
		}
	}
	return total
}

func unit(v []float32) []float32 {
	length := float32(math.Sqrt(float64(max(models.Similarity(v, v), 1e-12))))
	for i := range v {
		v[i] /= length
	}
	return v
}

func group(vectors, centres [][]float32) (groups [][][]float32, cohesion float32) {
	groups = make([][][]float32, len(centres))
	for _, v := range vectors {
		place, similarity := nearest(centres, v)
		groups[place], cohesion = append(groups[place], v), cohesion+similarity
	}
	return groups, cohesion
}

// tightest returns the best centres of several runs. Small sets are cheap, and get more runs.
func tightest(vectors [][]float32, k int, random *rand.Rand) (best [][]float32) {
	bestCohesion := float32(math.Inf(-1))
	for range min(restarts*mostSampled/2/len(vectors), 8*restarts) {
		centres, cohesion := spreadOut(vectors, k, random), float32(math.Inf(-1))
		for range mostRounds {
			groups, now := group(vectors, centres)
			if now <= cohesion+1e-4*float32(len(vectors)) {
				break
			}
			cohesion = now
			for i, members := range groups {
				if len(members) > 0 {
					centres[i] = unit(sum(members))
				}
			}
		}
		if cohesion > bestCohesion {
			best, bestCohesion = centres, cohesion
		}
	}
	return best
}

// spreadOut is k-means++: each centre is drawn by its distance from those before it.
func spreadOut(vectors [][]float32, k int, random *rand.Rand) [][]float32 {
	centres := [][]float32{vectors[random.IntN(len(vectors))]}
	distances := slices.Repeat([]float64{2}, len(vectors))
	for len(centres) < k {
		next, total := 0, 0.0
		for i, v := range vectors {
			distances[i] = min(distances[i], max(1-float64(models.Similarity(centres[len(centres)-1], v)), 0))
			weight := distances[i] * distances[i]
			if total += weight; random.Float64()*total < weight {
				next = i
			}
		}
		centres = append(centres, vectors[next])
	}
	return centres
}

// silhouette is the mean of how much nearer each vector is to its own group than to the next. A mean
// cosine to a group is a dot product with the group's sum, so this takes linear time.
func silhouette(vectors, centres [][]float32) (fit float64) {
	groups, _ := group(vectors, centres)
	groups = slices.DeleteFunc(groups, func(members [][]float32) bool { return len(members) == 0 })
	sums := make([][]float32, len(groups))
	for i, members := range groups {
		sums[i] = sum(members)
	}
	for own, members := range groups {
		if len(members) == 1 || len(groups) == 1 {
			continue
		}
		for _, v := range members {
			within, between := 1-(models.Similarity(v, sums[own])-1)/float32(len(members)-1), float32(2)
			for other := range groups {
				if other != own {
					between = min(between, 1-models.Similarity(v, sums[other])/float32(len(groups[other])))
				}
			}
			fit += float64((between - within) / max(between, within, 1e-6))
		}
	}
	return fit / float64(len(vectors))
}
