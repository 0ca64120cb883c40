package ragtest

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A qualifier is a small mark that turns a figure or a label into another, and that a bag of words
// loses. Its expression has the groups "of", for what is qualified, and "as".
type qualifier struct {
	*regexp.Regexp
	// class gives one spelling to the marks that mean the same.
	class func(mark string) string
	// negatable says that a "not" turns one class into the other.
	negatable bool
	// alone says that the mark can stand by itself, as the B of "Gates A and B" does.
	alone bool
}

const (
	figure      = `(?P<of>\d+(?:[.,]\d+)*)`
	lowerBounds = `at least|over|above|more than|older than|(?:no|not) (?:less|fewer) than|minimum of`
	upperBounds = `at most|under|below|less than|fewer than|younger than|up to|(?:no|not) more than|maximum of`
)

var (
	lowerBound = regexp.MustCompile(`^(?i:` + lowerBounds + `)$`)
	// negativeWords can stand in for a minus sign.
	negativeWords = regexp.MustCompile(`(?i)\b(?:minus|negative|below|fell|fall|down|drop|loss|lost|decreas|declin|lower|less|deficit|reduc|shr[aiu]nk)`)

	sign       = qualifier{Regexp: regexp.MustCompile(`(?:^|[\s(])(?P<as>[-−]?)[$€£]?` + figure), class: func(mark string) string { return strings.ReplaceAll(mark, "−", "-") }}
	qualifiers = []qualifier{
		{Regexp: regexp.MustCompile(`(?i)\b` + figure + `(?: \pL+){0,3}? (?:an?|per|each|every) (?P<as>hour|night|day|week|month|quarter|year)\b`), class: strings.ToLower},
		{Regexp: regexp.MustCompile(`(?i)\b(?P<of>\d{1,2})(?:[:.]\d\d)? ?(?P<as>[ap])\.?m\b`), class: strings.ToLower},
		{Regexp: regexp.MustCompile(`\b(?P<of>\pL{3,}) (?P<as>[A-HJ-Z])(?:$|[^\w.'’-]|\.(?:$|\s))`), alone: true, class: strings.TrimSpace},
		{Regexp: regexp.MustCompile(`(?i)\b(?P<as>` + lowerBounds + `|` + upperBounds + `) [$€£]?` + figure), negatable: true, class: func(mark string) string {
			if lowerBound.MatchString(mark) {
				return "lower"
			}
			return "upper"
		}},
	}
)

// in returns the classes that a text gives to each thing that it qualifies.
func (q qualifier) in(s string) map[string]bag {
	found := map[string]bag{}
	for _, match := range q.FindAllStringSubmatch(s, -1) {
		of := strings.ToLower(match[q.SubexpIndex("of")])
		if found[of] == nil {
			found[of] = bag{}
		}
		found[of][q.class(match[q.SubexpIndex("as")])] = true
	}
	return found
}

// differs reports whether the answer qualifies something only in other ways than the reference.
func (q qualifier) differs(reference, answer string) bool {
	if q.negatable && negated(reference) != negated(answer) {
		return false
	}
	said, whole, rest := q.in(answer), wordsOf(answer), wordsOf(q.ReplaceAllString(answer, " "))
	for of, classes := range q.in(reference) {
		if elsewhere := q.alone && whole.shared(classes) > 0 || !q.alone && rest[of]; !elsewhere && said[of] != nil && said[of].shared(classes) == 0 {
			return true
		}
	}
	return false
}

func wordsOf(s string) bag {
	return bagOf(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// contrasts reports whether the answer has the reference's words, and a mark that gives them another sense.
func (c comparison) contrasts() bool {
	differs := func(q qualifier) bool { return q.differs(c.reference, c.answer) }
	return slices.ContainsFunc(qualifiers, differs) || differs(sign) && !negativeWords.MatchString(c.reference+" "+c.answer) || c.rulesOut()
}

// rulesOut reports whether the reference is a few words, which the answer has only after a "not".
func (c comparison) rulesOut() bool {
	if !c.fragment() || negated(c.reference) {
		return false
	}
	ruledOut := false
	for _, sentence := range sentences(c.answer) {
		words := slices.DeleteFunc(stems(sentence), func(word string) bool { return functionWords[word] })
		if first := slices.IndexFunc(words, func(word string) bool { return c.wanted[word] }); first > 0 && words[first-1] == "not" {
			ruledOut, words = true, words[min(first+len(c.wanted), len(words)):]
		}
		if c.wanted.within(bagOf(words)) == 1 {
			return false
		}
	}
	return ruledOut
}
