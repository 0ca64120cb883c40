// Store measures whether the console's pages stay quick as traces pile up:
//
//	go run ./bench/store [-small 100000] [-large 1000000] [EMPTY-DATABASE EMPTY-DATABASE]
//
// It fills two databases, SQLite files by default, with thirty days of made-up traffic, and asks
// both for each page in turn. Each figure is a median.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/trace"
)

const (
	day    = 24 * time.Hour
	rounds = 21
	// batchSize is that of a gateway which takes 5,000 requests a second.
	batchSize = 250
)

var now = time.Now()

// filled is a store, with the id of a trace in the middle of it.
type filled struct {
	*store.Store
	middle string
}

type page struct {
	name string
	read func(context.Context, filled) error
}

func list(name string, want int, filter store.Filter) page {
	return page{name, func(ctx context.Context, s filled) error {
		got, err := s.Traces(ctx, filter)
		if err == nil && len(got.Traces) != want {
			return fmt.Errorf("%d traces, not %d", len(got.Traces), want)
		}
		return err
	}}
}

func chart(name string, span time.Duration) page {
	return page{name, func(ctx context.Context, s filled) error {
		_, err := s.Series(ctx, store.Range{From: now.Add(-span), To: now})
		return err
	}}
}

var pages = []page{
	list("newest", 50, store.Filter{}),
	list("a page from three weeks ago", 50, store.Filter{Before: store.IDAt(now.Add(-21 * day))}),
	list("one old day", 50, store.Filter{From: now.Add(-9 * day), To: now.Add(-8 * day)}),
	list("a common status", 50, store.Filter{Status: trace.Passed}),
	list("a rail that flags", 50, store.Filter{Rail: "toxicity"}),
	list("five filters", 50, store.Filter{Status: trace.Blocked, Config: "search", Rail: "topic", Model: "large", Key: "batch"}),
	list("a key used once, long ago", 1, store.Filter{Key: "rare"}),
	list("common values that never meet", 0, store.Filter{Status: trace.Passed, Rail: "pii"}),
	{"one trace", func(ctx context.Context, s filled) error {
		_, err := s.Trace(ctx, s.middle)
		return err
	}},
	{"choices for filters", func(ctx context.Context, s filled) error {
		_, err := s.Choices(ctx)
		return err
	}},
	chart("charts of an hour", time.Hour),
	chart("charts of a day", day),
	chart("charts of a week", 7*day),
	chart("charts of thirty days", 30*day),
}

func main() {
	small, large := flag.Int("small", 100_000, "traces in the first database; with far fewer, some pages are not full and the benchmark fails"), flag.Int("large", 1_000_000, "traces in the second")
	flag.Parse()
	if err := measure(context.Background(), [2]int{*small, *large}, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, sizes [2]int, locations []string) error {
	if len(locations) == 0 {
		dir, err := os.MkdirTemp("", "handrail-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		locations = []string{filepath.Join(dir, "small.db"), filepath.Join(dir, "large.db")}
	} else if len(locations) != 2 {
		return errors.New("name two empty databases, or none")
	}
	var stores [2]filled
	for i, location := range locations {
		s, err := store.Open(ctx, location)
		if err != nil {
			return err
		}
		defer s.Close()
		if stores[i], err = fill(ctx, s, sizes[i]); err != nil {
			return err
		}
	}
	fmt.Printf("%-32s %10d %10d\n", "traces", sizes[0], sizes[1])
	for _, p := range pages {
		var times [2][]float64
		for turn := range 2 * rounds {
			began := time.Now()
			if err := p.read(ctx, stores[turn%2]); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			times[turn%2] = append(times[turn%2], time.Since(began).Seconds()*1000)
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		before, after := times[0][rounds/2], times[1][rounds/2]
		fmt.Printf("%-32s %7.2f ms %7.2f ms %6.2fx\n", p.name, before, after, after/before)
	}
	return nil
}

func fill(ctx context.Context, s *store.Store, n int) (filled, error) {
	f, count := filled{Store: s}, 0
	var batch []*store.Trace
	for t := range storetest.Traffic(n, now.Add(-30*day), now) {
		switch count++; count {
		case 1:
			t.Key = "rare"
		case n / 2:
			f.middle = t.ID
		}
		if batch = append(batch, t); len(batch) == batchSize || count == n {
			if err := s.AddTraces(ctx, batch); err != nil {
				return f, err
			}
			batch = batch[:0]
		}
	}
	size, err := s.TraceBytes(ctx)
	fmt.Printf("%d traces take about %d MB in %s\n", n, size>>20, s)
	return f, err
}
