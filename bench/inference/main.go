//go:build unix

// Command inference compares package nn's speed with ONNX Runtime's in float32, on one thread.
//
//	go run ./bench/inference [-python PATH] [-rounds N] [MODEL...]
//
// The Python needs onnxruntime, and onnx, torch and transformers to export each model once. Both sides
// compute every token's last state from the same weights, and their results must agree. Each round
// times the three in turn by CPU time, and a ratio is the median of the rounds' ratios.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/hub"
	"github.com/handrail-llm/handrail/internal/nn/kernel"
)

// turn is roughly how long one side runs in a round.
const turn = 100 * time.Millisecond

func main() {
	python := flag.String("python", "python3", "the Python that has onnxruntime")
	rounds := flag.Int("rounds", 15, "timings of each model and length")
	flag.Parse()
	log.SetFlags(0)
	if *rounds < 1 {
		log.Fatal("-rounds must be at least 1")
	}
	models := flag.Args()
	if len(models) == 0 {
		models = []string{"sentence-transformers/all-MiniLM-L6-v2", "dslim/bert-base-NER"}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "model (%s)\ttokens\tONNX Runtime ms\tfloat32 ms\tint8 ms\tfloat32 speed\tint8 speed\n", kernel.Name())
	for _, model := range models {
		if err := compare(table, *python, model, *rounds); err != nil {
			log.Fatalf("%s: %v", model, err)
		}
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

// A timing is the CPU time of one pass, with the last token's state.
type timing struct {
	Seconds float64
	State   []float32
}

// A side times some passes over ids.
type side func(ids []int32, runs int) (timing, error)

func compare(table *tabwriter.Writer, python, model string, rounds int) error {
	dir, err := hub.New().Resolve(context.Background(), model)
	if err != nil {
		return err
	}
	peer, stop, err := startPeer(python, dir)
	if err != nil {
		return err
	}
	defer stop()
	sides := []side{peer}
	for _, precision := range []nn.Precision{nn.Float32, nn.Int8} {
		network, err := nn.Load(dir, nn.Options{Precision: precision})
		if err != nil {
			return err
		}
		defer network.Close()
		sides = append(sides, ours(network))
	}
	for _, tokens := range []int{32, 128} {
		seconds, err := measure(sides, tokens, rounds)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%.1f\t%.2fx\t%.2fx\n", filepath.Base(model), tokens,
			1000*median(seconds[0]), 1000*median(seconds[1]), 1000*median(seconds[2]),
			medianRatio(seconds[0], seconds[1]), medianRatio(seconds[0], seconds[2]))
	}
	return nil
}

// measure returns each side's time in each round. The peer is the first side, and float32 the second.
func measure(sides []side, tokens, rounds int) ([][]float64, error) {
	ids := make([]int32, tokens)
	for i := range ids {
		ids[i] = int32(2000 + 37*i)
	}
	warm := make([]timing, len(sides))
	for i, run := range sides {
		var err error
		if warm[i], err = run(ids, 2); err != nil {
			return nil, err
		}
	}
	if !slices.EqualFunc(warm[0].State, warm[1].State, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
		return nil, fmt.Errorf("at %d tokens, the float32 result differs from ONNX Runtime's", tokens)
	}
	runs := int(math.Ceil(turn.Seconds() / warm[0].Seconds))
	seconds := make([][]float64, len(sides))
	for round := range rounds {
		for place := range sides {
			i := (round + place) % len(sides) // each side goes first in turn
			t, err := sides[i](ids, runs)
			if err != nil {
				return nil, err
			}
			seconds[i] = append(seconds[i], t.Seconds)
		}
	}
	return seconds, nil
}

func ours(network *nn.Network) side {
	return func(ids []int32, runs int) (timing, error) {
		var t timing
		start := cpuSeconds()
		for range runs {
			states, err := network.Hidden(ids, nil)
			if err != nil {
				return t, err
			}
			t.State = states[len(ids)-1]
		}
		t.Seconds = (cpuSeconds() - start) / float64(runs)
		return t, nil
	}
}

// cpuSeconds covers the whole process, and so the garbage collector.
func cpuSeconds() float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func median(x []float64) float64 {
	sorted := slices.Sorted(slices.Values(x))
	return (sorted[(len(x)-1)/2] + sorted[len(x)/2]) / 2
}

func medianRatio(a, b []float64) float64 {
	ratios := make([]float64, len(a))
	for i := range a {
		ratios[i] = a[i] / b[i]
	}
	return median(ratios)
}
