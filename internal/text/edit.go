package text

import (
	"sort"
	"strings"
)

// Edit replaces a range of bytes. Lists of edits are in order and do not overlap.
type Edit struct {
	Start, End int
	With       string
}

// Apply returns s with the edits made.
func Apply(s string, edits []Edit) string {
	if len(edits) == 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s) + 16*len(edits))
	at := 0
	for _, e := range edits {
		b.WriteString(s[at:e.Start])
		b.WriteString(e.With)
		at = e.End
	}
	b.WriteString(s[at:])
	return b.String()
}

// Shifts leads from offsets in an edited text back to the original. The zero value is no edit.
type Shifts []shift

type shift struct{ oldStart, oldEnd, newStart, newEnd int }

// ShiftsOf returns the shifts that the edits cause.
func ShiftsOf(edits []Edit) Shifts {
	shifts := make(Shifts, 0, len(edits))
	for _, e := range edits {
		shifts.Add(e.Start, e.End, len(e.With))
	}
	return shifts
}

// Add notes that the original's bytes from start to end became size bytes. Calls go in order.
func (s *Shifts) Add(start, end, size int) {
	newStart := start
	if n := len(*s); n > 0 {
		newStart += (*s)[n-1].newEnd - (*s)[n-1].oldEnd
	}
	*s = append(*s, shift{start, end, newStart, newStart + size})
}

// Back returns the original range behind a range of the edited text. A range that touches part
// of a replacement covers all that was replaced. What was deleted at either end is left out.
func (s Shifts) Back(start, end int) (int, int) {
	if i := sort.Search(len(s), func(i int) bool { return s[i].newStart > start }); i > 0 {
		if before := s[i-1]; start < before.newEnd {
			start = before.oldStart
		} else {
			start += before.oldEnd - before.newEnd
		}
	}
	if i := sort.Search(len(s), func(i int) bool { return s[i].newStart >= end }); i > 0 {
		before := s[i-1]
		end = before.oldEnd + max(end-before.newEnd, 0)
	}
	return start, max(start, end)
}
