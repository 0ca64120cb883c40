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
