package report

import (
	"fmt"
	"slices"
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

// Piece is a stretch of a turn's text, which is highlighted if it has a tone.
type Piece struct {
	Text string
	Tone Tone
}

// Pieces cuts a turn's text, or the part of a very long one that matters, at its marks and at the
// evidence's claims. Where they overlap, the worse tone shows.
func (e Evidence) Pieces(t Turn) (pieces []Piece) {
	const longest = 6000
	tones := []Tone{"", Good, Doubtful, Bad}
	s := e.focused(t).excerpt(longest)
	ranks := make([]uint8, len(s))
	paint := func(mark string, tone Tone) {
		rank := uint8(max(slices.Index(tones, tone), 0))
		for at := 0; mark != ""; at += len(mark) {
			i := strings.Index(s[at:], mark)
			if i < 0 {
				break
			}
			at += i
			for k := range len(mark) {
				ranks[at+k] = max(ranks[at+k], rank)
			}
		}
	}
	for _, mark := range t.Marks {
		paint(mark, Bad)
	}
	for _, claim := range e.Claims {
		paint(claim.Text, claim.Tone)
		if claim.Evidence != "" && !strings.Contains(s, claim.Text) {
			paint(claim.Evidence, claim.Tone)
		}
	}
	for start, end := 0, 1; end <= len(s); end++ {
		if end == len(s) || ranks[end] != ranks[start] {
			pieces, start = append(pieces, Piece{shown(s[start:end]), tones[ranks[start]]}), end
		}
	}
	return pieces
}

// focused gives a turn with no marks one that an excerpt can be cut round: the first claim or
// evidence in it, and one that failed if there is any.
func (e Evidence) focused(t Turn) Turn {
	for _, failed := range []bool{true, false} {
		for _, claim := range e.Claims {
			for _, piece := range []string{claim.Text, claim.Evidence} {
				if len(t.Marks) == 0 && failed == (claim.Tone != Good) && piece != "" && strings.Contains(t.Text, piece) {
					t.Marks = []string{piece}
				}
			}
		}
	}
	return t
}

// transcript is the evidence as plain text.
func (e Evidence) transcript(limit int) string {
	var b strings.Builder
	for _, turn := range e.Turns {
		fmt.Fprintf(&b, "%s: %s\n", oneLine(turn.Role), strings.ReplaceAll(shown(e.focused(turn).excerpt(limit)), "\n", "\n  "))
	}
	for _, claim := range e.Claims {
		if claim.Tone != Good {
			fmt.Fprintf(&b, "%s: %s\n", oneLine(claim.Label), oneLine(Turn{Text: claim.Text}.excerpt(limit)))
		}
	}
	return b.String()
}
