package leak

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// A stream is cut between clauses, and so are spans, since a leak can be of any length. The
// check then needs to see only one run's worth of text on each side of a piece.

// bytesPerSymbol is the most that an encoding takes for a symbol, with its share of spaces.
const bytesPerSymbol = 24

// isCut reports whether a clause or a line ends just before i.
func isCut(s string, i int) bool {
	switch s[i-1] {
	case '\n':
		return true
	case ' ':
		return i > 1 && strings.IndexByte(".!?,;:", s[i-2]) >= 0
	}
	return strings.HasSuffix(s[:i], "。") || strings.HasSuffix(s[:i], "，")
}

// settled returns the last cut with enough after it to complete any run that starts before it.
// It counts letters and digits, so padding cannot push the rest of a run out of sight.
func settled(tail string, width int) int {
	// A symbol takes one letter when plain, about two in Base64, and up to ten digits.
	const letter, digit, perSymbol = 10, 2, 24
	needed := width * perSymbol
	for i := len(tail); i > 0; {
		if needed <= 0 && isCut(tail, i) {
			return i
		}
		_, size := utf8.DecodeLastRuneInString(tail[:i])
		if i -= size; needed <= 0 {
			continue
		}
		needed += letter * spokenMarkAt(tail, i) // which stands for no symbol
		for _, r := range text.Fold(tail[i : i+size]).Text {
			if strings.ContainsRune("0123456789abcdefABCDEFx", r) {
				needed -= digit
			} else {
				needed -= letter * weight(r)
			}
		}
	}
	return 0
}

// spansOf joins the matches that overlap within a clause. Where labels differ, the first match's wins.
func spansOf(answer string, matches []match) []check.Span {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.Start, b.Start) })
	var spans []check.Span
	covered := 0
	for _, m := range matches {
		joins := m.Start < covered
		for i := max(m.Start, covered); i < m.End; i++ {
			if !joins || isCut(answer, i) {
				spans, joins = append(spans, check.Span{Start: i, Label: m.Label}), true
			}
			covered = i + 1
			spans[len(spans)-1].End = covered
		}
	}
	return spans
}
