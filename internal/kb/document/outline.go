package document

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxTitle is the most characters of a heading that the chunks below it carry.
const maxTitle = 200

// An outline gathers text into parts, starting one at each heading.
type outline struct {
	parts    []Part
	headings [6]string
	text     strings.Builder
	offset   int
	// hasBody is false while the part holds only headings, which then stay with the next text.
	hasBody bool
}

func (o *outline) write(text string) {
	o.text.WriteString(text)
	o.hasBody = o.hasBody || strings.TrimSpace(text) != ""
}

// heading starts a section of a level from 1. written is how it appears in the text.
func (o *outline) heading(level int, title, written string) {
	if o.hasBody {
		o.cut()
	}
	level = min(level, len(o.headings))
	clear(o.headings[level:])
	o.headings[level-1] = shorten(title)
	o.text.WriteString(written)
}

func shorten(title string) string {
	characters := []rune(oneLine(title))
	return string(characters[:min(len(characters), maxTitle)])
}

func (o *outline) cut() {
	titles := slices.DeleteFunc(slices.Clone(o.headings[:]), func(title string) bool { return title == "" })
	o.parts = append(o.parts, Part{Title: strings.Join(titles, " - "), Text: o.text.String(), Offset: o.offset})
	o.offset += utf8.RuneCountInString(o.text.String())
	o.text.Reset()
	o.hasBody = false
}

func (o *outline) finish() []Part {
	o.cut()
	return o.parts
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// tableText writes each row on a line. Under a header each cell is named, so that a row still
// makes sense in a chunk that lacks the top of the table.
func tableText(rows [][]string, hasHeader bool) string {
	var header []string
	if hasHeader && len(rows) > 1 {
		header, rows = rows[0], rows[1:]
	}
	var out strings.Builder
	for _, row := range rows {
		var cells []string
		for i, cell := range row {
			if cell != "" && len(row) == len(header) && header[i] != "" {
				cell = shorten(header[i]) + ": " + cell
			}
			if cell != "" || len(row) != len(header) && slices.Max(row) != "" { // with no name, only its place tells a cell's column
				cells = append(cells, cell)
			}
		}
		out.WriteString(strings.Join(cells, " | ") + "\n")
	}
	if header != nil && slices.ContainsFunc(rows, func(row []string) bool { return len(row) != len(header) }) {
		return strings.Join(header, " | ") + "\n" + out.String() + "\n"
	}
	return out.String() + "\n"
}
