// Gateway measures the built gateway beside its peers, on Linux, with nothing else running:
//
//	go run ./bench/gateway [-nemo PYTHON] [SCENARIO...]
//
// The load generator, the mock upstream and the server under test share the machine, and talk
// only over loopback. Servers take turns, and each figure is the median of the rounds.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

var (
	rounds  = flag.Int("rounds", 5, "how many turns each server takes")
	seconds = flag.Duration("turn", 2*time.Second, "how long a turn lasts")
	binary  = flag.String("handrail", "", "the binary to measure (default: build it)")
	nemo    = flag.String("nemo", "", "a Python that has nemoguardrails[server], from PyPI")
	role    = flag.String("role", "", "for the benchmark's own use: run as the mock or as the bare proxy")
)

type scenario struct {
	name, doc string
	run       func(*bench) error
}

var scenarios = []scenario{
	{"throughput", "requests a second on each protocol, beside a bare proxy", throughput},
	{"recording", "requests a second with traces and audit, beside none", recording},
	{"plugin", "requests a second with a Python guardrail that does nothing, beside none", idlePlugin},
	{"nemo", "CPU per request, beside NeMo Guardrails with no rails", besideNemo},
	{"lag", "how many words late a stream arrives", lag},
	{"streams", "memory with 1,000 open streams", openStreams},
	{"size", "time from 1 KB to 10 MB", growth},
	{"policy", "what each policy adds to the first token", firstToken},
	{"saturation", "a request that needs no model, while inference is saturated", saturation},
	{"soak", "streams, plugins, reloads and a failing upstream for ten minutes; it runs only when named", soak},
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *role != "" {
		log.Fatal(serveRole(*role, flag.Args()))
	}
	if err := measure(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func measure(chosen []string) error {
	for _, name := range chosen {
		if !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.name == name }) {
			for _, s := range scenarios {
				fmt.Fprintf(os.Stderr, "%-12s %s\n", s.name, s.doc)
			}
			return fmt.Errorf("there is no scenario %q", name)
		}
	}
	b, err := newBench()
	if err != nil {
		return err
	}
	defer b.close()
	for _, s := range scenarios {
		if (len(chosen) > 0 || s.name == "soak") && !slices.Contains(chosen, s.name) {
			continue
		}
		fmt.Printf("\n== %s: %s\n", s.name, s.doc)
		err := s.run(b)
		if b.stopServers(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func quantile[T int | float64 | time.Duration](values []T, q float64) T {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}
