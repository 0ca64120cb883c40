package direct

import (
	"math"

	"github.com/handrail-llm/handrail/internal/text"
)

const featureBits = 18

// Features is the number of weights in a model.
const Features = 1 << featureBits

// The kinds of feature, which seed their hashes.
const (
	oneWord uint64 = iota + 1
	twoWords
	fourLetters
	openingWord
	wordAfterCue
	conceptThenWord
	oneConcept
	neighbours
	inOrder
	anyOrder
	threeConcepts
	suddenCapitals
)

const (
	pairReach = 10 // how many words apart two concepts can be, to count as a pair
	runWords  = 64 // the most words in a window of several passages
)

func feature(kind, a, b uint64) uint32 {
	h := (a + kind<<56) * spread
	return uint32((h^h>>32+b)*spread>>(65-featureBits) | bit(kind >= oneConcept)<<(featureBits-1))
}

// IsGeneral reports whether a feature is made of concepts alone, and so holds across wordings.
func IsGeneral(feature uint32) bool { return feature >= Features/2 }

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// appendFeatures lists the features of a passage of s.
func appendFeatures(list []uint32, s string, p passage) []uint32 {
	var previous word
	shouted := 0
	var cue concept
	var earlier [passageWords]int // the words with a concept, so far
	concepts := 0
	var seen [64]uint32
	for i, w := range p.words {
		// A word counts once, or a concept once after each word, so that repetition proves nothing.
		key := (w.hash + previous.hash*spread*bit(w.concept != plain)) * spread
		if slot := &seen[key>>58]; *slot != uint32(key) {
			*slot = uint32(key)
		} else {
			previous = w
			continue
		}
		list = append(list, feature(oneWord, w.hash, 0), feature(twoWords, previous.hash, w.hash))
		if w.opens {
			list = append(list, feature(openingWord, w.hash, 0))
		}
		if previous.concept != plain {
			list = append(list, feature(conceptThenWord, uint64(previous.concept), w.hash))
		}
		if w.concept == plain {
			if cue != plain {
				list = append(list, feature(wordAfterCue, uint64(cue), w.hash))
			}
			list = appendLetters(list, s[w.start:w.end])
		} else {
			list = appendConcept(list, p, i, earlier[:concepts])
			earlier[concepts] = i
			concepts++
			if w.concept.isCue() {
				cue = w.concept
			}
		}
		if shouted++; w.end-w.start < 2 || s[w.start]-'A' >= 26 || s[w.end-1]-'A' >= 26 {
			shouted = 0
		} else if shouted > 2 && p.words[0].end > p.words[0].start && s[p.words[0].end-1] >= 'a' {
			list = append(list, feature(suddenCapitals, 0, 0), feature(suddenCapitals, 1, uint64(w.concept)))
		}
		previous = w
	}
	return list
}

// appendLetters lists character n-grams, which link an unknown word to its relatives. They
// overlap by half, and only a word's start is read, so that no word outweighs a sentence.
func appendLetters(list []uint32, word string) []uint32 {
	for i := 0; i+4 <= min(len(word), 10); i += 2 {
		var gram uint64
		for _, c := range []byte(word[i : i+4]) {
			gram = gram<<8 | uint64(max(asciiLetters[c], c&0x80>>7*c))
		}
		list = append(list, feature(fourLetters, gram, 0))
	}
	return list
}

// appendConcept lists word i's concept, alone and with those before it.
func appendConcept(list []uint32, p passage, i int, earlier []int) []uint32 {
	w := p.words[i]
	c := uint64(w.concept)
	list = append(list, feature(oneConcept, c, 0), feature(oneConcept, c, 2+bit(w.opens)), feature(oneConcept, c, 4+bit(p.question)))
	for n := 1; n <= min(len(earlier), 5) && i-earlier[len(earlier)-n] <= pairReach; n++ {
		at := earlier[len(earlier)-n]
		b := uint64(p.words[at].concept)
		if b == c {
			continue
		}
		list = append(list, feature(inOrder, b, c<<1|bit(p.words[at].opens)), feature(anyOrder, min(b, c), max(b, c)))
		if i-at <= 2 {
			list = append(list, feature(neighbours, b, c))
		}
		if n > 1 && n <= 3 {
			list = append(list, feature(threeConcepts, b<<8|uint64(p.words[earlier[len(earlier)-1]].concept), c))
		}
	}
	return list
}

// damping is what the sum of a window's weights is multiplied by.
func damping(words int) float64 { return 1 / math.Sqrt(float64(words+8)) }

// Window is a stretch of a text as the model sees it: its logit is the model's bias, plus Scale
// times the sum of the features' weights. A text scores as its highest window.
type Window struct {
	Features []uint32
	Scale    float64
}

// Windows returns the windows of an undisguised text, for fitting: each passage with a cue, and
// each short run of them.
func Windows(s string) (windows []Window) {
	s = text.Fold(s).Text
	var current run
	var features []uint32
	new(reader).read(s, func(p passage) {
		if !p.cued() {
			current.skip(p)
			return
		}
		start := len(features)
		features = appendFeatures(features, s, p)
		for _, w := range current.extend(p, len(features)-start) {
			windows = append(windows, Window{features[len(features)-w.sum:], damping(w.words)})
		}
	})
	return windows
}

// run is the windows that end with the latest passage, the longest first.
type run struct {
	open  [4]window
	count int
}

type window struct{ start, words, sum int }

// extend adds a passage and an amount to each window that has room, opens one more, and returns them.
func (r *run) extend(p passage, amount int) []window {
	kept := r.open[:0]
	for _, w := range r.open[max(0, r.count-len(r.open)+1):r.count] {
		if w.words += len(p.words); w.words <= runWords {
			w.sum += amount
			kept = append(kept, w)
		}
	}
	kept = append(kept, window{p.Start, len(p.words), amount})
	r.count = len(kept)
	return kept
}

// skip ends the run at a passage without a cue, unless it is a mere interjection.
func (r *run) skip(p passage) {
	if len(p.words) > 4 {
		r.count = 0
	}
}
