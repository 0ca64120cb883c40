package topics

import (
	"math"
	"math/rand/v2"
	"testing"
)

// blobs gives vector i to group i%groups.
func blobs(count, groups int) (vectors [][]float32) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range count {
		v := make([]float32, 16)
		for k := range v {
			v[k] = float32(random.NormFloat64() / 8)
		}
		v[i%groups]++
		vectors = append(vectors, unit(v))
	}
	return vectors
}

func TestGroupsAreFoundAndKeptTogetherOnTheMap(t *testing.T) {
	const groups = 5
	vectors := blobs(60, groups)
	found := Find(vectors, 0, 12)
	for _, topic := range found {
		for _, i := range topic {
			if len(found) != groups || i%groups != topic[0]%groups {
				t.Fatalf("got %v", found)
			}
		}
	}
	points := Layout(vectors)
	for i, p := range points {
		nearest, least := -1, math.Inf(1)
		for j, q := range points {
			if distance := math.Hypot(p[0]-q[0], p[1]-q[1]); j != i && distance < least {
				nearest, least = j, distance
			}
		}
		if nearest%groups != i%groups || least < math.Hypot(p[0], p[1])/30 {
			t.Errorf("point %d lies %g from %d", i, least, nearest)
		}
	}
}

func TestFewOrEqualVectorsAllGetATopicAndAPlace(t *testing.T) {
	one := blobs(1, 1)[0]
	for _, vectors := range [][][]float32{{one}, blobs(2, 2), {one, one, one, one}} {
		placed := 0
		for _, topic := range Find(vectors, 3, 3) {
			placed += len(topic)
		}
		if points := Layout(vectors); placed != len(vectors) || math.IsNaN(points[0][0]) {
			t.Errorf("%d of %d have a topic, and the map is %v", placed, len(vectors), points)
		}
	}
}
