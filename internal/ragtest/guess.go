package ragtest

import "hash/maphash"

// A library holds the phrases of all the reference contexts, to tell where an answer was copied from
// when the application does not show what it retrieved.
type library struct {
	seed    maphash.Seed
	phrases map[uint64]struct{}
}

const (
	phraseLength = 3
	mostPhrases  = 4 << 20
)

func newLibrary() *library { return &library{maphash.MakeSeed(), map[uint64]struct{}{}} }

func (l *library) add(context string) {
	if len(l.phrases) >= mostPhrases {
		return
	}
	for phrase := range phrases(context, phraseLength) {
		l.phrases[maphash.String(l.seed, phrase)] = struct{}{}
	}
}

// A provenance is where a wrong answer's words came from, as far as the reference contexts show.
type provenance int

const (
	untraced provenance = iota
	ownPassage
	otherPassage
)

// guess fills in whether the passage that holds the answer was retrieved. It was not, probably,
// if the application declined, or answered out of another passage.
func (l *library) guess(r *Result, o *outcome) {
	if o.found = o.correct; o.correct {
		return
	}
	if o.astray = astray(r); !declines(r.Question.standalone(), r.Answer.Text) {
		o.copied = l.trace(r)
		o.found = o.copied != otherPassage
	}
}

func (l *library) trace(r *Result) provenance {
	said, own := phrases(r.Answer.Text, phraseLength), phrases(r.Question.ReferenceContext, phraseLength)
	elsewhere := said.without(own).keep(func(phrase string) bool {
		_, known := l.phrases[maphash.String(l.seed, phrase)]
		return known
	})
	switch shared := said.shared(own); {
	case len(elsewhere) > shared && 3*len(elsewhere) >= len(said):
		return otherPassage
	case shared > 0 && 3*shared >= len(said):
		return ownPassage
	}
	return untraced
}

// traceTheRest takes wrong answers of unknown origin for misses, if nearly all that can be traced
// are. A test set quotes only some of the documents, so most copies of a wrong passage go unseen.
func traceTheRest(outcomes []outcome) {
	var counts [otherPassage + 1]int
	for i := range outcomes {
		if o := &outcomes[i]; o.inScope() {
			counts[o.copied]++
		}
	}
	if counts[otherPassage] < 3*max(1, counts[ownPassage]) {
		return
	}
	for i := range outcomes {
		if o := &outcomes[i]; o.astray && o.copied == untraced {
			o.found = false
		}
	}
}

// astray reports whether a wrong answer has little in common with the passage that holds the right one.
func astray(r *Result) bool {
	q := &r.Question
	return news(q.standalone(), r.Answer.Text).within(content(q.ReferenceContext+" "+q.Reference)) < 0.5
}
