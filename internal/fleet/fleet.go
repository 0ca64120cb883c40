// Package fleet spreads runs over machines, through Postgres and River.
//
// The command that starts a run is its coordinator ([Fleet.Dispatch]). It posts the run's terms,
// keeps a few seconds' worth of items in the database, and moves their records to the run's folder.
// Each batch of items is a River job, in a queue that is the posting's own. A worker ([Fleet.Work])
// rebuilds the job from the terms and only then takes from that queue, so one that lacks a key or
// a file holds nothing up.
//
// An item is recorded exactly once because its row takes one record only, and is deleted only once
// that record is on the coordinator's disk. Every step can be repeated, so all ride out a restart
// of the database. Workers say twice a second which jobs they hold, and the coordinator frees a job
// that no one has claimed for a [lease]; River's own rescue has to outwait the longest job.
package fleet

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/handrail-llm/handrail/internal/store"
)

const (
	beat = 500 * time.Millisecond
	// lease is how long a worker or a coordinator may be silent before it is taken for dead.
	lease = 10 * time.Second
	// queryTimeout ends a query whose connection has died without a word.
	queryTimeout = 30 * time.Second
	// connections is the most that one process opens.
	connections = 6
)

// Fleet is the database through which coordinators and workers meet.
type Fleet struct {
	pool *pgxpool.Pool
	name string
	// version must be the same at both ends, or a report could mix two versions' verdicts.
	version string
}

// Open connects to Postgres, and brings the fleet's tables up to date.
func Open(ctx context.Context, location, version string) (*Fleet, error) {
	if !strings.HasPrefix(location, "postgres://") && !strings.HasPrefix(location, "postgresql://") {
		return nil, errors.New("workers are reached through Postgres; give --database postgres://USER@HOST/NAME, or set HANDRAIL_DATABASE")
	}
	connection, err := store.ParsePostgres(location)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig("")
	if err != nil {
		return nil, err
	}
	config.ConnConfig, config.MaxConns = connection, connections
	// The tables fill and empty faster than they are analysed, so a cached plan is soon a bad one.
	config.ConnConfig.RuntimeParams["plan_cache_mode"] = "force_custom_plan"
	f := &Fleet{version: version, name: fmt.Sprintf("postgres://%s:%d/%s", connection.Host, connection.Port, connection.Database)}
	if f.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	if err := f.migrate(ctx); err != nil {
		f.Close()
		return nil, fmt.Errorf("open the database %s: %w", f, err)
	}
	return f, nil
}

// String names the database, without its password.
func (f *Fleet) String() string { return f.name }

// Close closes the connections.
func (f *Fleet) Close() { f.pool.Close() }

//go:embed migrations
var migrations embed.FS

// migrate makes tables apart from package store's, so that a gateway's database has none of River's.
func (f *Fleet) migrate(ctx context.Context) error {
	const lock = 0x666c656574 // "fleet" in ASCII
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(f.pool)
	defer db.Close()
	own, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithTableName("handrail_fleet_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	rivers, err := rivermigrate.New(riverpgxv5.New(f.pool), &rivermigrate.Config{Logger: silent})
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, f.pool, func(holder pgx.Tx) error {
		if _, err := holder.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", int64(lock)); err != nil {
			return err
		}
		if stored, known, err := own.GetVersions(ctx); err != nil {
			return err
		} else if stored > known {
			return errors.New("a newer Handrail has used it: upgrade Handrail, or name another database")
		}
		if _, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
			return err
		}
		_, err := own.Up(ctx)
		return err
	})
}

// silent is River's log. What it would say, that the database is away, is said once by [persist].
var silent = slog.New(slog.DiscardHandler)

// batch is a River job: the items of a posting that are numbered from First to Last.
type batch struct {
	Posting string `json:"posting"`
	First   int    `json:"first"`
	Last    int    `json:"last"`
}

func (batch) Kind() string { return "handrail_batch" }

// persist repeats a step until it works or the context ends. failed, if not nil, hears of each
// failure and how long it has lasted, and ends the trying by returning an error.
func persist(ctx context.Context, step func(context.Context) error, failed func(error, time.Duration) error) error {
	for start := time.Now(); ; {
		bounded, cancel := context.WithTimeout(ctx, queryTimeout)
		err := step(bounded)
		cancel()
		if err == nil {
			return nil
		}
		if failed != nil && ctx.Err() == nil {
			if err := failed(err, time.Since(start)); err != nil {
				return err
			}
		}
		if err := pause(ctx, beat); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// outlast returns a context that ends some time after its parent, for work that must be finished.
func outlast(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, func() { stop(); cancel() }
}

// rows returns a query's rows, each as a struct whose fields are in the order of its columns.
func rows[T any](ctx context.Context, f *Fleet, query string, args ...any) ([]T, error) {
	found, _ := f.pool.Query(ctx, query, args...) // collecting returns its error
	return pgx.CollectRows(found, pgx.RowToStructByPos[T])
}

func (f *Fleet) exec(ctx context.Context, query string, args ...any) error {
	_, err := f.pool.Exec(ctx, query, args...)
	return err
}

// remove deletes all that the given postings have in the database.
func (f *Fleet) remove(ctx context.Context, postings ...string) error {
	return f.exec(ctx, `WITH items AS (DELETE FROM posted_items WHERE posting = ANY($1)),
		jobs AS (DELETE FROM river_job WHERE queue = ANY($1)), queues AS (DELETE FROM river_queue WHERE name = ANY($1))
		DELETE FROM postings WHERE id = ANY($1)`, postings)
}
