// Package record keeps the record of live traffic in the store.
//
// Traces are cleaned and written in batches, away from the request, and are dropped and counted if
// the store cannot keep up (traces.go). Audit records are different: a reply waits until its own is
// on disk, and those that wait together share one commit (audit.go). [Request] ties both to a request.
package record

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
)

// Content says how much of a request's text its trace keeps. Credentials are never kept.
type Content string

// The choices of content.
const (
	Clean Content = "clean" // the text, less personal data
	Full  Content = "full"  // the text
	None  Content = "none"  // no text, nor the reasons and attributes that could quote it
)

// Options set up a recorder. The zero value records everything, cleaned, and keeps it for ever.
type Options struct {
	NoTraces, NoAudit bool
	Content           Content
	Retention         store.Retention
	Log               *slog.Logger
}

const (
	// writeTimeout is how long the store may take over one write before it counts as lost.
	writeTimeout  = 5 * time.Second
	probeInterval = 2 * time.Second
	pruneInterval = 10 * time.Second
)

// Recorder writes to a store until it is closed. It is safe for concurrent use.
type Recorder struct {
	store   *store.Store
	options Options
	traces  *queue[*Request]
	audit   *queue[*store.Audit]

	tracesWritten, tracesDropped, auditWritten, auditFailed, traceBytes atomic.Int64
	// fault is the last failure of the store, until a later probe succeeds.
	fault atomic.Pointer[fault]

	stop    context.CancelFunc
	running sync.WaitGroup
}

type fault struct {
	err error
	at  time.Time
}

// New starts a recorder. It also watches the store's health, and prunes it.
func New(s *store.Store, options Options) *Recorder {
	options.Content, options.Log = cmp.Or(options.Content, Clean), cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	r := &Recorder{store: s, options: options, traces: newQueue[*Request](traceQueueBytes), audit: newQueue[*store.Audit](auditQueueLength)}
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	r.running.Go(func() { r.traces.drain(traceLinger, r.writeTraces) })
	r.running.Go(func() { r.audit.drain(0, r.writeAudit) })
	r.running.Go(func() { every(ctx, probeInterval, r.probe) })
	r.running.Go(func() { every(ctx, pruneInterval, r.prune) })
	return r
}

// Close writes all that is waiting, and returns the final counts. The store stays open.
func (r *Recorder) Close() Counts {
	r.stop()
	r.traces.close()
	r.audit.close()
	r.running.Wait()
	return r.Counts()
}

// Counts say what a recorder has done since it started.
type Counts struct {
	TracesWritten, TracesDropped, TracesWaiting int64
	AuditWritten, AuditFailed                   int64
	// TraceBytes is the room that all stored traces took when they were last pruned.
	TraceBytes int64
}

// Counts returns the counts so far.
func (r *Recorder) Counts() Counts {
	return Counts{
		TracesWritten: r.tracesWritten.Load(), TracesDropped: r.tracesDropped.Load(), TracesWaiting: r.traces.length.Load(),
		AuditWritten: r.auditWritten.Load(), AuditFailed: r.auditFailed.Load(), TraceBytes: r.traceBytes.Load(),
	}
}

// Err says why the store is not taking writes, or is nil if it is.
func (r *Recorder) Err() error {
	if f := r.fault.Load(); f != nil {
		return f.err
	}
	return nil
}

// write makes one write to the store, and notes a failure. Only the first of a run is logged.
func (r *Recorder) write(write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	err := write(ctx)
	if err != nil && r.fault.Swap(&fault{err, time.Now()}) == nil {
		r.options.Log.Error("the database is not taking writes", "database", r.store.String(), "error", err)
	}
	return err
}

func (r *Recorder) probe(context.Context) {
	// A disk that is all but full takes some writes and not others, so a fault must also be old.
	if r.write(r.store.Probe) != nil {
		return
	}
	if f := r.fault.Load(); f != nil && time.Since(f.at) > probeInterval/2 && r.fault.CompareAndSwap(f, nil) {
		r.options.Log.Info("the database is taking writes again", "database", r.store.String())
	}
}

func (r *Recorder) prune(ctx context.Context) {
	err := r.store.Prune(ctx, r.options.Retention, time.Now())
	if err != nil && ctx.Err() == nil && r.Err() == nil {
		r.options.Log.Warn("old records could not be deleted", "error", err)
	}
	if size, err := r.store.TraceBytes(ctx); err == nil {
		r.traceBytes.Store(size)
	}
}

func every(ctx context.Context, interval time.Duration, work func(context.Context)) {
	for ctx.Err() == nil {
		work(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}
