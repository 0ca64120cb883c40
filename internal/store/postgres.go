package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// migrationLock is the advisory lock under which one replica at a time migrates: "handrail" in ASCII.
const migrationLock = 0x68616e647261696c

// ParsePostgres reads a postgres:// URL. Its error never holds the password.
func ParsePostgres(location string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(location)
	// The parser's error quotes the URL. And a password with a bare / @ or ? in it can parse, with
	// its pieces as the host or the database, which errors would then name.
	if err != nil || misplacesPassword(location) {
		return nil, errors.New("the database URL cannot be read: write postgres://USER:PASSWORD@HOST:PORT/NAME?sslmode=MODE, " +
			"with any / @ ? # or % in its parts percent-encoded, and check the files that it names")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	return config, nil
}

func openPostgres(ctx context.Context, location string) (*Store, error) {
	config, err := ParsePostgres(location)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	db.SetConnMaxLifetime(30 * time.Second) // a session that began read-only, as during a failover, stays so
	s := &Store{
		reader: db, writer: db, dialect: goose.DialectPostgres,
		name: fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database),
	}
	return s.opened(s.migratePostgres(ctx))
}

func misplacesPassword(location string) bool {
	_, rest, _ := strings.Cut(location, "://")
	at := strings.LastIndex(rest, "@")
	return at >= 0 && strings.ContainsAny(rest[:at], "/?#@")
}

func (s *Store) migratePostgres(ctx context.Context) error {
	holder, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer holder.Rollback() //nolint:errcheck // it only releases the lock
	if _, err := holder.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1)", int64(migrationLock)); err != nil {
		return err
	}
	return s.migrate(ctx, "postgres")
}
