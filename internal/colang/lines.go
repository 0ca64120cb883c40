package colang

import (
	"regexp"
	"strings"
	"unicode"
)

// line is one statement's text, without comments. It may span several lines of the file.
type line struct {
	pos    Pos
	indent int
	text   string
	// comment is what was written above the statement.
	comment string
}

func (l line) quoted() bool { return l.text[0] == '"' }

// quotedThenComment matches text in quotes with a comment after it.
var quotedThenComment = regexp.MustCompile(`^(".*")\s*#[^"]*$`)

// lineReader cuts a file into lines. rows are those still to be read, and pos is the last begun.
type lineReader struct {
	rows []string
	read int
	pos  Pos
}

func (r *lineReader) next() (string, bool) {
	if r.read == len(r.rows) {
		return "", false
	}
	r.read++
	return strings.TrimSpace(r.rows[r.read-1]), true
}

func readLines(file, source string) (lines []line, err error) {
	r := &lineReader{rows: strings.Split(source, "\n"), pos: Pos{File: file}}
	defer catch(&r.pos, &err)
	var comments []string
	for text, ok := r.next(); ok; text, ok = r.next() {
		row := r.rows[r.read-1]
		margin := row[:len(row)-len(strings.TrimLeftFunc(row, unicode.IsSpace))]
		r.pos.Line, r.pos.Column = r.read, len(margin)+1
		switch {
		case text == "":
		case text[0] == '#':
			comments = append(comments, strings.TrimSpace(text[1:]))
		case strings.HasPrefix(text, `"""`):
			comments = []string{strings.TrimSpace(strings.TrimSuffix(r.until(text[3:], `"""`), `"""`))}
		default:
			indent := len([]rune(margin)) + 3*strings.Count(margin, "\t")
			lines = append(lines, line{r.pos, indent, r.statement(text), strings.Join(comments, "\n")})
			comments = nil
		}
	}
	return lines, nil
}

// until joins rows to the first up to one that ends with the closer.
func (r *lineReader) until(first, closer string) string {
	rows := []string{first}
	for !strings.HasSuffix(rows[len(rows)-1], closer) {
		row, ok := r.next()
		if !ok || strings.HasPrefix(r.rows[r.read-1], "define ") { // or the text would swallow that definition
			fail("the %s that opens here is never closed; end a line with it", closer)
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "\n")
}

func (r *lineReader) statement(text string) string {
	if text[0] == '"' {
		if match := quotedThenComment.FindStringSubmatch(text); match != nil {
			return match[1]
		}
		return `"` + r.until(text[1:], `"`)
	}
	var rows []string
	for more := true; more; {
		row, continued := strings.CutSuffix(withoutComment(text), `\`)
		rows = append(rows, strings.TrimSpace(row))
		if more = continued || strings.HasSuffix(row, " or"); more {
			text, more = r.next()
		}
	}
	joined := strings.TrimSpace(strings.TrimSuffix(strings.Join(rows, " "), ":"))
	if joined == "" {
		fail("this line holds no statement")
	}
	return joined
}

// withoutComment cuts a row at a # outside quotes. An apostrophe inside a word opens none.
func withoutComment(row string) string {
	var quote byte
	for i := 0; i < len(row); i++ {
		switch c := row[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"', c == '\'' && (i == 0 || strings.IndexByte(" =([{,:+", row[i-1]) >= 0 || strings.HasSuffix(row[:i], " f")):
			quote = c
		case c == '#':
			return strings.TrimSpace(row[:i])
		}
	}
	return row
}
