package run

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/handrail-llm/handrail/llm"
)

// ErrBudget says that [Options.MaxCalls] is reached.
var ErrBudget = errors.New("the call budget is spent")

// Call makes one call to a model under the limits of the run that ctx belongs to, if any. It
// waits for the rate, refuses with [ErrBudget], and slows the run if the model says it is busy.
func Call(ctx context.Context, call func() error) error {
	a, inRun := ctx.Value(accountKey{}).(*account)
	if !inRun {
		return call()
	}
	epoch, allowed := a.pace.spend()
	if !allowed {
		a.refused.Store(true)
		return ErrBudget
	}
	err := a.pace.rate.Wait(ctx)
	if err == nil {
		a.calls.Add(1)
		err = call()
		a.pace.adjust(epoch, err)
	}
	if err != nil && ctx.Err() != nil {
		a.cut.Store(true)
	}
	return err
}

// Generate asks a model as one [Call].
func Generate(ctx context.Context, model llm.Model, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	if ctx.Value(accountKey{}) == nil {
		return model.Generate(ctx, req)
	}
	return func(yield func(*llm.Chunk, error) bool) {
		err := Call(ctx, func() error {
			for chunk, err := range model.Generate(ctx, req) {
				if err != nil || !yield(chunk, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Busy reports whether an error asks the caller to slow down.
func Busy(err error) bool {
	const overloaded = 529 // Anthropic's
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && (failure.Status == http.StatusTooManyRequests || failure.Status == http.StatusServiceUnavailable || failure.Status == overloaded)
}

type accountKey struct{}

// account is what one item has used.
type account struct {
	pace  *pace
	calls atomic.Int64
	// refused and cut say that a call met the budget, or was cancelled.
	refused, cut atomic.Bool
}

// pace admits items and calls. Its window halves when a model is busy, and grows by one for each
// window of calls that succeed. The first item goes alone, so a wrong setting costs one call.
type pace struct {
	rate     *rate.Limiter
	most     float64
	maxCalls int
	left     chan struct{}

	mu             sync.Mutex
	window         float64
	running, calls int
	// epoch counts halvings. Calls that were sent before the last one do not cause another.
	epoch           int
	opened, refused bool
}

func newPace(options Options) *pace {
	limit := rate.Inf
	if options.Rate > 0 {
		limit = rate.Limit(options.Rate)
	}
	most := float64(max(options.Concurrency, 1))
	return &pace{rate: rate.NewLimiter(limit, 1), most: most, window: most, maxCalls: options.MaxCalls, left: make(chan struct{}, 1)}
}

// enter waits until another item may start. It reports false if none ever will.
func (p *pace) enter(ctx context.Context) bool {
	for ctx.Err() == nil {
		p.mu.Lock()
		refused, room := p.refused, p.running == 0 || p.opened && p.running < int(p.window)
		if room && !refused {
			p.running++
		}
		p.mu.Unlock()
		if room || refused {
			return !refused
		}
		select {
		case <-p.left:
		case <-ctx.Done():
		}
	}
	return false
}

func (p *pace) leave() {
	p.mu.Lock()
	p.running, p.opened = p.running-1, true
	p.mu.Unlock()
	select {
	case p.left <- struct{}{}:
	default:
	}
}

func (p *pace) spend() (epoch int, allowed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.maxCalls > 0 && p.calls >= p.maxCalls {
		p.refused = true
		return 0, false
	}
	p.calls++
	return p.epoch, true
}

func (p *pace) adjust(epoch int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.window = min(p.window+1/p.window, p.most)
	} else if epoch == p.epoch && Busy(err) {
		p.window, p.epoch = max(p.window/2, 1), p.epoch+1
	}
}

func (p *pace) exhausted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refused
}

// slowedTo returns how many items may run at once, or 0 if that is all that were asked for.
func (p *pace) slowedTo() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.window == p.most {
		return 0
	}
	return int(p.window)
}
