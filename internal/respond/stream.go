package respond

import (
	"iter"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// stream writes server-sent events. The status is sent as late as possible, so that an error
// which comes before any text keeps its own.
type stream struct {
	w        http.ResponseWriter
	protocol wire.Protocol
	writer   wire.StreamWriter
	options  Options

	// mu guards the rest, and w: keep-alives are sent from a timer.
	mu        sync.Mutex
	header    http.Header
	out       wire.Events
	keepAlive *time.Timer
	begun     bool
	ended     bool
}

func (s *stream) run(answer iter.Seq2[*llm.Chunk, error]) {
	defer s.end()
	for chunk, err := range answer {
		if err != nil {
			s.fail(err)
			return
		}
		if !s.write(chunk) {
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writer.Close(&s.out)
	s.flush()
	s.ended = true
}

// write reports whether the caller is still there.
func (s *stream) write(chunk *llm.Chunk) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if chunk.Header != nil {
		s.header = chunk.Header
	}
	if s.keepAlive == nil && s.options.KeepAlive > 0 {
		s.keepAlive = time.AfterFunc(s.options.KeepAlive, s.ping)
	}
	var note []byte
	if slices.ContainsFunc(chunk.Deltas, func(d llm.Delta) bool { return d.Finish != "" }) {
		note = s.options.note()
	}
	s.writer.Write(&s.out, chunk, note)
	if s.out.Len() > 0 {
		s.flush()
	}
	return !s.ended
}

func (s *stream) ping() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.options.Header = nil // it may read what the answer's goroutine is writing
		s.out.WriteString(": keep-alive\n\n")
		s.flush()
	}
}

func (s *stream) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun {
		s.writer.Fail(&s.out, asError(err))
		s.flush()
	} else {
		s.options.prepare(s.w, nil)
		Error(s.w, s.protocol, err)
	}
	s.ended = true
}

func (s *stream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	if s.keepAlive != nil {
		s.keepAlive.Stop()
	}
}

func (s *stream) flush() {
	if !s.begun {
		s.begun = true
		s.options.prepare(s.w, s.header)
		header := s.w.Header()
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-cache")
		header.Set("X-Accel-Buffering", "no") // or nginx would hold the events
	}
	s.options.extendDeadline(s.w)
	_, err := s.out.WriteTo(s.w)
	if err == nil {
		err = http.NewResponseController(s.w).Flush()
	}
	if err != nil {
		s.ended = true
	} else if s.keepAlive != nil {
		s.keepAlive.Reset(s.options.KeepAlive)
	}
}
