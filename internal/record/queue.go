package record

import (
	"sync"
	"sync/atomic"
	"time"
)

// queue gathers items into batches for one writer. Adding never waits.
type queue[T any] struct {
	// length counts the items that are gathered or being written.
	length atomic.Int64
	// wake says that a batch has begun, and closed that no other will.
	wake, closed chan struct{}

	mu   sync.Mutex
	open *batch[T]
	// room is the weight that may still be added.
	room int
}

// batch is the items that are written together.
type batch[T any] struct {
	items  []T
	weight int
	// err may be read once done is closed.
	err  error
	done chan struct{}
}

func newQueue[T any](room int) *queue[T] {
	return &queue[T]{room: room, wake: make(chan struct{}, 1), closed: make(chan struct{})}
}

// add returns the batch that an item has joined, or nil if the queue is full or closed.
func (q *queue[T]) add(item T, weight int) *batch[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.room <= 0 || q.isClosed() {
		return nil
	}
	if q.open == nil {
		q.open = &batch[T]{done: make(chan struct{})}
		q.wake <- struct{}{} // it is empty, since the writer reads it before it takes a batch
	}
	q.open.items, q.open.weight = append(q.open.items, item), q.open.weight+weight
	q.room -= weight
	q.length.Add(1)
	return q.open
}

func (q *queue[T]) isClosed() bool {
	select {
	case <-q.closed:
		return true
	default:
		return false
	}
}

func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.isClosed() {
		close(q.closed)
		close(q.wake)
	}
}

// drain writes batch after batch until the queue is closed and empty. Each gathers items while the
// one before it is written, and then for the time that it lingers.
func (q *queue[T]) drain(linger time.Duration, write func([]T) error) {
	for range q.wake {
		if linger > 0 {
			select {
			case <-time.After(linger):
			case <-q.closed:
			}
		}
		q.mu.Lock()
		b := q.open
		q.open = nil
		q.mu.Unlock()

		b.err = write(b.items)
		q.length.Add(-int64(len(b.items)))
		b.items = nil // a long stream may hold on to its batch
		close(b.done)

		q.mu.Lock()
		q.room += b.weight
		q.mu.Unlock()
	}
}
