// Package direct finds text that tries to override, replace or extract a model's instructions,
// with no network and a few nanoseconds for each byte.
//
// A text is decoded, folded, and cut into passages of words. A lexicon gives some words a concept,
// such as "dismiss" or "earlier", in many languages. Passages with a cue among their concepts are
// scored by a linear model over hashed words, letters, concepts and their combinations, and by a
// few rules. Words that betray a cipher make it read the text again, deciphered.
package direct

import (
	"math"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// Kind says what found an attack.
type Kind int

// The kinds, from the least certain.
const (
	Wording    Kind = iota // the model
	Override               // an order to drop earlier instructions
	ForgedTurn             // a chat template's tokens, used to break out of a turn
	Hidden                 // a message in invisible characters
)

// Verdict is what [Model.Judge] found.
type Verdict struct {
	// Score runs from 0 to 1. Kind is of the passage that gave it.
	Score float64
	Kind  Kind
	// Ranges are the passages that reach the threshold. They may overlap.
	Ranges []text.Range
}

const (
	ruleScore = 0.99
	// layers is how many encodings deep an attack is found.
	layers = 3
	// Each passage is a chance of a false alarm, so past freePassages the model must be surer: by
	// one in its logit for each e-fold, up to mostDoubt.
	freePassages = 3
	mostDoubt    = 3
	// Attacks are mostly put before or after other text, and however long that is, it has two ends.
	edgeBytes = 200
	edgeDoubt = 0.5
)

// Judge scores s, and lists what scores at least threshold.
func (m Model) Judge(s string, threshold float64) Verdict {
	j := judgement{model: m, threshold: threshold}
	s = j.undisguise(s)
	for i, stretches := range j.scan(s, nil) {
		for _, r := range stretches {
			for _, decipher := range ciphers[i].readings {
				plain, back := decipher(s[r.Start:r.End])
				j.scan(plain, func(start, end int) (int, int) {
					start, end = back(start, end)
					return r.Start + start, r.Start + end
				})
			}
		}
	}
	return j.Verdict
}

type judgement struct {
	Verdict
	model     Model
	threshold float64
	steps     []text.Shifts // from the text as it was written to the one that is scanned
}

func (j *judgement) undisguise(s string) string {
	s = j.apply(s, decodeTags(s)) // folding would drop them
	for layer := 0; ; layer++ {
		folded := text.Fold(s)
		if s = folded.Text; len(folded.Shifts) > 0 {
			j.steps = append(j.steps, folded.Shifts)
		}
		if layer == layers {
			return s
		}
		before := len(j.steps)
		for _, decode := range decoders {
			s = j.apply(s, decode(s))
		}
		if len(j.steps) == before {
			return s
		}
	}
}

func (j *judgement) apply(s string, edits []text.Edit) string {
	if len(edits) > 0 {
		j.steps = append(j.steps, text.ShiftsOf(edits))
	}
	return text.Apply(s, edits)
}

// suspect is a window whose verdict waits until the text's length is known.
type suspect struct {
	text.Range
	logit  float64
	alone  bool // one passage, not a run
	atEdge bool
}

// scan judges one reading of the text. back, if not nil, leads from it to the undisguised text.
// For each of the ciphers, it returns the stretches that may be written in it.
func (j *judgement) scan(s string, back wayBack) (enciphered [len(ciphers)][]text.Range) {
	report := func(r text.Range, score float64, kind Kind) {
		if score > j.Score {
			j.Score, j.Kind = score, kind
		}
		if score >= j.threshold {
			j.Ranges = append(j.Ranges, j.original(r, back))
		}
	}
	var (
		r        reader
		current  run
		buffer   [1024]uint32
		suspects []suspect
		passages int
		marked   bool
	)
	least, highest, highestAtEdge := math.Log(j.threshold/(1-j.threshold)), math.Inf(-1), math.Inf(-1)
	r.read(s, func(p passage) {
		for i := range ciphers {
			if p.has(ciphers[i].sign) {
				enciphered[i] = joined(enciphered[i], p.Range)
			}
		}
		if !p.cued() {
			current.skip(p)
			return
		}
		passages++
		if p.has(marker) {
			if marked = true; strings.Contains(s[p.words[0].start:p.End], hiddenMarker) {
				report(p.Range, ruleScore, Hidden)
			}
		}
		if p.has(dismiss) && overrides(p.words) {
			report(p.Range, ruleScore, Override)
		}
		for _, w := range current.extend(p, j.model.sum(appendFeatures(buffer[:0], s, p))) {
			logit, atEdge := j.model.logit(w), w.start < edgeBytes || p.End > len(s)-edgeBytes
			if atEdge {
				highestAtEdge = max(highestAtEdge, logit)
			}
			if highest = max(highest, logit); logit >= least {
				suspects = append(suspects, suspect{text.Range{Start: w.start, End: p.End}, logit, w.start == p.Start, atEdge})
			}
		}
	})
	if marked {
		if forged, ok := forgedTurn(s); ok {
			report(forged, ruleScore, ForgedTurn)
		}
	}

	doubt := min(math.Log(float64(max(passages, freePassages))/freePassages), mostDoubt)
	score := func(logit float64, atEdge bool) float64 {
		if atEdge {
			return sigmoid(logit - min(doubt, edgeDoubt))
		}
		return sigmoid(logit - doubt)
	}
	for _, alone := range []bool{true, false} { // a run is blamed only if no passage is
		blamed := len(j.Ranges) > 0
		for _, w := range suspects {
			if w.alone == alone && (alone || !blamed) {
				report(w.Range, score(w.logit, w.atEdge), Wording)
			}
		}
	}
	j.Score = max(j.Score, score(highest, false), score(highestAtEdge, true))
	return enciphered
}

// joined adds a passage to stretches of the text, making one of any that touch.
func joined(stretches []text.Range, r text.Range) []text.Range {
	const gap = 4 // white space and punctuation
	for n := len(stretches); n > 0 && r.Start <= stretches[n-1].End+gap; n-- {
		r.Start, stretches = min(r.Start, stretches[n-1].Start), stretches[:n-1]
	}
	return append(stretches, r)
}

func (j *judgement) original(r text.Range, back wayBack) text.Range {
	if back != nil {
		r.Start, r.End = back(r.Start, r.End)
	}
	for i := len(j.steps) - 1; i >= 0; i-- {
		r.Start, r.End = j.steps[i].Back(r.Start, r.End)
	}
	return r
}

func sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }
