package grounding

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/sentence"
)

// source is a context, indexed by sentence. Building it takes time in proportion to its length.
type source struct {
	lexicon lexicon
	lines   []line
	// postings lists, for each stem and each pair of neighbouring stems, the lines that have it.
	postings map[gram][]int32
}

// gram is two neighbouring stems, or one alone.
type gram [2]string

// line is a sentence of a source.
type line struct {
	text, tidied string
	passage      int
	words        []word
}

var (
	sourceSentences = sentence.Splitter{Most: 400}
	passageHeading  = regexp.MustCompile(`^(?i:passage|document|source|context) ?\d+ ?: ?`)
)

func newSource(passages []string) *source {
	s := &source{lexicon: lexicon{}, postings: map[gram][]int32{}}
	for index, passage := range passages {
		passage = unwrap(spellOut(passage))
		var table markdownTable
		for _, piece := range sourceSentences.Split(passage) {
			for _, written := range unglue(passage[piece.Start:piece.End]) {
				tidied, _ := table.read(passageHeading.ReplaceAllString(tidy(written), ""))
				if words := s.lexicon.words(tidied); len(words) > 0 {
					s.add(line{written, tidied, index, words})
				}
			}
		}
	}
	return s
}

func (s *source) add(l line) {
	id := int32(len(s.lines))
	s.lines = append(s.lines, l)
	for _, g := range grams(l.words) {
		if list := s.postings[g]; len(list) == 0 || list[len(list)-1] != id {
			s.postings[g] = append(list, id)
		}
	}
}

func grams(words []word) []gram {
	all := make([]gram, 0, 2*len(words))
	for i, w := range words {
		all = append(all, gram{w.stem})
		if i > 0 {
			all = append(all, gram{words[i-1].stem, w.stem})
		}
	}
	return all
}

func (s *source) has(g gram) bool { return len(s.postings[g]) > 0 }

func (s *source) rarity(g gram) float64 {
	return math.Log(1 + float64(len(s.lines)+1)/float64(len(s.postings[g])+1))
}

const (
	// mostLines is how many sentences make up a claim's evidence. A small NLI model gets worse with more.
	mostLines = 3
	// mostCandidates is how many lines are weighed for a claim: those that have its rarest words and
	// pairs. So a claim's cost does not grow with the source.
	mostCandidates = 1000
	// pairWeight is what a shared pair of words counts for, against a shared word.
	pairWeight = 0.4
	// leastGain is the share of a claim that a further sentence must account for.
	leastGain = 0.08
	// repeatWeight is what a word still counts for once it is accounted for. It makes a further
	// sentence one about the same matter.
	repeatWeight = 0.2
)

// evidence returns the lines that between them account for most of a claim, best first: each is
// the one that adds most to those before it.
func (s *source) evidence(claim []word) (chosen []int32) {
	type term struct {
		lines   []int32
		weight  float64
		covered bool
	}
	var terms []term
	seen, total := map[gram]bool{}, 0.0
	want := func(g gram, weight float64) {
		if !seen[g] {
			seen[g] = true
			terms = append(terms, term{lines: s.postings[g], weight: weight * s.rarity(g)})
			if s.has(g) {
				total += weight * s.rarity(g)
			}
		}
	}
	for i, w := range claim {
		if w.kind != function {
			want(gram{w.stem}, map[bool]float64{true: 1, false: 0.5}[w.matters()])
		}
		if i > 0 && (w.kind != function || claim[i-1].kind != function) {
			want(gram{claim[i-1].stem, w.stem}, pairWeight)
		}
	}
	if len(s.lines) > mostCandidates {
		var candidates []int32
		for _, t := range slices.SortedStableFunc(slices.Values(terms), func(a, b term) int { return len(a.lines) - len(b.lines) }) {
			candidates = append(candidates, t.lines[:min(len(t.lines), mostCandidates-len(candidates))]...)
		}
		slices.Sort(candidates)
		candidates = slices.Compact(candidates)
		for i, t := range terms {
			terms[i].lines = slices.DeleteFunc(slices.Clone(candidates), func(id int32) bool { return !contains(t.lines, id) })
		}
	}
	for len(chosen) < mostLines {
		gains, ranks := map[int32]float64{}, map[int32]float64{}
		for _, t := range terms {
			for _, id := range t.lines {
				if t.covered {
					ranks[id] += repeatWeight * t.weight
				} else {
					ranks[id] += t.weight
					gains[id] += t.weight
				}
			}
		}
		best := int32(-1)
		for id, gain := range gains {
			if gain >= leastGain*total || len(chosen) == 0 {
				if best < 0 || ranks[id] > ranks[best] || ranks[id] == ranks[best] && id < best {
					best = id
				}
			}
		}
		if best < 0 {
			break
		}
		chosen = append(chosen, best)
		for i := range terms {
			terms[i].covered = terms[i].covered || contains(terms[i].lines, best)
		}
	}
	if chosen == nil && len(s.lines) <= mostLines { // a paraphrase may share no word
		for id := range s.lines {
			chosen = append(chosen, int32(id))
		}
	}
	return chosen
}

func contains(sorted []int32, id int32) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

// premise joins lines in the source's order, for a model to read.
func (s *source) premise(ids []int32) string {
	var texts []string
	for _, id := range slices.Sorted(slices.Values(ids)) {
		texts = append(texts, s.lines[id].tidied)
	}
	return strings.Join(texts, " ")
}

// quote returns lines as they were written, and the passages that they come from.
func (s *source) quote(ids []int32) (quoted string, passages []int) {
	var b strings.Builder
	from := map[int]bool{}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	for i, id := range ids {
		if i > 0 && id == ids[i-1]+1 && from[s.lines[id].passage] {
			b.WriteString(" ")
		} else if i > 0 {
			b.WriteString(" … ")
		}
		b.WriteString(s.lines[id].text)
		from[s.lines[id].passage] = true
	}
	return b.String(), slices.Sorted(maps.Keys(from))
}
