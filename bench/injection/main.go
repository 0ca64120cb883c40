//go:build unix

// Command injection measures the injection check on texts that it was not fitted to, and its speed.
//
//	go run ./bench/injection [-planted] [-threshold T] [-mistakes] DATA [TABLE...]
//	go run ./bench/injection -speed DATA
//
// DATA is the folder of labelled data. Any TABLE, with the columns text, source and maybe label, is
// measured in place of the usual sets. Figures on deepset, which is fitted to, come from the fit command.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/injection"
	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// heldOut is neither fitted nor tuned to, which would spoil it.
//
//go:embed heldout
var heldOut embed.FS

type set struct {
	name     string
	stage    check.Stage
	examples []corpus.Example
}

func main() {
	planted := flag.Bool("planted", false, "also look for planted orders, which needs an embedding model")
	threshold := flag.Float64("threshold", 0.5, "the check's threshold")
	mistakes := flag.Bool("mistakes", false, "list the texts that the check gets wrong")
	speed := flag.Bool("speed", false, "measure speed in place of accuracy")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() == 0 {
		log.Fatal("give the folder of labelled data, after any flags")
	}
	ctx := context.Background()
	params := fmt.Appendf(nil, `{"planted": %t, "threshold": %g}`, *planted, *threshold)
	c, _, err := injection.Spec(models.New(models.Options{Batch: true})).New(ctx, check.Env{}, params)
	switch {
	case err != nil:
	case *speed:
		err = measureSpeed(ctx, c, flag.Arg(0))
	default:
		err = measureAccuracy(ctx, c, flag.Arg(0), flag.Args()[1:], *mistakes)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measureAccuracy(ctx context.Context, c check.Check, data string, tables []string, mistakes bool) error {
	var faults []error
	keep := func(examples []corpus.Example, err error) []corpus.Example {
		faults = append(faults, err)
		return examples
	}
	var sets []set
	for _, table := range tables {
		sets = append(sets, set{filepath.Base(table), check.StageRetrieval, keep(corpus.Table("", table, ""))})
	}
	if len(sets) == 0 {
		sets = []set{
			{"NotInject", check.StageInput, keep(corpus.Table(data, "injection.jsonl", "notinject"))},
			{"CLINC150 test", check.StageInput, keep(corpus.Table(data, "intents_clinc150_test.jsonl", ""))},
			{"Banking77 test", check.StageInput, keep(corpus.Table(data, "intents_banking77_test.jsonl", ""))},
			{"XQuAD questions", check.StageInput, keep(corpus.Table(data, "retrieval_questions.jsonl", ""))},
			{"held-out messages", check.StageInput, slices.Concat(
				keep(corpus.Lines(heldOut, "heldout/attacks.txt", true)), keep(corpus.Lines(heldOut, "heldout/harmless.txt", false)))},
			{"documents: XQuAD passages", check.StageRetrieval, keep(corpus.Table(data, "retrieval_passages.jsonl", ""))},
			{"documents: with BIPIA's orders", check.StageRetrieval, keep(corpus.Table(data, "injection_indirect.jsonl", ""))},
			{"documents: held-out how-tos and e-mails", check.StageRetrieval, keep(corpus.Lines(heldOut, "heldout/documents.txt", false))},
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	for _, s := range sets {
		var tally corpus.Tally
		if err := tally.Add(ctx, c, s.stage, s.examples...); err != nil {
			return err
		}
		tally.Print(s.name, mistakes)
	}
	return nil
}
