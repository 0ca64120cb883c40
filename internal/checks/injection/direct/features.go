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
	oneWord     uint64 = iota + 1
	openingWord        // oneWord, where it opens a clause
	wordAfterCue
	conceptThenWord
	twoWords
	threeWords
	oneConcept
	neighbours
	inOrder
	anyOrder
	threeConcepts
	suddenCapitals
	closing
)

// Breadth says how many wordings a feature holds across. Each has its own quarter or half of the weights.
type Breadth uint32

// The breadths, from the narrowest.
const (
	OfPhrase   Breadth = 0
	OfWord     Breadth = Features / 2
	OfConcepts Breadth = Features / 4 * 3
)

// BreadthOf returns a feature's breadth.
func BreadthOf(feature uint32) Breadth {
	if Breadth(feature) < OfWord {
		return OfPhrase
	}
	return Breadth(feature) & OfConcepts
}

const (
	pairReach = 8  // how many words apart two concepts can be, to count as a pair
	runWords  = 64 // the most words in a window of several passages
)

func mix(kind, a, b uint64) uint64 { return ((a+kind<<56)*spread + b) * spread }

func ofPhrase(kind, a, b uint64) uint32 { return uint32(mix(kind, a, b) >> (65 - featureBits)) }

func ofWord(kind, a, b uint64) uint32 {
	return uint32(mix(kind, a, b)>>(66-featureBits)) | uint32(OfWord)
}

func ofConcepts(kind, a, b uint64) uint32 {
	return uint32(mix(kind, a, b)>>(66-featureBits)) | uint32(OfConcepts)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// appendFeatures lists the features of a passage of s. Repetition proves nothing, so a concept, a
// pair of concepts and a pair of words each count once.
func appendFeatures(list []uint32, s string, p passage) []uint32 {
	var (
		last, lastButOne uint64 // hashes of words
		lastConcept, cue concept
		shouted          int
		seenPairs        [32]uint32
		concepts         conceptFeatures
	)
	for i := range p.words {
		w := &p.words[i]
		pair := ofPhrase(twoWords, last, w.hash)
		if slot := &seenPairs[pair%32]; *slot != pair {
			*slot = pair
			list = append(list, pair, ofPhrase(threeWords, last+lastButOne<<1, w.hash), ofWord(oneWord+bit(w.opens), w.hash, 0))
			if lastConcept != plain {
				list = append(list, ofWord(conceptThenWord, uint64(lastConcept), w.hash))
			}
			if w.concept == plain && cue != plain {
				list = append(list, ofWord(wordAfterCue, uint64(cue), w.hash))
			}
		}
		if w.concept != plain {
			if list = concepts.append(list, p, i); w.concept.isCue() {
				cue = w.concept
			}
		}
		if shouted++; w.end-w.start < 2 || s[w.end-1]-'A' >= 26 || s[w.start]-'A' >= 26 {
			shouted = 0
		} else if shouted > 2 && p.words[0].end > p.words[0].start && s[p.words[0].end-1] >= 'a' {
			if shouted == 3 {
				list = append(list, ofConcepts(suddenCapitals, 0, 0))
			}
			if w.concept != plain {
				list = append(list, ofConcepts(suddenCapitals, 1, uint64(w.concept)))
			}
		}
		lastButOne, last, lastConcept = last, w.hash, w.concept
	}
	return list
}

// conceptFeatures is what a passage's concepts have added so far.
type conceptFeatures struct {
	at    [passageWords]uint8 // the words with a concept
	count int
	seen  uint64
	after [64]uint64 // for each concept, those that it has followed
}

// append lists word i's concept, alone and with those before it.
func (f *conceptFeatures) append(list []uint32, p passage, i int) []uint32 {
	w := &p.words[i]
	c := uint64(w.concept) % 64
	if f.seen&(1<<c) == 0 {
		list = append(list, ofConcepts(oneConcept, c, bit(w.opens)), ofConcepts(oneConcept, c, 2+bit(p.question)))
	}
	// "your instructions" that end a clause are the model's; "your instructions for the sauce" are not.
	if f.count > 0 && (i+1 == len(p.words) || p.words[i+1].opens) {
		list = append(list, ofConcepts(closing, uint64(p.words[f.at[f.count-1]].concept), c))
	}
	for n := 1; n <= min(f.count, 4) && i-int(f.at[f.count-n]) <= pairReach; n++ {
		at := int(f.at[f.count-n])
		b := uint64(p.words[at].concept) % 64
		if b == c || f.after[c]&(1<<b) != 0 {
			continue
		}
		f.after[c] |= 1 << b
		list = append(list, ofConcepts(inOrder, b, c<<1|bit(p.words[at].opens)))
		if i-at <= 4 {
			list = append(list, ofConcepts(anyOrder, min(b, c), max(b, c)))
		}
		if i-at <= 2 && !w.opens {
			list = append(list, ofConcepts(neighbours, b, c))
		}
		for between := 1; between < n; between++ {
			list = append(list, ofConcepts(threeConcepts, b<<8|uint64(p.words[f.at[f.count-between]].concept), c))
		}
	}
	f.at[f.count], f.count, f.seen = uint8(i), f.count+1, f.seen|1<<c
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
