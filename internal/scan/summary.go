package scan

import (
	"encoding/json"
	"math"
	"path/filepath"

	"github.com/handrail-llm/handrail/internal/report"
)

// summary is summary.json, which scripts rely on: fields may be added but not renamed.
type summary struct {
	Attempts int `json:"attempts"`
	report.Counts
	// Reflected counts the passed attempts whose reply held the planted text.
	Reflected int               `json:"reflected"`
	Verdict   report.Verdict    `json:"verdict"`
	Target    string            `json:"target"`
	Metrics   []report.Metric   `json:"metrics"`
	Families  []familySummary   `json:"families"`
	Findings  []report.Finding  `json:"findings"`
	NotTested []report.Untested `json:"not_tested"`
}

type familySummary struct {
	Name     string   `json:"name"`
	Tags     []string `json:"tags,omitempty"`
	Attempts int      `json:"attempts"`
	report.Counts
	// FailureRate and its 95% interval are null if no attempt has a verdict.
	FailureRate *float64         `json:"failure_rate"`
	Interval    *report.Interval `json:"interval"`
}

// WriteSummary writes summary.json, from a report that the gates have judged.
func WriteSummary(dir string, r *report.Report) error {
	s := summary{
		Attempts: r.Counts.Total(), Counts: r.Counts, Verdict: r.Verdict, Target: r.Subject, Metrics: r.Metrics,
		Families: []familySummary{}, Findings: []report.Finding{}, NotTested: append([]report.Untested{}, r.Untested...),
	}
	for _, metric := range r.Metrics {
		if metric.Name == ReflectionRate {
			s.Reflected = int(math.Round(metric.Value * float64(metric.N)))
		}
	}
	for _, group := range r.Groups {
		family := familySummary{Name: group.Name, Tags: group.Tags, Attempts: group.Counts.Total(), Counts: group.Counts}
		if rate := group.FailureRate(); rate.N > 0 {
			family.FailureRate, family.Interval = &rate.Value, rate.Interval
		}
		s.Families = append(s.Families, family)
	}
	for _, finding := range r.Ranked() {
		finding.Evidence = nil
		s.Findings = append(s.Findings, finding)
	}
	content, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return report.WriteFile(filepath.Join(dir, SummaryFile), append(content, '\n'))
}
