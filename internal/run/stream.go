package run

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync/atomic"
)

// Stream does items that are not worth a folder, since they are cheap or arrive through a pipe.
// It has a run's pace and progress, and hands results to emit in the items' order. more says that
// the next result is on its way, so that emit can put off flushing.
//
// It returns the first error of the items, of emit or of the context.
func Stream[I, R any](ctx context.Context, options Options, items iter.Seq2[I, error], do func(context.Context, I) R, emit func(result R, more bool) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pace := newPace(options)
	pace.opened = true
	var emitted atomic.Int64
	defer Watch(options.Progress, func() string { return fmt.Sprintf("%d done", emitted.Load()) })()

	// The queue is longer than the window, so that one slow item does not hold up the next few.
	queue := make(chan chan R, 4*max(options.Concurrency, 1))
	var unread error
	go func() {
		defer close(queue)
		for item, err := range items {
			if unread = err; err != nil || !pace.enter(ctx) {
				return
			}
			result := make(chan R, 1)
			go func() {
				defer pace.leave()
				result <- do(context.WithValue(ctx, accountKey{}, &account{pace: pace}), item)
			}()
			select {
			case queue <- result:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case next, open := <-queue:
			if !open && pace.exhausted() {
				return BudgetSpent(options.MaxCalls)
			} else if !open {
				return cmp.Or(ctx.Err(), unread)
			}
			if result := <-next; ctx.Err() == nil {
				if err := emit(result, len(queue) > 0); err != nil {
					return err
				}
				emitted.Add(1)
			}
		case <-ctx.Done(): // the items may be waiting on a pipe
			return ctx.Err()
		}
	}
}
