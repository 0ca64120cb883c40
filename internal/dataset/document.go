package dataset

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A document is JSON that is not one row to a line.
type document struct {
	*table
	source string
	// offset is on the line of this number. Rows come in order, so lines are counted once.
	offset, number int
}

func (t *table) tooLarge() error {
	return t.errorf(0, "a JSON document or a first line may be at most %d MB; write the table as JSON Lines, which has no limit", MaxDocument>>20)
}

func (t *table) readDocument(first line) error {
	var source strings.Builder
	t.lines.limit = MaxDocument
	number := first.number
	for l, ok := first, true; ok; l, ok = t.lines.next() {
		if l.tooLong || t.lines.bytes > MaxDocument {
			return t.tooLarge()
		}
		source.WriteString(strings.Repeat("\n", l.number-number))
		source.WriteString(withoutNaN(l.text))
		number = l.number
	}
	d := &document{table: t, source: source.String(), number: first.number}
	values, err := d.values()
	if err != nil {
		return err
	}
	if len(values) == 1 && values[0].source[0] == '{' {
		return d.readObject(values[0])
	}
	for _, value := range values { // several, as jq writes them
		rows := []member{value}
		if value.source[0] == '[' {
			rows = inside(value)
		}
		if !d.emitAll(rows) {
			break
		}
	}
	return nil
}

func (d *document) lineAt(offset int) int {
	d.number += strings.Count(d.source[d.offset:offset], "\n")
	d.offset = offset
	return d.number
}

func (d *document) values() ([]member, error) {
	var values []member
	for decoder := newDecoder(d.source); ; {
		value, err := nextValue(decoder, d.source)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			offset := len(d.source)
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				offset = min(offset, int(syntax.ByteOffset))
			}
			return nil, d.invalidJSON(d.lineAt(offset), err)
		}
		values = append(values, value)
	}
}

// inside returns the members of a value that has been parsed, with offsets in the document.
func inside(value member) []member {
	if !isContainer(value.source) {
		return nil
	}
	all, _ := members(value.source)
	for i := range all {
		all[i].offset += value.offset
	}
	return all
}

func (d *document) emitAll(rows []member) bool {
	for _, row := range rows {
		if !d.emit(d.jsonRow(row.source, d.lineAt(row.offset))) {
			return false
		}
	}
	return true
}

// readObject reads a document that is one object: a wrapper round the rows, columns, or one row.
func (d *document) readObject(object member) error {
	fields := inside(object)
	var lists, fitting []member
	for _, field := range fields {
		if !listsObjects(field) {
			continue
		}
		rows := inside(field)
		lists = append(lists, field)
		if slices.ContainsFunc(rows[:min(len(rows), patience)], d.hasColumns) {
			fitting = append(fitting, field)
		}
	}
	switch {
	case len(fitting) > 1:
		return d.errorf(d.lineAt(fitting[1].offset), "both %.40q and %.40q hold rows; keep one of them in the file", fitting[0].name, fitting[1].name)
	case len(fitting) == 1 && d.isRow(fields):
		return d.errorf(d.lineAt(fitting[0].offset), "this object may be one row, or %.40q may hold the rows; write the rows as an array", fitting[0].name)
	case len(fitting) == 1:
		d.emitAll(inside(fitting[0]))
	case d.hasColumns(object) && !d.isRow(fields):
		return d.readColumns(fields)
	case len(lists) == 1 && !d.isRow(fields):
		d.emitAll(inside(lists[0]))
	default:
		d.emitAll([]member{object})
	}
	return nil
}

func (d *document) hasColumns(value member) bool {
	_, found, err := d.columns.locate(names(inside(value)))
	return value.source[0] == '{' && found > 0 && err == nil
}

// readColumns reads an array for each column or, as pandas writes, an object keyed by row number.
func (d *document) readColumns(fields []member) error {
	places, err := d.locate(names(fields), d.number)
	if err != nil {
		return err
	}
	values := make([][]member, len(places))
	lead := slices.IndexFunc(places, func(place int) bool { return place >= 0 })
	for i, place := range places {
		if place < 0 {
			continue
		}
		field := fields[place]
		values[i] = inside(field)
		if slices.ContainsFunc(values[i], func(m member) bool { return strings.Trim(m.name, "0123456789") != "" }) {
			return d.errorf(d.lineAt(field.offset), "%.40q must be an array of the column's values", field.name)
		}
		if !slices.Equal(names(values[i]), names(values[lead])) {
			return d.errorf(d.lineAt(field.offset), "the columns %.40q and %.40q do not have the same rows (%d and %d); give each a value for every row",
				fields[places[lead]].name, field.name, len(values[lead]), len(values[i]))
		}
	}
	for n, value := range values[lead] {
		row := Row{Line: d.lineAt(value.offset), cells: make([]cell, len(places))}
		for i, column := range values {
			if column != nil {
				row.cells[i] = jsonCell(column[n].source)
			}
		}
		if !d.emit(row) {
			break
		}
	}
	return nil
}
