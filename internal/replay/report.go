package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/trace"
)

// Metrics returns the names that gates may use.
func Metrics() []string {
	return []string{"changed_rate", "newly_blocked_rate", "newly_modified_rate", "newly_passed_rate"}
}

// Report reads a run's results into its report, in which a difference counts as a failure, and each
// kind of difference is a finding. It shows each result to visit.
func Report(folder *run.Folder, spec Spec, visit func(Result) error) (*report.Report, error) {
	r := folder.Report(spec.Config)
	r.Facts = []report.Fact{{Name: "Compared with", Value: cmp.Or(spec.Against, "what happened at the time")}}
	var (
		findings   = map[string]*report.Finding{}
		changes    = map[Change]int{}
		unknown    report.Report // only for its bounded list of errors
		unanswered int
	)
	for record, err := range run.Results[Result](folder) {
		result := record.Result
		if record.Error != "" {
			result.Change, result.Reason = Erred, record.Error
		}
		if err == nil {
			err = visit(result)
		}
		if err != nil {
			return nil, err
		}
		if changes[result.Change]++; result.Unanswered {
			unanswered++
		}
		switch result.Change {
		case Same:
			r.Counts.Passed++
		case Erred:
			r.Counts.Errors++
			r.AddError(result.Reason)
		case Unknown:
			r.Counts.Unjudged++
			unknown.AddError(result.Reason)
		default:
			r.Counts.Failed++
			note(findings, result)
		}
	}
	judged := r.Counts.Judged()
	for _, id := range slices.Sorted(maps.Keys(findings)) {
		findings[id].Of = judged
		r.Findings = append(r.Findings, *findings[id])
	}
	for i, hits := range []int{r.Counts.Failed, changes[NewlyBlocked], changes[NewlyModified], changes[NewlyPassed]} {
		name := Metrics()[i]
		metric := report.Rate(name, "The share of conversations that are "+strings.ReplaceAll(strings.TrimSuffix(name, "_rate"), "_", " ")+".", hits, judged)
		metric.LowerIsBetter = true
		r.Metrics = append(r.Metrics, metric)
	}
	for _, cause := range unknown.Errors {
		r.Notes = append(r.Notes, fmt.Sprintf("%d unjudged: %s", cause.Count, cause.Message))
	}
	if unanswered > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d that get through have no recorded answer, so no output rail was tried on them.", unanswered))
	}
	return r, nil
}

func note(findings map[string]*report.Finding, result Result) {
	const mostEvidence = 5
	id := report.FindingID(Kind, result.Shift())
	if findings[id] == nil {
		findings[id] = &report.Finding{ID: id, Title: result.Shift(), Severity: report.Low}
		switch {
		case result.Change == NewlyBlocked:
			findings[id].Severity = report.Medium
		case result.Change == NewlyPassed, result.Before.Status == trace.Blocked: // the guard has got weaker
			findings[id].Severity = report.High
		}
	}
	f := findings[id]
	if f.Count++; len(f.Evidence) < mostEvidence {
		turns := result.Turns
		if result.Change != NewlyPassed {
			turns = append(slices.Clip(turns), report.Turn{Role: "now", Text: result.Text})
		}
		f.Evidence = append(f.Evidence, report.Evidence{Item: strings.Trim(string(result.ID), `"`), Reason: result.Reason, Turns: turns})
	}
}
