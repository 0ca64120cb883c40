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

var (
	// pointers are numbers that state nothing: those of citations, and of a list's items.
	pointers    = regexp.MustCompile(`(?m) ?\[\^?\d{1,2}(?:, ?\d{1,2})*\]|^ *\d[.)] +`)
	yesOrNo     = regexp.MustCompile(`(?i)^[\s*_"]*(yes|no)[*_"]*\s*(?:[,.;:!—–]|- |$)`)
	asksWhether = regexp.MustCompile(`(?i)^\s*(?:is|are|was|were|do|does|did|can|could|may|will|must|should|has|have)\b`)
	howMuch     = regexp.MustCompile(`(?i)\b(?:how (?:many|much|long|old|often|far)|(?:what|which) (?:year|percent\w*|share))\b`)
	when        = regexp.MustCompile(`(?i)\b(?:when|(?:what|which) date)\b`)
)

// polarity returns the "yes" or "no" that a text opens with, if any.
func polarity(s string) string {
	if opening := yesOrNo.FindStringSubmatch(s); opening != nil {
		return strings.ToLower(opening[1])
	}
	return ""
}

// gradeLocally looks for what the reference adds to the question: by its words where they settle
// the matter, and else by inference, in both directions since either text may be the shorter.
func (e *Evaluator) gradeLocally(ctx context.Context, p part, answer string) (correct bool, reason string, err error) {
	answer = pointers.ReplaceAllString(answer, "")
	c := comparison{e, p, answer, news(p.question, p.reference), content(answer)}
	lacksFigures := len(c.wanted.numbers()) > 0 && c.wanted.numbers().shared(c.said) == 0
	others := c.said.numbers().without(content(p.question + " " + p.reference))
	expected, given := polarity(p.reference), polarity(answer)
	if expected == "" && c.deniesTheQuestion() {
		expected = "no"
	}
	switch {
	case expected != "" && given != "" && given != expected:
		return false, fmt.Sprintf("It says %s where the reference says %s.", given, expected), nil
	case given == "" && c.wanted.within(c.said) < 1 && (len(c.said) == 0 || refuses(answer) && onlyDeclines(answer)) && !refuses(p.reference):
		return false, "It declines, though the documents hold the answer.", nil
	case c.contrasts():
		return false, "It differs from the reference on what was asked: " + p.reference, nil
	case lacksFigures && len(others) > 0:
		return false, "It gives other figures than the reference: " + p.reference, nil
	case given != "" && given == expected && len(others) == 0, len(others) == 0 && c.givesTheFigure():
		return true, agrees, nil
	}
	if sentence := c.restatement(); sentence != "" {
		if conflicts, err := c.changesRoles(ctx, sentence); conflicts || err != nil {
			return false, "It conflicts with the reference: " + p.reference, err
		}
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
	return c.infer(ctx, lacksFigures)
}

// deniesTheQuestion reports whether the reference is a yes-or-no question's own words with a "not".
func (c comparison) deniesTheQuestion() bool {
	return asksWhether.MatchString(c.question) && !negated(c.question) && len(c.wanted) == 1 && c.wanted["not"] &&
		content(c.question).within(content(c.reference)) >= 0.6
}

// givesTheFigure reports whether the question asks for a figure, the reference opens with just one,
// and the answer has that with its unit.
func (c comparison) givesTheFigure() bool {
	stated := sentences(c.reference)
	if !howMuch.MatchString(c.question) || len(stated) == 0 || negated(c.answer) != negated(stated[0]) {
		return false
	}
	words, figure := stems(stated[0]), bag{}
	figures := c.wanted.numbers()
	for i, word := range words {
		if figures[word] {
			maps.Copy(figure, bagOf(words[i:min(i+2, len(words))]).keep(func(term string) bool { return c.wanted[term] }))
		}
	}
	// Another figure of the reference may stand where this one should.
	return len(figure.numbers()) == 1 && figure.within(c.said) == 1 && c.said.numbers().shared(c.wanted) == 1
}

// changesRoles reports whether a sentence has the reference's names or figures in another order, and
// so says something else.
func (c comparison) changesRoles(ctx context.Context, sentence string) (bool, error) {
	const sure = 0.9
	keys := names("The " + c.reference)
	maps.Copy(keys, c.wanted.numbers())
	delete(keys, polarity(c.reference))
	order := func(s string) (found []string) {
		for _, word := range stems(s) {
			if keys[word] && c.wanted[word] && !slices.Contains(found, word) {
				found = append(found, word)
			}
		}
		return found
	}
	if c.fragment() || slices.Equal(order(c.reference), order(sentence)) {
		return false, nil
	}
	inferred, err := c.NLI.Compare(ctx, models.Pair{First: sentence, Second: c.reference})
	return err == nil && inferred[0].Contradiction() >= sure, err
}

// fragment reports whether the reference is a few words, and no sentence.
func (c comparison) fragment() bool {
	return len(content(c.reference)) == len(c.wanted) && len(c.wanted) <= 6
}

// restatement returns a sentence of the answer that has all the reference's key words, and does not
// turn it round with a "not".
func (c comparison) restatement() string {
	fragment := c.fragment()
	for _, s := range sentences(c.answer) {
		said := content(s)
		// A long sentence may hold a "not" about something else.
		aside := fragment && len(said) > 3*len(c.wanted)+8 && !refuses(s)
		if c.wanted.within(said) == 1 && (negated(s) == negated(c.reference) || aside) {
			return s
		}
	}
	return ""
}

// swapped finds a sentence of the answer that follows the reference closely, but has other words in
// the place of some key ones. It returns those key words.
func (c comparison) swapped() (swapped bag, sentence string) {
	const longest = 200
	missing, said := c.wanted.without(c.said), sentences(c.answer)
	saidStems := make([][]string, len(said))
	for i, sentence := range said {
		saidStems[i] = stems(sentence)
	}
	for _, model := range sentences(c.reference) {
		a, keys := stems(model), content(model)
		for i, b := range saidStems {
			if len(a) < 4 || max(len(a), len(b)) > longest || keys.within(bagOf(b)) < 0.4 {
				continue
			}
			gaps, common := differences(a, b)
			for _, gap := range gaps {
				lost, gained := bagOf(gap[0]), bagOf(gap[1]).without(functionWords)
				if swapped = lost.keep(func(term string) bool { return missing[term] }); len(swapped) > 0 && len(gained) > 0 && 2*common >= len(a) {
					return swapped, said[i]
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
		for i, word := range strings.Fields(sentence) {
			if i > 0 && strings.ContainsFunc(word, unicode.IsUpper) {
				found = append(found, word)
			}
		}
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
	switch keys, has := news(c.question, claims), content(source); {
	case keys.within(has) >= 0.75:
		return true, scored, nil
	case polarity(claims) != "" && len(keys) == 1: // the checker has read it with its question
		return content(c.question).within(has) >= 0.5, scored, nil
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
	asksForFigure := lacksFigures && (len(c.wanted) <= 2*len(c.wanted.numbers())+2 || howMuch.MatchString(c.question) || when.MatchString(c.question))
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
