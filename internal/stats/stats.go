// Package stats measures how well scores agree with labels, and gives figures their uncertainty.
//
// A [Ranking] gives Spearman's correlation and the ROC and precision-recall curves. [Groups] gives
// bootstrap intervals and folds, and [FitLogistic] calibrates. Rates and means have intervals, and
// one-sided tests of whether they have got worse.
package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// z is the normal quantile of every interval here, which are all at 95%.
const z = 1.959963984540054

// Wilson returns the 95% interval of a rate. Of no trials it is the whole range.
func Wilson(hits, trials int) (low, high float64) {
	if trials == 0 {
		return 0, 1
	}
	n, rate := float64(trials), float64(hits)/float64(trials)
	centre, spread := rate+z*z/(2*n), z*math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n))
	low, high = (centre-spread)/(1+z*z/n), (centre+spread)/(1+z*z/n)
	if hits == 0 { // rounding must not leave the rate outside its interval
		low = 0
	}
	if hits == trials {
		high = 1
	}
	return low, high
}

// RateRose is Fisher's exact test: the chance of at least so many hits now, if the rate is what
// it was before.
func RateRose(hitsBefore, trialsBefore, hitsNow, trialsNow int) float64 {
	choose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	hits := hitsBefore + hitsNow
	ways, chance := choose(trialsBefore+trialsNow, hits), 0.0
	for k := hitsNow; k <= min(hits, trialsNow); k++ {
		chance += math.Exp(choose(trialsNow, k) + choose(trialsBefore, hits-k) - ways)
	}
	return min(chance, 1)
}

// Mean is a running mean, which keeps no values. The zero value is ready to use.
type Mean struct {
	N     int
	Value float64
	// squares is the sum of squared distances from the mean, by Welford's method.
	squares float64
}

// Add takes in one value.
func (m *Mean) Add(x float64) {
	m.N++
	step := x - m.Value
	m.Value += step / float64(m.N)
	m.squares += step * (x - m.Value)
}

// StdErr is the mean's standard error, and 0 for fewer than two values.
func (m Mean) StdErr() float64 {
	if m.N < 2 {
		return 0
	}
	return math.Sqrt(m.squares / float64(m.N-1) / float64(m.N))
}

// Interval returns Student's 95% interval of the mean. It needs two values.
func (m Mean) Interval() (low, high float64, ok bool) {
	if m.N < 2 {
		return 0, 0, false
	}
	margin := student(float64(m.N-1)).Quantile(0.975) * m.StdErr()
	return m.Value - margin, m.Value + margin, true
}

// Estimate is a mean of N values, with its standard error.
type Estimate struct {
	Value, StdErr float64
	N             int
}

// MeanRose is Welch's test: the chance of a mean at least so high now, if nothing has changed.
// It is 1 if either side has too few values to tell.
func MeanRose(before, now Estimate) float64 {
	a, b := before.StdErr*before.StdErr, now.StdErr*now.StdErr
	switch {
	case before.N < 2 || now.N < 2, a+b == 0 && now.Value <= before.Value:
		return 1
	case a+b == 0:
		return 0
	}
	freedom := (a + b) * (a + b) / (a*a/float64(before.N-1) + b*b/float64(now.N-1))
	return student(freedom).Survival((now.Value - before.Value) / math.Sqrt(a+b))
}

func student(freedom float64) distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: freedom} }
