package models

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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
	// Recent windows took spent seconds, and had this cost between them.
	spent, cost float64
}

const (
	// Calls that share the workers end together. With much more waiting than this for each worker,
	// all would pass a rail's timeout, and none would be served.
	mostBacklog = 15 * time.Second
	// One huge call does not hold up short ones, so it must not keep them out either.
	mostOfOneCall = mostBacklog / 3
	// usualPace is the seconds for each unit of cost, until a window has been timed.
	usualPace = 1e-6
)

// full reports whether new work should be refused, for the number of calls or the time that they need.
func (p *pool) full() bool {
	if p.limit == 0 {
		return false
	}
	pace, backlog := cmp.Or(p.spent/max(p.cost, 1), usualPace), 0.0
	for _, j := range p.waiting {
		backlog += min(float64(j.left)*pace/float64(p.workers), mostOfOneCall.Seconds())
	}
	return p.admitted >= p.limit || backlog >= mostBacklog.Seconds()
}

// job is the windows of one call.
type job struct {
	ctx   context.Context
	costs []int
	work  func(i int) error

	next    int
	left    int     // the cost from window next on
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
	if (!inRequest || !begun.Load()) && p.full() {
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
	for _, cost := range costs {
		j.left += cost
	}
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
		began := time.Now()
		err := j.attempt(window)
		took := time.Since(began)
		p.mu.Lock()
		if err == nil {
			const memory = 0.95
			p.spent, p.cost = memory*p.spent+took.Seconds(), memory*p.cost+float64(j.costs[window])
		}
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
	j.left -= j.costs[window]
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
