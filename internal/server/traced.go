package server

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/record"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/telemetry"
	"github.com/handrail-llm/handrail/trace"
)

// traced is a request that goes through a guard.
type traced struct {
	record.Request
	span *telemetry.Span
}

// begin starts a request's trace, and returns the context to guard it in. [Server.finish] must follow.
func (s *Server) begin(w http.ResponseWriter, r *http.Request, app *assemble.App) (context.Context, *traced) {
	s.open.Add(1)
	q := &traced{Request: record.Request{Trace: trace.New(), Guard: app.Guard, KeyName: access.From(r.Context()).Name}}
	if key := provider.CallerKey(r.Header); key != "" {
		q.Keys = append(q.Keys, key)
	}
	if app.Upstream != nil {
		for _, connection := range app.Upstream.Connections {
			if connection.Key != "" {
				q.Keys = append(q.Keys, connection.Key)
			}
		}
	}
	w.Header()["X-Handrail-Trace-Id"] = []string{q.Trace.ID}
	q.span = s.options.Tracer.Start(r, q.Trace)
	return s.options.Recorder.Begin(r.Context(), &q.Request), q
}

// finish publishes a trace, at once or when its async rails have finished.
func (s *Server) finish(ctx context.Context, q *traced) {
	if !q.Trace.Pending() {
		s.publish(ctx, q)
		return
	}
	go func() {
		q.Trace.Wait(s.monitoring)
		s.publish(context.WithoutCancel(ctx), q)
	}()
}

// publish gives a trace to all that read it. The recorder is last, since it changes the trace.
func (s *Server) publish(ctx context.Context, q *traced) {
	defer s.open.Add(-1)
	rules := scrub.Rules{Keys: q.Keys}
	s.logOutcome(ctx, q, rules)
	s.options.Metrics.CountTrace(q.Trace)
	q.span.End(q.Trace, rules)
	q.End()
}

// awaitTraced waits until every trace has been published, or ctx ends.
func (s *Server) awaitTraced(ctx context.Context) {
	for s.open.Load() > 0 && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

func (s *Server) logOutcome(ctx context.Context, q *traced, rules scrub.Rules) {
	t, log, explained := q.Trace, s.options.Log, false
	for i := range t.Steps {
		if step := &t.Steps[i]; step.Kind == trace.RailStep && step.Error != "" && ctx.Err() == nil {
			log.Warn("a check failed", "trace_id", t.ID, "config", t.Config, "rail", step.Name, "stage", step.Stage, "error", rules.Text(step.Error))
			explained = explained || step.Name == t.Rail
		}
	}
	if t.Status == trace.Failed && !explained && ctx.Err() == nil {
		log.Warn("a request failed", "trace_id", t.ID, "config", t.Config, "error", rules.Text(t.Error))
	}
	if log.Enabled(ctx, slog.LevelDebug) {
		log.Debug("a request finished", "trace_id", t.ID, "config", t.Config, "key_name", q.KeyName, "status", t.Status, "rail", t.Rail, "duration", t.Duration)
	}
}
