package stats_test

import (
	"math"
	"testing"

	"github.com/handrail-llm/handrail/internal/stats"
)

func estimate(values ...float64) (stats.Mean, stats.Estimate) {
	var mean stats.Mean
	for _, v := range values {
		mean.Add(v)
	}
	return mean, stats.Estimate{Value: mean.Value, StdErr: mean.StdErr(), N: mean.N}
}

// The wanted values are scipy's: binomtest, fisher_exact, ttest_1samp and ttest_ind.
func TestAgainstScipy(t *testing.T) {
	near := func(got, want float64) {
		t.Helper()
		if !(math.Abs(got-want) <= 1e-8) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	for _, c := range []struct {
		hits, trials int
		low, high    float64
	}{{0, 10, 0, 0.27753279986288926}, {3, 40, 0.025836025774588198, 0.19864233524310543}, {500, 500, 0.9923756595384479, 1}} {
		low, high := stats.Wilson(c.hits, c.trials)
		near(low, c.low)
		near(high, c.high)
	}
	near(stats.RateRose(0, 30, 3, 30), 0.11864406779661019)
	near(stats.RateRose(10, 100, 25, 100), 0.004251785739311977)
	near(stats.RateRose(40, 80, 10, 50), 0.9998906225110217)
	near(stats.RateRose(2000, 100000, 2200, 100000), 0.0009549232404041816)

	mean, before := estimate(.2, .4, .5, .9, .3)
	_, now := estimate(.6, .7, .95, .8, .85, .5, .9)
	low, high, _ := mean.Interval()
	near(low, 0.12452086150733438)
	near(high, 0.7954791384926656)
	near(stats.MeanRose(before, now), 0.03528041827837718)
}

func TestMeansWithoutSpread(t *testing.T) {
	_, low := estimate(1, 1, 1)
	_, high := estimate(2, 2, 2)
	_, lone := estimate(9)
	if rose, same, unknown := stats.MeanRose(low, high), stats.MeanRose(low, low), stats.MeanRose(low, lone); rose != 0 || same != 1 || unknown != 1 {
		t.Errorf("got %v, %v and %v, want 0, 1 and 1", rose, same, unknown)
	}
}
