package models

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/handrail-llm/handrail/llm"
)

// pool runs windows on a few goroutines, which exist only while there is work.
//
// It shares them by weighted fair queueing. The clock counts the work that each waiting job would
// have had if all ran at once, and the window that would then finish first goes next. So a short
// call waits only for the windows that are running, and a long one is never starved.
type pool struct {
	workers int
	limit   int // calls admitted at once; 0 is any number

	mu       sync.Mutex
	admitted int
	busy     int
	waiting  []*job
	clock    float64
}

// job is the windows of one call.
type job struct {
	ctx   context.Context
	costs []int
	work  func(i int) error

	next    int
	due     float64 // when, on the clock, window next would finish
	running int
	err     error
	done    chan struct{}
}

type requestKey struct{}

// WithRequest marks the calls made with the returned context as parts of one request. Once one of
// them has been admitted, overload refuses none of the others, so that no work is thrown away.
func WithRequest(ctx context.Context) context.Context {
	return context.WithValue(ctx, requestKey{}, new(atomic.Bool))
}

// admit takes a place in the queue, to be given back by leave.
func (p *pool) admit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	begun, inRequest := ctx.Value(requestKey{}).(*atomic.Bool)
	p.mu.Lock()
	defer p.mu.Unlock()
	if full := p.limit > 0 && p.admitted >= p.limit; full && (!inRequest || !begun.Load()) {
		return overloaded("the local models have too much work; try again shortly", "1")
	}
	if inRequest {
		begun.Store(true)
	}
	p.admitted++
	return nil
}

func (p *pool) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.admitted--
}

func overloaded(message, retryAfter string) *llm.Error {
	return &llm.Error{
		Status: http.StatusServiceUnavailable, Code: "overloaded", Message: message,
		Header: http.Header{"Retry-After": {retryAfter}},
	}
}

// run calls work for each index of costs, until one fails or the context ends. It returns when
// none is running.
func (p *pool) run(ctx context.Context, costs []int, work func(i int) error) error {
	if len(costs) == 0 {
		return nil
	}
	j := &job{ctx: ctx, costs: costs, work: work, done: make(chan struct{})}
	p.mu.Lock()
	j.due = p.clock + float64(costs[0])
	p.waiting = append(p.waiting, j)
	for range min(len(costs), p.workers-p.busy) {
		p.busy++
		go p.serve()
	}
	p.mu.Unlock()

	select {
	case <-j.done:
	case <-ctx.Done():
		p.mu.Lock()
		if j.next < len(j.costs) {
			p.settle(j, ctx.Err())
		}
		p.mu.Unlock()
		<-j.done
	}
	return j.err
}

func (p *pool) serve() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) > 0 {
		j, window := p.take()
		p.mu.Unlock()
		err := j.attempt(window)
		p.mu.Lock()
		j.running--
		p.settle(j, err)
	}
	p.busy--
}

func (p *pool) take() (j *job, window int) {
	first := 0
	for i, other := range p.waiting {
		if other.due < p.waiting[first].due {
			first = i
		}
	}
	j, window = p.waiting[first], p.waiting[first].next
	p.clock += float64(j.costs[window]) / float64(len(p.waiting))
	j.running++
	if j.next++; j.next < len(j.costs) {
		j.due += float64(j.costs[j.next])
	} else {
		p.waiting = slices.Delete(p.waiting, first, first+1)
	}
	return j, window
}

// settle drops a job's remaining windows after an error, and ends the job if nothing is left.
func (p *pool) settle(j *job, err error) {
	if err != nil && j.err == nil {
		j.err, j.next = err, len(j.costs)
		p.waiting = slices.DeleteFunc(p.waiting, func(other *job) bool { return other == j })
	}
	if j.next == len(j.costs) && j.running == 0 {
		close(j.done)
	}
}

func (j *job) attempt(window int) (err error) {
	defer func() { // no caller can recover a panic on this goroutine
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the model failed: %v", cause)
		}
	}()
	if err := j.ctx.Err(); err != nil {
		return err
	}
	return j.work(window)
}
