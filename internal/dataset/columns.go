package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

const idColumn = "id"

type column struct {
	Column
	// names are what the table may call the column, the best first.
	names []string
	// mapped means that the user named the column, so the table must have it.
	mapped bool
}

type columns []column

func newColumns(spec Spec) (columns, error) {
	var all columns
	var known []string
	for _, c := range slices.Concat(spec.Columns, []Column{{Name: idColumn, Optional: true}}) {
		if !slices.Contains(known, c.Name) {
			known = append(known, c.Name)
			all = append(all, column{Column: c, names: append([]string{c.Name}, c.Aliases...)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Mapping)) {
		i := slices.IndexFunc(known, func(k string) bool { return sameName(name, k) })
		if i < 0 {
			return nil, fmt.Errorf("--columns takes NAME=YOUR_COLUMN, and %q is not a name read here%s", name, text.Hint(name, known))
		}
		all[i].names, all[i].mapped = []string{strings.TrimSpace(spec.Mapping[name])}, true
	}
	return all, nil
}

var underscored = strings.NewReplacer(" ", "_", "-", "_")

// sameName takes "User Input" for user_input.
func sameName(written, name string) bool {
	return strings.EqualFold(underscored.Replace(strings.TrimSpace(written)), underscored.Replace(name))
}

// find returns the column's place in a header, or -1, and whether another place fits as well.
func (c column) find(header []string) (place int, twice bool) {
	for _, name := range c.names {
		for _, fits := range []func(string) bool{
			func(written string) bool { return written == name },
			func(written string) bool { return sameName(written, name) },
		} {
			if i := slices.IndexFunc(header, fits); i >= 0 {
				return i, slices.ContainsFunc(header[i+1:], fits)
			}
		}
	}
	return -1, false
}

// locate returns each column's place in a header, or -1, and how many it found.
func (cs columns) locate(header []string) (places []int, found int, err error) {
	places = make([]int, len(cs))
	for i, c := range cs {
		place, twice := c.find(header)
		if places[i] = place; place >= 0 {
			found++
		}
		switch {
		case err != nil:
		case twice:
			err = fmt.Errorf("there are two columns named %q; rename or remove one", header[place])
		case place < 0 && !c.Optional:
			err = &missingColumn{c, header}
		}
	}
	return places, found, err
}

// locate is for the header of a table or the keys of a row. It also watches for the columns that
// the user mapped: any row may leave out an optional one, but if all do, its name is wrong.
func (t *table) locate(header []string, number int) ([]int, error) {
	places, _, err := t.columns.locate(header)
	if t.unmet == nil {
		t.unmet = make([]error, len(t.columns))
		for i, c := range t.columns {
			if c.mapped && c.Optional {
				t.unmet[i] = &Error{t.name, number, &missingColumn{c, header}}
			}
		}
	}
	for i, place := range places {
		if place >= 0 {
			t.unmet[i] = nil
		}
	}
	if err != nil {
		return places, &Error{t.name, number, err}
	}
	return places, nil
}

type missingColumn struct {
	column column
	header []string
}

func (e *missingColumn) Error() string {
	const shown = 20
	var found []string
	for _, name := range e.header[:min(len(e.header), shown)] {
		found = append(found, fmt.Sprintf("%.40q", name))
	}
	if len(e.header) > shown {
		found = append(found, fmt.Sprintf("and %d more", len(e.header)-shown))
	}
	if len(found) == 0 {
		found = []string{"none"}
	}
	return fmt.Sprintf("no column is named %q (found %s); name it so, or say which to read with --columns %s=NAME",
		e.column.names[0], strings.Join(found, ", "), e.column.Name)
}
