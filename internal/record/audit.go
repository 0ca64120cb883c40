package record

import (
	"context"
	"net/http"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// auditQueueLength is reached only under "audit: best_effort", where no request waits for its record.
const auditQueueLength = 100_000

func (q *Request) audits() bool { return q.recorder != nil && !q.recorder.options.NoAudit }

// Audit returns once all that the rails have done so far is on disk. Its error is for the caller.
func (q *Request) Audit(ctx context.Context) error {
	if !q.audits() {
		return nil
	}
	q.submit()
	for ; len(q.pending) > 0; q.pending = q.pending[1:] {
		commit := q.pending[0]
		if commit == nil {
			return q.unrecorded()
		}
		select {
		case <-commit.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if commit.err != nil {
			return q.unrecorded()
		}
	}
	return nil
}

func (q *Request) unrecorded() error {
	failure := llm.Errorf(http.StatusServiceUnavailable, "audit_failed",
		"a rail acted on this request, and the audit record could not be stored; the cause is in Handrail's log")
	if q.paid {
		failure.Header = http.Header{"X-Should-Retry": {"false"}}
	}
	q.Trace.Status, q.Trace.Error = trace.Failed, failure.Message
	return failure
}

// submit queues a record of what the rails have done since the last one, if anything.
func (q *Request) submit() {
	t := q.Trace
	if t.Shadow { // nothing was done
		return
	}
	actions, entries := q.newActions(), q.newEntries()
	if decided := t.Status == trace.Modified || t.Status == trace.Blocked; actions == nil && entries == nil && (!decided || t.Status == q.status) {
		return
	}
	if q.status = t.Status; actions != nil && q.status == trace.Passed { // a retry, whose outcome is not yet known
		q.status = trace.Modified
	}
	record := &store.Audit{
		Time: time.Now().UTC(), TraceID: t.ID, Config: t.Config, Key: q.KeyName,
		Model: t.Model, Status: q.status, Rail: t.Rail, Actions: actions, Entries: entries,
	}
	var c cleaning
	c.add(&record.Model, longestName)
	for i := range actions {
		c.add(&actions[i].Label, longestName)
	}
	for i := range entries {
		c.add(&entries[i].Name, longestName)
		c.addAttributes(&entries[i].Attributes)
	}
	c.run(scrub.Rules{Keys: q.Keys}, nil)

	commit := q.recorder.audit.add(record, 1)
	if commit == nil {
		q.recorder.auditFailed.Add(1)
	}
	if !q.Guard.Config.AuditBestEffort {
		q.pending = append(q.pending, commit)
	}
}

func (q *Request) newActions() (actions []store.Action) {
	steps := q.Trace.Steps
	for i := range steps {
		s := &steps[i]
		if s.Kind != trace.RailStep || s.Action == "" || s.Action == string(check.Flag) {
			continue
		}
		if len(q.audited) <= i {
			q.audited = append(q.audited, make([]string, len(steps)-len(q.audited))...)
		}
		if q.audited[i] != s.Action {
			q.audited[i] = s.Action
			actions = append(actions, store.Action{
				Rail: s.Name, Check: s.Check, Stage: s.Stage, Action: s.Action, Label: s.Label, Score: finite(s.Score),
			})
		}
	}
	return actions
}

func (q *Request) newEntries() (entries []store.Entry) {
	for steps := q.Trace.Steps; q.entered < len(steps); q.entered++ {
		if s := &steps[q.entered]; s.Kind == trace.AuditStep {
			entries = append(entries, store.Entry{Name: s.Name, Attributes: s.Attributes})
		}
	}
	return entries
}

func (r *Recorder) writeAudit(records []*store.Audit) error {
	err := r.write(func(ctx context.Context) error { return r.store.AddAudit(ctx, records) })
	if err != nil {
		r.auditFailed.Add(int64(len(records)))
	} else {
		r.auditWritten.Add(int64(len(records)))
	}
	return err
}
