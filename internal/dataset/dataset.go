// Package dataset is the one reader of tables: JSON Lines, JSON, CSV and TSV.
//
// The caller names the columns that it needs in a [Spec], and ranges over [Read]. The format is
// told from the content, except that a .txt file may be lines with no header.
//
// Faults come at two levels: one that spoils a row is in [Row.Err] and reading goes on, and one
// that spoils the table is the sequence's error and ends it. JSON Lines and CSV are streamed; a
// JSON document is read whole.
package dataset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
)

// The limits, in bytes.
const (
	MaxRow      = 64 << 20
	MaxDocument = 256 << 20
)

// patience is how many rows may all lack a column before the table is taken not to have it.
const patience = 100

// Spec says what to read from a table. The column "id" is always read, and need not be listed.
type Spec struct {
	Columns []Column
	// Mapping is the user's --columns: from the name of a column to the table's name for it.
	Mapping map[string]string
	// Warn, if set, is told of what was read in a way that the user may not expect, such as
	// lines skipped above the header.
	Warn func(error)
	// AllFields keeps every column, for [Row.Fields].
	AllFields bool
}

// Column is a column that the caller needs. Names match in any letter case, and with a
// space or a hyphen for an underscore.
type Column struct {
	Name string
	// Aliases are tried in order if the table has no column of that name.
	Aliases  []string
	Optional bool
}

// Error is a fault at a line of a table, or in the whole of it if Line is 0.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Read returns the rows of the file at path. A table with no rows is an error.
func Read(path string, spec Spec) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(Row{}, cannotRead(path, err))
			return
		}
		defer file.Close()
		ReadFrom(path, file, spec)(yield)
	}
}

// ReadFrom is [Read] for a stream, which errors call name. A row of JSON Lines is given as soon
// as its line has arrived.
func ReadFrom(name string, r io.Reader, spec Spec) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		columns, err := newColumns(spec)
		if err != nil {
			yield(Row{}, err)
			return
		}
		t := &table{name: name, columns: columns, lines: newLines(r), warn: spec.Warn, allFields: spec.AllFields, yield: yield}
		if err := t.finish(t.read()); err != nil && !t.stopped {
			yield(Row{}, err)
		}
	}
}

func cannotRead(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: name, Err: fmt.Errorf("cannot read the table: %w", err)}
}

// A table is one reading of a file.
type table struct {
	name    string
	columns columns
	lines   *lines
	warn    func(error)
	yield   func(Row, error) bool

	allFields bool

	rows int
	// held are the bad rows that the table starts with, until it is plain whether it has good ones.
	held             []Row
	started, stopped bool
	// unmet has a fault for each optional column that the user mapped and no row has had.
	unmet []error
}

func (t *table) errorf(line int, format string, args ...any) error {
	return &Error{t.name, line, fmt.Errorf(format, args...)}
}

func (t *table) warnf(line int, format string, args ...any) {
	if t.warn != nil {
		t.warn(t.errorf(line, format, args...))
	}
}

// signatures are how files that are not text start.
var signatures = []struct{ prefix, cure string }{
	{"PK\x03\x04", "this is a workbook (.xlsx) or a zip archive; save the sheet as CSV (UTF-8)"},
	{"\xd0\xcf\x11\xe0", "this is a workbook (.xls); save the sheet as CSV (UTF-8)"},
	{"PAR1\x15", "this is a Parquet file; export it as JSON Lines or CSV"},
	{"\x1f\x8b", "this file is compressed; unpack it with gunzip"},
}

func (t *table) read() error {
	t.lines.limit = MaxDocument // a whole document may be on one line
	first, ok := t.lines.nextFilled()
	t.lines.limit = MaxRow
	if !ok {
		return t.errorf(0, "the table is empty")
	}
	for _, s := range signatures {
		if strings.HasPrefix(first.text, s.prefix) {
			return t.errorf(0, "%s", s.cure)
		}
	}
	switch {
	case first.tooLong:
		return t.tooLarge()
	case strings.Contains(first.text, "\x00"):
		return t.errorf(first.number, "this is not UTF-8 text; save the table as CSV or JSON Lines, in UTF-8")
	case t.startsJSONLines(first):
		t.lines.unread(first)
		t.readJSONLines()
		return nil
	case jsonStart.MatchString(first.text):
		return t.readDocument(first)
	}
	t.lines.unread(first)
	return t.readCSV()
}

// emit passes a row on, and reports whether to go on reading.
func (t *table) emit(row Row) bool {
	t.rows++
	row.Number, row.file, row.columns = t.rows, t.name, t.columns
	row.complete()
	if t.started {
		return t.send(row)
	}
	t.held = append(t.held, row)
	if row.Err != nil && len(t.held) < patience {
		return true
	}
	return t.lacksColumn() == nil && t.release()
}

func (t *table) send(row Row) bool {
	t.stopped = t.stopped || !t.yield(row, nil)
	return !t.stopped
}

func (t *table) release() bool {
	for _, row := range t.held {
		t.send(row)
	}
	t.held, t.started = nil, true
	return !t.stopped
}

// lacksColumn returns the table's fault if no held row has been seen to have the columns.
func (t *table) lacksColumn() error {
	var first error
	for _, row := range t.held {
		if _, missing := errors.AsType[*missingColumn](row.Err); missing {
			if first == nil {
				first = row.Err
			}
		} else if row.cells != nil {
			return nil
		}
	}
	return first
}

// finish returns the table's fault, given the one that reading it ended with.
func (t *table) finish(err error) error {
	lacking := t.lacksColumn()
	if lacking == nil {
		t.release()
	}
	switch {
	case t.lines.err != nil:
		return cannotRead(t.name, t.lines.err)
	case err != nil:
		return err
	case t.rows == 0:
		return t.errorf(0, "the table has no rows")
	case lacking != nil:
		return lacking
	}
	return errors.Join(t.unmet...)
}
