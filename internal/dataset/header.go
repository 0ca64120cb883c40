package dataset

import (
	"errors"
	"regexp"
	"slices"
	"strings"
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
	// spaced says that a space follows a separator.
	spaced bool
	// found counts the columns that it names, and complete says that it has all the required ones.
	found    int
	complete bool
}

func splitAlone(text, separator string) []field {
	r := record{separator: separator, more: func() (string, bool) { return "", false }}
	fields, _ := r.split(text)
	return fields
}

// findHeader returns the first line that names the required columns and is not a title. If there
// is none, it returns the line that looks most like a header.
func (t *table) findHeader(head []line, separators []string) candidate {
	best := candidate{separator: separators[0]}
	for i, l := range head {
		c := t.bestSplit(l.text, separators)
		c.index = i
		switch {
		case best.complete && strings.Contains(l.text, `"`) && !c.complete:
			return best // the next line may be inside a cell
		case best.complete:
			if isTitle(best, c) {
				best = c
			}
		case c.complete && (i == 0 || !isData(c, head[i-1])):
			best = c
		case i < 5 && filled(best.fields) < 2 && filled(c.fields) > filled(best.fields):
			best = c
			best.complete = false
		}
	}
	return best
}

func (t *table) bestSplit(text string, separators []string) candidate {
	var best candidate
	for i, separator := range separators {
		c := candidate{separator: separator, fields: splitAlone(text, separator), spaced: strings.Contains(text, separator+" ")}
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

// isTitle catches a title that happens to hold a column's name, by a line below it that names more
// columns and is wider or plainer.
func isTitle(c, below candidate) bool {
	return below.complete && below.found > c.found && (c.isProse() && !below.isProse() ||
		filled(below.fields) > filled(c.fields) && (len(c.fields) == 1 || c.separator == below.separator))
}

var proseSign = regexp.MustCompile(`: |[.?!]\s*$|^\s*(?:and|or) `)

// isProse catches a sentence that has a column's name between its commas.
func (c candidate) isProse() bool {
	return c.spaced && c.found == 1 && slices.ContainsFunc(texts(c.fields), proseSign.MatchString)
}

// headsText reports whether the line is so plainly a header that a .txt file is a table.
func (c candidate) headsText(head []line) bool {
	isFirst := !slices.ContainsFunc(head[:c.index], func(l line) bool { return strings.TrimSpace(l.text) != "" })
	return c.complete && !c.isProse() && (isFirst || c.found > 1 || len(c.fields) > 1 && !c.spaced)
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
	if i := slices.IndexFunc(head, func(l line) bool { return jsonStart.MatchString(l.text) }); i >= 0 && !header.complete {
		if _, whole := objectOn(head[i]); whole { // JSON Lines, in which a stray line is one bad row
			t.lines.unread(head...)
			t.readJSONLines()
			return nil
		}
		return t.errorf(head[0].number, "this line is not JSON, though JSON follows; remove comments and ``` fences")
	}
	if column := t.soleColumn(); column >= 0 && len(head) > 0 && !header.headsText(head) && !strings.Contains(head[0].text, "\t") {
		t.lines.unread(head...)
		t.readPlain(column)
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
