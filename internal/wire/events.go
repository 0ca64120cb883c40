package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// Event is one server-sent event. One with no Data is a comment, sent to keep the stream alive.
type Event struct {
	Name string
	Data []byte
}

// Done is the data of the event that ends OpenAI's chat and completion streams.
const Done = "[DONE]"

// ReadEvents yields the events of a stream, each at most limit bytes long. Unlike a browser's
// reader it shows comments, and takes a last event that no blank line follows.
func ReadEvents(r io.Reader, limit int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		lines := bufio.NewReaderSize(r, 2048) // small, since there is one for each open stream
		var event Event
		for {
			line, err := readLine(lines, limit-len(event.Data))
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Event{}, err)
				return
			}
			field, value, _ := bytes.Cut(line, []byte(":"))
			value = bytes.TrimPrefix(value, []byte(" "))
			switch string(field) {
			case "event":
				event.Name = string(value)
			case "data":
				if len(event.Data) > 0 {
					event.Data = append(event.Data, '\n')
				}
				event.Data = append(event.Data, value...)
			case "":
				if len(line) > 0 && !yield(Event{}, nil) {
					return
				}
			}
			if len(line) == 0 || err != nil {
				if len(event.Data) > 0 && !yield(event, nil) || err != nil {
					return
				}
				event = Event{}
			}
		}
	}
}

// readLine returns a line without its ending. It is good until the next read.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var long []byte
	for {
		line, err := r.ReadSlice('\n')
		if len(long)+len(line) > limit {
			return nil, fmt.Errorf("an event is longer than %d bytes", limit)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, line...)
			continue
		}
		if long != nil {
			line = append(long, line...)
		}
		return bytes.TrimRight(line, "\r\n"), err
	}
}

// Events is a buffer of encoded server-sent events.
type Events struct {
	bytes.Buffer
}

// Add appends an event. The name may be empty.
func (e *Events) Add(name string, data []byte) {
	if name != "" {
		e.WriteString("event: ")
		e.writeLine([]byte(name))
	}
	e.WriteString("data: ")
	e.writeLine(data)
	e.WriteByte('\n')
}

// writeLine keeps its text on one line. In JSON a line break can only be spacing.
func (e *Events) writeLine(text []byte) {
	start := e.Len()
	e.Write(text)
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		for i, b := range text {
			if b == '\n' || b == '\r' {
				e.Bytes()[start+i] = ' '
			}
		}
	}
	e.WriteByte('\n')
}
