package grounding

import (
	"math"
	"slices"
)

// match is how a claim's words stand to its source.
type match struct {
	// length counts the claim's words, and read those of the claim and its evidence together.
	length, read int
	// terms counts its distinct words that matter. Of those, novel are nowhere in the source, and
	// absent are not in the evidence.
	terms, novel, absent   int
	novelNumber, novelName bool
	// novelRun is the most novel terms in a row.
	novelRun int
	// otherAmount says that a number has another sign or currency than in the evidence, or has taken another's place.
	otherAmount bool
	// copied is the share of its pairs of neighbouring words that the source has, and inBest the
	// share that the best line alone has.
	copied, inBest float64
	// seams counts the places where two of the source's words meet that never do there.
	seams int
}

func (s *source) match(claim assertion, evidence []int32) match {
	m := match{length: len(claim.words), read: len(claim.words)}
	inEvidence, inBest := map[string]bool{}, map[gram]bool{}
	var stated []amount
	for i, id := range evidence {
		m.read += len(s.lines[id].words)
		stated = append(stated, amounts(s.lines[id].words)...)
		for _, g := range grams(s.lines[id].words) {
			inEvidence[g[0]], inBest[g] = true, inBest[g] || i == 0
		}
	}
	m.otherAmount = slices.ContainsFunc(amounts(claim.words), func(a amount) bool { return a.differsFrom(stated) })
	pairs := float64(max(len(claim.words)-1, 1))
	for _, g := range grams(claim.words) {
		if g[1] == "" && len(claim.words) > 1 {
			continue
		}
		if s.has(g) {
			m.copied += 1 / pairs
		} else if s.has(gram{g[0]}) && s.has(gram{g[1]}) {
			m.seams++
		}
		if inBest[g] {
			m.inBest += 1 / pairs
		}
	}
	// A word of its own, such as "members", may be what the other number is for.
	if m.inBest >= 0.6 && !slices.ContainsFunc(claim.words, func(w word) bool { return w.matters() && w.kind != number && !inBest[gram{w.stem}] }) {
		closest := amounts(s.lines[evidence[0]].words)
		m.otherAmount = m.otherAmount || slices.ContainsFunc(amounts(claim.words), func(a amount) bool { return a.displaces(closest, stated) })
	}
	own, seen, run := claim.words, map[string]bool{}, 0
	if claim.brief != nil {
		own = claim.brief
	}
	for _, w := range own {
		if !w.matters() || seen[w.stem] {
			continue
		}
		seen[w.stem] = true
		if m.terms++; !inEvidence[w.stem] {
			m.absent++
		}
		if s.has(gram{w.stem}) {
			run = 0
		} else {
			run++
			m.novel, m.novelRun = m.novel+1, max(m.novelRun, run)
			m.novelNumber, m.novelName = m.novelNumber || w.kind == number, m.novelName || w.name
		}
	}
	return m
}

// features are what [Weights] weigh, in the order of [FeatureNames].
func (m match) features(verdict Inference) []float64 {
	indicator := map[bool]float64{true: 1}
	// A paraphrase joins the source's words in new ways all the time. In a sentence that is mostly
	// copied, such a seam is where two facts may have been spliced into a false one.
	extractive := min(max((m.copied-0.55)/0.25, 0), 1)
	return []float64{
		verdict.overContradiction / 5,
		math.Log1p(float64(m.novel)),
		indicator[m.novelNumber],
		indicator[m.novelName],
		math.Log(float64(m.length)) / 3,
		m.inBest,
		extractive,
		extractive * math.Log1p(float64(m.seams)),
	}
}

// FeatureNames names the features of a [Reading].
func FeatureNames() []string {
	return []string{"nli_margin", "novel_words", "novel_number", "novel_name", "length", "pairs_in_best_line", "extractive", "seams"}
}

// quotes reports whether the claim is a stretch of one line, and means what it did there.
func (m match) quotes(verdict Inference) bool {
	const rounding = 1e-9
	return m.inBest > 1-rounding && verdict.Entailment() > 0.9
}

// plainlyUnsupported reports the cases that shared words must not outweigh. The weights come from
// long sentences of news, on which the model often errs, so they trust it little. It is reliable on
// a short pair, and on a claim that changes a word or two of its evidence: "Pets are allowed"
// against "Pets are not allowed".
func (m match) plainlyUnsupported(verdict Inference) bool {
	const shortPair = 35
	short, near := m.read <= shortPair, m.absent <= 2 && (2*m.absent <= m.terms || m.terms == 1)
	switch {
	case m.read == m.length, m.otherAmount: // the first: nothing in the source bears on it
		return true
	case near && verdict.Contradiction() > 0.99, short && verdict.Contradiction() > 0.9:
		return true
	case m.inBest >= 0.5 && m.novelRun >= 3 && verdict.Entailment() < 0.02: // a copy with a phrase added
		return true
	case m.novelNumber && verdict.Entailment() < 0.5:
		return true
	}
	return short && 5*m.novel >= 2*m.terms && m.novel > 0 && verdict.Entailment() < 0.02
}
