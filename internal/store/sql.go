package store

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"github.com/pressly/goose/v3"
)

// session runs queries on a pool or in a transaction.
type session struct {
	ctx context.Context
	on  interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
	dialect goose.Dialect
}

func (s *Store) read(ctx context.Context) session  { return session{ctx, s.reader, s.dialect} }
func (s *Store) write(ctx context.Context) session { return session{ctx, s.writer, s.dialect} }

func (s *Store) transact(ctx context.Context, work func(session) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := work(session{ctx, tx, s.dialect}); err != nil {
		return err
	}
	return s.kept(tx.Commit())
}

// numbered turns each ? into $1, $2 and so on for Postgres.
func (s session) numbered(query string) string {
	if s.dialect != goose.DialectPostgres {
		return query
	}
	pieces := strings.Split(query, "?")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = "$" + strconv.Itoa(i) + pieces[i]
	}
	return strings.Join(pieces, "")
}

// exec returns the number of rows changed.
func (s session) exec(query string, args ...any) (int64, error) {
	result, err := s.on.ExecContext(s.ctx, s.numbered(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s session) row(query string, args ...any) *sql.Row {
	return s.on.QueryRowContext(s.ctx, s.numbered(query), args...)
}

// collect returns what scan makes of each row of a query.
func collect[T any](s session, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := s.on.QueryContext(s.ctx, s.numbered(query), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := scan(rows, &one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// rowsPerInsert keeps a statement far below either database's limit on parameters.
const rowsPerInsert = 256

// insert adds many rows in few statements. The values run row after row.
func (s session) insert(table string, columns []string, values []any, onConflict string) error {
	row := ",(?" + strings.Repeat(",?", len(columns)-1) + ")"
	for some := range slices.Chunk(values, rowsPerInsert*len(columns)) {
		rows := strings.Repeat(row, len(some)/len(columns))[1:]
		if _, err := s.exec("INSERT INTO "+table+" ("+strings.Join(columns, ",")+") VALUES "+rows+" "+onConflict, some...); err != nil {
			return err
		}
	}
	return nil
}

// storable makes a string fit a text column: Postgres refuses NUL and broken UTF-8.
func storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
