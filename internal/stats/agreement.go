package stats

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Counts says how many times each row is counted, as in a resample. Nil counts each once.
type Counts []float64

func (c Counts) of(row int) float64 {
	if c == nil {
		return 1
	}
	return c[row]
}

// Ranking is a column of values, sorted once, so that a statistic of any resample takes one pass.
// A statistic that the rows do not define is NaN.
type Ranking struct {
	values []float64
	// order lists the rows from the highest value down.
	order []int
}

// Rank sorts the values, none of which may be NaN.
func Rank(values []float64) Ranking {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return Ranking{values, order}
}

// ties yields the rows that share a value, from the highest down.
func (r Ranking) ties() iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for rest := r.order; len(rest) > 0; {
			size := 1
			for size < len(rest) && r.values[rest[size]] == r.values[rest[0]] {
				size++
			}
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// ranks gives tied rows the mean of their places, and says whether they all tie.
func (r Ranking) ranks(counts Counts) (ranks []float64, constant bool) {
	ranks = make([]float64, len(r.values))
	above, distinct := 0.0, 0
	for rows := range r.ties() {
		size := 0.0
		for _, row := range rows {
			size += counts.of(row)
		}
		for _, row := range rows {
			ranks[row] = above + size/2
		}
		if above += size; size > 0 {
			distinct++
		}
	}
	return ranks, distinct < 2
}

// Spearman is the correlation of two columns' ranks.
func (r Ranking) Spearman(other Ranking, counts Counts) float64 {
	x, flatX := r.ranks(counts)
	y, flatY := other.ranks(counts)
	if flatX || flatY {
		return math.NaN()
	}
	return stat.Correlation(x, y, counts)
}

// SpearmanCeiling is the highest correlation with this column that one without ties can have.
func (r Ranking) SpearmanCeiling() float64 {
	spread := func(n int) float64 { return math.Pow(float64(n), 3) - float64(n) }
	tied := 0.0
	for rows := range r.ties() {
		tied += spread(len(rows))
	}
	return math.Sqrt(1 - tied/spread(len(r.values)))
}

// Confusion is how a threshold divides the rows: those at or above it are taken for positive.
type Confusion struct {
	Threshold float64
	// Hits are the positives so taken, and FalseAlarms the negatives.
	Hits, FalseAlarms    float64
	Positives, Negatives float64
}

// Recall is the share of positives that are found.
func (c Confusion) Recall() float64 { return c.Hits / c.Positives }

// FalseAlarmRate is the share of negatives that are taken for positive.
func (c Confusion) FalseAlarmRate() float64 { return c.FalseAlarms / c.Negatives }

// Precision is the share of alarms that are right.
func (c Confusion) Precision() float64 { return c.Hits / (c.Hits + c.FalseAlarms) }

// Accuracy is the share of rows that are judged rightly.
func (c Confusion) Accuracy() float64 {
	return (c.Hits + c.Negatives - c.FalseAlarms) / (c.Positives + c.Negatives)
}

// BalancedAccuracy is the mean of the accuracies on the two classes.
func (c Confusion) BalancedAccuracy() float64 { return (c.Recall() + 1 - c.FalseAlarmRate()) / 2 }

// Confuse counts the verdicts that were given against the truth.
func Confuse(alarm, positive []bool, counts Counts) (c Confusion) {
	for row := range positive {
		class, taken := &c.Negatives, &c.FalseAlarms
		if positive[row] {
			class, taken = &c.Positives, &c.Hits
		}
		if *class += counts.of(row); alarm[row] {
			*taken += counts.of(row)
		}
	}
	return c
}

// Sweep yields the confusion at every threshold, from one that takes no row to one that takes
// all. Its points make the ROC and precision-recall curves.
func (r Ranking) Sweep(positive []bool, counts Counts) iter.Seq[Confusion] {
	return func(yield func(Confusion) bool) {
		c := Confuse(positive, positive, counts)
		if c.Threshold, c.Hits = math.Inf(1), 0; !yield(c) {
			return
		}
		for rows := range r.ties() {
			for _, row := range rows {
				if positive[row] {
					c.Hits += counts.of(row)
				} else {
					c.FalseAlarms += counts.of(row)
				}
			}
			if c.Threshold = r.values[rows[0]]; !yield(c) {
				return
			}
		}
	}
}

// AUC is the area under the ROC curve: the chance that a positive ranks above a negative, with
// a tie counting half.
func (r Ranking) AUC(positive []bool, counts Counts) float64 {
	var last Confusion
	area := 0.0
	for c := range r.Sweep(positive, counts) {
		area += (c.FalseAlarms - last.FalseAlarms) * (c.Hits + last.Hits) / 2
		last = c
	}
	return area / (last.Positives * last.Negatives)
}

// AveragePrecision is the area under the precision-recall curve, taken in steps.
func (r Ranking) AveragePrecision(positive []bool, counts Counts) float64 {
	var last Confusion
	area := 0.0
	for c := range r.Sweep(positive, counts) {
		if c.Hits > last.Hits {
			area += (c.Hits - last.Hits) * c.Precision()
		}
		last = c
	}
	return area / last.Positives
}

// Within returns the threshold that finds the most positives at no more than the given rate of
// false alarms, and of several such the one with the fewest.
func (r Ranking) Within(positive []bool, counts Counts, falseAlarmRate float64) Confusion {
	best := Confusion{Hits: -1}
	for c := range r.Sweep(positive, counts) {
		if c.FalseAlarmRate() > falseAlarmRate {
			break
		}
		if c.Hits > best.Hits {
			best = c
		}
	}
	return best
}

// MeanAbsoluteError is the mean distance between two columns.
func MeanAbsoluteError(x, y []float64, counts Counts) float64 {
	sum, n := 0.0, 0.0
	for row := range x {
		sum, n = sum+counts.of(row)*math.Abs(x[row]-y[row]), n+counts.of(row)
	}
	return sum / n
}

// Bin is the rows whose predicted chance lies in one range.
type Bin struct {
	// Predicted is their mean chance, and Observed the share of them that are positive.
	Predicted, Observed float64
	N                   int
}

// Reliability sorts chances into equal ranges, and returns those that have rows. The expected
// calibration error is the mean distance, over the rows, between predicted and observed.
func Reliability(chances []float64, positive []bool, ranges int) (bins []Bin, calibrationError float64) {
	bins = make([]Bin, ranges)
	for row, chance := range chances {
		bin := &bins[min(max(int(math.Ceil(chance*float64(ranges)))-1, 0), ranges-1)]
		bin.N++
		if bin.Predicted += chance; positive[row] {
			bin.Observed++
		}
	}
	bins = slices.DeleteFunc(bins, func(b Bin) bool { return b.N == 0 })
	for i, b := range bins {
		calibrationError += math.Abs(b.Predicted-b.Observed) / float64(len(chances))
		bins[i].Predicted, bins[i].Observed = b.Predicted/float64(b.N), b.Observed/float64(b.N)
	}
	return bins, calibrationError
}

// Shift compares two histograms over the same ranges by the Kolmogorov-Smirnov test. It returns
// the widest gap between their cumulative shares, and by the limiting distribution the chance of
// one so wide if both are drawn from one population.
func Shift(a, b []int) (gap, chance float64) {
	var sizeA, sizeB, belowA, belowB float64
	for i := range a {
		sizeA, sizeB = sizeA+float64(a[i]), sizeB+float64(b[i])
	}
	for i := range a {
		belowA, belowB = belowA+float64(a[i]), belowB+float64(b[i])
		gap = max(gap, math.Abs(belowA/sizeA-belowB/sizeB))
	}
	x := gap * math.Sqrt(sizeA*sizeB/(sizeA+sizeB))
	if x < 0.1 { // where the series is slow, and its sum is 1 to fifty places
		return gap, 1
	}
	for k, sign := 1.0, 2.0; k <= 100; k, sign = k+1, -sign {
		chance += sign * math.Exp(-2*k*k*x*x)
	}
	return gap, min(chance, 1)
}
