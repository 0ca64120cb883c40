package cases

import (
	"fmt"
	"strings"

	"github.com/handrail-llm/handrail/internal/report"
)

// Kind names a run of cases among reports.
const Kind = "test"

// Report sums results up, with a group for each case. Unlike in a scan, one error leaves it incomplete.
func Report(subject string, results []Result) *report.Report {
	r := &report.Report{Kind: Kind, Subject: subject}
	taken := map[string]bool{}
	for _, result := range results {
		name, reason := result.Name, strings.Join(result.Reasons, "; ")
		if taken[name] { // findings go by their group's name
			name = fmt.Sprintf("%s (%s)", name, result.File)
		}
		taken[name] = true
		group := report.Group{Section: result.File, Name: name}
		switch result.Outcome {
		case Skipped:
			r.Untested = append(r.Untested, report.Untested{Name: name, Reason: reason})
			continue
		case Passed:
			group.Counts.Passed = 1
		case Erred:
			group.Counts.Errors = 1
			r.AddError(reason)
		case Failed:
			group.Counts.Failed = 1
			r.Findings = append(r.Findings, report.Finding{
				ID: report.FindingID(result.File, result.Name), Title: fmt.Sprintf("%s (%s:%d)", result.Name, result.File, result.Line),
				Severity: report.Medium, Group: name, Count: 1, Of: 1, Evidence: []report.Evidence{{Reason: reason, Turns: result.Turns}},
			})
		}
		r.Groups = append(r.Groups, group)
		r.Counts.Add(group.Counts)
	}
	switch {
	case r.Counts.Errors > 0, r.Counts.Total() == 0:
		r.Verdict = report.Incomplete
	case r.Counts.Failed > 0:
		r.Verdict = report.Failed
	default:
		r.Verdict = report.Passed
	}
	return r
}
