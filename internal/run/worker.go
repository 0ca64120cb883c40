package run

import (
	"context"
	"encoding/json"
	"fmt"
)

// Order is all that another machine is told of a job, besides its items.
type Order struct {
	Kind string `json:"kind"`
	// Spec is the one that the run was opened with, and Brief is what [Job.Brief] returned.
	Spec  json.RawMessage `json:"spec"`
	Brief json.RawMessage `json:"brief,omitempty"`
}

// Decode reads the order's spec, and its brief unless that is nil.
func (o Order) Decode(spec, brief any) error {
	err := json.Unmarshal(o.Spec, spec)
	if err == nil && brief != nil && o.Brief != nil {
		err = json.Unmarshal(o.Brief, brief)
	}
	if err != nil {
		return fmt.Errorf("cannot read the settings of a %s run; give workers the same version of handrail: %w", o.Kind, err)
	}
	return nil
}

// Worker is a job as another machine has rebuilt it from an [Order]. Make one with [NewWorker].
type Worker struct {
	do    func(context.Context, json.RawMessage) (any, error)
	close func()
}

// NewWorker returns the worker for a [Job.Do]. release, if not nil, is called when it is done with.
func NewWorker[I, R any](do func(context.Context, I) (R, error), release func()) Worker {
	return Worker{close: release, do: func(ctx context.Context, encoded json.RawMessage) (any, error) {
		var item I
		if err := json.Unmarshal(encoded, &item); err != nil {
			return nil, Fatal(fmt.Errorf("cannot read an item; give workers the same version of handrail: %w", err))
		}
		return do(ctx, item)
	}}
}

// Close releases what the worker holds.
func (w Worker) Close() {
	if w.close != nil {
		w.close()
	}
}

// Shift is one worker's part in a run. It has the pace of a local run, and stops for the same causes.
type Shift struct {
	ctx    context.Context
	worker Worker
	*session
}

// NewShift does at most so many items at once, and asks limits, if not nil, before each call.
// Ending the context cuts short the items in hand.
func NewShift(ctx context.Context, worker Worker, concurrency int, limits Limits) *Shift {
	ctx, abort := context.WithCancelCause(ctx)
	pace := newPace(Options{Concurrency: concurrency})
	pace.opened = true // a worker that began with one item alone would slow every short run
	if limits != nil {
		pace.limits = limits
	}
	return &Shift{ctx, worker, &session{pace: pace, abort: abort}}
}

// Do returns a task's record, and whether it took any call. The record is nil if the shift is
// over, or if wait ended before the task's turn came. It may be called from many goroutines.
func (s *Shift) Do(wait context.Context, task Task) (record []byte, called bool) {
	if !s.pace.enter(wait) {
		return nil, false
	}
	defer s.pace.leave()
	defer func() { // one run's fault must not end the others that the process has
		if cause := recover(); cause != nil {
			s.abort(Fatal(fmt.Errorf("item %d caused a panic: %v", task.Number, cause)))
		}
	}()
	if s.ctx.Err() != nil {
		return nil, false
	}
	s.attempt(s.ctx, task.Number, task.Retry,
		func(ctx context.Context) (any, error) { return s.worker.do(ctx, task.Item) },
		func(made Record[any]) (err error) {
			record, err = json.Marshal(made)
			called = made.Calls > 0
			return err
		})
	return record, called
}

// Err says why the shift is over, as [Do] would, or is nil.
func (s *Shift) Err() error {
	if s.ctx.Err() == nil && s.pace.exhausted() {
		return ErrBudget
	}
	return context.Cause(s.ctx)
}
