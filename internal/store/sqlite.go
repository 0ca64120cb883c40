package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

// The writer syncs each commit, since an audit record must outlast a power cut. It takes the write
// lock as a transaction begins: one that asked midway would fail rather than wait.
const (
	writerOptions = "_busy_timeout=10000&_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_pragma=journal_size_limit(67108864)"
	readerOptions = "_busy_timeout=10000&_pragma=query_only(1)"
)

func openSQLite(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	unlock, err := prepareFile(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w; set HANDRAIL_HOME to a folder that can be written, or give --database", err)
	}
	defer unlock()

	_, _ = sqlite.Fdatasync(true) // as durable and quicker; a system that lacks it keeps fsync
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	s := &Store{dialect: goose.DialectSQLite3, name: path}
	if s.file, err = os.Stat(path); err != nil {
		return nil, err
	}
	if s.writer, err = sql.Open("sqlite", address.String()+"?"+writerOptions); err != nil {
		return nil, err
	}
	if s.reader, err = sql.Open("sqlite", address.String()+"?"+readerOptions); err != nil {
		return nil, err
	}
	s.writer.SetMaxOpenConns(1)
	s.reader.SetMaxOpenConns(4)
	return s.opened(s.migrate(ctx, "sqlite"))
}

// prepareFile makes a file that only its owner can read, and keeps other processes from setting
// it up at the same time. SQLite gives its journal the same mode.
func prepareFile(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	unlock = func() { _ = lock.Close() }
	// An existing file is never opened here: closing it would drop this process's SQLite locks.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// kept passes on the outcome of a write, unless the file has gone: SQLite goes on writing to one
// that has been deleted or replaced, and all that it writes there is lost.
func (s *Store) kept(err error) error {
	if err != nil || s.file == nil {
		return err
	}
	if now, err := os.Stat(s.name); err != nil || !os.SameFile(s.file, now) {
		return fmt.Errorf("the file %s has been deleted or replaced; restart Handrail", s)
	}
	return nil
}
