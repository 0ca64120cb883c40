// Package python runs the owner's Python code in worker processes, and supervises them.
//
// A [Pool] starts workers on the user's own interpreter. Each runs a small shim (shim/), which
// keeps the standard streams for the protocol, runs many calls at once on threads, and stands in
// for the packages that plugins import. A worker that dies or hangs is replaced, and none outlives
// Handrail. A [Session] is a run of calls that share state. [Function] is the short way to call
// one function.
//
// The code is trusted: a worker is a separate process, and not a sandbox.
package python

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/programs"
)

// loadTimeout is how long a worker's setup may take. Code may load a model as it is imported.
const loadTimeout = 5 * time.Minute

// Options say how to run workers.
type Options struct {
	// Python is an interpreter or a virtual environment. If it is empty, HANDRAIL_PYTHON decides,
	// or else a .venv folder in one of Dirs.
	Python string
	Dirs   []string
	// Files are read once, and each worker imports them as they were then. So a worker that starts
	// later runs the code that was loaded, even if a file is now half edited.
	Files []string
	// Workers is the most processes that take calls. The default is one.
	Workers int
	// Log takes tracebacks, and all that the code prints. The default is slog's.
	Log *slog.Logger
	// Redact, if set, is applied to those texts first.
	Redact  func(string) string
	StandIn StandIn
	// Setup is the first call to each worker.
	Setup Call
}

// Call is a request to the shim.
type Call struct {
	Operation string
	// Args is JSON on one line.
	Args []byte
	// Host may be nil.
	Host Host
	// Quiet keeps an exception out of the log. It is for a caller who will [Explain] it.
	Quiet bool
}

// Host does what Python asks for during a call, within that call's context. It returns a value
// for JSON, and may be called from several goroutines at once.
type Host func(ctx context.Context, what string, args json.RawMessage) (any, error)

// Pool is a set of workers with the same code. It is safe for concurrent use.
type Pool struct {
	options Options
	// program is the shim and the options' files, as a worker reads them.
	program  []byte
	sessions atomic.Uint64
	// alone is held by the one call that is being tried again on the spare worker.
	alone chan struct{}

	mu sync.Mutex
	// workers are those that take new calls.
	workers []*worker
	spare   *worker
	closed  bool
	// preparations are the calls that a new worker makes after the setup.
	preparations []Call
}

// Start returns a pool whose first worker is ready, and what the setup returned there.
func Start(ctx context.Context, options Options) (*Pool, json.RawMessage, error) {
	if err := programs.Check(); err != nil {
		return nil, nil, err
	}
	options.Workers, options.Log = max(options.Workers, 1), cmp.Or(options.Log, slog.Default())
	if options.Redact == nil {
		options.Redact = func(text string) string { return text }
	}
	p := &Pool{options: options, program: program(&options), alone: make(chan struct{}, 1)}
	p.options.Setup.Quiet = true // only for the first worker
	w := p.lease()
	p.options.Setup.Quiet = false
	err := w.await(ctx)
	if p.release(w); err != nil {
		p.Close()
		return nil, nil, Explain(err)
	}
	return p, w.loaded, nil
}

// Call makes one call. It is never repeated, since it may have effects.
func (p *Pool) Call(ctx context.Context, call Call) (json.RawMessage, error) {
	w := p.lease()
	defer p.release(w)
	if err := w.await(ctx); err != nil {
		return nil, err
	}
	return w.call(ctx, 0, call)
}

// Prepare makes a call, and has each later worker make it before it takes any other. So no request
// waits, under its own deadline, for code to be imported. An exception comes back explained.
func (p *Pool) Prepare(ctx context.Context, operation string, args []byte) error {
	if _, err := p.Call(ctx, Call{Operation: operation, Args: args, Quiet: true}); err != nil {
		return Explain(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.preparations, func(c Call) bool { return c.Operation == operation && bytes.Equal(c.Args, args) }) {
		p.preparations = append(p.preparations, Call{Operation: operation, Args: args})
	}
	return nil
}

// Close stops each worker as soon as no one is using it, and waits for the idle ones to go. A call
// that comes too late still works, on a worker that lasts no longer than the call.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	var idle []*worker
	for _, w := range slices.Clone(p.workers) {
		if p.retire(w); w.leases == 0 {
			idle = append(idle, w)
		}
	}
	p.mu.Unlock()
	for _, w := range idle {
		<-w.ended
	}
}

func (w *worker) await(ctx context.Context) error {
	select {
	case <-w.ready:
		return w.loadErr
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// lease returns the least busy worker, which is not ready only if none is.
func (p *Pool) lease() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return p.leaseSpareLocked()
	}
	var best *worker
	least, starting := 0, false
	for _, w := range p.workers {
		if !closed(w.ready) {
			starting = true
		} else if calls := w.busy(); best == nil || calls < least {
			best, least = w, calls
		}
	}
	if !starting && (best == nil || least > 0 && len(p.workers) < p.options.Workers) {
		p.workers = append(p.workers, p.spawn())
	}
	best = cmp.Or(best, p.workers[0])
	best.leases++
	return best
}

// leaseSpare returns a worker that takes no new calls, and lasts only while it is in use.
func (p *Pool) leaseSpare() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.leaseSpareLocked()
}

func (p *Pool) leaseSpareLocked() *worker {
	if p.spare == nil || p.spare.life.Err() != nil {
		p.spare = p.spawn()
		p.spare.retired = true
	}
	p.spare.leases++
	return p.spare
}

func (p *Pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.leases--; w.leases == 0 && w.retired {
		w.stop(errRetired)
	}
}

var (
	errRetired = errors.New("the Python worker was stopped")
	errStuck   = errors.New("the Python worker was stuck, and was killed")
)

// retire takes a worker out of service. The lock must be held.
func (p *Pool) retire(w *worker) {
	p.workers = slices.DeleteFunc(p.workers, func(other *worker) bool { return other == w })
	if w.retired = true; w.leases == 0 {
		w.stop(errRetired)
	}
}

// spawn starts a worker. The lock must be held.
func (p *Pool) spawn() *worker {
	setup, preparations := p.options.Setup, p.preparations
	w := &worker{
		options: &p.options, calls: map[uint64]*pending{},
		ready: make(chan struct{}), ended: make(chan struct{}), wake: make(chan struct{}, 1),
	}
	w.life, w.stop = context.WithCancelCause(context.Background())
	retire := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.retire(w)
	}
	// A thread cannot be killed, so the process goes, once the other calls in it have ended.
	w.onHang = func() {
		p.options.Log.Warn("a Python worker is hung, and will be replaced")
		p.mu.Lock()
		w.leases++
		p.retire(w)
		p.mu.Unlock()
		go func() {
			if !w.responsive() {
				w.stop(errStuck)
			}
			p.release(w)
		}()
	}
	go func() {
		w.endErr = w.run(p.program)
		w.stop(w.endErr)
		if exit, ok := errors.AsType[*exitError](w.endErr); ok {
			p.options.Log.Error("a Python worker ended", "state", exit.state.String())
		}
		retire()
		w.stranded = w.busy()
		close(w.ended)
	}()
	go func() {
		ctx, cancel := context.WithTimeoutCause(context.Background(), loadTimeout, errors.New("the Python code took over five minutes to load"))
		defer cancel()
		w.loaded, w.loadErr = w.call(ctx, 0, setup)
		for i := 0; i < len(preparations) && w.loadErr == nil; i++ {
			_, w.loadErr = w.call(ctx, 0, preparations[i])
		}
		if w.loadErr != nil {
			retire()
			w.stop(w.loadErr)
		}
		close(w.ready)
	}()
	return w
}
