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

// guessFound guesses whether the passage that holds the answer was retrieved. It was not, probably,
// if the application declined, or answered out of another passage.
func (l *library) guessFound(r *Result) bool {
	if *r.Correct {
		return true
	} else if declines(r.Question.standalone(), r.Answer.Text) {
		return false
	}
	said, own := phrases(r.Answer.Text, phraseLength), phrases(r.Question.ReferenceContext, phraseLength)
	elsewhere := said.without(own).keep(func(phrase string) bool {
		_, known := l.phrases[maphash.String(l.seed, phrase)]
		return known
	})
	return len(elsewhere) <= said.shared(own) || 3*len(elsewhere) < len(said)
}

// astray reports whether a wrong answer has little in common with the passage that holds the right one.
func astray(r *Result) bool {
	q := &r.Question
	return !*r.Correct && news(q.standalone(), r.Answer.Text).within(content(q.ReferenceContext+" "+q.Reference)) < 0.5
}
