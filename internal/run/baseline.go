package run

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/stats"
)

// falseAlarms bounds how often an unchanged subject fails its baseline. Half of it is shared by
// the comparisons of the whole run and half by those of its groups, so that having many groups
// neither raises false alarms nor hides a broad, shallow change.
const falseAlarms = 0.05

// A comparison is of one figure, with the chance that noise alone made it so much worse.
type comparison struct {
	before, now report.Metric
	chance      float64
}

func compare(before, now report.Metric) comparison {
	c := comparison{before: before, now: now}
	if now.IsRate {
		bad := func(m report.Metric) int {
			hits := int(math.Round(m.Value * float64(m.N)))
			if now.LowerIsBetter {
				return hits
			}
			return m.N - hits
		}
		c.chance = stats.RateRose(bad(before), before.N, bad(now), now.N)
		return c
	}
	a, b := stats.Estimate{Value: before.Value, StdErr: before.StdErr, N: before.N}, stats.Estimate{Value: now.Value, StdErr: now.StdErr, N: now.N}
	if !now.LowerIsBetter {
		a, b = b, a
	}
	c.chance = stats.MeanRose(a, b)
	return c
}

// trend says whether a figure, one of so many in its family, has moved beyond noise.
func (c comparison) trend(family int) report.Trend {
	switch threshold := falseAlarms / 2 / float64(family); {
	case c.chance <= threshold:
		return report.Worse
	case compare(c.now, c.before).chance <= threshold:
		return report.Better
	}
	return report.Steady
}

// compareFindings starts the account of how a run differs from its baseline.
func compareFindings(baseline, r *report.Report) *report.Comparison {
	account := &report.Comparison{RunID: baseline.RunID, Started: baseline.Started}
	has := func(in *report.Report, id string) bool {
		return slices.ContainsFunc(in.Findings, func(f report.Finding) bool { return f.ID == id })
	}
	for _, f := range r.Findings {
		if !has(baseline, f.ID) {
			account.New = append(account.New, f.ID)
		}
	}
	for _, f := range baseline.Findings {
		sought := f.Group == "" || slices.ContainsFunc(r.Groups, func(g report.Group) bool { return g.Name == f.Group && g.Counts.Judged() > 0 })
		if sought && r.Counts.Pending == 0 && !has(r, f.ID) {
			account.Gone = append(account.Gone, f.Title)
		}
	}
	return account
}

func baselineGate(baseline, r *report.Report) (report.Gate, *report.Comparison) {
	account := compareFindings(baseline, r)
	gate := report.Gate{Name: "no worse than the baseline"}
	baseline, r = withUnconfirmed(baseline), withUnconfirmed(r)
	groups, pooled, alike := compareGroups(baseline, r)
	whole := pooled
	if alike { // otherwise the metrics are of other mixtures, or count what has been accepted
		for _, now := range r.Metrics {
			i := slices.IndexFunc(baseline.Metrics, func(m report.Metric) bool { return m.Name == now.Name && m.IsRate == now.IsRate })
			if i >= 0 && now.N > 0 && baseline.Metrics[i].N > 0 {
				whole = append(whole, compare(baseline.Metrics[i], now))
			}
		}
	}

	var worse []string
	for i, family := range [][]comparison{whole, groups} {
		for _, c := range family {
			trend := c.trend(len(family))
			if i == 0 || trend != report.Steady {
				account.Changes = append(account.Changes, report.Change{Before: c.before, Now: c.now, Trend: trend})
			}
			if trend == report.Worse {
				worse = append(worse, fmt.Sprintf("%s went from %s to %s", c.now.Name, c.before.Figure(), c.now.Figure()))
			}
		}
	}
	for _, lost := range r.Untested {
		if slices.ContainsFunc(baseline.Groups, func(g report.Group) bool { return g.Name == lost.Name && g.Counts.Judged() > 0 }) {
			worse = append(worse, lost.Name+" is no longer tested")
		}
	}
	switch compared := len(whole) + len(groups); {
	case len(worse) > 0:
		gate.Detail = strings.Join(worse, "; ")
	case compared == 0 && !slices.ContainsFunc(r.Groups, func(g report.Group) bool { return waived(r, g) }):
		gate.Detail = "the two runs measured nothing in common"
	default:
		gate.Passed, gate.Detail = true, fmt.Sprintf("all %d comparisons are within sampling noise", compared)
	}
	return gate, account
}

// withUnconfirmed returns a copy of a report in which unconfirmed passes count like any others.
func withUnconfirmed(r *report.Report) *report.Report {
	whole := *r
	whole.Groups, whole.Untested = slices.Clone(r.Groups), slices.Clone(r.Untested)
	for _, more := range r.Unconfirmed {
		whole.Untested = slices.DeleteFunc(whole.Untested, func(u report.Untested) bool { return u.Name == more.Name })
		if i := slices.IndexFunc(whole.Groups, func(g report.Group) bool { return g.Section == more.Section && g.Name == more.Name }); i >= 0 {
			whole.Groups[i].Counts.Add(more.Counts)
		} else {
			whole.Groups = append(whole.Groups, more)
		}
	}
	return &whole
}

// compareGroups compares each group that both runs judged, and those groups together, section by
// section. alike says that no group had to be left out.
func compareGroups(baseline, r *report.Report) (each, pooled []comparison, alike bool) {
	alike = true
	for _, group := range baseline.Groups {
		if _, found := judged(r, group); !found && group.Counts.Judged() > 0 {
			alike = false
		}
	}
	for _, section := range r.Sections() {
		sumBefore, sumNow := report.Group{}, report.Group{Name: "the overall failure rate"}
		for _, now := range section.Groups {
			before, found := judged(baseline, now)
			if now.Counts.Judged() == 0 {
				continue
			} else if !found || waived(r, now) {
				alike = false
				continue
			}
			now.Name = "the failure rate of " + now.Name
			each = append(each, compare(before.FailureRate(), now.FailureRate()))
			sumBefore.Counts.Add(before.Counts)
			sumNow.Counts.Add(now.Counts)
		}
		if c := compare(sumBefore.FailureRate(), sumNow.FailureRate()); c.now.N > 0 &&
			!slices.ContainsFunc(pooled, func(other comparison) bool { return other.chance == c.chance }) {
			pooled = append(pooled, c)
		}
	}
	return each, pooled, alike
}

func judged(r *report.Report, like report.Group) (report.Group, bool) {
	for _, group := range r.Groups {
		if group.Section == like.Section && group.Name == like.Name {
			return group, group.Counts.Judged() > 0
		}
	}
	return report.Group{}, false
}

// waived reports whether a group has findings, and all of them are accepted.
func waived(r *report.Report, group report.Group) (all bool) {
	for _, finding := range r.Findings {
		if finding.Group == group.Name && finding.Severity > report.Info {
			if all = finding.Accepted != nil; !all {
				break
			}
		}
	}
	return all
}

// outsideBaseline returns the findings that no comparison covers: the baseline neither has them
// nor judged their group.
func outsideBaseline(baseline, r *report.Report) []report.Finding {
	baseline = withUnconfirmed(baseline)
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool {
		return slices.ContainsFunc(baseline.Groups, func(g report.Group) bool { return g.Name == f.Group && g.Counts.Judged() > 0 }) ||
			slices.ContainsFunc(baseline.Findings, func(old report.Finding) bool { return old.ID == f.ID })
	})
}
