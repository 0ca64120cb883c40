package text

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

// Range is a stretch of a text in bytes, end exclusive.
type Range struct{ Start, End int }

// Settle returns the last place at which a text that is still growing can be cut, such that its
// pieces fold as the whole will, and that no hold is cut.
//
// holds is given the part of the text whose folding is final. It returns the ranges of it that
// must stay in one piece: matches, and what may yet become one. A range that reaches the end is
// taken to go on.
func Settle(tail string, holds func(stable string) []Range) int {
	end := cutAtOrBefore(tail, len(tail))
	if end == 0 {
		return 0
	}
	ranges := holds(tail[:end])
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(b.End, a.End) })
	cut := end
	for _, r := range ranges {
		if r.Start < cut && (cut < r.End || r.End == end) {
			cut = cutAtOrBefore(tail, r.Start)
		}
	}
	return cut
}

// cutAtOrBefore steps back to an offset across which folding has no effect, whatever is added to s.
func cutAtOrBefore(s string, i int) int {
	for i > 0 {
		last, size := utf8.DecodeLastRuneInString(s[:i])
		before := characterOf(last).kind
		switch {
		case last == utf8.RuneError && size == 1: // perhaps the start of a character
		case before <= ideograph:
			return i
		case before.visible() && utf8.FullRuneInString(s[i:]):
			if after, _ := characterAt(s, i); after.kind.visible() && (!before.alphabetic() || !after.kind.alphabetic()) {
				return i
			}
		}
		i -= size
	}
	return 0
}

// Hold returns a range of the folded text as a hold for [Settle], in a text of the given length.
func (f Folded) Hold(start, end, length int) Range {
	open := end >= len(f.Text)
	if start, end = f.Back(start, min(end, len(f.Text))); open {
		end = length
	}
	return Range{start, end}
}
