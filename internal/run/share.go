package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
)

// A Dispatcher has a run's items done on other machines.
type Dispatcher interface {
	// Dispatch returns nil once the share has been handed a record of each of its tasks. Its errors
	// are those of [Do].
	Dispatch(context.Context, *Share) error
}

// Terms are what a worker needs to know before it takes a run's items.
type Terms struct {
	Order
	// Digests sums up each of [Job.Files].
	Digests map[string]string `json:"digests,omitempty"`
	// Variables sums up each of [Job.Variables].
	Variables map[string]string `json:"variables,omitempty"`
	// Concurrency is for each worker. Rate and MaxCalls are for all of them together.
	Concurrency int     `json:"concurrency"`
	Rate        float64 `json:"rate,omitempty"`
	MaxCalls    int     `json:"max_calls,omitempty"`
}

// Task is an item on its way to a worker. Retry says that it has erred before.
type Task struct {
	Number int
	Item   []byte
	Retry  bool
}

// Share is the part of a run that a [Dispatcher] sees. The folder stays the one record of the run.
type Share struct {
	RunID string
	Terms Terms
	// Spent counts the calls that were made before any item.
	Spent int
	// Tasks gives the items that have no result when it reaches them.
	Tasks iter.Seq2[Task, error]

	folder *Folder
	status atomic.Pointer[string]
	// unbooked are spent calls that no record has yet.
	unbooked int
}

// Left counts the items that have no result, or only an error.
func (s *Share) Left() int { return s.folder.Items - s.folder.Tally().Done }

// Keep stores records that [Shift.Do] made, and returns once they are on disk. One whose item has
// a result already is dropped.
func (s *Share) Keep(records [][]byte) error {
	for _, line := range records {
		record := Record[json.RawMessage]{Item: -1}
		if err := json.Unmarshal(line, &record); err != nil || record.Item < 0 || record.Item >= s.folder.Items {
			return errors.New("a worker sent a result that is not of this run; give workers the same version of handrail")
		}
		if s.folder.state(record.Item) == done {
			continue
		}
		record.Calls, s.unbooked = record.Calls+s.unbooked, 0
		if err := s.folder.add(Record[any]{record.Item, record.Calls, record.Error, record.Result}); err != nil {
			return fmt.Errorf("cannot store a result: %w", err)
		}
	}
	return s.folder.file.Sync()
}

// SetStatus ends the progress line with a few words, such as how many workers there are.
func (s *Share) SetStatus(words string) { s.status.Store(&words) }

// Say tells the user something at once.
func (s *Share) Say(format string, args ...any) {
	interject(s.folder.options.Progress, format, args...)
}

// dispatch is [Do] for a run that workers do.
func dispatch[I, R any](ctx context.Context, folder *Folder, job Job[I, R]) error {
	options := folder.options
	share := &Share{RunID: folder.ID, folder: folder, Terms: Terms{
		Order:       Order{Kind: folder.Kind, Spec: folder.Spec},
		Concurrency: max(options.Concurrency, 1), Rate: options.Rate, MaxCalls: options.MaxCalls,
	}}
	if share.Left() == 0 {
		return nil
	}
	var err error
	if share.Terms.Digests, err = digests(job.Files); err != nil {
		return err
	}
	share.Terms.Variables = map[string]string{}
	for _, name := range job.Variables {
		share.Terms.Variables[name] = digestOfVariable(name)
	}
	if job.Brief != nil {
		account := &account{pace: newPace(options)}
		brief, err := job.Brief(context.WithValue(ctx, accountKey{}, account))
		if err == nil {
			share.Terms.Brief, err = json.Marshal(brief)
		}
		if err != nil {
			return err
		}
		share.Spent = int(account.calls.Load())
		share.unbooked = share.Spent
	}
	share.Tasks = func(yield func(Task, error) bool) {
		err := eachUndone(ctx, folder, job.Items, func(number int, item I) error {
			encoded, err := json.Marshal(item)
			if err == nil && !yield(Task{number, encoded, folder.state(number) == erred}, nil) {
				return errEnough
			}
			return err
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(Task{}, err)
		}
	}
	share.SetStatus("")
	defer showProgress(folder, func() string { return *share.status.Load() })()
	return options.Workers.Dispatch(ctx, share)
}
