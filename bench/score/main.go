//go:build unix

// Score measures the local strategy on the labelled sets in a folder: its quality by
// cross-validation, its speed beside transformers, and how its time grows with the source.
//
//	go run ./bench/score [-documents N] [-cache FILE] [-fit FILE] quality DATA
//	go run ./bench/score [-python PATH] speed DATA
//	go run ./bench/score growth DATA
//
// DATA holds qags_cnndm.jsonl, qags_xsum.jsonl, summeval_16sys.jsonl, ragtruth_qa.jsonl and
// ragtruth_summary.jsonl.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/metaeval"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

var (
	documents = flag.Int("documents", 0, "quality: the documents to take from SummEval and each RAGTruth set; 0 is all")
	cache     = flag.String("cache", "", "quality: a file that keeps the default model's logits between runs")
	fit       = flag.String("fit", "", "quality: write the weights, fitted to all rows, to this file")
	answers   = flag.Int("answers", 2, "speed: the answers to take from each set")
	python    = flag.String("python", "python3", "speed: an interpreter that has torch and transformers")
)

// set is a labelled set. Its sentences teach the weights, at the given weight each, if it marks them.
type set struct {
	name   string
	weight float64
	// byLLM says that its answers are a language model's, as users' are.
	byLLM bool
	// alignScore is AlignScore-large's published Spearman correlation on the whole set.
	alignScore string
	examples   []metaeval.Example
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	measure := map[string]func(context.Context, *models.Library, []set) error{"quality": quality, "speed": speed, "growth": growth}[flag.Arg(0)]
	if measure == nil || flag.NArg() != 2 {
		return errors.New("usage: score [flags] quality|speed|growth DATA")
	}
	sets := []set{ // QAGS has a tenth of RAGTruth's sentences, and would otherwise not be heard
		{name: "qags_cnndm", weight: 4, alignScore: "73.9"},
		{name: "qags_xsum", weight: 4, alignScore: "57.2"},
		{name: "summeval_16sys", alignScore: "46.6"},
		{name: "ragtruth_qa", weight: 1, byLLM: true},
		{name: "ragtruth_summary", weight: 1, byLLM: true},
	}
	for i := range sets {
		opened, err := metaeval.Open(metaeval.File(filepath.Join(flag.Arg(1), sets[i].name+".jsonl")), metaeval.Reading{})
		if err != nil {
			return err
		}
		for example, err := range opened.Examples {
			if err != nil {
				return err
			} else if example.Fault != "" {
				return errors.New(example.Fault)
			}
			sets[i].examples = append(sets[i].examples, example)
		}
	}
	library := models.New(models.Options{Batch: true})
	defer library.Close()
	return measure(ctx, library, sets)
}

func loadLocal(ctx context.Context, library *models.Library) (grounding.Local, error) {
	nli, err := grounding.LoadNLI(ctx, library, "", models.Source{})
	return grounding.Local{NLI: nli}, err
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
