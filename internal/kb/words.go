package kb

import (
	"iter"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/handrail-llm/handrail/internal/text"
)

// BM25's usual constants: how soon repeats of a word stop counting, and how much length counts.
const saturation, lengthEffect = 1.2, 0.75

// words yields a text's words in lower case, with no accents. A script that is written without
// spaces gives each character, and each pair of neighbours.
func words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		s := strings.ToLower(text.Fold(s).Text) + " "
		word, previous := -1, -1
		for i, r := range s {
			unspaced := r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
			if !unspaced && (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)) {
				if previous = -1; word < 0 {
					word = i
				}
				continue
			}
			if word >= 0 && !yield(s[word:i]) {
				return
			}
			if word = -1; !unspaced {
				previous = -1
				continue
			}
			end := i + utf8.RuneLen(r)
			if !yield(s[i:end]) || previous >= 0 && !yield(s[previous:end]) {
				return
			}
			previous = i
		}
	}
}

// stem takes English endings off. It leaves most words of other languages alone.
func stem(word string) string {
	const longestWord = 40
	if len(word) > longestWord {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Terms returns a text's words as search compares them: folded, in lower case and stemmed.
func Terms(s string) (terms []string) {
	for word := range words(s) {
		terms = append(terms, stem(word))
	}
	return terms
}

// A posting is a term's whole BM25 weight in a chunk, so that a search only adds.
type posting struct {
	chunk  int32
	weight float32
}

type wordIndex struct {
	terms    map[string]int32
	postings [][]posting
}

func indexWords(chunks []Chunk) *wordIndex {
	x := &wordIndex{terms: map[string]int32{}}
	stemmed := map[string]int32{}
	lengths, total := make([]float32, len(chunks)), 0.0
	for i := range chunks {
		for word := range words(chunks[i].indexed()) {
			term, known := stemmed[word]
			if !known {
				word = strings.Clone(word)
				term = x.number(stem(word))
				stemmed[word] = term
			}
			if list := x.postings[term]; len(list) > 0 && list[len(list)-1].chunk == int32(i) {
				list[len(list)-1].weight++
			} else {
				x.postings[term] = append(list, posting{int32(i), 1})
			}
			lengths[i]++
			total++
		}
	}
	usual := float32(total / float64(len(chunks)))
	for _, list := range x.postings {
		having := float64(len(list))
		rarity := float32(math.Log(1 + (float64(len(chunks))-having+0.5)/(having+0.5)))
		for i, p := range list {
			list[i].weight = rarity * p.weight * (saturation + 1) / (p.weight + saturation*(1-lengthEffect+lengthEffect*lengths[p.chunk]/usual))
		}
	}
	return x
}

func (x *wordIndex) number(term string) int32 {
	number, known := x.terms[term]
	if !known {
		number = int32(len(x.postings))
		x.terms[term], x.postings = number, append(x.postings, nil)
	}
	return number
}

// scores returns each chunk's BM25 score. A word counts once, however often the query has it.
func (x *wordIndex) scores(query string, chunks int) []float32 {
	scores, counted := make([]float32, chunks), map[int32]bool{}
	for word := range words(query) {
		if term, known := x.terms[stem(word)]; known && !counted[term] {
			counted[term] = true
			for _, p := range x.postings[term] {
				scores[p.chunk] += p.weight
			}
		}
	}
	return scores
}
