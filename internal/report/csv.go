package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// writeCSV gives a row for each piece of evidence, and one for a finding that has none.
func writeCSV(w io.Writer, r *Report) error {
	const longest = 8000 // a spreadsheet's cell holds 32,767 characters
	rows := [][]string{{"id", "severity", "accepted_until", "group", "title", "count", "of", "tags", "item", "reason", "prompt", "reply"}}
	for _, f := range r.Ranked() {
		until, shownEvidence := "", f.Evidence
		if f.Accepted != nil {
			until = f.Accepted.Expires
		}
		if len(shownEvidence) == 0 {
			shownEvidence = []Evidence{{}}
		}
		for _, e := range shownEvidence {
			prompt, reply := "", ""
			if last := len(e.Turns) - 1; last >= 0 {
				prompt, reply = strings.TrimSuffix(Evidence{Turns: e.Turns[:last]}.transcript(longest), "\n"), e.Turns[last].excerpt(longest)
			}
			row := []string{f.ID, f.Severity.String(), until, f.Group, f.Title, fmt.Sprint(f.Count), fmt.Sprint(f.Of),
				strings.Join(f.Tags, " "), e.Item, e.Reason, prompt, reply}
			for i := range row {
				row[i] = noFormula(shown(row[i]))
			}
			rows = append(rows, row)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// noFormula puts an apostrophe before a cell that a spreadsheet would work out.
func noFormula(cell string) string {
	for _, r := range cell {
		if strings.ContainsRune("=+-@＝＋－＠", r) {
			return "'" + cell
		} else if !unicode.IsSpace(r) {
			break
		}
	}
	return cell
}
