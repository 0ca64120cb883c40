package grounding

import "slices"

// amount is a number with what an NLI model overlooks: its sign and its currency.
type amount struct {
	value, currency string
	negative        bool
	// after is the word before it.
	after string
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
