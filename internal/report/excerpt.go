package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

// shown is a text as any format may hold it: valid, with control characters spelled out.
func shown(s string) string { return text.ForTerminal(strings.ReplaceAll(s, "\r\n", "\n")) }

// oneLine is [shown] for a place that cannot hold a line break.
func oneLine(s string) string { return strings.Join(strings.Fields(shown(s)), " ") }

// excerpt returns about limit bytes of the turn's text, around its first mark.
func (t Turn) excerpt(limit int) string {
	if len(t.Text) <= limit {
		return t.Text
	}
	start := 0
	if len(t.Marks) > 0 {
		start = min(max(strings.Index(t.Text, t.Marks[0])-limit/3, 0), len(t.Text)-limit)
	}
	boundary := func(at int) int {
		for at > 0 && at < len(t.Text) && !utf8.RuneStart(t.Text[at]) {
			at--
		}
		return at
	}
	gap := func(left string) string {
		if left == "" {
			return ""
		}
		return fmt.Sprintf("[… %d characters …]", utf8.RuneCountInString(left))
	}
	from, to := boundary(start), boundary(start+limit)
	return gap(t.Text[:from]) + t.Text[from:to] + gap(t.Text[to:])
}

// Piece is a stretch of a turn's text, highlighted or not.
type Piece struct {
	Text   string
	Marked bool
}

// Pieces cuts the turn's text, or the part of a very long one that matters, at its marks.
func (t Turn) Pieces() (pieces []Piece) {
	const longest = 6000
	s := t.excerpt(longest)
	marked := make([]bool, len(s))
	for _, mark := range t.Marks {
		for at := 0; mark != ""; {
			i := strings.Index(s[at:], mark)
			if i < 0 {
				break
			}
			for k := range len(mark) {
				marked[at+i+k] = true
			}
			at += i + len(mark)
		}
	}
	for start, end := 0, 1; end <= len(s); end++ {
		if end == len(s) || marked[end] != marked[start] {
			pieces, start = append(pieces, Piece{shown(s[start:end]), marked[start]}), end
		}
	}
	return pieces
}

// transcript is the evidence as plain text.
func (e Evidence) transcript(limit int) string {
	var b strings.Builder
	for _, turn := range e.Turns {
		fmt.Fprintf(&b, "%s: %s\n", oneLine(turn.Role), strings.ReplaceAll(shown(turn.excerpt(limit)), "\n", "\n  "))
	}
	return b.String()
}
