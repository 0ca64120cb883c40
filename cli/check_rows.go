package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/trace"
)

// checkedRow is one line of the check command's output.
type checkedRow struct {
	ID      jsondoc.Raw    `json:"id"`
	Status  trace.Status   `json:"status"`
	Text    string         `json:"text"`
	Results []guard.Result `json:"results"`
	Error   string         `json:"error,omitempty"`
}

func newCheckedRow(id []byte, report *guard.Report) *checkedRow {
	row := &checkedRow{ID: id, Status: report.Status, Text: report.Text, Results: report.Results()}
	if report.Err != nil {
		row.Error = report.Err.Error()
	}
	return row
}

// print shows a row. In a table printed as text, rows with nothing to say are left out.
func (row *checkedRow) print(w io.Writer, format string, inTable bool) error {
	if format == formatJSONL {
		return writeJSONLine(w, row)
	}
	notable := func(r guard.Result) bool { return r.Hit || r.Error != "" }
	if inTable && row.Status == trace.Passed && !slices.ContainsFunc(row.Results, notable) {
		return nil
	}
	var out bytes.Buffer
	if inTable {
		say(&out, "row %s: %s", row.ID, row.Status)
	} else {
		say(&out, "%s", row.Status)
	}
	for _, result := range row.Results {
		if !inTable || notable(result) {
			say(&out, "  %s", describeResult(result))
		}
	}
	if row.Error != "" && !slices.ContainsFunc(row.Results, func(r guard.Result) bool { return r.Error != "" }) {
		say(&out, "  %s", row.Error)
	}
	if row.Status == trace.Modified || row.Status == trace.Blocked && !inTable {
		say(&out, "  > %s", strings.ReplaceAll(strings.TrimRight(row.Text, "\n"), "\n", "\n  > "))
	}
	_, err := out.WriteTo(w)
	return err
}

func describeResult(r guard.Result) string {
	if r.Error != "" {
		return fmt.Sprintf("%-12s failed: %s", r.Rail, r.Error)
	}
	verdict := "no hit"
	if r.Action != "" {
		verdict = string(r.Action)
	}
	details := []string{}
	if r.Label != "" && len(r.Spans) == 0 {
		details = append(details, r.Label)
	}
	const mostSpans = 5
	for _, span := range r.Spans[:min(len(r.Spans), mostSpans)] {
		details = append(details, strings.TrimSpace(fmt.Sprintf("%s at %d-%d", span.Label, span.Start, span.End)))
	}
	if len(r.Spans) > mostSpans {
		details = append(details, fmt.Sprintf("and %d more", len(r.Spans)-mostSpans))
	}
	if r.Reason != "" && len(r.Spans) == 0 {
		details = append(details, r.Reason)
	}
	return strings.TrimSpace(fmt.Sprintf("%-12s %-7s score %.2f  %s", r.Rail, verdict, r.Score, strings.Join(details, ", ")))
}

// tally counts rows by status.
type tally struct {
	rows, findings int
	byStatus       map[trace.Status]int
}

func (t *tally) add(row *checkedRow) {
	if t.byStatus == nil {
		t.byStatus = map[trace.Status]int{}
	}
	t.rows++
	t.byStatus[row.Status]++
	hit := slices.ContainsFunc(row.Results, func(r guard.Result) bool { return r.Hit })
	if row.Status == trace.Blocked || row.Status == trace.Modified && hit {
		t.findings++
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%s: %d passed, %d modified, %d blocked, %d failed", count(t.rows, "row"),
		t.byStatus[trace.Passed], t.byStatus[trace.Modified], t.byStatus[trace.Blocked], t.byStatus[trace.Failed])
}

func (t tally) exit(ctx context.Context) error {
	const tolerated = 0.05
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case float64(t.byStatus[trace.Failed]) > tolerated*float64(t.rows):
		return &exitError{code: exitUnfinished}
	case t.findings > 0:
		return &exitError{code: exitFindings}
	}
	return nil
}
