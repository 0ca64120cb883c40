// Package respond writes a model's answer, or its error, to an HTTP caller in the caller's protocol.
package respond

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// Options adjust how an answer is written. Each may be left out.
type Options struct {
	// Note returns what to add to the finished answer under [wire.NoteKey], or nil.
	Note func() []byte
	// Header may add to the header just before it is sent.
	Header func(http.Header)
	// KeepAlive is how long a stream whose model is at work may stay silent.
	KeepAlive time.Duration
	// WriteTimeout is how long the caller may take to accept one write.
	WriteTimeout time.Duration
}

func (o *Options) note() []byte {
	if o.Note == nil {
		return nil
	}
	return o.Note()
}

func (o *Options) prepare(w http.ResponseWriter, providers http.Header) {
	provider.CopyHeader(w.Header(), providers)
	if o.Header != nil {
		o.Header(w.Header())
	}
	o.extendDeadline(w)
}

func (o *Options) extendDeadline(w http.ResponseWriter) {
	if o.WriteTimeout > 0 { // a writer that has no deadlines cannot be slow either
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(o.WriteTimeout))
	}
}

// Answer writes an answer, streamed if the request asks for that.
func Answer(w http.ResponseWriter, p wire.Protocol, req *llm.Request, answer iter.Seq2[*llm.Chunk, error], options Options) {
	if req.Stream && req.Route == "" {
		(&stream{w: w, protocol: p, writer: p.NewStreamWriter(req), options: options}).run(answer)
		return
	}
	var (
		chunks []*llm.Chunk
		header http.Header
	)
	for chunk, err := range answer {
		if err != nil {
			options.prepare(w, nil)
			Error(w, p, err)
			return
		}
		if chunk.Header != nil {
			header = chunk.Header
		}
		if !idle(chunk) {
			chunks = append(chunks, chunk)
		}
	}
	options.prepare(w, header)
	JSON(w, http.StatusOK, wire.WriteReply(p, req, chunks, options.note()))
}

// idle reports whether a chunk says only that the model is at work.
func idle(chunk *llm.Chunk) bool {
	return len(chunk.Deltas) == 0 && chunk.Wire.JSON == nil && chunk.Usage == llm.Usage{}
}

// Error writes an error in the protocol's shape.
func Error(w http.ResponseWriter, p wire.Protocol, err error) {
	failure := asError(err)
	provider.CopyHeader(w.Header(), failure.Header)
	JSON(w, failure.Status, wire.WriteError(p, failure))
}

// statusCallerLeft is nginx's status for a request whose caller went away. Only logs see it.
const statusCallerLeft = 499

func asError(err error) *llm.Error {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure
	}
	if errors.Is(err, context.Canceled) {
		return llm.Errorf(statusCallerLeft, "cancelled", "the request was cancelled")
	}
	return llm.Errorf(http.StatusInternalServerError, "internal_error", "%w", err)
}

// JSON writes an encoded body.
func JSON(w http.ResponseWriter, status int, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a caller who has left cannot be told
}
