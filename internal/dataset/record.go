package dataset

import (
	"errors"
	"fmt"
	"strings"
)

// Limits on one CSV record, beside its size.
const (
	maxFields      = 1 << 16
	maxRecordLines = 1 << 20
)

var (
	errOpenQuote  = errors.New(`a quote opens a cell and does not close it; put the cell in quotes, and write each quote in it twice ("")`)
	errInnerQuote = errors.New(`it is unclear which quotes belong to the text; put the cell in quotes, and write each quote in it twice ("")`)
	errTooWide    = fmt.Errorf("this row has more than %d cells, the limit", maxFields)
)

type field struct {
	text   string
	quoted bool
}

func (f field) empty() bool { return strings.TrimSpace(f.text) == "" }

// A record splits CSV. It stands in for encoding/csv, which either refuses the quotes that people
// type in text or, if told to be lazy, lets one of them swallow the rows that follow.
type record struct {
	// separator is "" in a table of one column, where commas are text.
	separator string
	// more gives the next line, for a quoted field that goes on.
	more func() (string, bool)
	rest string
}

// split returns the fields that it could read, with an error if there were others.
func (r *record) split(first string) ([]field, error) {
	r.rest = first
	var fields []field
	for {
		f, err := r.field()
		if err != nil {
			return fields, err
		}
		if fields = append(fields, f); r.rest == "" {
			return fields, nil
		}
		if len(fields) == maxFields {
			return fields, errTooWide
		}
		r.rest = r.rest[len(r.separator):]
	}
}

// field reads up to the next separator.
func (r *record) field() (field, error) {
	rest, quoted := strings.CutPrefix(strings.TrimLeft(r.rest, " "), `"`)
	if !quoted {
		return field{text: r.bare(0)}, nil
	}
	var text strings.Builder
	for continued := false; ; {
		before, after, found := strings.Cut(rest, `"`)
		text.WriteString(before)
		switch trimmed := strings.TrimLeft(after, " "); {
		case !found:
			if rest, continued = r.more(); !continued {
				return field{}, errOpenQuote
			}
			text.WriteByte('\n')
		case strings.HasPrefix(after, `"`):
			text.WriteByte('"')
			rest = after[1:]
		case trimmed == "" || r.separator != "" && strings.HasPrefix(trimmed, r.separator):
			r.rest = trimmed
			return field{text.String(), true}, nil
		case continued:
			return field{}, errOpenQuote
		default: // text that starts with a quotation: "Stop," she said
			whole := r.bare(len(r.rest) - len(after))
			if strings.HasSuffix(strings.TrimRight(whole, " "), `"`) || strings.Count(whole, `"`)%2 == 1 {
				return field{}, errInnerQuote
			}
			return field{text: whole}, nil
		}
	}
}

// bare takes the text up to the first separator from the given offset on.
func (r *record) bare(from int) string {
	end := len(r.rest)
	if i := strings.Index(r.rest[from:], r.separator); i >= 0 && r.separator != "" {
		end = from + i
	}
	text := r.rest[:end]
	r.rest = r.rest[end:]
	return text
}

func texts(fields []field) []string {
	all := make([]string, len(fields))
	for i, f := range fields {
		all[i] = f.text
	}
	return all
}

func filled(fields []field) int {
	n := 0
	for _, f := range fields {
		if !f.empty() {
			n++
		}
	}
	return n
}
