package dataset

import (
	"errors"
	"regexp"
	"slices"
)

// headLines is how far down the header may be.
const headLines = 30

// separatorLine is Excel's way to name the separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^"])"?[,;\t]*$`)

// A candidate is a line that may be the header, split at one separator.
type candidate struct {
	index     int
	separator string
	fields    []field
	// found counts the columns that it names, and complete says that it has all the required ones.
	found    int
	complete bool
}

func splitAlone(text, separator string) []field {
	r := record{separator: separator, more: func() (string, bool) { return "", false }}
	fields, _ := r.split(text)
	return fields
}

// findHeader returns the line that names the most columns, and of those the first.
// If none has the required ones, it returns the line that looks most like a header.
func (t *table) findHeader(head []line, separators []string) candidate {
	best := candidate{separator: separators[0]}
	for i, l := range head {
		c := t.bestSplit(l.text, separators)
		c.index = i
		switch {
		case c.complete && (i == 0 || !isData(c, head[i-1])):
			if !best.complete || c.found > best.found {
				best = c
			}
		case !best.complete && i < 5 && filled(best.fields) < 2 && filled(c.fields) > filled(best.fields):
			best = c
			best.complete = false
		}
	}
	return best
}

func (t *table) bestSplit(text string, separators []string) candidate {
	var best candidate
	for i, separator := range separators {
		c := candidate{separator: separator, fields: splitAlone(text, separator)}
		var err error
		_, c.found, err = t.columns.locate(texts(c.fields))
		_, missing := errors.AsType[*missingColumn](err)
		c.complete = c.found > 0 && !missing
		if i == 0 || c.found > best.found || c.found == best.found && len(c.fields) > len(best.fields) {
			best = c
		}
	}
	return best
}

// isData catches a row that happens to hold a column's name, by the full row above it.
func isData(c candidate, above line) bool {
	return c.found == 1 && len(c.fields) > 1 && filled(splitAlone(above.text, c.separator)) >= filled(c.fields)
}

// readCSV reads what is not plainly JSON.
func (t *table) readCSV() error {
	var head []line
	for len(head) < headLines {
		l, ok := t.lines.next()
		if !ok {
			break
		}
		head = append(head, l)
	}
	separators := []string{",", ";", "\t", "|"}
	if named := separatorLine.FindStringSubmatch(head[0].text); named != nil {
		separators, head = named[1:], head[1:]
	}
	header := t.findHeader(head, separators)
	isObject := func(l line) bool { _, ok := objectOn(l); return ok }
	if !header.complete && slices.ContainsFunc(head, isObject) { // JSON Lines under a stray line
		t.lines.unread(head...)
		t.readJSONLines()
		return nil
	}
	t.lines.unread(head[header.index:]...)
	s := &sheet{table: t, separator: header.separator}
	if err := s.readHeader(header.complete); err != nil {
		return err
	}
	if slices.ContainsFunc(head[:header.index], func(l line) bool { return filled(splitAlone(l.text, header.separator)) > 0 }) {
		t.warnf(head[header.index].number, "this is read as the header, and the lines above it are skipped")
	}
	return s.readRows()
}
