package server

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// slowestUpload is the rate, in bytes a second, below which a caller runs out of patience.
const slowestUpload = 8 << 10

// readBody reads a request's JSON.
func (s *Server) readBody(w http.ResponseWriter, r *http.Request) (jsondoc.Value, error) {
	source, err := s.readBytes(w, r)
	if err != nil {
		w.Header().Set("Connection", "close") // rather than wait for the rest
		return jsondoc.Value{}, err
	}
	return wire.ParseBody(source)
}

// maxCombined is how many configs one request may name.
const maxCombined = 16

// appFor returns the config that a request asks for, or the several combined.
func (s *Server) appFor(r *http.Request, body jsondoc.Value) (*assemble.App, error) {
	own, inPath, configs := body.Get(wire.NoteKey), r.PathValue("config"), s.configs.Load()
	named, others := own.Get("config_id").Str(), wire.Strings(own.Get("config_ids"))
	if len(others) > maxCombined || named != "" && others != nil {
		return nil, unprocessable("give config_id, or else config_ids with at most %d ids", maxCombined)
	} else if others != nil {
		named, others = others[0], others[1:]
	}
	switch {
	case body.Err() != nil:
		return nil, wire.Invalid("%w", body.Err())
	case inPath != "" && (named != "" && named != inPath || len(others) > 0):
		return nil, wire.Invalid("the URL names the config %.80q and the body %.80q; name one", inPath, named)
	}
	first, err := pick(r, configs, cmp.Or(named, inPath))
	if err != nil {
		return nil, err
	}
	var rest []*assemble.App
	for _, id := range others {
		app, err := pick(r, configs, id)
		if err != nil {
			return nil, err
		}
		if app != first && !slices.Contains(rest, app) {
			rest = append(rest, app)
		}
	}
	return first.With(r.Context(), rest...)
}

// pick returns the config of the given id, or the default, if the caller may use it. A caller who
// may not is not told whether it exists.
func pick(r *http.Request, configs *assemble.Set, id string) (*assemble.App, error) {
	if id = cmp.Or(id, configs.Default); id != "" {
		if err := access.From(r.Context()).MayUse(id); err != nil {
			return nil, err
		}
	}
	return configs.Pick(id)
}

func (s *Server) readBytes(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, llm.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "the request body is encoded as %.20q; send it uncompressed", encoding)
	}
	var body bytes.Buffer
	err := error(&http.MaxBytesError{})
	if r.ContentLength <= s.options.MaxBody {
		const trusted = 1 << 20 // a larger claim must be earned
		body.Grow(int(min(max(r.ContentLength, 0), trusted)) + bytes.MinRead)
		upload := &upload{body: http.MaxBytesReader(w, r.Body, s.options.MaxBody), control: http.NewResponseController(w), patience: s.options.Patience}
		if _, err = body.ReadFrom(upload); err == nil {
			_ = upload.control.SetReadDeadline(time.Time{}) // the connection is now watched only for the caller's leaving
			return body.Bytes(), nil
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, llm.Errorf(http.StatusRequestEntityTooLarge, "request_too_large",
			"the request body is over the limit of %d bytes; send less, or raise --max-body", s.options.MaxBody)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, llm.Errorf(http.StatusRequestTimeout, "request_timeout",
			"the request body came too slowly: %d bytes, at under %d a second or with a gap of %s", body.Len(), slowestUpload, s.options.Patience)
	}
	return nil, wire.Invalid("the request body could not be read: %w", err)
}

// upload reads a body whose sender must keep going. Each byte buys a little more time.
type upload struct {
	body     io.Reader
	control  *http.ResponseController
	patience time.Duration
	deadline time.Time
}

func (u *upload) Read(p []byte) (int, error) {
	if latest := time.Now().Add(u.patience); u.deadline.IsZero() || u.deadline.After(latest) {
		u.deadline = latest
	}
	_ = u.control.SetReadDeadline(u.deadline) // a connection that has no deadlines cannot be slow
	n, err := u.body.Read(p)
	u.deadline = u.deadline.Add(time.Duration(n) * time.Second / slowestUpload)
	return n, err
}
