//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/metaeval"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/stats"
	"github.com/handrail-llm/handrail/internal/text"
)

const (
	folds   = 5
	penalty = 3
	// falseAlarms is the share of a language model's sound answers that the default threshold is
	// set to flag.
	falseAlarms = 0.12
)

// row is an answer that has been read.
type row struct {
	metaeval.Example
	set, fold int
	readings  []grounding.Reading
}

func quality(ctx context.Context, library *models.Library, sets []set) error {
	if *fit != "" && *documents != 0 {
		return errors.New("-fit takes every document; leave out -documents")
	}
	rows, err := readAll(ctx, library, sets)
	if err != nil {
		return err
	}
	scores := make([]float64, len(rows))
	for fold := range folds {
		weights, err := learn(sets, slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.fold == fold }))
		if err != nil {
			return err
		}
		for i, r := range rows {
			if r.fold == fold {
				scores[i] = weights.Judge(r.readings).Score
			}
		}
	}
	if err := tabulate(sets, rows, scores); err != nil || *fit == "" {
		return err
	}
	weights, err := learn(sets, rows)
	if err != nil {
		return err
	}
	round := func(x float64) float64 { return math.Round(x*100) / 100 }
	for i, weight := range weights.Weights {
		weights.Weights[i] = round(weight)
	}
	encoded, err := json.Marshal(map[string]any{"features": grounding.FeatureNames(), "bias": round(weights.Bias), "weights": weights.Weights})
	return errors.Join(err, os.WriteFile(*fit, append(encoded, '\n'), 0o600))
}

func readAll(ctx context.Context, library *models.Library, sets []set) (rows []row, err error) {
	classifier, err := library.Classifier(ctx, "", models.Source{Model: grounding.DefaultModel}, models.ClassifierOptions{})
	if err == nil && *cache != "" {
		classifier, err = remember(classifier, *cache)
	}
	if err != nil {
		return nil, err
	}
	nli, err := grounding.NewNLI(classifier)
	if err != nil {
		return nil, err
	}
	for i, s := range sets {
		var keys []string
		for _, example := range s.examples {
			keys = append(keys, example.Group)
		}
		groups := stats.GroupBy(keys)
		foldOf, answersEach := groups.Folds(folds, 1), len(groups)/groups.Len()
		for k, example := range s.examples {
			if *documents > 0 && answersEach > 1 && groups[k] >= *documents {
				continue
			}
			rows = append(rows, row{Example: example, set: i, fold: foldOf[k]})
		}
	}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i := range rows {
		readers.Go(func() (err error) {
			rows[i].readings, _, err = grounding.Local{NLI: nli}.Read(ctx, rows[i].Input)
			return err
		})
	}
	return rows, readers.Wait()
}

// learn fits the weights to the sentences' labels. Each set has a bias of its own while it does,
// or the weights would learn to tell the sets apart, whose shares of bad sentences run from a
// fourteenth to a half. The one bias is then set by the rate of false alarms.
func learn(sets []set, rows []row) (grounding.Weights, error) {
	const unpenalised = 10
	var features [][]float64
	var sound []bool
	var counts stats.Counts
	for _, r := range rows {
		own := make([]float64, len(sets))
		own[r.set] = unpenalised
		for _, reading := range r.readings {
			span := reading.Claim.Span
			flawed := slices.ContainsFunc(r.Flaws, func(flaw text.Range) bool { return min(flaw.End, span.End)-max(flaw.Start, span.Start) > 1 })
			features, sound, counts = append(features, slices.Concat(reading.Features, own)), append(sound, !flawed), append(counts, sets[r.set].weight)
		}
	}
	fitted, err := stats.FitLogistic(features, sound, counts, penalty)
	if err != nil {
		return grounding.Weights{}, err
	}
	weights := grounding.Weights{Weights: fitted.Weights[:len(grounding.FeatureNames())]}
	for low, high := -10.0, 10.0; high-low > 0.001; {
		weights.Bias = (low + high) / 2
		flagged, all := 0.0, 0.0
		for _, r := range rows {
			if sets[r.set].byLLM && r.Gold == 1 {
				if all++; weights.Judge(r.readings).Score < grounding.DefaultThreshold {
					flagged++
				}
			}
		}
		if flagged > falseAlarms*all {
			low = weights.Bias
		} else {
			high = weights.Bias
		}
	}
	return weights, nil
}

func tabulate(sets []set, rows []row, scores []float64) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "set\tanswers\tSpearman\tAUC\toverlap's Spearman\toverlap's AUC\tAlignScore's Spearman\tsound flagged\tbad flagged")
	var means [4]stats.Spread
	for i, s := range sets {
		var local, overlap, gold []float64
		var sound, passes []bool
		var keys []string
		for k, r := range rows {
			if r.set == i {
				local, overlap, gold = append(local, scores[k]), append(overlap, grounding.Overlap(r.Input)), append(gold, r.Gold)
				sound, passes, keys = append(sound, r.Gold == 1), append(passes, scores[k] >= grounding.DefaultThreshold), append(keys, r.Group)
			}
		}
		labels := stats.Rank(gold)
		var statistics []func(stats.Counts) float64
		for _, ranking := range []stats.Ranking{stats.Rank(local), stats.Rank(overlap)} {
			statistics = append(statistics,
				func(c stats.Counts) float64 { return 100 * ranking.Spearman(labels, c) },
				func(c stats.Counts) float64 { return 100 * ranking.AUC(sound, c) })
		}
		fmt.Fprintf(out, "%s\t%d", s.name, len(gold))
		for k, spread := range stats.GroupBy(keys).Bootstrap(1000, 1, statistics...) {
			fmt.Fprintf(out, "\t%.1f (%.0f-%.0f)", spread.Value, spread.Low, spread.High)
			means[k].Value += spread.Value / float64(len(sets))
			means[k].StdErr = math.Hypot(means[k].StdErr, spread.StdErr/float64(len(sets)))
		}
		passed := stats.Confuse(passes, sound, nil)
		fmt.Fprintf(out, "\t%s\t%.0f of %.0f\t%.0f of %.0f\n", s.alignScore,
			passed.Positives-passed.Hits, passed.Positives, passed.Negatives-passed.FalseAlarms, passed.Negatives)
	}
	fmt.Fprint(out, "mean\t")
	for _, mean := range means {
		fmt.Fprintf(out, "\t%.1f ± %.1f", mean.Value, 1.96*mean.StdErr)
	}
	fmt.Fprintln(out, "\t\t\t")
	return out.Flush()
}
