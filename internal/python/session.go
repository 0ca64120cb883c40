package python

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"
)

// Session is a run of calls that share state in one worker, such as a plugin's two halves of one
// request. Its calls must be safe to repeat: when one session kills a worker, the others in it
// are not to blame, so they are brought to where they were in another.
type Session struct {
	pool *Pool
	id   uint64

	mu     sync.Mutex
	worker *worker
	past   []exchange
}

type exchange struct {
	call   Call
	result json.RawMessage
}

// Session returns a new session, which must be closed.
func (p *Pool) Session() *Session { return &Session{pool: p, id: p.sessions.Add(1)} }

// Close forgets the session's state.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leave()
}

func (s *Session) leave() {
	if w := s.worker; w != nil {
		w.post(0, s.id, "forget", nil, w.busy() == 0)
		s.pool.release(w)
		s.worker = nil
	}
}

// Call makes the session's next call.
func (s *Session) Call(ctx context.Context, call Call) (json.RawMessage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result, err := s.try(ctx, call, s.pool.lease)
	if lost, ok := errors.AsType[*lostError](err); ok && !s.worker.endedByItsOnlyCall(lost) {
		result, err = s.tryAlone(ctx, call)
	}
	if err == nil {
		s.past = append(s.past, exchange{call, result})
	}
	return result, err
}

func (w *worker) endedByItsOnlyCall(lost *lostError) bool {
	exit, ok := errors.AsType[*exitError](lost)
	return ok && exit.state.Exited() && w.stranded == 1
}

// tryAlone repeats a call with no other beside it, so that the one to blame harms no one again.
func (s *Session) tryAlone(ctx context.Context, call Call) (json.RawMessage, error) {
	defer s.pool.release(s.pool.leaseSpare()) // so that it lasts until all in the queue have had their turn
	select {
	case s.pool.alone <- struct{}{}:
		defer func() { <-s.pool.alone }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	return s.try(ctx, call, s.pool.leaseSpare)
}

// try makes a call on the session's worker or, if that has gone, on a new one.
func (s *Session) try(ctx context.Context, call Call, lease func() *worker) (json.RawMessage, error) {
	if s.worker == nil || s.worker.life.Err() != nil {
		s.leave()
		s.worker = lease()
		if err := s.restore(ctx); err != nil {
			if _, lost := errors.AsType[*lostError](err); !lost {
				s.leave()
			}
			return nil, err
		}
	}
	return s.worker.call(ctx, s.id, call)
}

// restore makes the past calls again. If they go otherwise, so may the state that they leave.
func (s *Session) restore(ctx context.Context) error {
	if err := s.worker.await(ctx); err != nil {
		return err
	}
	for _, past := range s.past {
		result, err := s.worker.call(ctx, s.id, past.call)
		if err != nil {
			return err
		}
		if !bytes.Equal(result, past.result) {
			return errors.New("the Python worker ended during the request, and what it knew of the request could not be rebuilt")
		}
	}
	return nil
}
