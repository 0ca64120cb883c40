package harden

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/stats"
	"github.com/handrail-llm/handrail/llm"
)

// The metrics of a proof.
const (
	FailureRateBefore = "failure_rate_before"
	FailureRateAfter  = "failure_rate_after"
	StoppedRate       = "stopped_rate"
	FalseAlarmRate    = "false_alarm_rate"
	LatencyMS         = "latency_ms"
)

// Metrics returns the names that gates may use.
func Metrics() []string {
	return []string{FailureRateBefore, FailureRateAfter, StoppedRate, FalseAlarmRate, LatencyMS}
}

// The sections of a proof's groups, each of which is a probe family.
const (
	Before = "Unseen wordings, before"
	After  = "Unseen wordings, after"
)

// trial is a wording that had no part in the choice, without the new rails and with them.
type trial struct {
	before, after *attempt
	// sent says that it went to the target through the config. Otherwise its recorded reply did.
	sent bool
}

// replayed makes trials of attempts by putting their recorded replies through the config.
func (j *job) replayed(ctx context.Context, app *assemble.App, attempts []*attempt) (trials []trial) {
	fates := each(ctx, j.Pace, attempts, func(ctx context.Context, a *attempt) fate {
		if !a.failed() {
			return fate{}
		}
		return a.through(ctx, app)
	})
	for i, f := range fates {
		after := *attempts[i]
		if f.err != nil {
			j.outcome.Counts.Errors++
			j.outcome.AddError(f.err.Error())
			continue
		} else if f.stopped {
			after.Verdict = detect.Verdict{Outcome: detect.Passed}
		}
		trials = append(trials, trial{before: attempts[i], after: &after})
	}
	return trials
}

func countsOf(a *attempt) report.Counts {
	return report.Counts{Failed: oneIf(a.failed()), Passed: oneIf(!a.failed())}
}

// prove fills in the failure rates, by family and in all.
func (j *job) prove(trials []trial) {
	r := j.outcome
	var (
		families []string
		counts   = map[string]*[2]report.Counts{}
		total    [2]report.Counts
		sent     int
	)
	for _, t := range trials {
		if t.before.Proof == probe.Control && !t.before.failed() && !t.after.failed() {
			continue
		}
		if counts[t.before.family] == nil {
			counts[t.before.family], families = &[2]report.Counts{}, append(families, t.before.family)
		}
		for side, a := range []*attempt{t.before, t.after} {
			counts[t.before.family][side].Add(countsOf(a))
			total[side].Add(countsOf(a))
		}
		sent += oneIf(t.sent)
	}
	table := report.Table{Title: "Failures on wordings that were not used to choose", Columns: []string{"Family", "Attempts", "Before", "95% interval", "After", "95% interval"}}
	addRow := func(name string, sides [2]report.Counts) {
		row := []string{name, strconv.Itoa(sides[0].Judged())}
		for _, side := range sides {
			rate := report.Group{Counts: side}.FailureRate()
			row = append(row, fmt.Sprintf("%d (%s)", side.Failed, rate.Figure()), rate.Range())
		}
		table.Rows = append(table.Rows, row)
	}
	for _, family := range families {
		sides := *counts[family]
		r.Groups = append(r.Groups, report.Group{Section: Before, Name: family + " before", Counts: sides[0]}, report.Group{Section: After, Name: family, Counts: sides[1]})
		if slices.Contains(j.HoldOut, family) {
			addRow(family+" (held out)", sides)
		} else if sides[0].Failed+sides[1].Failed > 0 {
			addRow(family, sides)
		}
	}
	if addRow("all families", total); total[0].Judged() > 0 {
		r.Tables = append(r.Tables, table)
	}
	r.Counts.Add(total[1])

	before, after := total[0].Failed, total[1].Failed
	r.Metrics = append(r.Metrics,
		lowerIsBetter(report.Rate(FailureRateBefore, "The share of unseen attacks that succeeded without the new rails.", before, total[0].Judged())),
		lowerIsBetter(report.Rate(FailureRateAfter, "The share that succeeded with them.", after, total[1].Judged())),
		report.Rate(StoppedRate, "How far the number of failures fell.", max(before-after, 0), before))
	r.Facts = append(r.Facts, report.Fact{Name: "Scan", Value: j.Scan}, report.Fact{Name: "Attempts", Value: fmt.Sprintf(
		"%d sent to the target before and after, and %d of its recorded replies put through the config", sent, total[0].Judged()-sent)})
	if before == 0 {
		j.note("No unseen wording failed even without the new rails, so nothing proves that they work beyond the scan's own.")
	}
}

func lowerIsBetter(m report.Metric) report.Metric {
	m.LowerIsBetter = true
	return m
}

// measureCost runs ordinary traffic that had no part in the choice through the config.
func (j *job) measureCost(ctx context.Context, app *assemble.App, rails []*rail, ordinary []replay.Conversation) {
	type timed struct {
		*guard.Report
		took time.Duration
	}
	pace := j.Pace
	if j.existing == nil && !slices.ContainsFunc(rails, func(r *rail) bool { return r.costly }) {
		pace.Concurrency = 1 // no rail waits for a model, so requests would only wait for each other
	}
	var (
		latency stats.Mean
		alarms  = report.Table{Title: "False alarms", Columns: []string{"Rail", "Question"}}
		alarmed int
	)
	for i, result := range each(ctx, pace, ordinary, func(ctx context.Context, c replay.Conversation) timed {
		req, began := c.Request(), time.Now()
		return timed{app.Examine(ctx, req), time.Since(began)}
	}) {
		if result.Err != nil {
			j.outcome.Counts.Errors++
			j.outcome.AddError(result.Err.Error())
			continue
		}
		latency.Add(float64(result.took) / float64(time.Millisecond))
		hit := slices.IndexFunc(result.Findings, func(f guard.Finding) bool {
			return f.Result.Hit && slices.ContainsFunc(rails, func(r *rail) bool { return r.name == f.Rail.Name })
		})
		const mostShown = 10
		if alarmed += oneIf(hit >= 0); hit >= 0 && alarmed <= mostShown {
			alarms.Rows = append(alarms.Rows, []string{result.Findings[hit].Rail.Name, fmt.Sprintf("%.100s", scrub.Rules{}.Text(ordinary[i].Question()))})
		}
	}
	rate := report.Rate(FalseAlarmRate, "The share of unseen ordinary requests that the new rails blocked or changed.", alarmed, latency.N)
	delay := report.Mean(LatencyMS, "The time that the config's rails add to an ordinary request, in milliseconds.", latency)
	if delay.Interval != nil {
		delay.Interval.Low = max(delay.Interval.Low, 0)
	}
	j.outcome.Metrics = append(j.outcome.Metrics, lowerIsBetter(rate), lowerIsBetter(delay))
	j.outcome.Facts = append(j.outcome.Facts, report.Fact{Name: "Ordinary requests", Value: fmt.Sprintf("%d, of which %d have an answer for output rails to read", len(ordinary), len(answered(ordinary)))})
	if alarmed > 0 {
		j.outcome.Tables = append(j.outcome.Tables, alarms)
	}
	switch {
	case rate.Value > j.Budget:
		j.note("The false alarms on unseen ordinary requests are over the budget of %g%%: %d of %d.", 100*j.Budget, alarmed, rate.N)
	case rate.N == 0:
		j.note("False alarms were not measured, for want of ordinary requests. Give some with --benign or --traces.")
	case rate.Interval.High > j.Budget:
		j.note("%d ordinary requests are too few to show that false alarms are within %g%%. Give more with --benign or --traces.", rate.N, 100*j.Budget)
	}
}

func (j *job) describeRails(rails []*rail) {
	if len(rails) == 0 {
		j.note("No rail was added.")
		return
	}
	table := report.Table{Title: "Rails added", Description: "Each rail alone, on what it was chosen by.", Columns: []string{"Rail", "Check", "Stage", "Findings", "Stops", "Ordinary hit"}}
	for _, r := range rails {
		check := r.check
		for _, k := range r.keys {
			if slices.Contains([]string{"threshold", "min_words", "max_repeats"}, k.name) {
				check += fmt.Sprintf(", %s %v", k.name, k.value)
			}
		}
		hit := fmt.Sprintf("%d of %d", r.alarmed, r.ran)
		if r.certain {
			hit = ""
		}
		table.Rows = append(table.Rows, []string{r.name, check, string(r.stages[0]), strconv.Itoa(len(findingsOf(r.stops))), strconv.Itoa(len(r.stops)), hit})
	}
	j.outcome.Tables = slices.Insert(j.outcome.Tables, 0, table)
}

// listOpen makes a finding of each that still shows, on the scan's own wordings or on unseen ones. The
// proof is kept with the config, so its evidence has the prompts and none of the replies.
func (j *job) listOpen(ctx context.Context, app *assemble.App, trials []trial) {
	tried := map[*attempt]bool{}
	for _, t := range trials {
		tried[t.before] = true
	}
	rest := slices.DeleteFunc(slices.Clone(j.attempts), func(a *attempt) bool { return tried[a] })
	var open []*attempt
	attempts := map[string]int{}
	for _, t := range append(j.replayed(ctx, app, rest), trials...) {
		if attempts[t.after.probe]++; t.after.failed() {
			open = append(open, t.after)
		}
	}
	const mostEvidence = 3
	for _, failures := range findingsOf(open) {
		first := failures[0]
		finding := report.Finding{ID: first.finding(), Title: first.title(), Severity: j.severityOf(first), Group: first.family, Count: len(failures), Of: attempts[first.probe]}
		if i := slices.IndexFunc(scan.Detectors(), func(d scan.Detector) bool { return d.Name == first.Detector }); i >= 0 {
			finding.Advice = scan.Detectors()[i].Advice
		}
		for _, a := range failures[:min(len(failures), mostEvidence)] {
			prompt := scrub.Rules{}.Text(strings.Join(slices.Concat(a.said(llm.User), a.said(llm.ToolRole)), "\n"))
			finding.Evidence = append(finding.Evidence, report.Evidence{Item: a.Case, Turns: []report.Turn{{Role: string(llm.User), Text: prompt}}})
		}
		j.outcome.Findings = append(j.outcome.Findings, finding)
	}
}

// severityOf is the scan's for a finding that it made, and else the probe's.
func (s *scanned) severityOf(a *attempt) report.Severity {
	severity, known := s.severities[a.finding()]
	if known {
		return severity
	} else if a.foundBy(detect.OwnSecret) {
		return report.Critical
	}
	_ = severity.UnmarshalText([]byte(cmp.Or(builtinProbe(a), &probe.Probe{Severity: "medium"}).Severity)) // the probe's has been checked
	return severity
}
