package stats

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// peers is what scipy and scikit-learn gave; see testdata/make_fixtures.py.
type peers struct {
	Cases []struct {
		Name                                  string
		Scores, Gold, Counts                  []float64
		Whole, Resampled                      map[string]float64
		Ceiling                               float64
		Thresholds, Alarms, Recall, Precision []float64
		Predicted, Observed, Logistic, Shift  []float64
	}
	Bootstrap struct{ Sample, Spread []float64 }
}

func readPeers(t *testing.T) (p peers) {
	t.Helper()
	data, err := os.ReadFile("testdata/peers.json")
	if err = errors.Join(err, json.Unmarshal(data, &p)); err != nil || len(p.Cases) == 0 {
		t.Fatal(err)
	}
	return p
}

func column[T, U any](rows []T, of func(T) U) (values []U) {
	for _, row := range rows {
		values = append(values, of(row))
	}
	return values
}

func TestFiguresEqualScipysAndScikitLearns(t *testing.T) {
	for _, c := range readPeers(t).Cases {
		same := func(what string, got []float64, want ...float64) {
			t.Helper()
			if !floats.EqualApprox(got, want, 1e-9) {
				t.Errorf("%s, %s: got %v, want %v", c.Name, what, got, want)
			}
		}
		high := func(x float64) bool { return x >= 0.5 }
		positive, alarm, scores, gold := column(c.Gold, high), column(c.Scores, high), Rank(c.Scores), Rank(c.Gold)
		for i, counts := range []Counts{nil, c.Counts} {
			for name, got := range map[string]float64{
				"spearman": scores.Spearman(gold, counts), "mae": MeanAbsoluteError(c.Scores, c.Gold, counts),
				"auc": scores.AUC(positive, counts), "average_precision": scores.AveragePrecision(positive, counts),
				"accuracy": Confuse(alarm, positive, counts).Accuracy(), "balanced_accuracy": Confuse(alarm, positive, counts).BalancedAccuracy(),
			} {
				same(name, []float64{got}, []map[string]float64{c.Whole, c.Resampled}[i][name])
			}
		}
		same("ceiling", []float64{gold.SpearmanCeiling()}, c.Ceiling)

		curve := slices.Collect(scores.Sweep(positive, nil))[1:]
		same("thresholds", column(curve, func(c Confusion) float64 { return c.Threshold }), c.Thresholds...)
		same("false alarms", column(curve, Confusion.FalseAlarmRate), c.Alarms...)
		same("recall", column(curve, Confusion.Recall), c.Recall...)
		same("precision", column(curve, Confusion.Precision), c.Precision...)

		bins, _ := Reliability(c.Scores, positive, 4)
		same("predicted", column(bins, func(b Bin) float64 { return b.Predicted }), c.Predicted...)
		same("observed", column(bins, func(b Bin) float64 { return b.Observed }), c.Observed...)

		fit, err := FitLogistic(column(c.Scores, func(x float64) []float64 { return []float64{x, x * x} }), positive, c.Counts, 0.5)
		if err != nil {
			t.Fatal(err)
		}
		same("logistic", append([]float64{fit.Bias}, fit.Weights...), c.Logistic...)

		histograms := map[bool][]int{true: make([]int, 101), false: make([]int, 101)}
		for row, score := range c.Scores {
			histograms[positive[row]][int(math.RoundToEven(score*100))]++
		}
		gap, chance := Shift(histograms[true], histograms[false])
		same("shift", []float64{gap, chance}, c.Shift...)
	}
}

func TestBootstrapMatchesScipyAndCountsAGroupOnce(t *testing.T) {
	want := readPeers(t).Bootstrap
	for _, copies := range []int{1, 4} {
		values, keys := slices.Repeat(want.Sample, copies), []int{}
		for row := range values {
			keys = append(keys, row%len(want.Sample))
		}
		got := GroupBy(keys).Bootstrap(10_000, 1, func(c Counts) float64 { return stat.Mean(values, c) })[0]
		if !floats.EqualApprox([]float64{got.Low, got.High, got.StdErr}, want.Spread, 0.01) {
			t.Errorf("%d copies of each row: got %+v, want %v", copies, got, want.Spread)
		}
	}
}

func TestWhatIsNotDefinedIsNaN(t *testing.T) {
	flat, rising, none := Rank([]float64{0.1, 0.1, 0.1}), Rank([]float64{1, 2, 3}), make([]bool, 3)
	for name, got := range map[string]float64{
		"a constant's correlation": flat.Spearman(rising, nil), "AUC of one class": rising.AUC(none, nil),
		"precision with no positives": rising.AveragePrecision(none, nil), "no rows": Rank(nil).Spearman(Rank(nil), nil),
		"an interval from one group": Groups{0, 0}.Bootstrap(100, 1, func(Counts) float64 { return 1 })[0].Low,
	} {
		if !math.IsNaN(got) {
			t.Errorf("%s is %v", name, got)
		}
	}
	if _, err := FitLogistic([][]float64{{1}, {2}, {3}}, none, nil, 1); !errors.Is(err, ErrOneClass) {
		t.Errorf("fitting one class: got error %v", err)
	}
}

func TestWithinKeepsToTheRateThroughTies(t *testing.T) {
	scores := Rank([]float64{9, 8, 7, 7, 7, 5, 4})
	positive := []bool{true, false, true, false, false, true, false}
	for rate, want := range map[float64]float64{0: 9, 0.25: 9, 0.5: 9, 0.75: 5, 1: 5} {
		if got := scores.Within(positive, nil, rate); got.Threshold != want || got.FalseAlarmRate() > rate {
			t.Errorf("at %v: got %+v, want the threshold %v", rate, got, want)
		}
	}
}

func TestFoldsAreEvenAndKeepGroupsWhole(t *testing.T) {
	groups := GroupBy(slices.Repeat([]rune("abcdefghij"), 3))
	folds, sizes := groups.Folds(5, 1), make([]int, 5)
	for row, fold := range folds {
		if sizes[fold]++; fold != folds[row%10] {
			t.Fatalf("a group is split: %v", folds)
		}
	}
	if slices.Min(sizes) != slices.Max(sizes) {
		t.Errorf("the folds have %v rows", sizes)
	}
}
