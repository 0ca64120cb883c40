package ragtest

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/ragtest/topics"
)

const (
	mostTopics = 12
	// leastPerTopic is the fewest questions from which a weak topic can be told from bad luck.
	leastPerTopic = 6
	// tries is how many passages are tried for one question.
	tries = 6
)

// Corpus is the chunks that questions are written from, with their unit vectors.
type Corpus struct {
	Chunks  []kb.Chunk
	Vectors [][]float32
}

// task is an item of the run: a question to write or, with no Type, a topic to name.
type task struct {
	Topic int    `json:"topic"`
	Type  Type   `json:"type,omitempty"`
	Seeds []seed `json:"seeds,omitempty"`
}

// seed is what one try at a question starts from. Chunks are given by their place.
type seed struct {
	Chunk int `json:"chunk"`
	// Focus is the sentence to ask about. Other is a second sentence, of OtherChunk, for the types
	// that need one.
	Focus      string `json:"focus"`
	Other      string `json:"other,omitempty"`
	OtherChunk int    `json:"other_chunk,omitempty"`
}

// citedWork marks an entry in a list of references.
var citedWork = regexp.MustCompile(`\b(?:In Proceedings of|arXiv[: ]|doi:|(?:pages|pp\.) ?\d+ ?[–-] ?\d+[.,])`)

// facts returns the sentences of a chunk that a question could be about. Headings, code, scraps of
// tables and lists of references are not.
func facts(chunk *kb.Chunk) []string {
	const leastTerms, leastCited = 3, 3
	if len(citedWork.FindAllStringIndex(chunk.Text, leastCited)) == leastCited {
		return nil
	}
	return slices.DeleteFunc(sentences(chunk.Text), func(s string) bool {
		letters := 0
		for _, r := range s {
			if unicode.In(r, unicode.L, unicode.M, unicode.Z) {
				letters++
			}
		}
		heading := strings.HasPrefix(s, "#") || strings.HasSuffix(chunk.Title, s)
		return heading || len(content(s)) < leastTerms || 3*letters < 2*len([]rune(s))
	})
}

// findTopics groups the chunks that state something.
func (c Corpus) findTopics(settings *GenerateSettings) ([]topics.Topic, error) {
	var usable []int
	var vectors [][]float32
	for i := range c.Chunks {
		if len(facts(&c.Chunks[i])) > 0 {
			usable, vectors = append(usable, i), append(vectors, c.Vectors[i])
		}
	}
	if len(usable) == 0 {
		return nil, errors.New("the documents hold no sentence that a question could be about")
	}
	most := min(mostTopics, max(settings.Questions/leastPerTopic, 2), len(usable)/2)
	found := topics.Find(vectors, settings.Topics, cmp.Or(settings.Topics, most))
	for _, topic := range found {
		for i, place := range topic {
			topic[i] = usable[place]
		}
	}
	return found, nil
}

// plan lists the run's items. Topics get questions by the square root of their size, so that a small
// one is still measured, and each gets the types in turn.
func (c Corpus) plan(found []topics.Topic, settings *GenerateSettings) (tasks []task) {
	shares := make([]int, len(found))
	for range settings.Questions {
		load := func(t int) float64 { return float64(shares[t]) / math.Sqrt(float64(len(found[t]))) }
		next := 0
		for t := range found {
			if load(t) < load(next) {
				next = t
			}
		}
		shares[next]++
	}
	random := rand.New(rand.NewPCG(uint64(settings.Seed), 1))
	var questions []task
	for t, topic := range found {
		tasks = append(tasks, task{Topic: t})
		pool := c.pool(topic, shares[t]*tries, random)
		for i := range shares[t] {
			q := task{Topic: t, Type: settings.Types[len(questions)%len(settings.Types)]}
			for try := range min(tries, max(len(pool), 3)) {
				// A first try has a sentence of its own for as long as they last.
				s := pool[i%len(pool)]
				if try > 0 {
					s = pool[random.IntN(len(pool))]
				}
				q.Seeds = append(q.Seeds, c.paired(s, q.Type, pool, found[(t+1)%len(found)], random))
			}
			questions = append(questions, q)
		}
	}
	// A run that is cut short then still covers every topic.
	random.Shuffle(len(questions), func(i, j int) { questions[i], questions[j] = questions[j], questions[i] })
	return append(tasks, questions...)
}

// pool returns seeds from up to so many chunks: a sentence of each, then another of each, and so on.
func (c Corpus) pool(topic topics.Topic, chunks int, random *rand.Rand) (pool []seed) {
	var rounds [][]seed
	for _, place := range random.Perm(len(topic))[:min(len(topic), chunks)] {
		stated := facts(&c.Chunks[topic[place]])
		for round, i := range random.Perm(len(stated)) {
			if round == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[round] = append(rounds[round], seed{Chunk: topic[place], Focus: stated[i]})
		}
	}
	return slices.Concat(rounds...)
}

// paired gives a double question a second sentence close by, and a distracting one a sentence from afar.
func (c Corpus) paired(s seed, t Type, pool []seed, afar topics.Topic, random *rand.Rand) seed {
	const looks = 8
	if t != Double && t != Distracting {
		return s
	}
	best := float32(math.Inf(-1))
	for range looks {
		other := pool[random.IntN(len(pool))]
		if t == Distracting {
			other.Chunk = afar[random.IntN(len(afar))]
			stated := facts(&c.Chunks[other.Chunk])
			other.Focus = stated[random.IntN(len(stated))]
		}
		fit := models.Similarity(c.Vectors[s.Chunk], c.Vectors[other.Chunk])
		if t == Distracting {
			fit = -fit
		}
		if other.Focus != s.Focus && fit > best {
			best, s.Other, s.OtherChunk = fit, other.Focus, other.Chunk
		}
	}
	return s
}

// keywords names a topic by the words that are common in it and rare elsewhere.
func (c Corpus) keywords(found []topics.Topic, t int) string {
	const mostRead, mostWords = 100, 3
	counts := make([]map[string]float64, len(found))
	for i, topic := range found {
		counts[i] = map[string]float64{}
		read := topic[:min(len(topic), mostRead)]
		for _, place := range read {
			words := strings.FieldsFunc(strings.ToLower(c.Chunks[place].Titled()), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) })
			for word := range bagOf(words) {
				counts[i][word] += 1 / float64(len(read))
			}
		}
	}
	weights := map[string]float64{}
	for word, share := range counts[t] {
		everywhere := 0.0
		for _, other := range counts {
			everywhere += other[word]
		}
		if size := len([]rune(word)); size > 2 && size < 30 && len(content(word)) > 0 {
			weights[word] = share * share * share / everywhere / everywhere
		}
	}
	words := slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), len(b)-len(a), cmp.Compare(a, b))
	})
	return strings.Join(words[:min(len(words), mostWords)], ", ")
}
