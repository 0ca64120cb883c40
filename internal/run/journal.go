package run

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"sync"
)

// Record is a line of results.jsonl. An item's last line is the one that counts.
type Record[R any] struct {
	// Item is the item's place in the list, from 0. Calls counts the calls that it took.
	Item   int    `json:"item"`
	Calls  int    `json:"calls,omitempty"`
	Error  string `json:"error,omitempty"`
	Result R      `json:"result"`
}

// Results gives the record of each item that has one, in the items' order. It is for after [Do].
func Results[R any](folder *Folder) iter.Seq2[Record[R], error] {
	return func(yield func(Record[R], error) bool) {
		var line []byte
		var at place
		places := bufio.NewReader(io.NewSectionReader(folder.index, 0, math.MaxInt64))
		for _, state := range folder.states {
			_, err := io.ReadFull(places, at[:])
			if state == pending {
				continue
			}
			var record Record[R]
			if err == nil {
				line = slices.Grow(line[:0], at.length())[:at.length()]
				_, err = folder.file.ReadAt(line, at.offset())
			}
			if err == nil {
				err = json.Unmarshal(line, &record)
			}
			if err != nil {
				yield(record, fmt.Errorf("cannot read the result at byte %d of %s: %w", at.offset(), folder.file.Name(), err))
				return
			}
			if !yield(record, nil) {
				return
			}
		}
	}
}

// Tally counts a run's items by how far they are, and the calls that were stored with them.
type Tally struct{ Done, Errors, Pending, Calls int }

type state uint8

const (
	pending state = iota
	erred
	done
)

// place is where an item's record is: its offset and its length.
type place [12]byte

func (p *place) offset() int64 { return int64(binary.LittleEndian.Uint64(p[:])) }

func (p *place) length() int { return int(binary.LittleEndian.Uint32(p[8:])) }

// journal is the file of results. Each is one write, so killing the process loses none.
type journal struct {
	mu   sync.Mutex
	file *os.File
	size int64
	// index holds each item's place, so that memory holds only its state. It is made anew on opening.
	index  *os.File
	states []state
	tally  Tally
	lines  int
}

func (j *journal) open(path string, items int, keep bool) (err error) {
	if err := j.close(); err != nil {
		return err
	}
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	}
	if j.index, err = os.Create(path + ".index"); err != nil {
		return err
	}
	j.size, j.states, j.tally = 0, make([]state, items), Tally{Pending: items}
	for lines := bufio.NewReaderSize(j.file, 1<<16); keep; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		record := Record[json.RawMessage]{Item: -1}
		if json.Unmarshal(line, &record) == nil && record.Item >= 0 && record.Item < items {
			if err := j.note(record.Item, record.Calls, record.Error, len(line)); err != nil {
				return err
			}
		}
		j.size += int64(len(line)) // a damaged line costs only its item, which is done again
	}
	return j.file.Truncate(j.size) // a torn last line goes
}

func (j *journal) add(record Record[any]) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, err := j.file.WriteAt(line, j.size); err != nil {
		return err
	}
	err = j.note(record.Item, record.Calls, record.Error, len(line))
	j.size += int64(len(line))
	return err
}

// note indexes the line that starts at j.size.
func (j *journal) note(item, calls int, failure string, length int) error {
	var at place
	binary.LittleEndian.PutUint64(at[:], uint64(j.size))
	binary.LittleEndian.PutUint32(at[8:], uint32(length))
	if _, err := j.index.WriteAt(at[:], int64(item)*int64(len(at))); err != nil {
		return err
	}
	counts := [...]*int{pending: &j.tally.Pending, erred: &j.tally.Errors, done: &j.tally.Done}
	*counts[j.states[item]]--
	if j.states[item] = done; failure != "" {
		j.states[item] = erred
	}
	*counts[j.states[item]]++
	j.tally.Calls += calls
	j.lines++
	return nil
}

func (j *journal) state(item int) state {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.states[item]
}

// Tally returns the counts so far.
func (j *journal) Tally() Tally {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.tally
}

func (j *journal) written() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.lines
}

func (j *journal) close() (err error) {
	if j.index != nil {
		err = errors.Join(j.index.Close(), os.Remove(j.index.Name()))
	}
	if j.file != nil {
		err = errors.Join(err, j.file.Close())
	}
	j.file, j.index = nil, nil
	return err
}
