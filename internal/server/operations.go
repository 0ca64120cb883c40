package server

import (
	_ "embed" // for the OpenAPI description
	"errors"
	"net/http"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/llm"
)

//go:embed openapi.json
var openAPI []byte

// handleOperations adds the routes for those who run the server.
func (s *Server) handleOperations() {
	s.handle(Route{"GET", "/healthz", ""}, chat.Protocol{}, fixed([]byte(`{"status":"ok"}`)))
	s.handle(Route{"GET", "/v1/health", ""}, chat.Protocol{}, fixed([]byte(`{"status":"pass"}`))) // NeMo Guardrails' own
	s.handle(Route{"GET", "/readyz", ""}, chat.Protocol{}, s.ready)
	s.handle(Route{"GET", "/openapi.json", ""}, chat.Protocol{}, fixed(openAPI))
	s.handle(Route{"GET", "/metrics", access.Metrics}, chat.Protocol{}, plain(s.options.Metrics.Handler()))
}

func fixed(body []byte) handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		respond.JSON(w, http.StatusOK, body)
		return nil
	}
}

func plain(h http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		h.ServeHTTP(w, r)
		return nil
	}
}

// ready needs no key, so it leaves the cause to the log.
func (s *Server) ready(w http.ResponseWriter, _ *http.Request) error {
	if s.options.Recorder != nil && s.options.Recorder.Err() != nil {
		return llm.Errorf(http.StatusServiceUnavailable, "store_down", "the database is not taking writes; the cause is in Handrail's log")
	}
	respond.JSON(w, http.StatusOK, []byte(`{"status":"ready"}`))
	return nil
}

// handleConsole puts all of the console behind the admin scope, but for its scripts and styles.
func (s *Server) handleConsole() {
	console := plain(s.options.Console)
	s.handle(Route{"", "/console/", access.Admin}, chat.Protocol{}, console)
	s.handle(Route{"GET", "/console/assets/", ""}, chat.Protocol{}, console)
	// A browser cannot send a key when it opens a page. So the 401 comes with the page, which holds
	// no data and asks for the key.
	s.handle(Route{"GET", "/{$}", ""}, chat.Protocol{}, func(w http.ResponseWriter, r *http.Request) error {
		r, err := s.admit(r, access.Admin)
		if refusal, ok := errors.AsType[*llm.Error](err); ok && refusal.Status == http.StatusUnauthorized {
			r.Header = http.Header{} // or the page might be left out as one that the browser has
			w = &statusWriter{ResponseWriter: w, status: refusal.Status}
		} else if err != nil {
			return err
		}
		return console(w, r)
	})
}
