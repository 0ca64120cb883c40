// Package store keeps Handrail's state in one SQLite file, or in Postgres: traces, the roll-ups
// behind charts, audit records, API keys and settings.
//
// Whatever a version stores, every later version opens. So a released migration is never edited,
// and stored JSON only ever gains keys. cli/servetest/testdata holds each release's database.
//
// Queries are written once, with ? for parameters, in the SQL that both databases share. Only
// opening (sqlite.go, postgres.go) and the migrations differ.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/pressly/goose/v3"
)

var (
	// ErrNotFound says that nothing has the given id or name.
	ErrNotFound = errors.New("not found")
	// ErrExists says that a name is taken.
	ErrExists = errors.New("exists already")
)

// Store is an open database. It is safe for concurrent use, also by several processes.
type Store struct {
	// SQLite takes one writer at a time, so its writers queue for one connection.
	reader, writer *sql.DB
	dialect        goose.Dialect
	name           string
	// file is the SQLite file as it was opened.
	file fs.FileInfo
}

// Home is the folder of Handrail's own files: HANDRAIL_HOME, or else one in the user's data folder.
func Home() string {
	if home := os.Getenv("HANDRAIL_HOME"); home != "" {
		return home
	}
	return filepath.Join(xdg.DataHome, "handrail")
}

// Open opens a database and brings its schema up to date. The location is a postgres:// URL or the
// path of a SQLite file, which is made if need be. If empty, it is handrail.db in [Home].
func Open(ctx context.Context, location string) (*Store, error) {
	switch {
	case location == "":
		return openSQLite(ctx, filepath.Join(Home(), "handrail.db"))
	case strings.HasPrefix(location, "postgres://"), strings.HasPrefix(location, "postgresql://"):
		return openPostgres(ctx, location)
	case strings.Contains(location, "://"), strings.Contains(location, "password="):
		// The location is left out of the message, since it may hold a password.
		return nil, errors.New("the database must be a postgres:// URL or the path of a SQLite file")
	}
	return openSQLite(ctx, location)
}

// String names the database, without its password.
func (s *Store) String() string { return s.name }

// Close waits for running queries and closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

//go:embed migrations
var migrations embed.FS

// migrate must be called under a lock that other processes respect.
func (s *Store) migrate(ctx context.Context, folder string) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.dialect, s.writer, files,
		goose.WithTableName("handrail_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("a newer Handrail wrote it (schema %d; this one knows up to %d): upgrade Handrail, or name another database", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// opened finishes opening, given the outcome of the migrations.
func (s *Store) opened(err error) (*Store, error) {
	if err != nil {
		_ = s.Close() // the first error says more
		return nil, fmt.Errorf("open the database %s: %w", s, err)
	}
	return s, nil
}
