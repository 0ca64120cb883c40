package run

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/handrail-llm/handrail/llm"
)

// ErrBudget says that [Options.MaxCalls] is reached.
var ErrBudget = errors.New("the call budget is spent")

// BudgetSpent is the [ErrBudget] that ends a run.
func BudgetSpent(calls int) error { return fmt.Errorf("%w after %d calls", ErrBudget, calls) }

// Limits are a run's rate and budget.
type Limits interface {
	// Spend waits until one more call may be made. Its error is [ErrBudget], or the context's.
	Spend(context.Context) error
}

// ownLimits are those of a run that one process does.
type ownLimits struct {
	rate     *rate.Limiter
	maxCalls int64
	calls    atomic.Int64
}

func (l *ownLimits) Spend(ctx context.Context) error {
	if l.maxCalls > 0 && l.calls.Add(1) > l.maxCalls {
		return ErrBudget
	}
	return l.rate.Wait(ctx)
}

// Call makes one call to a model under the limits of the run that ctx belongs to, if any. It
// waits for the rate, refuses with [ErrBudget], and slows the run if the model says it is busy.
func Call(ctx context.Context, call func() error) error {
	a, inRun := ctx.Value(accountKey{}).(*account)
	if !inRun {
		return call()
	}
	epoch := a.pace.now()
	err := a.pace.limits.Spend(ctx)
	if errors.Is(err, ErrBudget) {
		a.refused.Store(true)
		a.pace.refuse()
	}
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
	limits Limits
	most   float64
	// turn wakes one of those that wait to enter, which wakes the next if it gets in.
	turn chan struct{}

	mu      sync.Mutex
	window  float64
	running int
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
	return &pace{limits: &ownLimits{rate: rate.NewLimiter(limit, 1), maxCalls: int64(options.MaxCalls)}, most: most, window: most, turn: make(chan struct{}, 1)}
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
			p.wake()
			return !refused
		}
		select {
		case <-p.turn:
		case <-ctx.Done():
		}
	}
	return false
}

func (p *pace) leave() {
	p.mu.Lock()
	p.running, p.opened = p.running-1, true
	p.mu.Unlock()
	p.wake()
}

func (p *pace) wake() {
	select {
	case p.turn <- struct{}{}:
	default:
	}
}

func (p *pace) now() (epoch int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.epoch
}

func (p *pace) refuse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refused = true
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

// status says how many items may run at once, unless that is all that were asked for.
func (p *pace) status() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.window == p.most {
		return ""
	}
	return fmt.Sprintf("slowed to %d at once", int(p.window))
}
