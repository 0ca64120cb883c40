package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Row is one row of a table. It may be kept, and read from any goroutine. Its methods take the
// name of one of the [Spec]'s columns, and panic on another, which is a mistake in the program.
type Row struct {
	// ID is the row's "id" as JSON, as it was written, or else Number. From CSV it is a string.
	ID json.RawMessage
	// Number counts rows from 1, the bad ones too. Line is where the row starts in the file.
	Number, Line int
	// Err says why the row cannot be used. If it is nil, every required column has a value.
	Err error

	file    string
	columns columns
	cells   []cell
	fields  []Field
}

// A cell is a value as it was written: JSON, or the text of a CSV field.
type cell struct {
	source          string
	present, isJSON bool
}

func jsonCell(source string) cell {
	return cell{source: source, present: source != "null", isJSON: true}
}

func (r Row) cell(name string) cell {
	i := slices.IndexFunc(r.columns, func(c column) bool { return c.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("dataset: the spec has no column %q", name))
	}
	if r.cells == nil {
		return cell{}
	}
	return r.cells[i]
}

// Errorf returns an error that names the row's file and line.
func (r Row) Errorf(format string, args ...any) error {
	return &Error{r.file, r.Line, fmt.Errorf(format, args...)}
}

// complete gives the row its ID, and finds the faults that every format can have.
func (r *Row) complete() {
	for i, c := range r.cells {
		switch name := r.columns[i].Name; {
		case r.Err != nil:
		case !utf8.ValidString(c.source):
			r.Err = r.Errorf("%q is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\")", name)
		case !c.present && !r.columns[i].Optional:
			r.Err = r.Errorf("this row has no value for %q", name)
		}
	}
	if r.Has(idColumn) && utf8.ValidString(r.cell(idColumn).source) {
		r.ID = r.Raw(idColumn)
	} else {
		r.ID = strconv.AppendInt(nil, int64(r.Number), 10)
	}
}

// Has reports whether the row has a value in the column: not null, and not an empty CSV field.
func (r Row) Has(column string) bool {
	c := r.cell(column)
	return c.present && c.source != ""
}

// Raw returns the value as JSON, or nil if there is none. A CSV field is a string.
func (r Row) Raw(column string) json.RawMessage {
	switch c := r.cell(column); {
	case !c.present:
		return nil
	case c.isJSON:
		return json.RawMessage(c.source)
	default:
		quoted, _ := jsontext.AppendQuote(nil, c.source) // invalid UTF-8 is the row's Err
		return quoted
	}
}

// Text returns the value as text: a number or boolean as it was written, and "" if there is none.
// The error is the row's own, or says that the value is a list or an object.
func (r Row) Text(column string) (string, error) {
	c := r.cell(column)
	if r.Err != nil || !c.present {
		return "", r.Err
	}
	if !c.isJSON {
		return c.source, nil
	}
	if s, ok := scalarText(c.source); ok {
		return s, nil
	}
	return "", r.Errorf("%q must be text, not a list or an object", column)
}

func scalarText(source string) (string, bool) {
	switch source[0] {
	case '[', '{', 'n':
		return "", false
	case '"':
		s, _ := jsontext.AppendUnquote(nil, source) // half a surrogate pair becomes U+FFFD
		return string(s), true
	}
	return source, true
}
