// Package metaeval measures the measurement: how well strategies for hallucination, and checks of
// any kind, agree with the labels of a set.
//
// [Open] reads a published set or the user's table. A run gives each example to each [Scorer]. A
// [Study] gathers the outcomes, sets baselines beside them, fits calibrations by cross-validation,
// and writes the report.
//
// Throughout, a score and a label run from 0 to 1, which is sound; a check's own score is turned
// round to fit. A positive is a bad row, so a false alarm is a sound row that is flagged.
package metaeval

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/score"
)

// Kind is the kind of run.
const Kind = "metaeval"

// Scorer is a strategy with its model, or a check.
type Scorer struct {
	Name string
	// Member describes a strategy that a calibration can use. Its Strategy is otherwise empty.
	Member grounding.Member
	// IsCheck says that its own score rises for worse texts, and is shown so.
	IsCheck bool
	// Threshold is the one that a strategy's verdicts go by.
	Threshold float64
	Score     func(context.Context, Example) (score.Result, error)
}

// ByStrategy returns the scorer that runs a strategy.
func ByStrategy(name string, strategy grounding.Strategy, threshold float64) Scorer {
	return Scorer{Name: name, Threshold: threshold, Score: func(ctx context.Context, example Example) (score.Result, error) {
		return score.Scorer{Strategy: strategy, Threshold: threshold}.Do(ctx, score.Item{Input: example.Input})
	}}
}

// Item is one example for one scorer.
type Item struct {
	Set     int     `json:"set"`
	Scorer  int     `json:"scorer"`
	Example Example `json:"example"`
}

// Items gives each example to each of so many scorers in turn. A bad row is one item.
func Items(sets []Set, scorers int) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for i, set := range sets {
			for example, err := range set.Examples {
				if err != nil {
					yield(Item{}, err)
					return
				}
				for scorer := 0; scorer < scorers && (scorer == 0 || example.Fault == ""); scorer++ {
					if !yield(Item{i, scorer, example}, nil) {
						return
					}
				}
			}
		}
	}
}

// Outcome is what a run stores of an item.
type Outcome struct {
	Set    int     `json:"set"`
	Scorer int     `json:"scorer"`
	Group  string  `json:"group"`
	Gold   float64 `json:"gold"`
	// BadRow says that the example could not be read.
	BadRow bool `json:"bad_row,omitempty"`
	score.Result
	Overlap float64 `json:"overlap"`
	Brevity float64 `json:"brevity"`
	Seconds float64 `json:"seconds"`
}

// Do returns the function that does an item.
func Do(scorers []Scorer) func(context.Context, Item) (Outcome, error) {
	return func(ctx context.Context, item Item) (outcome Outcome, err error) {
		example := item.Example
		if outcome.BadRow = example.Fault != ""; outcome.BadRow {
			err = errors.New(example.Fault)
		} else {
			start := time.Now()
			outcome.Result, err = scorers[item.Scorer].Score(ctx, example)
			outcome.Seconds = time.Since(start).Seconds()
			outcome.Overlap, outcome.Brevity = grounding.Overlap(example.Input), grounding.Brevity(example.Input)
		}
		outcome.Set, outcome.Scorer, outcome.Group, outcome.Gold = item.Set, item.Scorer, example.Group, example.Gold
		outcome.ID = jsondoc.Quote(example.ID)
		return outcome, err
	}
}
