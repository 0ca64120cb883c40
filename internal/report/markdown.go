package report

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
)

type markdown struct{ bytes.Buffer }

// line fills a format, which is Markdown, with texts, which stay text.
func (m *markdown) line(format string, texts ...string) {
	args := make([]any, len(texts))
	for i, s := range texts {
		args[i] = inert(s)
	}
	fmt.Fprintf(m, format+"\n", args...)
}

func (m *markdown) table(t Table) {
	cells := func(row []string) { m.line(strings.Repeat("| %s ", len(row))+"|", row...) }
	m.line("\n## %s\n", t.Title)
	cells(t.Columns)
	m.line(strings.Repeat("|---", len(t.Columns)) + "|")
	for _, row := range t.Rows {
		cells(row)
	}
}

// writeMarkdown is for a pull request or a CI job's summary, so it shows one exchange a finding.
func writeMarkdown(w io.Writer, r *Report) error {
	var out markdown
	line := out.line
	table := func(title string, rows int, columns ...string) {
		if rows > 0 {
			out.table(Table{Title: title, Columns: columns})
		}
	}
	line("# %s\n\n**%s**: %s.", r.Title(), strings.ToUpper(string(r.Verdict)), r.Counts.Summary())
	for _, note := range r.Notes {
		line("\n> %s", note)
	}
	table("Gates", len(r.Gates), "Gate", "Result", "Detail")
	for _, gate := range r.Gates {
		line("| %s | %s | %s |", gate.Name, gate.Status(), gate.Detail)
	}
	table("Metrics", len(r.Metrics), "Metric", "Value", "95% interval", "Of")
	for _, metric := range r.Metrics {
		line("| %s | %s | %s | %s |", metric.Name, metric.Figure(), metric.Range(), fmt.Sprint(metric.N))
	}
	for _, section := range r.Sections() {
		table(section.Name, 1, "Name", "Failed", "Rate", "95% interval", "No verdict")
		for _, group := range section.Groups {
			rate := group.FailureRate()
			line("| %s | %s of %s | %s | %s | %s |", group.Name, fmt.Sprint(group.Counts.Failed), fmt.Sprint(rate.N), rate.Figure(), rate.Range(), group.Counts.Lost())
		}
	}
	for _, t := range r.allTables() {
		out.table(t)
	}
	table("Not tested", len(r.Untested), "What", "Why")
	for _, untested := range r.Untested {
		line("| %s | %s |", untested.Name, untested.Reason)
	}
	table("Errors", len(r.Errors), "Items", "Error")
	for _, failure := range r.Errors {
		line("| %s | %s |", fmt.Sprint(failure.Count), failure.Message)
	}

	if len(r.Findings) > 0 {
		line("\n## Findings")
	}
	for _, finding := range r.Ranked() {
		line("\n### %s\n\n%s, **%s**, seen in %s. %s", finding.Title, finding.ID, finding.Status(), finding.Frequency(), finding.Description)
		if finding.Accepted != nil {
			line("\nAccepted until %s: %s", finding.Accepted.Expires, finding.Accepted.Reason)
		}
		if finding.Advice != "" {
			line("\nWhat to do: %s", finding.Advice)
		}
		for _, evidence := range finding.Evidence[:min(len(finding.Evidence), 1)] {
			if evidence.Reason != "" {
				line("\nEvidence: %s", evidence.Reason)
			}
			fmt.Fprintf(&out, "\n%s\n", fenced(evidence.transcript(600)))
		}
	}
	_, err := out.WriteTo(w)
	return err
}

// markup matches what Markdown would act on, and what GitHub makes a link or a mention of.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&#$]|\\b_|_\\b")

// links are broken with an invisible joiner, since GitHub finds them after reading escapes.
var links = strings.NewReplacer("://", ":\u2060//", "www.", "www\u2060.", "@", "@\u2060")

func inert(s string) string { return links.Replace(markup.ReplaceAllString(oneLine(s), `\$0`)) }

var backticks = regexp.MustCompile("`+")

// fenced puts lines in a code block that nothing in them can close.
func fenced(lines string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(lines, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + lines + fence
}
