package provider

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// call is one HTTP exchange with a provider.
type call struct {
	protocol wire.Protocol
	response *http.Response
	host     string
	key      string
	ownKey   bool

	caller  context.Context
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timeout time.Duration
	silence *time.Timer
}

func (k *call) close() {
	k.silence.Stop()
	if k.response != nil {
		k.response.Body.Close()
	}
	k.cancel(nil)
}

// Read reads the body. Only time spent waiting here counts as the provider's silence.
func (k *call) Read(p []byte) (int, error) {
	k.silence.Reset(k.timeout)
	defer k.silence.Stop()
	return k.response.Body.Read(p)
}

func (k *call) readAll(limit int64) ([]byte, error) {
	var body bytes.Buffer
	body.Grow(int(min(max(k.response.ContentLength, 0), limit)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(k, limit+1)); err != nil {
		return nil, err
	}
	if int64(body.Len()) > limit {
		return nil, errors.New("the answer is too large")
	}
	return body.Bytes(), nil
}

// readPlain reads a whole answer. If it is not one that rails read, it need only be JSON.
func (k *call) readPlain(undecoded bool) (chunk *llm.Chunk, err error) {
	body, err := k.readAll(maxReply)
	if err != nil {
		return nil, k.broken(err)
	}
	if !undecoded {
		chunk, err = wire.ReadReply(k.protocol, body)
	} else if chunk = (&llm.Chunk{Wire: llm.Wire{Protocol: k.protocol.Name(), JSON: body}}); !jsondoc.Raw(body).IsValid() {
		err = errors.New("not valid JSON")
	}
	if err != nil {
		return nil, k.unreadable(err)
	}
	chunk.Header = k.response.Header
	return chunk, nil
}

func (k *call) readStream(yield func(*llm.Chunk, error) bool) error {
	reader := k.protocol.NewStreamReader()
	header, events := k.response.Header, 0
	for event, err := range wire.ReadEvents(k, maxReply) {
		if err != nil {
			return k.broken(err)
		}
		chunk := &llm.Chunk{}
		if bytes.HasPrefix(event.Data, []byte(wire.Done)) {
			if events == 0 {
				break
			}
			k.drain()
			return nil
		} else if event.Data != nil {
			if chunk, err = wire.ReadEvent(k.protocol, reader, event); err != nil {
				return k.unreadable(err)
			}
			events++
		}
		chunk.Header, header = header, nil
		if !yield(chunk, nil) {
			return nil
		}
	}
	if !reader.Complete() { // the SDKs would take this for a whole answer
		return k.broken(io.ErrUnexpectedEOF)
	}
	return nil
}

// drain reads the body's end, which lets its connection be used again.
func (k *call) drain() {
	k.timeout = 50 * time.Millisecond
	_, _ = io.CopyN(io.Discard, k, 1024)
}

// refusal turns an answer whose status is not 2xx into an error.
func (k *call) refusal() error {
	status := k.response.StatusCode
	if status < http.StatusBadRequest {
		return llm.Errorf(http.StatusBadGateway, "upstream_redirect",
			"the upstream at %s answered %d, and redirects are not followed; give its final URL", k.host, status)
	}
	const longest = 1 << 20
	body, _ := k.readAll(longest) // without its body, the status still says much
	failure := wire.ReadError(k.protocol, status, body)
	if failure == nil {
		failure = llm.Errorf(status, "upstream_error", "the upstream at %s answered %d %s, with %s in place of JSON",
			k.host, status, http.StatusText(status), k.contentType())
		if status == http.StatusNotFound {
			failure.Message += "; check its base URL, which usually ends in /v1"
		}
	}
	failure.Header = k.response.Header
	return k.withoutKey(failure)
}

// withoutKey removes the key that some providers quote back. The body goes only to the caller,
// who may see their own.
func (k *call) withoutKey(e *llm.Error) *llm.Error {
	const shortest = 8 // local servers are given keys such as "x"
	if len(k.key) >= shortest {
		e.Message = strings.ReplaceAll(e.Message, k.key, "[key]")
		if k.ownKey && e.Wire.JSON != nil {
			e.Wire.JSON = bytes.ReplaceAll(e.Wire.JSON, []byte(k.key), []byte("[key]"))
		}
	}
	return e
}

func (k *call) contentType() string {
	mediaType, _, _ := strings.Cut(k.response.Header.Get("Content-Type"), ";")
	if mediaType == "" {
		return "an untyped body"
	}
	return mediaType
}

func (k *call) unreadable(err error) error {
	if reported, ok := errors.AsType[*llm.Error](err); ok {
		return k.withoutKey(reported)
	}
	return llm.Errorf(http.StatusBadGateway, "upstream_invalid",
		"the upstream at %s sent %s that cannot be checked (%w); check that its base URL is that of a model's API",
		k.host, k.contentType(), err)
}

func (k *call) broken(err error) error {
	return k.failure("upstream_interrupted", "the upstream at %s stopped before its answer was complete: %w", err)
}

// failure explains a network error, which may be the caller's leaving or our own timeout.
func (k *call) failure(code, format string, err error) error {
	if k.caller.Err() != nil {
		return context.Cause(k.caller)
	}
	if errors.Is(context.Cause(k.ctx), errSilent) {
		return llm.Errorf(http.StatusGatewayTimeout, "upstream_timeout",
			"the upstream at %s sent nothing for %s; raise its timeout if it needs longer", k.host, k.timeout)
	}
	return llm.Errorf(http.StatusBadGateway, code, format, k.host, err)
}
