package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// terminal lays out headings and rows of cells, none of which can steer it.
type terminal struct {
	out     bytes.Buffer
	columns *tabwriter.Writer
}

func newTerminal(title string) *terminal {
	t := &terminal{}
	t.columns = tabwriter.NewWriter(&t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t.columns, oneLine(title))
	return t
}

func (t *terminal) heading(s string, rows int) {
	if rows > 0 {
		fmt.Fprintf(t.columns, "\n%s\n", oneLine(s))
	}
}

func (t *terminal) row(cells ...string) {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = oneLine(cell)
	}
	fmt.Fprintln(t.columns, "  "+strings.Join(safe, "\t"))
}

func (t *terminal) table(table Table, most int) {
	t.heading(table.Title, 1)
	t.row(table.Columns...)
	for _, cells := range table.Rows[:min(len(table.Rows), most)] {
		t.row(cells...)
	}
	if len(table.Rows) > most {
		t.row(fmt.Sprintf("and %d more", len(table.Rows)-most))
	}
}

func (t *terminal) flush(w io.Writer) error {
	_ = t.columns.Flush() // into memory
	var trimmed bytes.Buffer
	for line := range bytes.Lines(t.out.Bytes()) {
		trimmed.Write(append(bytes.TrimRight(line, " \n"), '\n'))
	}
	_, err := trimmed.WriteTo(w)
	return err
}

// writeText is the summary for a terminal. The verdict comes last, where the eye rests.
func writeText(w io.Writer, r *Report) error {
	out := newTerminal(r.Title())
	heading, row := out.heading, out.row
	for _, section := range r.Sections() {
		heading(section.Name, 1)
		for _, group := range section.Groups {
			rate, judged := group.FailureRate(), fmt.Sprintf("%d of %d failed", group.Counts.Failed, group.Counts.Judged())
			row(group.Name, judged, rate.Figure(), bracketed(rate.Range()), group.Counts.Lost())
		}
	}
	const mostRows = 25
	for _, t := range r.allTables() {
		out.table(t, mostRows)
	}
	heading("Findings", len(r.Findings))
	const mostFindings = 15
	for i, finding := range r.Ranked() {
		if i == mostFindings {
			row(fmt.Sprintf("and %d more", len(r.Findings)-i))
			break
		}
		row(finding.ID, finding.Status(), finding.Frequency(), finding.Title)
	}
	heading("Not tested", len(r.Untested))
	for _, untested := range r.Untested {
		row(untested.Name, untested.Reason)
	}
	heading("Errors", len(r.Errors))
	for _, failure := range r.Errors {
		row(fmt.Sprintf("%d×", failure.Count), failure.Message)
	}
	heading("Notes", len(r.Notes))
	for _, note := range r.Notes {
		row(note)
	}
	heading("Metrics (95% intervals)", len(r.Metrics))
	for _, metric := range r.Metrics {
		row(metric.Name, metric.Figure(), bracketed(metric.Range()))
	}
	heading("Gates", len(r.Gates))
	for _, gate := range r.Gates {
		row(gate.Status(), gate.Name+": "+gate.Detail)
	}
	heading(strings.ToUpper(string(r.Verdict))+": "+r.Counts.Summary(), 1)
	return out.flush(w)
}

func bracketed(s string) string {
	if s == "" {
		return ""
	}
	return "(" + s + ")"
}

// Lost names the items that have no verdict, or is "".
func (c Counts) Lost() string {
	var lost []string
	if c.Errors > 0 {
		lost = append(lost, fmt.Sprintf("%d erred", c.Errors))
	}
	if c.Unjudged > 0 {
		lost = append(lost, fmt.Sprintf("%d unjudged", c.Unjudged))
	}
	return strings.Join(lost, ", ")
}

// Status is the finding's severity, or "accepted".
func (f Finding) Status() string {
	if f.Accepted != nil {
		return "accepted"
	}
	return f.Severity.String()
}

// Status is "passed" or "failed".
func (g Gate) Status() string {
	if g.Passed {
		return string(Passed)
	}
	return string(Failed)
}
