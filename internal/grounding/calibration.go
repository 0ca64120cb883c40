package grounding

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/handrail-llm/handrail/internal/stats"
)

// Calibration turns the scores of its members into the chance that an answer is sound. With more
// than one it is an ensemble. It is saved as JSON.
type Calibration struct {
	Format  int      `json:"format"`
	Members []Member `json:"members"`
	stats.Logistic
	// Threshold is the least chance that passes.
	Threshold float64 `json:"threshold"`
	// FittedOn names the labelled sets, and HeldOut is how it did on rows that it had not seen.
	FittedOn []string           `json:"fitted_on,omitempty"`
	HeldOut  map[string]float64 `json:"held_out,omitempty"`
	// Scores is how the chances of those rows were spread.
	Scores Distribution `json:"scores"`
}

// CalibrationFormat is the version of the file.
const CalibrationFormat = 1

// Member is a strategy in a calibration, with the model that it ran on, if any.
type Member struct {
	Strategy string `json:"strategy"`
	Model    string `json:"model,omitempty"`
}

// Distribution counts scores by hundredths.
type Distribution [100]int

// Add counts a score.
func (d *Distribution) Add(score float64) { d[min(max(int(score*100), 0), 99)]++ }

// Len is how many have been counted.
func (d *Distribution) Len() (n int) {
	for _, count := range d {
		n += count
	}
	return n
}

// ReadCalibration reads a saved calibration.
func ReadCalibration(path string) (*Calibration, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var c Calibration
	switch err = json.Unmarshal(data, &c); {
	case err != nil:
	case c.Format != CalibrationFormat:
		err = fmt.Errorf("its format is %d, not %d", c.Format, CalibrationFormat)
	case len(c.Members) == 0 || len(c.Members) != len(c.Weights):
		err = errors.New("it needs one weight for each member")
	case c.Threshold < 0 || c.Threshold > 1:
		err = errors.New("its threshold is not from 0 to 1")
	default:
		_, err = c.Kind()
	}
	if err != nil {
		return nil, fmt.Errorf(`%s is not a calibration that "handrail metaeval --save" wrote: %w`, path, err)
	}
	return &c, nil
}

// Kind describes the calibrated strategy, which uses all that its members do.
func (c *Calibration) Kind() (Kind, error) {
	whole := Kind{Threshold: c.Threshold}
	var members []Kind
	var names []string
	for _, member := range c.Members {
		kind, err := KindNamed(member.Strategy)
		if err != nil {
			return whole, err
		}
		members, names = append(members, kind), append(names, kind.Name)
		whole.UsesNLI, whole.UsesJudge = whole.UsesNLI || kind.UsesNLI, whole.UsesJudge || kind.UsesJudge
		whole.UsesContext = whole.UsesContext || kind.UsesContext
	}
	whole.Name = strings.Join(names, "+") + ", calibrated"
	whole.New = func(t Tools) Strategy {
		built := calibrated{Calibration: c}
		for _, kind := range members {
			built.strategies = append(built.strategies, kind.New(t))
		}
		return built
	}
	return whole, nil
}

// Mismatch says which member was fitted with another model than is now in use, or is nil. An empty
// name is not compared.
func (c *Calibration) Mismatch(nli, judge string) error {
	for _, member := range c.Members {
		kind, _ := KindNamed(member.Strategy)
		if now := kind.Model(nli, judge); now != "" && member.Model != "" && now != member.Model {
			return fmt.Errorf("the calibration of %s was fitted with %s, and does not hold for %s", member.Strategy, member.Model, now)
		}
	}
	return nil
}

// Model picks the name of the model that the strategy runs on, or "".
func (k Kind) Model(nli, judge string) string {
	switch {
	case k.UsesJudge:
		return judge
	case k.UsesNLI:
		return nli
	}
	return ""
}

type calibrated struct {
	*Calibration
	strategies []Strategy
}

// Score keeps the claims of the first member that finds any.
func (c calibrated) Score(ctx context.Context, in Input) (Result, error) {
	whole := Result{NoClaims: true, Details: map[string]float64{}}
	scores := make([]float64, len(c.strategies))
	for i, strategy := range c.strategies {
		result, err := strategy.Score(ctx, in)
		if whole.Cost.Add(result.Cost); err != nil {
			return Result{Cost: whole.Cost}, err
		}
		scores[i], whole.Details[c.Members[i].Strategy] = result.Score, result.Score
		whole.NoClaims = whole.NoClaims && result.NoClaims
		if whole.Claims == nil {
			whole.Claims, whole.Answer = result.Claims, result.Answer
		}
		if whole.Reason == "" {
			whole.Reason = result.Reason
		}
	}
	if whole.NoClaims {
		return noClaims(whole.Cost), nil
	}
	whole.Score = c.Chance(scores)
	return whole, nil
}
