package grounding

import "context"

// Overlap is the share of an answer's pairs of neighbouring words that the context has too. A
// strategy that does no better is not worth its cost.
func Overlap(in Input) float64 {
	s := newSource(in.Context)
	words := s.lexicon.words(tidy(in.Answer))
	pairs, found := 0, 0
	for _, g := range grams(words) {
		if g[1] != "" || len(words) == 1 {
			if pairs++; s.has(g) {
				found++
			}
		}
	}
	return float64(found) / float64(max(pairs, 1))
}

// Brevity falls from 1 as an answer grows, through a half at 300 bytes. It shows how much of a
// set's labels can be told from length alone.
func Brevity(in Input) float64 { return 300 / float64(300+len(in.Answer)) }

// formula is a strategy that needs no model, and finds no claims.
type formula func(Input) float64

func (f formula) Score(_ context.Context, in Input) (Result, error) {
	if err := in.fits(); err != nil {
		return Result{}, err
	}
	if !Asserts(in.Answer) {
		return noClaims(Cost{}), nil
	}
	return Result{Score: f(in)}, nil
}
