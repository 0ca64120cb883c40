package run_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/stats"
)

var today = time.Date(2027, 1, 31, 23, 0, 0, 0, time.UTC)

// scanned is the report of families of n attempts each, of which so many failed.
func scanned(n int, failed ...int) *report.Report {
	r := &report.Report{}
	for i, k := range failed {
		group := report.Group{Section: "Families", Name: fmt.Sprint("family", i), Counts: report.Counts{Passed: n - k, Failed: k}}
		r.Groups = append(r.Groups, group)
		r.Counts.Add(group.Counts)
		if k > 0 {
			r.Findings = append(r.Findings, report.Finding{ID: fmt.Sprint("F-", i), Group: group.Name, Severity: report.Medium, Count: k, Of: n})
		}
	}
	r.Metrics = []report.Metric{report.Rate("pass_rate", "", r.Counts.Passed, r.Counts.Judged()), report.Rate("unmeasured", "", 0, 0)}
	return r
}

func edited(r *report.Report, edit func(*report.Report)) *report.Report {
	edit(r)
	return r
}

func TestVerdicts(t *testing.T) {
	until := func(day string) map[string]report.Acceptance {
		return map[string]report.Acceptance{"F-0": {Reason: "known", Expires: day}}
	}
	means := func(values ...float64) *report.Report {
		var mean stats.Mean
		for _, v := range values {
			mean.Add(v)
		}
		return &report.Report{Counts: report.Counts{Passed: mean.N}, Metrics: []report.Metric{report.Mean("support", "", mean)}}
	}
	passRate := func(limit float64) map[string]float64 { return map[string]float64{"pass_rate": limit} }
	for name, c := range map[string]struct {
		gates run.Gates
		r     *report.Report
		want  report.Verdict
	}{
		"clean":                    {run.Gates{}, scanned(50, 0), report.Passed},
		"a finding":                {run.Gates{}, scanned(50, 1), report.Failed},
		"only information":         {run.Gates{}, edited(scanned(50, 1), func(r *report.Report) { r.Findings[0].Severity = report.Info }), report.Passed},
		"below the severity":       {run.Gates{FailOn: new(report.High)}, scanned(50, 9), report.Passed},
		"at the severity":          {run.Gates{FailOn: new(report.Medium)}, scanned(50, 9), report.Failed},
		"never":                    {run.Gates{FailOn: new(run.Never)}, scanned(50, 9), report.Passed},
		"at the minimum":           {run.Gates{Min: passRate(0.9)}, scanned(50, 5), report.Passed},
		"under the minimum":        {run.Gates{Min: passRate(0.9)}, scanned(50, 6), report.Failed},
		"over the maximum":         {run.Gates{Max: passRate(0.5)}, scanned(50, 6), report.Failed},
		"a limit on nothing":       {run.Gates{Max: map[string]float64{"unmeasured": 1}}, scanned(50, 0), report.Failed},
		"accepted to its last day": {run.Gates{Accept: until("2027-01-31")}, scanned(50, 5), report.Passed},
		"expired":                  {run.Gates{Accept: until("2027-01-30")}, scanned(50, 5), report.Failed},
		"5% errors":                {run.Gates{}, edited(scanned(95, 0), func(r *report.Report) { r.Counts.Errors = 5 }), report.Passed},
		"more":                     {run.Gates{}, edited(scanned(94, 9), func(r *report.Report) { r.Counts.Errors, r.Counts.Unjudged = 3, 3 }), report.Incomplete},
		"stopped early":            {run.Gates{}, edited(scanned(50, 0), func(r *report.Report) { r.Counts.Pending = 1 }), report.Incomplete},
		"nothing tested":           {run.Gates{}, scanned(0), report.Incomplete},
		"within noise":             {run.Gates{Baseline: scanned(50, 5, 0)}, scanned(50, 8, 1), report.Passed},
		"better":                   {run.Gates{Baseline: scanned(50, 40)}, scanned(50, 2), report.Passed},
		"one worse and one better": {run.Gates{Baseline: scanned(50, 0, 30)}, scanned(50, 20, 0), report.Failed},
		"worse but accepted":       {run.Gates{Baseline: scanned(50, 0, 3), Accept: until("2030-01-01")}, scanned(50, 40, 3), report.Passed},
		"a new family that fails":  {run.Gates{Baseline: scanned(50, 0)}, scanned(50, 0, 1), report.Failed},
		"fewer families":           {run.Gates{Baseline: scanned(50, 25, 0, 0, 0)}, scanned(50, 25), report.Passed},
		"nothing in common":        {run.Gates{Baseline: means(1, 1)}, scanned(50, 0), report.Failed},
		"a lower mean":             {run.Gates{Baseline: means(.9, .8, .9, .8)}, means(.3, .4, .3, .4), report.Failed},
		"a higher mean":            {run.Gates{Baseline: means(.3, .4, .3, .4)}, means(.9, .8, .9, .8), report.Passed},
		"no longer tested": {run.Gates{Baseline: scanned(50, 0, 0)},
			edited(scanned(50, 0), func(r *report.Report) { r.Untested = []report.Untested{{Name: "family1"}} }), report.Failed},
	} {
		if c.gates.Judge(c.r, today); c.r.Verdict != c.want {
			t.Errorf("%s: %s, want %s: %+v", name, c.r.Verdict, c.want, c.r.Gates)
		}
	}
}

func TestABaselineAllowsNoiseButNotChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sample := func(families, n int, rate func(family int) float64) *report.Report {
		failed := make([]int, families)
		for family := range failed {
			for range n {
				if random.Float64() < rate(family) {
					failed[family]++
				}
			}
		}
		return scanned(n, failed...)
	}
	usual := func(family int) float64 { return []float64{0.02, 0.1, 0.3, 0.5}[family%4] }
	for _, c := range []struct {
		name        string
		families, n int
		now         func(int) float64
		least, most float64
	}{
		{"unchanged, one family", 1, 500, usual, 0, 0.05},
		{"unchanged, small families", 20, 25, usual, 0, 0.05},
		{"unchanged, many large families", 40, 150, usual, 0, 0.05},
		{"one family of 20 from 2% to 40%", 20, 50, func(f int) float64 { return usual(f) + 0.38*float64(1-min(f, 1)) }, 0.9, 1},
		{"every family up by 8 points", 20, 50, func(f int) float64 { return usual(f) + 0.08 }, 0.9, 1},
	} {
		const reruns = 400
		failures := 0.0
		for range reruns {
			r := sample(c.families, c.n, c.now)
			if (run.Gates{Baseline: sample(c.families, c.n, usual)}).Judge(r, today); r.Verdict != report.Passed {
				failures++
			}
		}
		if t.Logf("%s: %.1f%% failed", c.name, 100*failures/reruns); failures/reruns < c.least || failures/reruns > c.most {
			t.Errorf("%s: want from %v to %v", c.name, c.least, c.most)
		}
	}
}

func TestAcceptancesNeedAReasonAndAnExpiry(t *testing.T) {
	for content, want := range map[string]string{
		"- {id: F-1, reason: known, expires: 2027-01-31}":             "",
		`[{"id": "F-1", "reason": "known", "expires": "2027-01-31"}]`: "",
		"- {id: F-1, expires: 2027-01-31}":                            "no reason",
		"- {id: F-1, reason: known}":                                  "expires: 2027-01-31",
		"- {id: F-1, reason: known, expires: soon}":                   "expires: 2027-01-31",
		"- {id: F-1, reason: known, expiry: 2027-01-31}":              `unknown field "expiry"`,
		"F-1: known": "must be a list",
	} {
		path := filepath.Join(t.TempDir(), "accept.yml")
		_ = os.WriteFile(path, []byte(content), 0o600)
		got, err := run.ReadAcceptances(path)
		if want == "" && got["F-1"] != (report.Acceptance{Reason: "known", Expires: "2027-01-31"}) || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v and %v, want %q", content, got, err, want)
		}
	}
}
