// Package run does long jobs: a fixed list of items, each result stored as it arrives.
//
// A job opens a [Folder] with its kind and settings, hands [Do] its items and the function that
// does one, and then reads the [Results] back in the items' order to make its report, which
// [Gates] judge. Doing the same again with [Options.Resume] repeats only the items that erred or
// were never finished.
//
// An item's error costs that item, unless it is [Fatal]. Whatever calls a model does so through
// [Call], which finds the run's rate and budget in the context; package target does.
//
// With [Options.Workers], a [Dispatcher] takes the run's [Share] to other machines. Each rebuilds
// the job as a [Worker] and does items in a [Shift], and the results come back to the same folder.
package run

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/llm"
)

// Options say how to run a job. None of them changes its results, so they may differ on resuming.
type Options struct {
	// Resume continues the run that is in the folder, and Overwrite discards it.
	Resume, Overwrite bool
	// Concurrency is the most items at once. Fewer are done while a model says that it is busy.
	Concurrency int
	// Rate is the most calls a second, and MaxCalls the most in all. Zero is no limit.
	Rate     float64
	MaxCalls int
	// Progress, if set, is told how far the run has come.
	Progress io.Writer
	// Workers, if set, has the items done on other machines. Concurrency is then that of each.
	Workers Dispatcher
}

// Job is the work of a run. Items and results are anything that encoding/json can hold.
type Job[I, R any] struct {
	// Items gives the same items whenever it is ranged over.
	Items iter.Seq2[I, error]
	// Do is called from many goroutines. A result that comes with an error is stored too.
	Do func(context.Context, I) (R, error)

	// The rest matters only if the run is spread over workers, which are sent each item as JSON and
	// rebuild Do from an [Order].

	// Brief, if set, returns what workers need beyond the spec. It is called once, under the run's
	// limits, and is stored, so it holds no key.
	Brief func(context.Context) (any, error)
	// Files are the files and folders that workers will read. One whose copy differs is refused.
	Files []string
	// Variables are those that hold the models' addresses. A worker with other values is refused too.
	Variables []string
}

// mostOutages is how many new items in a row may find a model down before the run gives up.
const mostOutages = 32

// Do does the items that have no result yet, or only an error. It returns nil once each item has
// a result or an error of its own. Otherwise the folder keeps what was done, and the error is the
// context's, [ErrBudget], a [Fatal] one, or one that is [ErrChanged].
func Do[I, R any](ctx context.Context, folder *Folder, job Job[I, R]) error {
	total, digest, err := survey(ctx, job.Items)
	if err != nil {
		return err
	}
	if err := folder.begin(total, digest); err != nil {
		return err
	}
	if folder.options.Workers != nil {
		return errors.Join(dispatch(ctx, folder, job), folder.end())
	}
	return errors.Join(doHere(ctx, folder, job), folder.end())
}

func doHere[I, R any](ctx context.Context, folder *Folder, job Job[I, R]) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &session{pace: newPace(folder.options), abort: abort}
	defer showProgress(folder, s.pace.status)()

	type task struct {
		number int
		item   I
	}
	tasks := make(chan task)
	var workers sync.WaitGroup
	work := func() {
		for t := range tasks {
			do := func(ctx context.Context) (any, error) { return job.Do(ctx, t.item) }
			s.attempt(ctx, t.number, folder.state(t.number) == erred, do, folder.add)
			s.pace.leave()
		}
	}
	started := 0
	err := eachUndone(ctx, folder, job.Items, func(number int, item I) error {
		if !s.pace.enter(ctx) {
			return errEnough
		}
		if started < max(folder.options.Concurrency, 1) {
			started++
			workers.Go(work)
		}
		tasks <- task{number, item}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		abort(err)
	}
	close(tasks)
	workers.Wait()

	if ctx.Err() == nil && s.pace.exhausted() {
		return BudgetSpent(folder.options.MaxCalls)
	}
	return context.Cause(ctx)
}

// errEnough ends [eachUndone] early.
var errEnough = errors.New("no more items are wanted")

// eachUndone visits the items that have no result, until there is an error.
func eachUndone[I any](ctx context.Context, folder *Folder, items iter.Seq2[I, error], visit func(number int, item I) error) error {
	changed, number := fmt.Errorf("%w: its items changed while it ran", ErrChanged), 0
	for item, err := range items {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil || number >= folder.Items:
			return errors.Join(err, changed)
		case folder.state(number) != done:
			if err := visit(number, item); err != nil {
				return err
			}
		}
		number++
	}
	if number < folder.Items {
		return changed
	}
	return nil
}

// survey counts the items, and sums them up so that a change can be noticed.
func survey[I any](ctx context.Context, items iter.Seq2[I, error]) (total int, digest string, err error) {
	sum := sha256.New()
	encoder := json.NewEncoder(sum)
	for item, err := range items {
		if err == nil {
			err = errors.Join(encoder.Encode(item), ctx.Err())
		}
		if err != nil {
			return 0, "", err
		}
		total++
	}
	return total, hex.EncodeToString(sum.Sum(nil)), nil
}

// session is one process's part in a run.
type session struct {
	pace  *pace
	abort context.CancelCauseFunc

	mu      sync.Mutex
	outages int
}

// attempt does one item, and has its record kept unless the item must be left for later.
func (s *session) attempt(ctx context.Context, number int, retry bool, do func(context.Context) (any, error), keep func(Record[any]) error) {
	account := &account{pace: s.pace}
	result, err := do(context.WithValue(ctx, accountKey{}, account))
	switch {
	case account.refused.Load(), errors.Is(err, ErrBudget): // even if the job made a result of the refusal
		s.pace.refuse()
		return
	case IsFatal(err):
		s.abort(err)
		return
	case ctx.Err() != nil && (err != nil || account.cut.Load()):
		return
	}
	record := Record[any]{Item: number, Calls: int(account.calls.Load()), Result: result}
	if err != nil {
		record.Error = err.Error()
	}
	if err := keep(record); err != nil {
		s.abort(Fatal(fmt.Errorf("cannot store a result: %w", err)))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if failure, ok := errors.AsType[*llm.Error](err); !ok || !failure.Temporary() {
		s.outages = 0
	} else if !retry {
		if s.outages++; s.outages == mostOutages {
			s.abort(Fatal(fmt.Errorf("%d items in a row failed, the last because %w", mostOutages, err)))
		}
	}
}

type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Fatal marks an error that every other item would meet too, such as a refused key. It stops the
// run, and the item is left to be done on resuming.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// IsFatal reports whether an error ends the run: it is [Fatal], or the budget is spent.
func IsFatal(err error) bool {
	_, fatal := errors.AsType[fatalError](err)
	return fatal || errors.Is(err, ErrBudget)
}

// Slice gives a list of items as a [Job] wants them.
func Slice[I any](items []I) iter.Seq2[I, error] {
	return func(yield func(I, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
