package store

import (
	"context"
	"database/sql"
	"iter"
	"math"
	"time"

	"github.com/handrail-llm/handrail/trace"
)

// Audit records that rails blocked or edited a request or its answer. It holds none of their text.
// A request has more than one if rails act again after the first is stored.
type Audit struct {
	Time    time.Time `json:"time"`
	TraceID string    `json:"trace_id"`
	Config  string    `json:"config_id"`
	// Key is the name of the caller's API key.
	Key   string `json:"key,omitempty"`
	Model string `json:"model,omitempty"`
	// Status and Rail are the request's at that moment.
	Status  trace.Status `json:"status"`
	Rail    string       `json:"rail,omitempty"`
	Actions []Action     `json:"actions,omitempty"`
	Entries []Entry      `json:"entries,omitempty"`
}

// Entry is something that a check asked to have on record.
type Entry struct {
	Name       string         `json:"name"`
	Attributes map[string]any `json:"attributes,omitempty"`
}

// Action is what one rail did.
type Action struct {
	Rail   string  `json:"rail"`
	Check  string  `json:"check,omitempty"`
	Stage  string  `json:"stage,omitempty"`
	Action string  `json:"action"`
	Label  string  `json:"label,omitempty"`
	Score  float64 `json:"score"`
}

// AddAudit stores audit records: all of them, or none. They are on disk when it returns.
func (s *Store) AddAudit(ctx context.Context, records []*Audit) error {
	values := make([]any, 0, 2*len(records))
	for _, r := range records {
		values = append(values, r.Time.UnixMicro(), asJSON{r})
	}
	insert := func(db session) error { return db.insert("audit", []string{"at", "record"}, values, "") }
	if len(records) <= rowsPerInsert { // one statement is a transaction already
		return s.kept(insert(s.write(ctx)))
	}
	return s.transact(ctx, insert)
}

// Audit yields the audit records from one time up to another, in the order in which they were
// stored. A zero time sets no bound. An error is the last thing yielded.
func (s *Store) Audit(ctx context.Context, from, to time.Time) iter.Seq2[*Audit, error] {
	end := int64(math.MaxInt64)
	if !to.IsZero() {
		end = to.UnixMicro()
	}
	return func(yield func(*Audit, error) bool) {
		// Reading by pages holds no snapshot open while a slow reader takes them.
		for last := int64(0); ; {
			page, err := collect(s.read(ctx), func(rows *sql.Rows, r *Audit) error { return rows.Scan(&last, asJSON{r}) },
				"SELECT seq, record FROM audit WHERE seq > ? AND at >= ? AND at < ? ORDER BY seq LIMIT 1000", last, from.UnixMicro(), end)
			if err != nil {
				yield(nil, err)
			}
			for i := range page {
				if !yield(&page[i], nil) {
					return
				}
			}
			if len(page) == 0 {
				return
			}
		}
	}
}
