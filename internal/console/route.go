package console

import (
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"time"

	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/llm"
)

const (
	// maxBody is far above what anyone types or pastes into a form.
	maxBody = 4 << 20
	// runTimeout bounds a run of the playground or a quick test, and storeTimeout a query.
	runTimeout   = 5 * time.Minute
	storeTimeout = 15 * time.Second
)

// route answers with a value as JSON, or with an error in the gateway's own shape.
type route func(*http.Request) (any, error)

func (answer route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	value, err := answer(r)
	var body []byte
	if err == nil {
		body, err = json.Marshal(value)
	}
	if err != nil {
		respond.Error(w, chat.Protocol{}, err)
		return
	}
	respond.JSON(w, http.StatusOK, body)
}

// posted makes a route that takes JSON. Another site's page cannot send that type unasked.
func posted[Body any](answer func(context.Context, *Body) (any, error)) route {
	return func(r *http.Request) (any, error) {
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			return nil, llm.Errorf(http.StatusUnsupportedMediaType, "unsupported_type", "send the body as application/json")
		}
		var body Body
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil {
			if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
				return nil, llm.Errorf(http.StatusRequestEntityTooLarge, "request_too_large",
					"the console takes at most %d MB at a time; use handrail check for more", maxBody>>20)
			}
			return nil, wire.Invalid("the body could not be read: %w", err)
		}
		ctx, cancel := context.WithTimeout(r.Context(), runTimeout)
		defer cancel()
		return answer(ctx, &body)
	}
}

// reading makes a route that reads a store. An error with no status of its own is the store's.
func reading(s *store.Store, answer func(*http.Request, *store.Store) (any, error)) route {
	return func(r *http.Request) (any, error) {
		if s == nil {
			return nil, llm.Errorf(http.StatusConflict, "tracing_off", "this server keeps no traces")
		}
		ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
		defer cancel()
		value, err := answer(r.WithContext(ctx), s)
		if _, known := errors.AsType[*llm.Error](err); err != nil && !known {
			err = llm.Errorf(http.StatusServiceUnavailable, "store_down", "%s: %w", s, err)
		}
		return value, err
	}
}
