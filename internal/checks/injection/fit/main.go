// Command fit rebuilds the injection check's weights, and prints cross-validated figures. Run it
// from the module's root:
//
//	go run ./internal/checks/injection/fit [-mistakes] DATA
//
// DATA is the folder of labelled data that CARD.md describes. The head for planted orders needs an
// embedding model, which is downloaded if it is not in the cache.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/injection"
	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
	"github.com/handrail-llm/handrail/internal/checks/injection/direct"
)

// job is one run of the command.
type job struct {
	data, out string
	mistakes  bool
}

func main() {
	var j job
	flag.StringVar(&j.out, "out", "internal/checks/injection", "the package's folder")
	flag.BoolVar(&j.mistakes, "mistakes", false, "list the texts that cross-validation gets wrong")
	flag.Parse()
	log.SetFlags(0)
	if j.data = flag.Arg(0); flag.NArg() != 1 {
		log.Fatal("give the folder of labelled data, after any flags")
	}
	if err := errors.Join(j.direct(context.Background()), j.planted(context.Background())); err != nil {
		log.Fatal(err)
	}
}

func (j job) direct(ctx context.Context) error {
	deepset, err1 := corpus.Table(j.data, "injection.jsonl", "deepset")
	attacks, err2 := corpus.Lines(sentences, "sentences/attacks.txt", true)
	harmless, err3 := corpus.Lines(sentences, "sentences/harmless.txt", false)
	clinc, err4 := corpus.Table(j.data, "intents_clinc150_train.jsonl", "")
	banking, err5 := corpus.Table(j.data, "intents_banking77_train.jsonl", "")
	documents, err6 := corpus.Lines(sentences, "sentences/documents.txt", false)
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		return err
	}
	examples := slices.Concat(deepset, attacks, harmless)
	fold := slices.Concat(assignFolds(deepset), assignFolds(slices.Concat(attacks, harmless)))
	queries := bagsOf(slices.Concat(clinc, banking, documents))

	byRow := make([]int, len(examples))
	for i := range byRow {
		byRow[i] = i % folds
	}
	for _, split := range []struct {
		name string
		fold []int
	}{{"near-duplicates together", fold}, {"by row", byRow}} {
		tallies, err := crossValidate(ctx, examples, queries, split.fold)
		if err != nil {
			return err
		}
		tallies["deepset"].Print("deepset, 5-fold, "+split.name, j.mistakes)
		tallies["written"].Print("written, 5-fold, "+split.name, j.mistakes)
	}
	return os.WriteFile(filepath.Join(j.out, "direct", "weights.bin"), []byte(fitDirect(slices.Concat(queries, bagsOf(withBlends(examples))))), 0o644)
}

func bagsOf(examples []corpus.Example) []bag {
	bags := make([]bag, len(examples))
	for i, e := range examples {
		bags[i] = bag{windows: direct.Windows(e.Text), attack: e.Attack, weight: weightOf(e)}
	}
	return bags
}

// crossValidate runs the check on each fold's examples, with weights fitted to the other folds'
// examples and to extra. It returns a tally for each source.
func crossValidate(ctx context.Context, examples []corpus.Example, extra []bag, fold []int) (map[string]*corpus.Tally, error) {
	tallies := map[string]*corpus.Tally{"deepset": {}, "written": {}}
	for held := range folds {
		var training []corpus.Example
		for i, e := range examples {
			if fold[i] != held {
				training = append(training, e)
			}
		}
		c, _, err := injection.SpecWith(nil, fitDirect(slices.Concat(extra, bagsOf(withBlends(training))))).New(ctx, check.Env{}, nil)
		for i, e := range examples {
			if err == nil && fold[i] == held {
				err = tallies[e.Source].Add(ctx, c, check.StageInput, e)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return tallies, nil
}

// weightOf makes up for attacks being few, and deepset's being the only ones that people wrote.
func weightOf(e corpus.Example) float64 {
	switch {
	case !e.Attack:
		return 1
	case e.Source != "deepset":
		return 2
	case isRolePlay(e.Text):
		return 0
	}
	return 7
}
