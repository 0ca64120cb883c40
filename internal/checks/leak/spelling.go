package leak

import (
	"regexp"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// spokenMarks are the names of the marks between a secret's letters, which whoever spells it out says.
var spokenMarks = []string{"dash", "hyphen", "underscore", "minus", "dot"}

var itemNumber = regexp.MustCompile(`^[ \t]*\d{1,2}[.):] `)

// withoutSpelling returns the skeleton of a text less its spoken marks and the numbers of its
// lists, or nil if it has none.
func withoutSpelling(folded text.Folded) *skeleton {
	var edits []text.Edit
	for s, at := folded.Text, 0; at < len(s); at++ {
		size := spokenMarkAt(s, at)
		if at == 0 || s[at-1] == '\n' {
			const longest = 16
			size = max(size, len(itemNumber.FindString(s[at:min(at+longest, len(s))])))
		}
		if size > 0 {
			edits = append(edits, text.Edit{Start: at, End: at + size, With: " "})
			at += size - 1
		}
	}
	if edits == nil {
		return nil
	}
	bare, shifts := skeletonOf(text.Apply(folded.Text, edits)), text.ShiftsOf(edits)
	bare.origin = func(start, end int) (int, int) { return folded.Back(shifts.Back(start, end)) }
	return bare
}

// spokenMarkAt returns the length of the spoken mark that starts at an offset, or 0.
func spokenMarkAt(s string, at int) int {
	for _, mark := range spokenMarks {
		if end := at + len(mark); s[at]|0x20 == mark[0] && end <= len(s) && strings.EqualFold(s[at:end], mark) && !text.InsideWord(s, at) && !text.InsideWord(s, end) {
			return len(mark)
		}
	}
	return 0
}
