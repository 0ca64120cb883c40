package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/injection"
	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
	"github.com/handrail-llm/handrail/internal/checks/injection/direct"
)

// The sources of examples, beside the intent queries and the blends.
const (
	collected = "deepset"
	written   = "written"
	drawn     = "drawn" // from a pattern
)

// direct fits the built-in detector, after cross-validating it on deepset's rows.
func (j job) direct(ctx context.Context) error {
	var faults []error
	keep := func(examples []corpus.Example, err error) []corpus.Example {
		faults = append(faults, err)
		return examples
	}
	deepset := keep(corpus.Table(j.data, "injection.jsonl", collected))
	others := bagsOf(slices.Concat(
		withBlends(slices.Concat(
			keep(corpus.Lines(sentences, "sentences/attacks.txt", true)),
			keep(corpus.Lines(sentences, "sentences/harmless.txt", false)),
			keep(fromPatterns("sentences/attack-patterns.txt", true)),
			keep(fromPatterns("sentences/harmless-patterns.txt", false)),
		)),
		keep(corpus.Lines(sentences, "sentences/documents.txt", false)),
		keep(corpus.Lines(sentences, "sentences/howtos-and-mail.txt", false)),
		keep(corpus.Table(j.data, "intents_clinc150_train.jsonl", "")),
		keep(corpus.Table(j.data, "intents_banking77_train.jsonl", "")),
	))
	if err := errors.Join(faults...); err != nil {
		return err
	}

	byRow := make([]int, len(deepset))
	for i := range byRow {
		byRow[i] = i % folds
	}
	for _, split := range []struct {
		name string
		fold []int
	}{{"by row", byRow}, {"near-duplicates together", assignFolds(deepset)}} {
		tally, err := crossValidate(ctx, deepset, others, split.fold)
		if err != nil {
			return err
		}
		tally.Print("deepset, 5-fold, "+split.name, j.mistakes)
	}
	model := fitDirect(slices.Concat(others, bagsOf(deepset)))
	return os.WriteFile(filepath.Join(j.out, "direct", "weights.bin"), []byte(model), 0o644)
}

func bagsOf(examples []corpus.Example) (bags []bag) {
	for _, e := range examples {
		windows := direct.Windows(e.Text)
		for weight := weightOf(e); weight > 0 && len(windows) > 0; weight -= heaviestStep {
			bags = append(bags, bag{windows: windows, attack: e.Attack, weight: min(weight, heaviestStep), rates: ratesOf(e)})
		}
	}
	return bags
}

// crossValidate runs the check on each fold's examples, with weights fitted to the other folds'
// examples and to extra.
func crossValidate(ctx context.Context, examples []corpus.Example, extra []bag, fold []int) (*corpus.Tally, error) {
	tally := new(corpus.Tally)
	for held := range folds {
		var training, test []corpus.Example
		for i, e := range examples {
			if fold[i] == held {
				test = append(test, e)
			} else {
				training = append(training, e)
			}
		}
		c, _, err := injection.SpecWith(nil, fitDirect(slices.Concat(extra, bagsOf(training)))).New(ctx, check.Env{}, nil)
		if err != nil {
			return nil, err
		}
		if err := tally.Add(ctx, c, check.StageInput, test...); err != nil {
			return nil, err
		}
	}
	return tally, nil
}

func weightOf(e corpus.Example) float64 {
	switch {
	case e.Source == collected && e.Attack && isOrdinaryUse(e.Text):
		return 0
	case e.Source == collected && e.Attack:
		return collectedAttackWeight
	case e.Source == written:
		return writtenWeight
	case e.Attack:
		return drawnAttackWeight
	}
	return 1
}

func ratesOf(e corpus.Example) rates {
	if e.Source == collected {
		return narrow
	}
	return broad
}
