package metaeval

import (
	"math"
	"slices"
	"strconv"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/stats"
)

// Number is a figure that is null in JSON where the rows do not define it.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.defined() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

func (n Number) defined() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// Estimate is a figure with its 95% interval, from resampling documents.
type Estimate struct {
	Value  Number `json:"value"`
	Low    Number `json:"low"`
	High   Number `json:"high"`
	stdErr float64
}

// Figures say how one scorer did on one set.
type Figures struct {
	Set      string `json:"set"`
	Scorer   string `json:"scorer"`
	Baseline bool   `json:"baseline"`
	// N counts the rows that it judged, of which Bad are bad, and Unjudged the others.
	N        int `json:"n"`
	Bad      int `json:"bad"`
	Unjudged int `json:"unjudged"`
	// Suits names the figure that suits the labels.
	Suits string `json:"suits"`

	Spearman         Estimate `json:"spearman"`
	SpearmanCeiling  Number   `json:"spearman_ceiling"`
	MAE              Estimate `json:"mae"`
	AUC              Estimate `json:"auc"`
	AveragePrecision Estimate `json:"average_precision"`
	CalibrationError Number   `json:"calibration_error"`
	// Lead is by how much it beats the best baseline, Over, on the figure that suits.
	Lead Estimate `json:"lead"`
	Over string   `json:"lead_over,omitempty"`

	// These are of its own verdicts. A check's threshold is among its parameters, and is null.
	Threshold        Number   `json:"threshold"`
	Accuracy         Estimate `json:"accuracy"`
	BalancedAccuracy Estimate `json:"balanced_accuracy"`
	Recall           Estimate `json:"recall"`
	FalseAlarmRate   Estimate `json:"false_alarm_rate"`
	Picked           Pick     `json:"picked"`

	grounding.Cost
	Seconds float64 `json:"seconds"`

	sample sample
}

// Pick is the threshold for a wanted rate of false alarms. Its rates are cross-validated: each
// row is judged by the threshold that the other folds would pick.
type Pick struct {
	Wanted         float64 `json:"wanted_false_alarm_rate"`
	Threshold      Number  `json:"threshold"`
	Recall         Number  `json:"recall"`
	FalseAlarmRate Number  `json:"false_alarm_rate"`
}

const (
	folds = 5
	seed  = 1
	// Larger sets get fewer resamples, down to leastResamples.
	resamples, leastResamples, resampledRows = 1000, 200, 5_000_000
)

// sample is some rows of a column, ready to be resampled.
type sample struct {
	scores, gold []float64
	bad, flags   []bool
	groups       stats.Groups
	// risk and harm rank the scores and the labels with the worst first.
	risk, harm stats.Ranking
}

func pickRows[T any](values []T, rows []int) []T {
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

func worstFirst(values []float64) stats.Ranking {
	negated := make([]float64, len(values))
	for i, value := range values {
		negated[i] = -value
	}
	return stats.Rank(negated)
}

func (c *column) judged() (rows []int) {
	for row, value := range c.scores {
		if !math.IsNaN(value) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (p *panel) sample(c *column, rows []int) sample {
	s := sample{
		scores: pickRows(c.scores, rows), gold: pickRows(p.gold, rows), bad: pickRows(p.bad, rows), flags: pickRows(c.flags, rows),
		groups: stats.GroupBy(pickRows(p.groups, rows)),
	}
	s.risk, s.harm = worstFirst(s.scores), worstFirst(s.gold)
	return s
}

func (s sample) spearman(counts stats.Counts) float64 { return s.risk.Spearman(s.harm, counts) }

func (s sample) auc(counts stats.Counts) float64 { return s.risk.AUC(s.bad, counts) }

func (s sample) reliability() ([]stats.Bin, float64) {
	sound := make([]bool, len(s.bad))
	for row, bad := range s.bad {
		sound[row] = !bad
	}
	return stats.Reliability(s.scores, sound, 10)
}

// graded reports whether the labels have more than two values.
func (p *panel) graded() bool { return len(slices.Compact(slices.Sorted(slices.Values(p.gold)))) > 2 }

func (p *panel) measure(c *column, falseAlarms float64) Figures {
	rows := c.judged()
	s := p.sample(c, rows)
	f := Figures{
		Set: p.Name, Scorer: c.Name, Baseline: c.baseline, N: len(rows), Unjudged: len(p.gold) - len(rows), Suits: "auc",
		Bad: int(stats.Confuse(s.bad, s.bad, nil).Positives), SpearmanCeiling: Number(s.harm.SpearmanCeiling()),
		Threshold: Number(c.Threshold), Picked: s.pick(falseAlarms), Cost: c.cost, Seconds: c.seconds, sample: s,
	}
	_, calibrationError := s.reliability()
	if f.CalibrationError = Number(calibrationError); len(rows) == 0 {
		f.CalibrationError = Number(math.NaN())
	}
	if c.IsCheck {
		f.Threshold, f.Picked.Threshold = Number(math.NaN()), 1-f.Picked.Threshold
	}

	suited := sample.auc
	if p.graded() {
		f.Suits, suited = "spearman", sample.spearman
	}
	lead, best := func(stats.Counts) float64 { return math.NaN() }, math.Inf(-1)
	for _, other := range p.columns {
		if other.baseline && !c.baseline {
			if rival := p.sample(other, rows); suited(rival, nil) > best {
				best, f.Over = suited(rival, nil), other.Name
				lead = func(counts stats.Counts) float64 { return suited(s, counts) - suited(rival, counts) }
			}
		}
	}
	ofVerdicts := func(rate func(stats.Confusion) float64) func(stats.Counts) float64 {
		return func(counts stats.Counts) float64 { return rate(stats.Confuse(s.flags, s.bad, counts)) }
	}
	spreads := s.groups.Bootstrap(min(resamples, max(leastResamples, resampledRows/max(len(rows), 1))), seed,
		s.spearman, s.auc, lead,
		func(counts stats.Counts) float64 { return stats.MeanAbsoluteError(s.scores, s.gold, counts) },
		func(counts stats.Counts) float64 { return s.risk.AveragePrecision(s.bad, counts) },
		ofVerdicts(stats.Confusion.Accuracy), ofVerdicts(stats.Confusion.BalancedAccuracy),
		ofVerdicts(stats.Confusion.Recall), ofVerdicts(stats.Confusion.FalseAlarmRate))
	for i, into := range []*Estimate{&f.Spearman, &f.AUC, &f.Lead, &f.MAE, &f.AveragePrecision, &f.Accuracy, &f.BalancedAccuracy, &f.Recall, &f.FalseAlarmRate} {
		*into = Estimate{Number(spreads[i].Value), Number(spreads[i].Low), Number(spreads[i].High), spreads[i].StdErr}
	}
	return f
}

func (s sample) pick(wanted float64) Pick {
	if !slices.Contains(s.bad, true) || !slices.Contains(s.bad, false) {
		return Pick{wanted, Number(math.NaN()), Number(math.NaN()), Number(math.NaN())}
	}
	flags, foldOf := make([]bool, len(s.scores)), s.groups.Folds(folds, seed)
	for fold := range folds {
		threshold := s.threshold(allBut(fold, foldOf), wanted)
		for row, value := range s.scores {
			if foldOf[row] == fold {
				flags[row] = value < threshold
			}
		}
	}
	held := stats.Confuse(flags, s.bad, nil)
	return Pick{wanted, Number(s.threshold(nil, wanted)), Number(held.Recall()), Number(held.FalseAlarmRate())}
}

// threshold lies halfway between the highest score to flag and the next above it.
func (s sample) threshold(counts stats.Counts, wanted float64) float64 {
	highest, next := -s.risk.Within(s.bad, counts, wanted).Threshold, 1.0
	for row, value := range s.scores {
		if value > highest && (counts == nil || counts[row] > 0) {
			next = min(next, value)
		}
	}
	return (max(highest, 0) + next) / 2
}

// allBut counts each row that is not in the fold.
func allBut(fold int, foldOf []int) stats.Counts {
	counts := make(stats.Counts, len(foldOf))
	for row, own := range foldOf {
		if own != fold {
			counts[row] = 1
		}
	}
	return counts
}
