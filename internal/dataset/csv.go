package dataset

import (
	"errors"
	"slices"
	"strings"
)

// A sheet is a CSV table from its header down.
type sheet struct {
	*table
	separator string
	header    []field
	places    []int
	// width ends at the last column that has a name.
	width int
	// padded means that a space follows each separator, as the header shows.
	padded      bool
	warnedShort bool
	// reread counts the bytes taken back after quotes that did not close.
	reread int64
}

// next reads a record. If a quote in it does not close, only its first line is lost.
func (s *sheet) next() (number int, fields []field, err error) {
	first, ok := s.lines.nextFilled()
	if !ok {
		return 0, nil, nil
	}
	if first.tooLong {
		return first.number, nil, s.tooLong(first.number)
	}
	var taken []line
	size := len(first.text)
	r := record{separator: s.separator, more: func() (string, bool) {
		l, ok := s.lines.next()
		if !ok {
			return "", false
		}
		taken = append(taken, l)
		size += len(l.text) + 1
		return l.text, !l.tooLong && size <= MaxRow && len(taken) < maxRecordLines
	}}
	if fields, err = r.split(first.text); err == nil {
		return first.number, fields, nil
	}
	s.lines.unread(taken...)
	s.reread += int64(size)
	if size > MaxRow || len(taken) == maxRecordLines {
		return first.number, fields, s.errorf(first.number, "this row is past the limit of %d MB or a million lines, or %w", MaxRow>>20, err)
	}
	return first.number, fields, &Error{s.name, first.number, err}
}

func (s *sheet) readHeader(sure bool) error {
	number, header, err := s.next()
	if number == 0 {
		return s.errorf(0, "the table is empty")
	}
	if err != nil {
		return err
	}
	if s.places, err = s.locate(texts(header), number); err != nil {
		if !sure && filled(header) == 1 {
			return s.errorf(number, "%w; the first line of a CSV file names its columns", errors.Unwrap(err))
		}
		return err
	}
	s.header = header
	for i, f := range header {
		if !f.empty() {
			s.width = i + 1
		}
	}
	if len(header) == 1 {
		s.separator = ""
	}
	s.padded = s.width > 1 && !slices.ContainsFunc(header[1:s.width], func(f field) bool { return !spaced(f) })
	return errors.Join(s.unmet...)
}

func spaced(f field) bool { return !f.quoted && strings.HasPrefix(f.text, " ") }

func (s *sheet) readRows() error {
	for {
		number, fields, err := s.next()
		switch {
		case number == 0:
			return nil
		case s.reread > 16*s.lines.bytes:
			return s.errorf(number, "too many quotes do not close for the rows from here on to be told apart; save the table again as CSV")
		case err == nil && filled(fields) == 0 && (s.separator != "" || !fields[0].quoted):
		case err == nil && s.repeatsHeader(fields):
			s.warnf(number, "this line repeats the header, and is skipped")
		case !s.emit(s.row(number, fields, err)):
			return nil
		}
	}
}

func (s *sheet) repeatsHeader(fields []field) bool {
	return s.width > 1 && slices.EqualFunc(fields, s.header, func(a, b field) bool {
		return strings.TrimPrefix(a.text, byteOrderMark) == b.text
	})
}

func (s *sheet) row(number int, fields []field, err error) Row {
	row := Row{Line: number, Err: err, cells: make([]cell, len(s.places))}
	if s.allFields {
		row.fields = csvFields(s.header, fields)
	}
	for i, place := range s.places {
		if place >= 0 && place < len(fields) {
			f := fields[place]
			if s.padded && place > 0 && spaced(f) {
				f.text = f.text[1:]
			}
			row.cells[i] = cell{source: f.text, present: true}
		}
	}
	// A separator in unquoted text cuts the text short. It shows as a cell past the last column or,
	// if the row ends in empty cells, as a cell that starts with a space.
	switch ragged := len(fields) != len(s.header); {
	case err != nil:
	case filled(fields[min(s.width, len(fields)):]) > 0, ragged && len(fields) > 1 && !s.padded && slices.ContainsFunc(fields[1:], startsMidSentence):
		row.Err = s.errorf(number, "this row has %d cells and the header names %d; put text that holds %q in quotes", len(fields), s.width, s.separator)
	case len(fields) < s.width && !s.warnedShort:
		s.warnedShort = true
		s.warnf(number, "this row stops after %d of %d columns; if a text goes on to the next line, put it in quotes", len(fields), s.width)
	}
	return row
}

func startsMidSentence(f field) bool { return spaced(f) && !f.empty() }
