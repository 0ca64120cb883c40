package store

import (
	"context"
	"database/sql"
	"time"
)

// keptRuns is how many of the newest runs are listed.
const keptRuns = 500

// Run is the entry of a scan, a scoring or another long job.
type Run struct {
	ID      string
	Started time.Time
	// Folder is on the machine where it ran. Outline is JSON.
	Folder  string
	Outline []byte
}

// SetRun lists a run, in place of any with the same id, and forgets the oldest.
func (s *Store) SetRun(ctx context.Context, r Run) error {
	return s.transact(ctx, func(tx session) error {
		_, err := tx.exec("INSERT INTO runs (id, started, folder, outline) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET folder = excluded.folder, outline = excluded.outline",
			r.ID, r.Started.UnixMicro(), r.Folder, string(r.Outline))
		if err == nil {
			_, err = tx.exec("DELETE FROM runs WHERE started <= (SELECT started FROM runs ORDER BY started DESC LIMIT 1 OFFSET ?)", keptRuns)
		}
		return err
	})
}

// Runs returns the runs, newest first.
func (s *Store) Runs(ctx context.Context) ([]Run, error) {
	return collect(s.read(ctx), scanRun, "SELECT id, started, folder, outline FROM runs ORDER BY started DESC")
}

// Run returns one run, or [ErrNotFound].
func (s *Store) Run(ctx context.Context, id string) (Run, error) {
	found, err := collect(s.read(ctx), scanRun, "SELECT id, started, folder, outline FROM runs WHERE id = ?", id)
	if err == nil && len(found) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		return Run{}, err
	}
	return found[0], nil
}

func scanRun(rows *sql.Rows, r *Run) error {
	var started int64
	err := rows.Scan(&r.ID, &started, &r.Folder, &r.Outline)
	r.Started = time.UnixMicro(started).UTC()
	return err
}
