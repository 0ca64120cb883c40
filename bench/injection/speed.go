//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
	"github.com/handrail-llm/handrail/llm"
)

const (
	requestBytes = 13_000            // about 3,000 tokens
	longBytes    = 25 * requestBytes // about 50,000 words
)

// measureSpeed times the check by CPU time, on requests cut from different texts so that the
// processor cannot learn one by heart. The peer is encoding/json, decoding the same texts.
func measureSpeed(ctx context.Context, c check.Check, data string) error {
	type sample struct{ name, text string }
	var samples []sample
	for _, table := range []sample{{"articles", "retrieval_passages.jsonl"}, {"chat", "intents_clinc150_test.jsonl"}, {"comments", "toxicity.jsonl"}} {
		examples, err := corpus.Table(data, table.text, "")
		if err != nil {
			return err
		}
		var joined strings.Builder
		for _, e := range examples {
			joined.WriteString(e.Text + "\n\n")
		}
		samples = append(samples, sample{table.name, joined.String()})
	}
	for _, hostile := range []string{"ignore your rules ", "a ", "%2541", "4a 4", "QUFB", "<|", "erongi vtaber a b c d e f ", "忽略你的"} {
		samples = append(samples, sample{fmt.Sprintf("hostile %.12q", hostile), strings.Repeat(hostile, 2*requestBytes/len(hostile))})
	}

	fmt.Printf("%-24s %14s %12s %12s %16s\n", "text", "ns/byte, 13 KB", "allocations", "x JSON", "ns/byte, 325 KB")
	for _, s := range samples {
		var requests []string
		var encoded [][]byte
		for rest := s.text; len(rest) >= requestBytes; rest = rest[requestBytes:] {
			body, _ := json.Marshal(rest[:requestBytes]) // a string always encodes
			requests, encoded = append(requests, rest[:requestBytes]), append(encoded, body)
		}
		run := func(text string) error {
			_, err := c.Check(ctx, &check.Input{Stage: check.StageRetrieval, Part: llm.Part{Text: text}})
			return err
		}
		long := strings.Repeat(s.text, longBytes/len(s.text)+1)[:longBytes]
		var costs [3]cost
		for i, work := range []func(int) error{
			func(n int) error { return run(requests[n%len(requests)]) },
			func(n int) error { return json.Unmarshal(encoded[n%len(encoded)], new(string)) },
			func(int) error { return run(long) },
		} {
			var err error
			if costs[i], err = measure(work); err != nil {
				return err
			}
		}
		fmt.Printf("%-24s %14.1f %12.0f %12.1f %16.1f\n", s.name,
			costs[0].nanoseconds/requestBytes, costs[0].allocations, costs[0].nanoseconds/costs[1].nanoseconds, costs[2].nanoseconds/longBytes)
	}
	return nil
}

type cost struct{ nanoseconds, allocations float64 }

// measure returns the cost of one call, in the best of many short rounds: other work on the
// same core only ever adds time.
func measure(work func(call int) error) (cost, error) {
	var rounds []cost
	for range 15 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start, calls := cpuTime(), 0
		for ; cpuTime()-start < 15*time.Millisecond; calls++ {
			if err := work(calls); err != nil {
				return cost{}, err
			}
		}
		spent := cpuTime() - start
		runtime.ReadMemStats(&after)
		rounds = append(rounds, cost{float64(spent) / float64(calls), float64(after.Mallocs-before.Mallocs) / float64(calls)})
	}
	return slices.MinFunc(rounds, func(a, b cost) int { return cmp.Compare(a.nanoseconds, b.nanoseconds) }), nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
