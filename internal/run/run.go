// Package run does long jobs: a fixed list of items, each result stored as it arrives.
//
// A job opens a [Folder] with its kind and settings, hands [Do] its items and the function that
// does one, and then reads the [Results] back in the items' order to make its report, which
// [Gates] judge. Doing the same again with [Options.Resume] repeats only the items that erred or
// were never finished.
//
// An item's error costs that item, unless it is [Fatal]. Whatever calls a model does so through
// [Call], which finds the run's rate and budget in the context; package target does.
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
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &session{folder: folder, pace: newPace(folder.options), abort: abort}
	defer showProgress(folder, s.pace)()

	type task struct {
		number int
		item   I
	}
	tasks := make(chan task)
	var workers sync.WaitGroup
	work := func() {
		for t := range tasks {
			account := &account{pace: s.pace}
			result, err := job.Do(context.WithValue(ctx, accountKey{}, account), t.item)
			s.finish(ctx, t.number, result, account, err)
			s.pace.leave()
		}
	}
	number, started := -1, 0
	for item, err := range job.Items {
		if number++; err != nil || number >= total {
			abort(errors.Join(err, fmt.Errorf("%w: its items changed while it ran", ErrChanged)))
			break
		}
		if folder.state(number) == done {
			continue
		}
		if !s.pace.enter(ctx) {
			break
		}
		if started < max(folder.options.Concurrency, 1) {
			started++
			workers.Go(work)
		}
		tasks <- task{number, item}
	}
	close(tasks)
	workers.Wait()

	stopped := context.Cause(ctx)
	if stopped == nil && s.pace.exhausted() {
		stopped = fmt.Errorf("%w after %d calls", ErrBudget, folder.options.MaxCalls)
	} else if stopped == nil && number+1 < total {
		stopped = fmt.Errorf("%w: its items changed while it ran", ErrChanged)
	}
	return errors.Join(stopped, folder.end())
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

// session is one process's share of a run.
type session struct {
	folder *Folder
	pace   *pace
	abort  context.CancelCauseFunc

	mu      sync.Mutex
	outages int
}

func (s *session) finish(ctx context.Context, number int, result any, account *account, err error) {
	switch {
	case account.refused.Load(), errors.Is(err, ErrBudget): // even if the job made a result of the refusal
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
	isNew := s.folder.state(number) == pending
	if err := s.folder.add(record); err != nil {
		s.abort(Fatal(fmt.Errorf("cannot store a result: %w", err)))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if failure, ok := errors.AsType[*llm.Error](err); !ok || !failure.Temporary() {
		s.outages = 0
	} else if isNew {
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
