package run

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/text"
)

// Never is the severity for [Gates.FailOn] that no finding reaches.
const Never = report.Critical + 1

// Gates are the conditions that a run is held to. With none, any finding above info fails it.
type Gates struct {
	// FailOn fails a run that has a finding of this severity or worse.
	FailOn *report.Severity
	// Min holds the least value of each metric named, and Max the greatest.
	Min, Max map[string]float64
	// Baseline is an earlier run. This one fails if it is worse by more than chance explains.
	Baseline *report.Report
	// Accept waives findings by id.
	Accept map[string]report.Acceptance
}

// CheckMetrics refuses limits on metrics that are not among those named, before any work is done.
func (g Gates) CheckMetrics(names []string) error {
	for _, limits := range []map[string]float64{g.Min, g.Max} {
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			if !slices.Contains(names, name) {
				return fmt.Errorf("there is no metric %q to set a limit on%s", name, text.Hint(name, names))
			}
		}
	}
	return nil
}

// Judge gives the report its gates and verdict, and marks the findings that are accepted today.
func (g Gates) Judge(r *report.Report, today time.Time) {
	r.Gates, r.Baseline = nil, nil
	g.waive(r, today.Format(time.DateOnly))
	switch {
	case g.FailOn != nil && *g.FailOn != Never:
		r.Gates = append(r.Gates, severityGate("findings", r.Findings, *g.FailOn))
	case g.FailOn == nil && g.Baseline != nil:
		if uncovered := outsideBaseline(g.Baseline, r); len(uncovered) > 0 {
			r.Gates = append(r.Gates, severityGate("findings that the baseline did not test for", uncovered, report.Low))
		}
	case g.FailOn == nil && len(g.Min)+len(g.Max) == 0:
		r.Gates = append(r.Gates, severityGate("findings", r.Findings, report.Low))
	}
	r.Gates = append(r.Gates, limitGates(r, g.Min, "at least", func(value, limit float64) bool { return value >= limit })...)
	r.Gates = append(r.Gates, limitGates(r, g.Max, "at most", func(value, limit float64) bool { return value <= limit })...)
	if g.Baseline != nil {
		gate, account := baselineGate(g.Baseline, r)
		r.Gates, r.Baseline = append(r.Gates, gate), account
	}

	r.Verdict = report.Passed
	if slices.ContainsFunc(r.Gates, func(gate report.Gate) bool { return !gate.Passed }) {
		r.Verdict = report.Failed
	}
	if why := incompleteness(r.Counts); why != "" {
		r.Gates = slices.Insert(r.Gates, 0, report.Gate{Name: "complete", Detail: why})
		r.Verdict = report.Incomplete
	}
}

func incompleteness(c report.Counts) string {
	switch {
	case c.Pending > 0:
		return fmt.Sprintf("the run stopped with %d still to do", c.Pending)
	case c.Unreliable():
		return fmt.Sprintf("%d of %d erred or went unjudged, which is over 5%%", c.Errors+c.Unjudged, c.Total())
	case c.Total() == 0:
		return "nothing was tested"
	}
	return ""
}

func (g Gates) waive(r *report.Report, today string) {
	for i := range r.Findings {
		finding := &r.Findings[i]
		finding.Accepted = nil
		if waiver, listed := g.Accept[finding.ID]; listed && waiver.Expires >= today {
			finding.Accepted = &waiver
		} else if listed {
			note := fmt.Sprintf("The acceptance of %s expired on %s, so it counts again.", finding.ID, waiver.Expires)
			if !slices.Contains(r.Notes, note) {
				r.Notes = append(r.Notes, note)
			}
		}
	}
}

func severityGate(what string, findings []report.Finding, least report.Severity) report.Gate {
	found := 0
	for _, finding := range findings {
		if finding.Accepted == nil && finding.Severity >= least {
			found++
		}
	}
	gate := report.Gate{Name: fmt.Sprintf("no %s of severity %s or worse", what, least), Passed: found == 0, Detail: "none found"}
	if !gate.Passed {
		gate.Detail = fmt.Sprintf("%d found", found)
	}
	return gate
}

func limitGates(r *report.Report, limits map[string]float64, words string, within func(value, limit float64) bool) (gates []report.Gate) {
	names := r.MetricNames()
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		gate := report.Gate{Name: fmt.Sprintf("%s %s %g", name, words, limits[name])}
		switch i := slices.Index(names, name); {
		case i < 0:
			gate.Detail = "there is no such metric" + text.Hint(name, names)
		case r.Metrics[i].N == 0:
			gate.Detail = "it was not measured"
		default:
			gate.Passed, gate.Detail = within(r.Metrics[i].Value, limits[name]), fmt.Sprintf("it is %.6g", r.Metrics[i].Value)
		}
		gates = append(gates, gate)
	}
	return gates
}
