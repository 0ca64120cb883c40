// Command detectors measures the checks that use a local model, through the built binary and with
// their default settings, in int8 and in float32.
//
//	go build -o handrail ./cmd/handrail
//	go run ./bench/detectors -handrail ./handrail DATA
//
// DATA is a folder of labelled JSON Lines: toxicity, pii, intents_{banking77,clinc150}_{train,test},
// retrieval_passages and retrieval_questions. The exit code is 1 if a figure misses its target, or
// if for such a figure int8 is over a point below float32.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
)

// figure is one measurement. Its target, unless zero, is the least that it should be.
type figure struct {
	name          string
	value, target float64
}

var suites = map[string]func(*bench) []figure{
	"toxicity": toxicity, "topic": topic, "relevance": relevance, "perplexity": perplexity, "pii": pii,
}

func main() {
	log.SetFlags(0)
	binary := flag.String("handrail", "handrail", "the binary to measure")
	only := flag.String("only", strings.Join(slices.Sorted(maps.Keys(suites)), ","), "the checks to measure")
	precisions := flag.String("precision", "int8,float32", "the number formats to measure")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: detectors [-handrail BINARY] [-only CHECKS] [-precision FORMATS] DATA")
	}
	if err := report(*binary, flag.Arg(0), strings.Split(*only, ","), strings.Split(*precisions, ",")); err != nil {
		log.Fatal(err)
	}
}

func report(binary, data string, names, precisions []string) (missed error) {
	scratch, err := os.MkdirTemp("", "detectors")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fmt.Printf("| Check | Figure | Target | %s |\n|---|---|---|%s\n", strings.Join(precisions, " | "), strings.Repeat("---|", len(precisions)))
	for _, name := range names {
		if suites[name] == nil {
			return fmt.Errorf("there is no benchmark of %q", name)
		}
		figures := map[string][]figure{}
		for _, precision := range precisions {
			b := &bench{binary: binary, data: data, scratch: scratch, precision: precision}
			if figures[precision] = suites[name](b); b.err != nil {
				return fmt.Errorf("%s in %s: %w", name, precision, b.err)
			}
		}
		for i, f := range figures[precisions[0]] {
			target := ""
			if f.target > 0 {
				target = fmt.Sprintf("%.2f", f.target)
			}
			fmt.Printf("| %s | %s | %s |", name, f.name, target)
			for _, precision := range precisions {
				value := figures[precision][i].value
				fmt.Printf(" %.3f |", value)
				if met := value >= f.target; !met { // NaN too
					missed = errors.Join(missed, fmt.Errorf("%s in %s misses its target: %s", name, precision, f.name))
				}
			}
			fmt.Println()
			if rounded, exact := figures["int8"], figures["float32"]; f.target > 0 && rounded != nil && exact != nil && exact[i].value-rounded[i].value > 0.01 {
				missed = errors.Join(missed, fmt.Errorf("%s loses over a point in int8: %s", name, f.name))
			}
		}
	}
	return missed
}
