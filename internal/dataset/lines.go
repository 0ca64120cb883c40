package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A line has no line ending. If it is past the limit, it has no text either.
type line struct {
	text    string
	number  int
	tooLong bool
}

func (l line) blank() bool { return !l.tooLong && strings.TrimSpace(l.text) == "" }

// lines reads a stream by lines, and takes back those that were read too soon.
type lines struct {
	reader *bufio.Reader
	ending byte
	limit  int
	// pending is a stack: its last line comes next.
	pending []line
	count   int
	bytes   int64
	done    bool
	err     error
}

func newLines(r io.Reader) *lines {
	l := &lines{reader: bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10), ending: '\n', limit: MaxRow}
	if _, err := l.reader.Peek(1); err != nil {
		l.stop(err)
	}
	// Excel's "CSV (Macintosh)" ends lines with a carriage return alone.
	start, _ := l.reader.Peek(l.reader.Buffered())
	if first, _, _ := bytes.Cut(start, []byte("\n")); bytes.ContainsRune(bytes.TrimRight(first, "\r"), '\r') {
		l.ending = '\r'
	}
	return l
}

func (l *lines) stop(err error) {
	if l.done = true; !errors.Is(err, io.EOF) {
		l.err = err
	}
}

func (l *lines) next() (line, bool) {
	if last := len(l.pending) - 1; last >= 0 {
		next := l.pending[last]
		l.pending = slices.Delete(l.pending, last, last+1)
		return next, true
	}
	var text strings.Builder
	size := 0
	for !l.done {
		piece, err := l.reader.ReadSlice(l.ending)
		if size += len(piece); size <= l.limit+len("\r\n") {
			text.Write(piece)
		}
		if err == nil {
			break
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			l.stop(err)
		}
	}
	if size == 0 || l.err != nil {
		return line{}, false
	}
	l.count++
	l.bytes += int64(size)
	if size > text.Len() {
		return line{number: l.count, tooLong: true}, true
	}
	return line{text: strings.Trim(text.String(), "\r\n"), number: l.count}, true
}

// nextFilled skips blank lines.
func (l *lines) nextFilled() (line, bool) {
	for {
		if next, ok := l.next(); !ok || !next.blank() {
			return next, ok
		}
	}
}

func (l *lines) unread(read ...line) {
	for _, next := range slices.Backward(read) {
		l.pending = append(l.pending, next)
	}
}

func (t *table) tooLong(number int) error {
	return t.errorf(number, "this row is larger than %d MB, the limit; split its text", MaxRow>>20)
}
