package topic

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/vector"
)

// unrelated texts show what cosine means "nothing in common": near 0 for some models, and 0.8 for
// others. The median is taken, so a few may be on a user's topic.
var unrelated = []string{
	"The tide goes out twice a day.", "Why do cats purr?", "Paint the fence before it rains.",
	"Who composed that symphony?", "Copper conducts heat well.", "The goalkeeper saved a penalty.",
	"How tall do sunflowers grow?", "She knitted a blue scarf.", "Sort the list in reverse order.",
	"The ferry leaves from the north pier.", "What is the plural of cactus?", "Saturn has many moons.",
	"My bicycle chain keeps slipping.", "The castle was built of sandstone.", "Is seventeen a prime number?",
}

// space is the topics as an embedding model sees them. Each has a centre and a reach, which say
// whether a text fits it at all. A regression and the nearest examples choose among those that it fits.
type space struct {
	centres, weights, examples vector.Index
	// sizes are how many of the examples, in order, belong to each topic.
	sizes []int
	// baselines are the cosines of unrelated text to the centres. Closeness runs from 0 there to 1.
	baselines []float64
	// thresholds are the least closeness that fits each topic.
	thresholds []float64
}

// learn places the topics, in the order of their names. A threshold of 0 is chosen for each.
func learn(ctx context.Context, embedder models.Embedder, all examples, threshold float64) (*space, error) {
	names, texts := all.names(), slices.Clone(unrelated)
	for _, name := range names {
		texts = append(texts, all[name]...)
	}
	vectors, err := embedder.Embed(ctx, texts...)
	if err != nil {
		return nil, err
	} else if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) != len(vectors[0]) }) {
		return nil, errors.New("the model's embeddings differ in length")
	}
	background, vectors := vectors[:len(unrelated)], vectors[len(unrelated):]
	s, groups, centres := new(space), make([][][]float32, len(names)), make([][]float32, len(names))
	for i, name := range names {
		groups[i], vectors = vectors[:len(all[name])], vectors[len(all[name]):]
		centres[i], s.sizes = centre(groups[i]), append(s.sizes, len(groups[i]))
		s.baselines = append(s.baselines, medianCosine(background, centres[i]))
		s.thresholds = append(s.thresholds, cmp.Or(threshold, thresholdFor(s.closeness(i, cohesion(groups[i])), len(names))))
	}
	weights, err := regress(ctx, groups, centres)
	if err != nil {
		return nil, err
	}
	return s, errors.Join(s.centres.Add(centres...), s.weights.Add(weights...), s.examples.Add(slices.Concat(groups...)...))
}

// thresholdFor gives a broad topic, such as politics, a longer reach than a narrow one. The more
// topics there are, the likelier a stray text is to fall near one, so the shorter the longest reach.
func thresholdFor(cohesion float64, topics int) float64 {
	const share, highest = 0.55, 0.38
	return min(max(share*cohesion, 0.19+0.035*math.Log(float64(topics))), highest)
}

func sum(vectors [][]float32) []float32 {
	total := make([]float32, len(vectors[0]))
	for _, v := range vectors {
		kernel.Add(total, v)
	}
	return total
}

// tiny stands in for the length of vectors that cancel out.
const tiny = 1e-6

func centre(group [][]float32) []float32 {
	total := sum(group)
	kernel.Scale(total, float32(1/math.Sqrt(max(float64(models.Similarity(total, total)), tiny))))
	return total
}

// cohesion is the mean cosine of an example to the centre of the others, which is what a new text on
// the topic can expect. It is 0 for a single example.
func cohesion(group [][]float32) (mean float64) {
	if len(group) == 1 {
		return 0
	}
	total := sum(group)
	square := float64(models.Similarity(total, total))
	for _, v := range group {
		dot := float64(models.Similarity(v, total))
		mean += (dot - 1) / math.Sqrt(max(square-2*dot+1, tiny)) / float64(len(group))
	}
	return mean
}

func medianCosine(vectors [][]float32, to []float32) float64 {
	cosines := make([]float64, len(vectors))
	for i, v := range vectors {
		cosines[i] = float64(models.Similarity(v, to))
	}
	slices.Sort(cosines)
	return cosines[len(cosines)/2]
}

func (s *space) closeness(topic int, cosine float64) float64 {
	return min(max((cosine-s.baselines[topic])/max(1-s.baselines[topic], tiny), 0), 1)
}

// nearestWeight lets one close example speak for a topic that is put in several unlike ways.
const nearestWeight = 4

func (s *space) logits(embedding []float32) ([]float32, error) {
	logits, err := s.weights.Scores(embedding)
	if err != nil {
		return nil, err
	}
	cosines, err := s.examples.Scores(embedding)
	if err != nil {
		return nil, err
	}
	for i, size := range s.sizes {
		logits[i] += nearestWeight * slices.Max(cosines[:size])
		cosines = cosines[size:]
	}
	return logits, nil
}

// none is the topic of a text that fits no other.
const none = -1

// placing is where a text lies among the topics.
type placing struct {
	topic int
	// fits grades each topic from 0 to 1, and is a half at its threshold.
	fits []float64
}

// place finds a text's topic. caution is added to every threshold.
func (s *space) place(embedding []float32, caution float64) (placing, error) {
	cosines, err := s.centres.Scores(embedding)
	if err != nil {
		return placing{}, err
	}
	logits, err := s.logits(embedding)
	if err != nil {
		return placing{}, err
	}
	p := placing{none, make([]float64, len(cosines))}
	for i, cosine := range cosines {
		closeness, threshold := s.closeness(i, float64(cosine)), s.thresholds[i]+caution
		p.fits[i] = closeness / (closeness + threshold)
		if closeness >= threshold && (p.topic == none || logits[i] > logits[p.topic]) {
			p.topic = i
		}
	}
	return p, nil
}
