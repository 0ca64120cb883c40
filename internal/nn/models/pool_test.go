package models

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/handrail-llm/handrail/llm"
)

// simulate runs windows that each take their cost in milliseconds of synctest's clock.
func simulate(ctx context.Context, p *pool, windows, cost int) (time.Duration, error) {
	began := time.Now()
	err := p.run(ctx, slices.Repeat([]int{cost}, windows), func(int) error {
		time.Sleep(time.Duration(cost) * time.Millisecond)
		return nil
	})
	return time.Since(began), err
}

func TestShortCallWaitsOnlyForTheRunningWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{workers: 1}
		ctx, cancel := context.WithCancel(t.Context())
		for range 20 {
			go simulate(ctx, p, 150, 500) //nolint:errcheck // they end by cancellation
		}
		var total time.Duration
		for range 100 {
			time.Sleep(777 * time.Millisecond)
			took, _ := simulate(ctx, p, 3, 4)
			total += took
		}
		if mean := total / 100; mean > time.Second { // taking turns would mean 30 s
			t.Errorf("a short call took %v on average", mean)
		}
		cancel()
		time.Sleep(time.Second)
	})
}

func TestLongCallIsNotStarved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{workers: 1}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		for range 3 {
			go func() {
				for err := error(nil); err == nil; {
					_, err = simulate(ctx, p, 1, 10)
				}
			}()
		}
		if took, err := simulate(ctx, p, 10, 500); err != nil || took > 21*time.Second {
			t.Errorf("5 s of work, as one of four callers, took %v: %v", took, err)
		}
		cancel()
		time.Sleep(time.Second)
	})
}

func TestCallUsesEveryWorkerAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if took, err := simulate(t.Context(), &pool{workers: 3}, 9, 100); err != nil || took != 300*time.Millisecond {
			t.Errorf("took %v: %v", took, err)
		}
	})
}

func TestCancellationStopsBetweenWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{workers: 1}
		ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond)
		defer cancel()
		if took, err := simulate(ctx, p, 1000, 100); !errors.Is(err, context.DeadlineExceeded) || took != 300*time.Millisecond {
			t.Errorf("running call: %v, %v", took, err)
		}
		go simulate(t.Context(), p, 1, 1000) //nolint:errcheck // it only holds the worker
		synctest.Wait()
		ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if took, err := simulate(ctx, p, 1, 100); err == nil || took != 50*time.Millisecond {
			t.Errorf("waiting call: %v, %v", took, err)
		}
		time.Sleep(time.Second)
	})
}

func TestPanicFailsOnlyItsCall(t *testing.T) {
	p := &pool{workers: 1}
	var calls atomic.Int32
	err := p.run(t.Context(), []int{1, 1, 1}, func(int) error { calls.Add(1); panic("bad weights") })
	if err == nil || !strings.Contains(err.Error(), "bad weights") || calls.Load() != 1 {
		t.Errorf("after %d windows: %v", calls.Load(), err)
	}
	if _, err := simulate(t.Context(), p, 1, 0); err != nil {
		t.Error(err)
	}
}

func TestOverloadRefusesOnlyNewWork(t *testing.T) {
	p, begun := New(Options{Queue: 1}).pool, WithRequest(t.Context())
	if err := p.admit(begun); err != nil {
		t.Fatal(err)
	}
	for _, ctx := range []context.Context{t.Context(), WithRequest(t.Context())} {
		refusal, ok := errors.AsType[*llm.Error](p.admit(ctx))
		if !ok || refusal.Status != http.StatusServiceUnavailable || refusal.Code != "overloaded" || refusal.Header.Get("Retry-After") == "" {
			t.Errorf("got %+v", refusal)
		}
	}
	if err := p.admit(begun); err != nil {
		t.Errorf("a request half done: %v", err)
	}
	p.leave()
	p.leave()
	if err := p.admit(t.Context()); err != nil {
		t.Errorf("once the queue has drained: %v", err)
	}
}

func TestOverloadIsMeasuredInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Options{Workers: 1}).pool
		ctx, cancel := context.WithCancel(t.Context())
		for calls := 1; calls <= 3; calls++ {
			go simulate(ctx, p, 1000, 500) //nolint:errcheck // it ends by cancellation
			time.Sleep(time.Second)
			if err := p.admit(t.Context()); (err != nil) != (calls == 3) {
				t.Errorf("beside %d long calls, a new one got %v", calls, err)
			}
		}
		cancel()
		time.Sleep(time.Second)
		if err := p.admit(t.Context()); err != nil {
			t.Errorf("once they have ended: %v", err)
		}
	})
}

func TestDefaultsLeaveAProcessorUnlessBatch(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []struct {
		batch                      bool
		processors, workers, limit int
	}{{false, 1, 1, 64}, {false, 4, 3, 192}, {true, 4, 4, 0}} {
		runtime.GOMAXPROCS(c.processors)
		if p := New(Options{Batch: c.batch}).pool; p.workers != c.workers || p.limit != c.limit {
			t.Errorf("%+v: %d workers, limit %d", c, p.workers, p.limit)
		}
	}
}
