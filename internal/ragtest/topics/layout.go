package topics

import (
	"math"
	"math/rand/v2"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/vector"
)

// MostMapped is the most vectors to give [Layout], whose time grows with the square of their number.
const MostMapped = 600

// Layout places unit vectors on a plane so that neighbours stay close. It is t-SNE, in which each
// vector is drawn to a fixed number of its nearest. Only nearness on the map means anything.
func Layout(vectors [][]float32) [][2]float64 {
	const rounds, earlyRounds, earlyPull, momentum = 400, 100, 4.0, 0.7
	n, random := len(vectors), rand.New(rand.NewPCG(1, 1))
	points, speeds := make([][2]float64, n), make([][2]float64, n)
	for i := range points {
		points[i] = [2]float64{random.NormFloat64() / 100, random.NormFloat64() / 100}
	}
	links := neighbours(vectors)
	for round := 0; round < rounds && n > 1; round++ {
		pull := 0.5 / float64(len(links))
		if round < earlyRounds { // lets groups form before they settle
			pull *= earlyPull
		}
		forces := repulsion(points)
		for _, link := range links {
			dx, dy, closeness := between(points[link[0]], points[link[1]])
			push(forces, link[0], link[1], -pull*closeness*dx, -pull*closeness*dy)
		}
		for i := range points {
			for axis := range 2 {
				speeds[i][axis] = momentum*speeds[i][axis] + float64(n)/earlyPull*forces[i][axis]
				points[i][axis] += speeds[i][axis]
			}
		}
	}
	separate(points)
	return points
}

// separate moves apart the points that would hide each other, as those of a tight group do.
func separate(points [][2]float64) {
	const rounds = 40
	var extent float64
	for _, p := range points {
		extent = max(extent, math.Abs(p[0]), math.Abs(p[1]))
	}
	room := extent * min(0.08, 0.7/math.Sqrt(float64(len(points))))
	for range rounds {
		for i := range points {
			for j := range i {
				dx, dy, _ := between(points[i], points[j])
				if squared := dx*dx + dy*dy; squared < room*room {
					angle := math.Atan2(dy, dx) + 0.01*float64(i-j)/float64(len(points)) // or equal points would stay in a line
					step := (room - math.Sqrt(squared)) / 2
					push(points, i, j, step*math.Cos(angle), step*math.Sin(angle))
				}
			}
		}
	}
}

func neighbours(vectors [][]float32) (links [][2]int) {
	similarities := make([]float32, len(vectors))
	for i, v := range vectors {
		for j, other := range vectors {
			similarities[j] = models.Similarity(v, other)
		}
		similarities[i] = -2
		for _, match := range vector.Best(similarities, min(len(vectors)/8+2, len(vectors)-1, 12)) {
			links = append(links, [2]int{i, match.ID})
		}
	}
	return links
}

func between(a, b [2]float64) (dx, dy, closeness float64) {
	dx, dy = a[0]-b[0], a[1]-b[1]
	return dx, dy, 1 / (1 + dx*dx + dy*dy)
}

func push(forces [][2]float64, i, j int, x, y float64) {
	forces[i][0], forces[i][1] = forces[i][0]+x, forces[i][1]+y
	forces[j][0], forces[j][1] = forces[j][0]-x, forces[j][1]-y
}

func repulsion(points [][2]float64) [][2]float64 {
	forces, total := make([][2]float64, len(points)), 0.0
	for i := range points {
		for j := range i {
			dx, dy, closeness := between(points[i], points[j])
			total += 2 * closeness
			push(forces, i, j, closeness*closeness*dx, closeness*closeness*dy)
		}
	}
	for i := range forces {
		forces[i][0], forces[i][1] = forces[i][0]/total, forces[i][1]/total
	}
	return forces
}
