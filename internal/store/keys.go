package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// Key is what is kept of an API key. The key itself is not.
type Key struct {
	Name string `json:"name"`
	Hash string `json:"-"`
	// Hint is the key's last few characters, to tell it from others.
	Hint string `json:"hint"`
	Grants
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
}

// Grants say what a key may do. Their JSON is the stored format.
type Grants struct {
	Scopes []string `json:"scopes"`
	// Configs are the ids of the configs that it may use. None means all.
	Configs []string `json:"configs,omitempty"`
	// Requests is how many it may make in each period of Seconds. Zero means any number.
	Requests int `json:"requests,omitempty"`
	Seconds  int `json:"seconds,omitempty"`
}

// AddKey stores a key, unless one that is not revoked has its name.
func (s *Store) AddKey(ctx context.Context, key Key) error {
	added, err := s.write(ctx).exec("INSERT INTO api_keys (hash, name, hint, grants, created_at) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		key.Hash, key.Name, key.Hint, asJSON{key.Grants}, key.Created.UnixMicro())
	if err == nil && added == 0 {
		return fmt.Errorf("a key named %q %w: revoke it, or choose another name", key.Name, ErrExists)
	}
	return err
}

// Keys returns every key, revoked ones too, oldest first.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	return collect(s.read(ctx), func(rows *sql.Rows, k *Key) error {
		return rows.Scan(&k.Hash, &k.Name, &k.Hint, asJSON{&k.Grants}, asTime{&k.Created}, asTime{&k.Revoked})
	}, "SELECT hash, name, hint, grants, created_at, revoked_at FROM api_keys ORDER BY created_at, name")
}

// RevokeKey revokes the key in use that has the given name, or returns [ErrNotFound].
func (s *Store) RevokeKey(ctx context.Context, name string) error {
	revoked, err := s.write(ctx).exec("UPDATE api_keys SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL", time.Now().UnixMicro(), storable(name))
	if err == nil && revoked == 0 {
		return ErrNotFound
	}
	return err
}
