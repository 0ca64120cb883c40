package python

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/bridge"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/trace"
)

const (
	// grace is how long past its deadline a call may run before its worker counts as hung.
	grace = 250 * time.Millisecond
	// patience is the deadline of an abandoned call that had none.
	patience = time.Minute
	// mostAsks bounds the questions of one call that are answered at once.
	mostAsks = 16
)

// worker is one process. Many calls run in it at once.
type worker struct {
	options *Options
	process atomic.Pointer[os.Process]
	// life ends, with its cause, when the process is to be killed.
	life context.Context
	stop context.CancelCauseFunc
	// onHang is called when a call has outrun its deadline.
	onHang func()

	// ready is closed once the setup has run, with the outcome in loaded and loadErr.
	ready   chan struct{}
	loaded  json.RawMessage
	loadErr error
	// ended is closed once the process has gone. endErr says why, and stranded how many calls it had.
	ended    chan struct{}
	endErr   error
	stranded int

	mu     sync.Mutex
	calls  map[uint64]*pending
	lastID uint64
	outbox []byte
	wake   chan struct{}

	// leases counts those who are using the worker, and retired says that there will be no more.
	// The pool's lock guards both.
	leases  int
	retired bool
}

type pending struct {
	events chan event
	// left is closed when no one reads the events any more.
	left chan struct{}
}

type event struct {
	kind string
	body []byte
}

func (e event) last() bool { return e.kind == "result" || e.kind == "error" }

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// post queues a line. A line that is in no hurry goes with the next one that is.
func (w *worker) post(id, session uint64, operation string, body []byte, hurry bool) {
	w.mu.Lock()
	line := append(strconv.AppendUint(w.outbox, id, 10), ' ')
	line = append(strconv.AppendUint(line, session, 10), ' ')
	w.outbox = append(append(append(append(line, operation...), ' '), body...), '\n')
	w.mu.Unlock()
	if hurry {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func (w *worker) deliver(id uint64, e event) {
	w.mu.Lock()
	p := w.calls[id]
	if e.last() {
		delete(w.calls, id)
	}
	w.mu.Unlock()
	if p != nil {
		select {
		case p.events <- e:
			return
		case <-p.left:
		}
	}
	w.refuse(e)
}

// refuse answers a question whose call is over, so that no thread waits for ever.
func (w *worker) refuse(e event) {
	if e.kind == "ask" {
		w.answer(context.Background(), e.body, func(context.Context, string, json.RawMessage) (any, error) {
			return nil, errors.New("the request that this belongs to has ended")
		})
	}
}

func (w *worker) busy() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.calls)
}

func (w *worker) begin(session uint64, call Call) (uint64, *pending) {
	p := &pending{events: make(chan event, 1), left: make(chan struct{})}
	w.mu.Lock()
	w.lastID++
	id := w.lastID
	w.calls[id] = p
	w.mu.Unlock()
	w.post(id, session, call.Operation, call.Args, true)
	return id, p
}

// call runs one call to its end, or until ctx ends.
func (w *worker) call(ctx context.Context, session uint64, call Call) (json.RawMessage, error) {
	id, p := w.begin(session, call)
	var asks *asking
	defer func() { asks.end() }()
	for {
		var e event
		select {
		case e = <-p.events:
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				w.abandon(ctx, id, p) // so that the caller's next request does not join a hung worker
			} else {
				go w.abandon(ctx, id, p)
			}
			return nil, context.Cause(ctx)
		case <-w.ended:
			if len(p.events) == 0 {
				return nil, &lostError{w.endErr}
			}
			continue
		}
		switch e.kind {
		case "result":
			return e.body, nil
		case "error":
			return nil, w.raised(ctx, e.body, call.Quiet)
		case "step":
			var step bridge.Step
			if json.Unmarshal(e.body, &step) == nil { // the shim wrote it
				step.Record(ctx)
			}
		case "ask":
			if asks == nil {
				asks = newAsking(ctx)
			}
			asks.start(func(ctx context.Context) { w.answer(ctx, e.body, call.Host) })
		}
	}
}

// lostError says that a worker ended before it had answered.
type lostError struct{ error }

func (e *lostError) Unwrap() error { return e.error }

func traceID(ctx context.Context) string {
	if t := trace.From(ctx); t != nil {
		return t.ID
	}
	return ""
}

// asking is the questions of one call that are being answered. None outlasts the call.
type asking struct {
	ctx     context.Context
	cancel  context.CancelFunc
	slots   chan struct{}
	running sync.WaitGroup
}

func newAsking(ctx context.Context) *asking {
	a := &asking{slots: make(chan struct{}, mostAsks)}
	a.ctx, a.cancel = context.WithCancel(ctx)
	return a
}

func (a *asking) start(answer func(context.Context)) {
	a.running.Go(func() {
		a.slots <- struct{}{}
		answer(a.ctx)
		<-a.slots
	})
}

func (a *asking) end() {
	if a != nil {
		a.cancel()
		a.running.Wait()
	}
}

func (w *worker) answer(ctx context.Context, body []byte, host Host) {
	var question struct {
		Number int
		What   string
		Args   json.RawMessage
	}
	var value any
	err := json.Unmarshal(body, &question)
	if err == nil && host == nil {
		err = errors.New("models and prompts can be used only during a request")
	}
	if err == nil {
		value, err = host(ctx, question.What, question.Args)
	}
	answer := map[string]any{"number": question.Number, "value": value}
	if err != nil {
		answer["error"] = err.Error()
	}
	w.post(0, 0, "answer", jsondoc.Encode(answer), true)
}

// abandon watches a call whose caller has gone. It may only be slow, so it has until its deadline.
func (w *worker) abandon(ctx context.Context, id uint64, p *pending) {
	defer close(p.left)
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(patience)
	}
	late := !time.Now().Before(deadline)
	w.post(id, 0, "cancel", nil, true)
	hung := time.After(max(time.Until(deadline), 0) + grace)
	for {
		select {
		case e := <-p.events:
			var stack string
			if e.last() {
				return
			} else if w.refuse(e); e.kind == "stack" && late && json.Unmarshal(e.body, &stack) == nil {
				w.options.Log.Error("Python gave no answer in time", "trace_id", traceID(ctx), "traceback", stack)
			}
		case <-hung:
			w.onHang()
			return
		case <-w.ended:
			return
		}
	}
}

// responsive reports whether the worker can still run anything.
func (w *worker) responsive() bool {
	_, p := w.begin(0, Call{Operation: "ping"})
	defer close(p.left)
	select {
	case <-p.events:
		return true
	case <-w.ended:
	case <-time.After(time.Second):
		if process := w.process.Load(); process != nil {
			dumpStacks(process)
			time.Sleep(100 * time.Millisecond)
		}
	}
	return false
}
