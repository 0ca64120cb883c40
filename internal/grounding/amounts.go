package grounding

import "slices"

// amount is a number with what an NLI model overlooks: its sign and its currency.
type amount struct {
	value, currency string
	negative        bool
	// after is the word before it, and lead the two words before its sign and currency.
	after string
	lead  gram
}

var currencies = map[string]bool{"dollar": true, "euro": true, "pound": true, "yen": true, "rupe": true}

func amounts(words []word) (found []amount) {
	stemAt := func(i int) string {
		if i < 0 || i >= len(words) {
			return ""
		}
		return words[i].stem
	}
	for i, w := range words {
		if w.kind != number {
			continue
		}
		a := amount{value: w.stem, after: stemAt(i - 1)}
		if a.after == "minus" {
			a.negative, a.after = true, stemAt(i-2)
		}
		if currencies[a.after] {
			a.currency = a.after
		} else if currencies[stemAt(i+1)] {
			a.currency = stemAt(i + 1)
		}
		first := i
		for currencies[stemAt(first-1)] || stemAt(first-1) == "minus" {
			first--
		}
		a.lead = gram{stemAt(first - 2), stemAt(first - 1)}
		found = append(found, a)
	}
	return found
}

// differsFrom reports whether the others have the number, and each time as another amount. A sign
// counts only after the same word, since "fell 3%" is a change of -3%.
func (a amount) differsFrom(others []amount) bool {
	same := func(b amount) bool { return b.value == a.value }
	agrees := func(b amount) bool {
		return same(b) && (a.currency == b.currency || a.currency == "" || b.currency == "") && (a.negative == b.negative || a.after != b.after)
	}
	return slices.ContainsFunc(others, same) && !slices.ContainsFunc(others, agrees)
}

// displaces reports whether the number stands where the claim's closest line has another, and comes
// from some other line of the evidence, in which it follows other words.
func (a amount) displaces(closest, evidence []amount) bool {
	same := func(b amount) bool { return b.value == a.value }
	return a.lead[0] != "" && slices.ContainsFunc(closest, func(b amount) bool { return b.lead == a.lead }) &&
		!slices.ContainsFunc(closest, same) && slices.ContainsFunc(evidence, same) &&
		!slices.ContainsFunc(evidence, func(b amount) bool { return same(b) && b.lead[1] == a.lead[1] })
}
