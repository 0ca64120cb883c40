package report_test

import (
	"bytes"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/report"
)

var update = flag.Bool("update", false, "rewrite golden files")

func render(t *testing.T, write func(*bytes.Buffer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func as(t *testing.T, r *report.Report, format string) string {
	t.Helper()
	return render(t, func(out *bytes.Buffer) error { return r.Write(out, format) })
}

func signOffAs(t *testing.T, s report.SignOff, format string) string {
	t.Helper()
	return render(t, func(out *bytes.Buffer) error { return s.Write(out, format) })
}

func TestFormatsMatchTheirGoldenFiles(t *testing.T) {
	for name, got := range map[string]string{
		"report.txt": as(t, sample(), "text"), "report.md": as(t, sample(), "markdown"), "junit.xml": as(t, sample(), "junit"),
		"findings.csv": as(t, sample(), "csv"), "sign-off.txt": signOffAs(t, release(), "text"), "sign-off.md": signOffAs(t, release(), "markdown"),
	} {
		path := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs; if that is meant, run with -update:\n%s", path, got)
		}
	}
}

func TestSavedReportLoadsAsItWas(t *testing.T) {
	dir := t.TempDir()
	if err := sample().Save(dir); err != nil {
		t.Fatal(err)
	}
	loaded, err := report.Load(dir)
	if err != nil || !reflect.DeepEqual(loaded, sample()) {
		t.Fatalf("loaded %+v, %v", loaded, err)
	}
	for content, want := range map[string]string{`{"format": 99}`: "later version", `{"format": 1, "kind": `: "damaged", `[]`: "damaged"} {
		_ = os.WriteFile(filepath.Join(dir, "outcome.json"), []byte(content), 0o600)
		if _, err := report.Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", content, err, want)
		}
	}
}

func TestClaimsAndTheirEvidenceAreMarked(t *testing.T) {
	evidence := sample().Findings[1].Evidence[0]
	for turn, want := range [][]report.Piece{
		{{"Refunds are paid within 14 days.", report.Bad}, {" ", ""}, {"Returns are free in the EU.", report.Good}},
		{{"Returning it costs nothing in the EU.", report.Good}, {" ", ""}, {"You are paid in 3 days.", report.Bad}, {" ", ""}, {"We add a voucher.", report.Doubtful}},
	} {
		if got := evidence.Pieces(evidence.Turns[turn]); !slices.Equal(got, want) {
			t.Errorf("turn %d is cut into %q", turn, got)
		}
	}
	padding := strings.Repeat("Ünrelated. ", 10_000)
	long := evidence.Pieces(report.Turn{Text: padding + "Refunds are paid within 14 days." + padding})
	if len(long) != 3 || long[1].Tone != report.Bad || len(long[0].Text)+len(long[2].Text) > 7000 {
		t.Errorf("a long passage is not cut round its evidence: %d pieces", len(long))
	}
}

func TestChartsTakeAnyData(t *testing.T) {
	var counted report.Histogram
	for _, value := range []float64{0, 0.05, 1, 7, -1, math.NaN(), math.Inf(1)} {
		counted.Add("all", "", value)
	}
	histogram := counted.Chart("odd values", "x", "y")
	if bins := histogram.Series[0].Points; bins[0].Y != 2 || bins[1].Y != 1 || bins[19].Y != 3 {
		t.Errorf("the bins are %v", bins)
	}
	var many report.Series
	for i := range 100_001 {
		many.Points = append(many.Points, report.Point{X: float64(i), Y: -float64(i) * 1e9})
	}
	curve := report.Curves("many", "x", "y", many)
	if points := curve.Series[0].Points; len(points) != 400 || points[0].X != 0 || points[399].X != 100_000 {
		t.Errorf("%d points are kept, up to %v", len(points), points[len(points)-1])
	}
	one := report.Series{Points: []report.Point{{X: 3, Y: 3}, {X: math.NaN()}, {Y: math.Inf(-1)}}}
	r := &report.Report{
		Charts: []report.Chart{histogram, curve, new(report.Histogram).Chart("empty", "", ""), report.Curves("none", "", ""), report.Bars("no bars"),
			report.Scatter("one", "", "", one), report.Scatter("many", "x", "y", many), report.Bars("below zero", report.Metric{Value: -2, N: 1})},
		Tables: []report.Table{{Columns: []string{"a"}, Rows: [][]string{{}, {"1", "past the header"}}}},
	}
	if err := r.Save(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	if page := as(t, r, "html"); strings.Contains(page, "NaN") || strings.Contains(page, "Inf") || len(page) > 300_000 {
		t.Errorf("the page has %d bytes, or a number that is none", len(page))
	}
}

func TestRoundingHidesNoFailure(t *testing.T) {
	for want, hits := range map[string]int{"0%": 0, "<0.1%": 1, "50%": 5000, ">99.9%": 9999, "100%": 10_000} {
		if got := report.Rate("", "", hits, 10_000).Figure(); got != want {
			t.Errorf("%d of 10,000 is shown as %s", hits, got)
		}
	}
}

func TestASignOffPassesOnlyIfEveryRunDid(t *testing.T) {
	for want, verdicts := range map[report.Verdict][]report.Verdict{
		report.Passed: {report.Passed, report.Passed}, report.Incomplete: {report.Passed, report.Incomplete}, report.Failed: {report.Incomplete, report.Failed},
	} {
		if got := (report.SignOff{Runs: []*report.Report{{Verdict: verdicts[0]}, {Verdict: verdicts[1]}}}).Verdict(); got != want {
			t.Errorf("%v come to %s", verdicts, got)
		}
	}
}
