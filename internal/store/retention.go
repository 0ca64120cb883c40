package store

import (
	"context"
	"database/sql"
	"time"
)

// Retention says what to keep. A field that is zero sets no limit.
type Retention struct {
	TraceAge time.Duration
	// TraceBytes bounds the room that traces take. The oldest go first.
	TraceBytes int64
	// AuditAge is the only limit on audit records: they never make way for anything.
	AuditAge time.Duration
	// DialogAge is how long a conversation's state outlasts the turn that left it.
	DialogAge time.Duration
}

// TraceBytes estimates the room that traces take on disk.
func (s *Store) TraceBytes(ctx context.Context) (int64, error) { return traceBytes(s.read(ctx)) }

func traceBytes(db session) (size int64, err error) {
	err = db.row("SELECT value FROM totals WHERE name = 'trace_bytes'").Scan(&size)
	return size, err
}

// Prune deletes what is past the limits, a little at a time so that other writers get their turn.
// The room is used again, but a SQLite file does not shrink.
func (s *Store) Prune(ctx context.Context, keep Retention, now time.Time) error {
	for _, prune := range []func(session, Retention, time.Time) (bool, error){pruneTraces, pruneAudit, pruneDialogs, pruneRollups} {
		for more := true; more; {
			err := s.transact(ctx, func(tx session) (err error) {
				more, err = prune(tx, keep, now)
				return err
			})
			if err != nil {
				return err
			}
			if more { // another process can only try its luck at SQLite's lock
				time.Sleep(10 * time.Millisecond)
			}
		}
	}
	return nil
}

// pruneAtOnce bounds the bytes of traces that one transaction deletes.
const pruneAtOnce = 1 << 20

func pruneTraces(tx session, keep Retention, now time.Time) (more bool, err error) {
	if err := addTraceBytes(tx, 0); err != nil { // takes the lock that writers of traces share
		return false, err
	}
	total, err := traceBytes(tx)
	if err != nil {
		return false, err
	}
	type bundle struct {
		newest string
		size   int64
	}
	oldest, err := collect(tx, func(rows *sql.Rows, b *bundle) error { return rows.Scan(&b.newest, &b.size) },
		"SELECT newest, size FROM trace_bundles ORDER BY newest LIMIT 500")
	if err != nil {
		return false, err
	}
	var gone bundle
	for _, b := range oldest {
		expired := keep.TraceAge > 0 && b.newest < idFloor(now.Add(-keep.TraceAge))
		crowded := keep.TraceBytes > 0 && total-gone.size > keep.TraceBytes
		if !expired && !crowded || gone.size >= pruneAtOnce {
			break
		}
		gone = bundle{b.newest, gone.size + b.size}
	}
	if gone.newest == "" {
		return false, nil
	}
	for _, rows := range []string{"traces WHERE id", "trace_bundles WHERE newest", "trace_facets WHERE newest"} {
		if _, err := tx.exec("DELETE FROM "+rows+" <= ?", gone.newest); err != nil {
			return false, err
		}
	}
	return true, addTraceBytes(tx, -gone.size)
}

// pruneAudit looks only at the first records stored, which spares the table an index on time.
func pruneAudit(tx session, keep Retention, now time.Time) (more bool, err error) {
	if keep.AuditAge == 0 {
		return false, nil
	}
	deleted, err := tx.exec("DELETE FROM audit WHERE seq IN (SELECT seq FROM audit ORDER BY seq LIMIT 2000) AND at < ?", now.Add(-keep.AuditAge).UnixMicro())
	return deleted > 0, err
}

func pruneRollups(tx session, _ Retention, now time.Time) (more bool, err error) {
	for _, g := range grains {
		if _, err := tx.exec("DELETE FROM rollups WHERE seconds = ? AND at < ?", int64(g.length.Seconds()), now.Add(-g.keep-g.length).UnixMicro()); err != nil {
			return false, err
		}
	}
	return false, nil
}
