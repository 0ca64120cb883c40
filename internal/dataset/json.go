package dataset

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonStart tells JSON from a CSV title such as "[Draft]".
var jsonStart = regexp.MustCompile(`^\s*(\{\s*(["'}/]|\w+:|$)|\[\s*([{\["\]/]|$))`)

// byteOrderMark turns up inside a file that was joined from several.
const byteOrderMark = "\ufeff"

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*(?:"|\\?$)|\bNaN\b|-?\bInfinity\b`)

// withoutNaN turns what Python writes for a missing number, in a line of JSON, into null.
func withoutNaN(text string) string {
	if !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity") {
		return text
	}
	return stringOrNaN.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '"' {
			return found
		}
		return "null"
	})
}

// A member is a value in an object or an array, with its offset in that.
type member struct {
	name, source string
	offset       int
}

// newDecoder leaves two faults to the row, where they matter only in a column that is read.
func newDecoder(source string) *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(source), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func nextValue(decoder *jsontext.Decoder, source string) (member, error) {
	value, err := decoder.ReadValue()
	if err != nil {
		return member{}, err
	}
	end := int(decoder.InputOffset())
	return member{source: source[end-len(value) : end], offset: end - len(value)}, nil
}

// members splits one object or array.
func members(source string) ([]member, error) {
	decoder := newDecoder(source)
	open, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	isObject := open.Kind() == '{'
	var all []member
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		var name string
		if isObject {
			token, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			name = token.String()
		}
		m, err := nextValue(decoder, source)
		if err != nil {
			return nil, err
		}
		m.name = name
		all = append(all, m)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	if rest := strings.TrimSpace(source[decoder.InputOffset():]); rest != "" && rest != "," {
		return nil, errors.New("more follows the object; put one on each line")
	}
	return all, nil
}

func names(fields []member) []string {
	all := make([]string, len(fields))
	for i, field := range fields {
		all[i] = field.name
	}
	return all
}

// objectOn returns the fields of a line that is one whole object.
func objectOn(l line) ([]member, bool) {
	if !strings.HasPrefix(strings.TrimSpace(l.text), "{") {
		return nil, false
	}
	fields, err := members(withoutNaN(l.text))
	return fields, err == nil
}

// startsJSONLines reads no further if the first line is plainly a row, so that a program which
// waits for each result before it writes the next row is answered.
func (t *table) startsJSONLines(first line) bool {
	fields, whole := objectOn(first)
	if whole && t.isRow(fields) {
		return true
	}
	if text := strings.TrimSpace(first.text); text[0] != '{' || strings.HasSuffix(text, "[") {
		return false
	}
	second, more := t.lines.nextFilled()
	if !more {
		return false
	}
	t.lines.unread(second)
	_, secondIsWhole := objectOn(second)
	return whole || secondIsWhole && !strings.HasSuffix(second.text, ",")
}

// isRow tells a row from an object that holds a whole table, by a column with a single value.
func (t *table) isRow(fields []member) bool {
	places, _, err := t.columns.locate(names(fields))
	allOptional := !slices.ContainsFunc(t.columns, func(c column) bool { return !c.Optional })
	named := false
	for i, place := range places {
		if c := t.columns[i]; err == nil && place >= 0 && (!c.Optional || allOptional && c.Name != idColumn) {
			if named = true; !isContainer(fields[place].source) || listsMessages(fields[place]) {
				return true
			}
		}
	}
	return allOptional && !named && !slices.ContainsFunc(fields, listsObjects) &&
		slices.ContainsFunc(fields, func(field member) bool { return !isContainer(field.source) })
}

func listsObjects(field member) bool {
	return field.source[0] == '[' && slices.ContainsFunc(inside(field), func(item member) bool { return item.source[0] == '{' })
}

func listsMessages(field member) bool {
	return field.source[0] == '[' && slices.ContainsFunc(inside(field), func(item member) bool {
		keys := names(inside(item))
		return slices.Contains(keys, "role") && slices.Contains(keys, "content")
	})
}

func isContainer(source string) bool { return source[0] == '[' || source[0] == '{' }

func (t *table) readJSONLines() {
	for {
		l, ok := t.lines.nextFilled()
		if !ok {
			return
		}
		row := Row{Line: l.number}
		if l.tooLong {
			row.Err = t.tooLong(l.number)
		} else {
			row = t.jsonRow(withoutNaN(strings.TrimSpace(strings.TrimPrefix(l.text, byteOrderMark))), l.number)
		}
		if !t.emit(row) {
			return
		}
	}
}

func (t *table) jsonRow(source string, number int) Row {
	if len(source) > MaxRow {
		return Row{Line: number, Err: t.tooLong(number)}
	}
	if !strings.HasPrefix(source, "{") {
		return Row{Line: number, Err: t.errorf(number, "a row must be a JSON object, such as {%q: \"...\"}", t.columns[0].names[0])}
	}
	fields, err := members(source)
	if err != nil {
		return Row{Line: number, Err: t.invalidJSON(number, err)}
	}
	row := Row{Line: number, cells: make([]cell, len(t.columns))}
	places, err := t.locate(names(fields), number)
	if row.Err = err; t.allFields {
		row.fields = appendJSONField(nil, "", source, 0)
	}
	for i, place := range places {
		if place >= 0 {
			row.cells[i] = jsonCell(fields[place].source)
		}
	}
	return row
}

func (t *table) invalidJSON(number int, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && syntax.Err != nil {
		err = syntax.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it ends too soon; a quote or a bracket is not closed")
	}
	return &Error{t.name, number, fmt.Errorf("invalid JSON: %w", err)}
}
