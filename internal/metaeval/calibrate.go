package metaeval

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/stats"
)

const (
	// leastOfEach is the fewest sound rows, and bad ones, that a calibration is fitted to.
	leastOfEach = 10
	// penalty is only enough to keep the weights finite when the classes lie apart.
	penalty = 0.05
)

// Calibrate fits each scorer to the labels of all the sets together and, if there are several,
// an ensemble of them. Each joins the study with its cross-validated scores. It returns the last.
// If atFalseAlarms is set its threshold is the one for that rate, and otherwise a half.
func (s *Study) Calibrate(atFalseAlarms bool) (calibration *grounding.Calibration, err error) {
	var all []int
	for i, scorer := range s.Scorers {
		if calibration, err = s.fit(scorer.Name+", calibrated", []int{i}, atFalseAlarms); err != nil {
			return nil, fmt.Errorf("calibrating %s: %w", scorer.Name, err)
		}
		all = append(all, i)
	}
	if len(all) > 1 {
		if calibration, err = s.fit("ensemble", all, atFalseAlarms); err != nil {
			return nil, fmt.Errorf("fitting the ensemble: %w", err)
		}
	}
	return calibration, nil
}

// lesson is the rows that a calibration learns from: those that every member judged, and in
// which one found a claim.
type lesson struct {
	features [][]float64
	sound    []bool
	groups   []string
	// into are the places of their cross-validated scores, in columns that have one for each set.
	into    []*float64
	columns [][]float64
}

func (s *Study) lesson(members []int) (l lesson) {
	for _, p := range s.panels {
		p.ungroupIfFew()
		scores := make([]float64, len(p.gold))
		l.columns = append(l.columns, scores)
		for row := range p.gold {
			features, silent := make([]float64, len(members)), true
			for i, member := range members {
				features[i], silent = p.columns[member].scores[row], silent && p.columns[member].silent[row]
			}
			switch {
			case slices.ContainsFunc(features, math.IsNaN):
				scores[row] = math.NaN()
			case silent:
				scores[row] = 1
			default:
				l.features, l.sound = append(l.features, features), append(l.sound, !p.bad[row])
				l.groups, l.into = append(l.groups, p.groups[row]), append(l.into, &scores[row])
			}
		}
	}
	return l
}

func (s *Study) fit(name string, members []int, atFalseAlarms bool) (*grounding.Calibration, error) {
	l := s.lesson(members)
	groups, classes := stats.GroupBy(l.groups), stats.Confuse(l.sound, l.sound, nil)
	if min(classes.Positives, classes.Negatives) < leastOfEach || groups.Len() < folds {
		return nil, fmt.Errorf("it needs %d sound and %[1]d bad rows from %d documents, and has %.0f and %.0f from %d; label more",
			leastOfEach, folds, classes.Positives, classes.Negatives, groups.Len())
	}
	c := &grounding.Calibration{Format: grounding.CalibrationFormat, Threshold: grounding.DefaultThreshold}
	held := sample{scores: make([]float64, len(l.sound)), bad: make([]bool, len(l.sound))}
	foldOf := groups.Folds(folds, seed)
	for fold := range folds {
		model, err := stats.FitLogistic(l.features, l.sound, allBut(fold, foldOf), penalty)
		if errors.Is(err, stats.ErrOneClass) {
			return nil, errors.New("its sound rows or its bad ones come from too few documents to hold some out; label more")
		} else if err != nil {
			return nil, err
		}
		for row, features := range l.features {
			if foldOf[row] == fold {
				held.scores[row], held.bad[row] = model.Chance(features), !l.sound[row]
				*l.into[row] = held.scores[row]
				c.Scores.Add(held.scores[row])
			}
		}
	}
	held.risk = worstFirst(held.scores)
	_, calibrationError := held.reliability()
	c.HeldOut = map[string]float64{"rows": float64(len(l.sound)), "auc": held.auc(nil), "calibration_error": calibrationError}
	if atFalseAlarms {
		c.Threshold = held.threshold(nil, s.FalseAlarms)
	}
	for _, member := range members {
		c.Members = append(c.Members, s.Scorers[member].Member)
	}
	for i, p := range s.panels {
		fitted := derived(name, l.columns[i])
		for _, member := range members {
			fitted.cost.Add(p.columns[member].cost)
			fitted.seconds += p.columns[member].seconds
		}
		p.columns, c.FittedOn = append(p.columns, fitted), append(c.FittedOn, p.Name)
	}
	var err error
	c.Logistic, err = stats.FitLogistic(l.features, l.sound, nil, penalty)
	return c, err
}
