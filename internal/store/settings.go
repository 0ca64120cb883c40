package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
)

// MaskKey returns the key from which placeholders are made. The first to ask makes it, and every
// process that shares the database gets the same.
func (s *Store) MaskKey(ctx context.Context) ([]byte, error) {
	var key []byte
	const query = "SELECT value FROM settings WHERE name = 'mask_key'"
	if err := s.read(ctx).row(query).Scan(&key); !errors.Is(err, sql.ErrNoRows) {
		return key, err
	}
	db := s.write(ctx)
	if _, err := db.exec("INSERT INTO settings (name, value) VALUES ('mask_key', ?) ON CONFLICT DO NOTHING", rand.Text()+rand.Text()); err != nil {
		return nil, err
	}
	err := db.row(query).Scan(&key)
	return key, err
}

// Probe reports whether the database takes writes, by making one that is larger than an audit record.
func (s *Store) Probe(ctx context.Context) error {
	_, err := s.write(ctx).exec("INSERT INTO settings (name, value) VALUES ('probe', ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
		strings.Repeat(rand.Text(), 400))
	return s.kept(err)
}
