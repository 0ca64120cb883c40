package dataset

import (
	"path/filepath"
	"strings"
)

// soleColumn returns the column that the lines of a .txt file with no header can stand for, or -1.
func (t *table) soleColumn() int {
	sole := -1
	for i, c := range t.columns {
		if c.mapped || !c.Optional && sole >= 0 {
			return -1
		} else if !c.Optional {
			sole = i
		}
	}
	if !strings.EqualFold(filepath.Ext(t.name), ".txt") {
		return -1
	}
	return sole
}

func (t *table) readPlain(column int) {
	t.warnf(0, "there is no header, so each line is read as one %q", t.columns[column].Name)
	for l, ok := t.lines.nextFilled(); ok; l, ok = t.lines.nextFilled() {
		row := Row{Line: l.number, cells: make([]cell, len(t.columns))}
		if row.cells[column] = (cell{source: l.text, present: true}); l.tooLong {
			row.Err = t.tooLong(l.number)
		}
		if !t.emit(row) {
			return
		}
	}
}
