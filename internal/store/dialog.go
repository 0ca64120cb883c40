package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Dialog returns what a conversation's last turn left under an id, or nil. The store cannot read it.
func (s *Store) Dialog(ctx context.Context, id string) (value []byte, err error) {
	err = s.read(ctx).row("SELECT value FROM dialogs WHERE id = ?", id).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return value, err
}

// SetDialog stores a conversation's state, in place of any under the same id.
func (s *Store) SetDialog(ctx context.Context, id string, value []byte) error {
	_, err := s.write(ctx).exec("INSERT INTO dialogs (id, at, value) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET at = excluded.at, value = excluded.value",
		id, time.Now().UnixMicro(), value)
	return s.kept(err)
}

func pruneDialogs(tx session, keep Retention, now time.Time) (more bool, err error) {
	if keep.DialogAge == 0 {
		return false, nil
	}
	deleted, err := tx.exec("DELETE FROM dialogs WHERE id IN (SELECT id FROM dialogs WHERE at < ? LIMIT 500)", now.Add(-keep.DialogAge).UnixMicro())
	return deleted > 0, err
}
