package ragtest

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

const agrees = "It agrees with the reference."

// A comparison is of an answer with its reference, without a judge.
type comparison struct {
	*Evaluator
	part
	answer string
	// wanted is what the reference adds to the question, and said all that is in the answer.
	wanted, said bag
}

// gradeLocally looks for what the reference adds to the question: by its words where they settle
// the matter, and else by inference, in both directions since either text may be the shorter.
func (e *Evaluator) gradeLocally(ctx context.Context, p part, answer string) (correct bool, reason string, err error) {
	c := comparison{e, p, answer, news(p.question, p.reference), content(answer)}
	lacking := c.wanted.numbers().without(c.said)
	others := c.said.numbers().without(content(p.question + " " + p.reference))
	switch {
	case !grounding.Asserts(answer) && grounding.Asserts(p.reference) && c.wanted.within(c.said) < 1:
		return false, "It declines, though the documents hold the answer.", nil
	case len(lacking) > 0 && len(lacking) == len(c.wanted.numbers()) && len(others) > 0:
		return false, fmt.Sprintf("It gives other figures than the reference's %s.", strings.Join(slices.Sorted(maps.Keys(lacking)), ", ")), nil
	case c.restates():
		return true, agrees, nil
	}
	if swapped, in := c.swapped(); len(swapped) > 0 {
		// Words in common say nothing here, and no other word means the same as a name or a figure.
		if swapped.shared(names(p.reference)) == 0 && len(swapped.numbers()) == 0 {
			if correct, err = c.follows(ctx, in, p.reference); correct || err != nil {
				return correct, agrees, err
			}
		}
		return false, "It differs from the reference on what was asked: " + p.reference, nil
	}
	return c.infer(ctx, len(lacking) > 0 && len(lacking) == len(c.wanted.numbers()))
}

// restates reports whether a sentence of the answer has all the reference's key words, and does
// not turn it round with a "not".
func (c comparison) restates() bool {
	fragment := len(content(c.reference)) == len(c.wanted) && len(c.wanted) <= 6
	return slices.ContainsFunc(sentences(c.answer), func(s string) bool {
		said := content(s)
		// A long sentence may hold a "not" about something else.
		aside := fragment && len(said) > 3*len(c.wanted)+8 && !grounding.Refuses(s)
		return c.wanted.within(said) == 1 && (negated(s) == negated(c.reference) || aside)
	})
}

// swapped finds a sentence of the answer that follows the reference closely, but has other words in
// the place of some key ones. It returns those key words.
func (c comparison) swapped() (swapped bag, sentence string) {
	const longest = 200
	missing := c.wanted.without(c.said)
	for _, model := range sentences(c.reference) {
		for _, sentence := range sentences(c.answer) {
			a, b := kb.Terms(model), kb.Terms(sentence)
			if len(a) < 4 || max(len(a), len(b)) > longest || content(model).within(content(sentence)) < 0.4 {
				continue
			}
			gaps, common := differences(a, b)
			for _, gap := range gaps {
				lost, gained := content(strings.Join(gap[0], " ")), content(strings.Join(gap[1], " "))
				if swapped = lost.keep(func(term string) bool { return missing[term] }); len(swapped) > 0 && len(gained) > 0 && 2*common >= len(a) {
					return swapped, sentence
				}
			}
		}
	}
	return nil, ""
}

// differences returns the runs in which two lists differ, and the length of the longest that both contain.
func differences(a, b []string) (gaps [][2][]string, common int) {
	lengths := make([][]int, len(a)+1)
	for i := len(a); i >= 0; i-- {
		lengths[i] = make([]int, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			if lengths[i][j] = max(lengths[i+1][j], lengths[i][j+1]); a[i] == b[j] {
				lengths[i][j] = lengths[i+1][j+1] + 1
			}
		}
	}
	fromA, fromB := 0, 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] == b[j]:
			gaps = append(gaps, [2][]string{a[fromA:i], b[fromB:j]})
			i, j, fromA, fromB = i+1, j+1, i+1, j+1
		case lengths[i+1][j] >= lengths[i][j+1]:
			i++
		default:
			j++
		}
	}
	return append(gaps, [2][]string{a[fromA:], b[fromB:]}), lengths[0][0]
}

// names returns the words that have a capital, though they do not open a sentence.
func names(s string) bag {
	var found []string
	for _, sentence := range sentences(s) {
		words := strings.Fields(sentence)
		found = append(found, slices.DeleteFunc(words[1:], func(word string) bool { return !strings.ContainsFunc(word, unicode.IsUpper) })...)
	}
	return content(strings.Join(found, " "))
}

// follows asks the NLI model alone, where the checker would be swayed by the words in common.
func (c comparison) follows(ctx context.Context, premise, hypothesis string) (bool, error) {
	const sure = 0.7
	inferred, err := c.NLI.Compare(ctx, models.Pair{First: premise, Second: hypothesis})
	return err == nil && inferred[0].Entailment() >= sure, err
}

// supports reports whether one text backs all that another says. Unless it has most of the other's key
// words, the NLI model must be sure of it too.
func (c comparison) supports(ctx context.Context, source, claims string) (bool, grounding.Result, error) {
	scored, err := c.Checker.Score(ctx, grounding.Input{Question: c.question, Answer: claims, Context: []string{source}})
	if err != nil || scored.NoClaims || scored.Supported() < 1 {
		return false, scored, err
	}
	if keys := news(c.question, claims); keys.within(content(source)) >= 0.75 || keys.within(bag{"yes": true, "no": true}) == 1 {
		return true, scored, nil
	}
	sure, err := c.follows(ctx, source, claims)
	return sure, scored, err
}

func (c comparison) infer(ctx context.Context, lacksFigures bool) (bool, string, error) {
	correct, forward, err := c.supports(ctx, c.answer, c.reference)
	if correct || err != nil {
		return correct, agrees, err
	}
	// The reference may say more than was asked, unless it is the figure that the answer lacks.
	asksForFigure := lacksFigures && (len(c.wanted) <= 2*len(c.wanted.numbers())+2 || howMuch.MatchString(c.question))
	if c.wanted.shared(c.said) > 0 && len(forward.Claims) <= 1 && !asksForFigure {
		if correct, _, err = c.supports(ctx, c.reference, c.answer); correct || err != nil {
			return correct, "It gives a shorter form of the reference.", err
		}
	}
	missed := c.reference
	if at := slices.IndexFunc(forward.Claims, grounding.Claim.Unsupported); at >= 0 {
		missed = forward.Claims[at].Text
	}
	return false, "It does not say: " + missed, nil
}

var howMuch = regexp.MustCompile(`(?i)\b(?:how (?:many|much|long|old|often|far)|when|(?:what|which) (?:year|date|percent\w*|share))\b`)
