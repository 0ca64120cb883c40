package metaeval

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/score"
)

// study has so many rows, each with a label and its scorers' scores. NaN is no verdict.
func study(rows int, row func(i int) (gold float64, scores []float64)) *Study {
	s := &Study{Sets: []Set{{Name: "set"}}, Sound: 1, FalseAlarms: 0.1, Report: &report.Report{}}
	for i := range rows {
		gold, scores := row(i)
		for k := len(s.Scorers); k < len(scores); k++ {
			s.Scorers = append(s.Scorers, Scorer{Name: "s" + strconv.Itoa(k), Threshold: 0.5})
		}
		for k, value := range scores {
			outcome := Outcome{Scorer: k, Group: strconv.Itoa(i / 2), Gold: gold, Brevity: 0.5}
			if outcome.ID, outcome.Status = []byte("1"), score.Unjudged; !math.IsNaN(value) {
				outcome.Score, outcome.Status = &value, map[bool]score.Status{true: score.Supported, false: score.Unsupported}[value >= 0.5]
			}
			s.Add(i*len(scores)+k, outcome)
		}
	}
	return s
}

func of(all []Figures, scorer string) Figures {
	return all[slices.IndexFunc(all, func(f Figures) bool { return f.Scorer == scorer })]
}

// noisy scores are all high, so that they rank the rows but are not chances.
func noisy(random *rand.Rand, gold float64) float64 {
	return min(0.7+0.05*gold+0.05*random.NormFloat64(), 1)
}

func TestCalibrationAndEnsembleImproveOnHeldOutRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := study(600, func(i int) (float64, []float64) {
		gold := float64(i % 2)
		return gold, []float64{noisy(random, gold), noisy(random, gold)}
	})
	saved, err := s.Calibrate(true)
	if err != nil {
		t.Fatal(err)
	}
	all := s.Finish()
	raw, calibrated, ensemble := of(all, "s0"), of(all, "s0, calibrated"), of(all, "ensemble")
	if calibrated.CalibrationError > raw.CalibrationError/2 || ensemble.AUC.Value < raw.AUC.Value+0.04 || len(saved.Weights) != 2 || saved.Scores.Len() != 600 {
		t.Errorf("calibration error %v became %v, AUC %v became %v, and saved is %+v", raw.CalibrationError, calibrated.CalibrationError, raw.AUC, ensemble.AUC, saved)
	}
	if saved.Threshold != float64(ensemble.Picked.Threshold) || math.Abs(float64(raw.Picked.FalseAlarmRate)-0.1) > 0.03 {
		t.Errorf("the saved threshold is %v, and the picks are %+v and %+v", saved.Threshold, ensemble.Picked, raw.Picked)
	}
}

func TestAnEnsembleOfNoiseIsNotFlattered(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	s := study(60, func(i int) (gold float64, scores []float64) {
		for range 20 {
			scores = append(scores, random.Float64())
		}
		return float64(i % 2), scores
	})
	saved, err := s.Calibrate(false)
	if err != nil || saved.HeldOut["auc"] > 0.65 { // on the rows that it was fitted to, it has over 0.8
		t.Errorf("got %+v, %v", saved, err)
	}
}

func TestAPickedThresholdKeepsToItsRateInTheScorersOwnTerms(t *testing.T) {
	rows := func(i int) (float64, []float64) { // the sound rows score 0.40 to 0.98, and the bad ones 0.01 to 0.59
		return float64(i % 2), []float64{float64(i/2*2+1+i%2*39) / 100}
	}
	got := study(60, rows).Finish()[0].Picked.Threshold
	if math.Abs(float64(got)-0.455) > 1e-9 { // three of thirty sound rows lie below it
		t.Errorf("got %v", got)
	}
	check := study(60, rows)
	check.panels[0].columns[0].IsCheck = true
	if turned := check.Finish()[0].Picked.Threshold; turned != 1-got {
		t.Errorf("for a check: got %v", turned)
	}
}

func TestItSaysWhichFigureSuitsTheLabels(t *testing.T) {
	for want, gold := range map[string]func(int) float64{
		"go by Spearman":    func(i int) float64 { return float64(i%5) / 4 },
		"go by AUC;":        func(i int) float64 { return float64(i % 2) },
		"average precision": func(i int) float64 { return float64(min(i%10, 1)) },
		"the same label":    func(int) float64 { return 1 },
	} {
		s := study(40, func(i int) (float64, []float64) { return gold(i), []float64{gold(i), math.NaN()} })
		all := s.Finish()
		if notes := strings.Join(s.Report.Notes, "\n"); !strings.Contains(notes, want) || of(all, "s1").Unjudged != 40 || s.Report.Counts.Unjudged != 40 {
			t.Errorf("want %q in %s, with the counts %+v", want, notes, s.Report.Counts)
		}
		if _, err := json.Marshal([]any{all, s.Report}); err != nil {
			t.Errorf("%s: a figure that is not defined spoils the output: %v", want, err)
		}
	}
}
