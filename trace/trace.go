// Package trace records what happened to one request: each rail's verdict and time, and each
// call to a model.
//
// A [Trace] travels in the request's context. Start one with [New] and [Into] to read it after
// a guarded call. Inside a check, [From] finds it and [Trace.Add] records a step of your own.
package trace

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/llm"
)

// Status is the outcome of a request.
type Status string

// The outcomes.
const (
	Passed   Status = "passed"
	Modified Status = "modified"
	Blocked  Status = "blocked"
	Failed   Status = "error"
)

// Trace is the record of one request. Read its fields only once the request has ended, or from
// the goroutine that reads the answer.
type Trace struct {
	// ID is 32 hexadecimal digits, as in W3C Trace Context, and sorts by time.
	ID       string        `json:"id"`
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
	Config   string        `json:"config_id"`
	Protocol string        `json:"protocol,omitempty"`
	Model    string        `json:"model,omitempty"`

	Status Status `json:"status"`
	// Rail names the rail that decided the status.
	Rail  string `json:"rail,omitempty"`
	Error string `json:"error,omitempty"`
	// Shadow says that Status is what would have happened: the traffic went through untouched.
	Shadow bool `json:"shadow,omitempty"`
	// Unread names what no check could read, such as images or a stored conversation.
	Unread []string `json:"unread,omitempty"`
	// Usage adds up every model call. Retries counts the times the model was asked again.
	Usage   llm.Usage `json:"usage"`
	Retries int       `json:"retries,omitempty"`
	Steps   []Step    `json:"steps"`

	// Sources are the passages of the config's own documents that the model was given. They are not stored.
	Sources []Source `json:"-"`
	// Exchange is filled in only if it is not nil when the request starts.
	Exchange *Exchange `json:"-"`
	// Explanation is filled in likewise, and then each model and action step gets its Detail too.
	Explanation *Explanation `json:"-"`

	mu sync.Mutex
	// later gives the trace of work that goes on after the request.
	later <-chan *Trace
	// abandon ends that work early.
	abandon func()
}

// Exchange is the traffic on both sides of the guard. It holds personal data and the caller's
// headers, so it must be cleaned before it is stored.
type Exchange struct {
	Received  *llm.Request // from the caller
	Forwarded *llm.Request // to the model; nil if the request never got there
	Answered  *llm.Reply   // by the model, the last time it was asked
	Returned  *llm.Reply   // to the caller
}

// StepKind says what a step records.
type StepKind string

// The kinds of step.
const (
	RailStep   StepKind = "rail"
	ModelStep  StepKind = "model"
	ActionStep StepKind = "action"
	CustomStep StepKind = "custom"
	// AuditStep is an entry that a rail's check made for the audit record, in its Attributes.
	AuditStep StepKind = "audit"
)

// Step is a piece of work. All the runs of one rail at one stage share a step.
type Step struct {
	Kind StepKind `json:"kind"`
	// Name is the rail's, the model's type, or that of the action which a flow executed.
	Name string `json:"name"`
	// Offset is when the work began, counted from the start of the trace.
	Offset   time.Duration `json:"offset_ns"`
	Duration time.Duration `json:"duration_ns"`
	Error    string        `json:"error,omitempty"`
	// Async says that the work was done after the answer had gone.
	Async bool `json:"async,omitempty"`

	Check string `json:"check,omitempty"`
	Stage string `json:"stage,omitempty"`
	// Runs counts the texts that the check read, and Cached those whose verdict was known.
	Runs   int `json:"runs,omitempty"`
	Cached int `json:"cached,omitempty"`
	// Score, Label and Reason are those of the worst result. Action is what was done about it.
	Hit    bool    `json:"hit,omitempty"`
	Score  float64 `json:"score"`
	Label  string  `json:"label,omitempty"`
	Reason string  `json:"reason,omitempty"`
	Action string  `json:"action,omitempty"`

	Model string    `json:"model,omitempty"`
	Usage llm.Usage `json:"usage,omitzero"`

	// Rail and Task say what a model was called, or an action executed, for.
	Rail string `json:"rail,omitempty"`
	Task string `json:"task,omitempty"`
	// Detail is set only if the trace has an Explanation.
	Detail *Detail `json:"-"`

	// Attributes are a custom step's own, or an audit step's entry.
	Attributes map[string]any `json:"attributes,omitempty"`
}

// New starts a trace.
func New() *Trace {
	now := time.Now()
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16|rand.Uint64()>>48)
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	return &Trace{ID: hex.EncodeToString(id[:]), Start: now, Status: Passed}
}

type contextKey struct{}

// Into returns a context that carries t.
func Into(ctx context.Context, t *Trace) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

// From returns the context's trace, or nil.
func From(ctx context.Context) *Trace {
	t, _ := ctx.Value(contextKey{}).(*Trace)
	return t
}

// Add records a step that began at the given time and, unless it has a Duration, ends now. It
// is safe for concurrent use, and does nothing on a nil trace.
func (t *Trace) Add(began time.Time, step Step) {
	if t == nil {
		return
	}
	if step.Offset = began.Sub(t.Start); step.Duration == 0 {
		step.Duration = time.Since(began)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Usage.Input += step.Usage.Input
	t.Usage.Output += step.Usage.Output
	if step.Kind == RailStep {
		for i := range t.Steps {
			if s := &t.Steps[i]; s.Kind == RailStep && s.Name == step.Name && s.Stage == step.Stage {
				s.merge(&step)
				return
			}
		}
	}
	if t.Steps == nil {
		t.Steps = make([]Step, 0, 8) // steps are large, so growing the list is costly
	}
	t.Steps = append(t.Steps, step)
}

func (s *Step) merge(next *Step) {
	s.Duration += next.Duration
	s.Runs += next.Runs
	s.Cached += next.Cached
	if s.Error == "" {
		s.Error = next.Error
	}
	// Among hits the later wins a tie, since it is the last one that ends a request.
	if next.Hit && (!s.Hit || next.Score >= s.Score) || !s.Hit && next.Score > s.Score {
		s.Hit, s.Score, s.Label, s.Reason = next.Hit, next.Score, next.Label, next.Reason
	}
	if next.Action != "" {
		s.Action = next.Action
	}
}

// Follow notes that work goes on after the request, and will send its own trace when done or abandoned.
func (t *Trace) Follow(later <-chan *Trace, abandon func()) { t.later, t.abandon = later, abandon }

// Pending reports whether async rails have results that [Trace.Wait] has yet to collect.
func (t *Trace) Pending() bool { return t.later != nil }

// Wait adds the steps of async rails, once they have finished. Call it after the request has ended.
// If ctx ends first they are cut off, and their steps say so.
func (t *Trace) Wait(ctx context.Context) {
	if t.later == nil {
		return
	}
	defer context.AfterFunc(ctx, t.abandon)()
	later := <-t.later
	t.later = nil
	for _, step := range later.Steps {
		step.Async = true
		t.Add(later.Start.Add(step.Offset), step)
	}
}

// NoteUnread records something that no check could read.
func (t *Trace) NoteUnread(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	const most = 32 // the names come from the caller
	if len(t.Unread) < most && !slices.Contains(t.Unread, what) {
		t.Unread = append(t.Unread, what)
	}
}
