// Package server is the gateway: the HTTP routes in front of the guards.
package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/messages"
	"github.com/handrail-llm/handrail/internal/wire/protocols"
	"github.com/handrail-llm/handrail/llm"
)

// The defaults of [Options].
const (
	// DefaultMaxBody is above what OpenAI (50 MB) and Anthropic (32 MB) accept.
	DefaultMaxBody   = 64 << 20
	DefaultPatience  = 10 * time.Second
	DefaultKeepAlive = 2 * time.Second
)

// Options set up a server. Each may be left zero.
type Options struct {
	// MaxBody is the largest request, in bytes.
	MaxBody int64
	// Patience is how long a caller may send nothing of a request that it has begun.
	Patience time.Duration
	// KeepAlive is how long a stream may stay silent while its text is held.
	KeepAlive time.Duration
	Log       *slog.Logger
}

// Server serves a set of configs.
type Server struct {
	options Options
	configs atomic.Pointer[assemble.Set]
	mux     *http.ServeMux
}

// New returns a server.
func New(configs *assemble.Set, options Options) *Server {
	s := &Server{mux: http.NewServeMux(), options: Options{
		MaxBody: cmp.Or(options.MaxBody, DefaultMaxBody), Patience: cmp.Or(options.Patience, DefaultPatience),
		KeepAlive: cmp.Or(options.KeepAlive, DefaultKeepAlive), Log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
	}}
	s.configs.Store(configs)

	for _, config := range []string{"", "/c/{config}"} {
		for _, route := range protocols.Routes() {
			handler := s.generate(route)
			s.handle("POST", config+"/v1/"+route.Path, route.Protocol, handler)
			if route.Protocol.Name() != (messages.Protocol{}).Name() { // where Azure's clients post
				for _, base := range []string{"/openai/", "/openai/v1/", "/openai/deployments/{deployment}/"} {
					s.handle("POST", config+base+route.Path, route.Protocol, handler)
				}
			}
		}
		s.handle("POST", config+"/v1/checks", chat.Protocol{}, s.checks)
		s.handle("GET", config+"/v1/models", nil, s.models)
	}
	s.handle("GET", "/healthz", chat.Protocol{}, health)
	s.handle("", "/", nil, s.unknownRoute)
	return s
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

// handle adds a route whose errors take the protocol's shape or, if that is nil, the caller's.
func (s *Server) handle(method, path string, protocol wire.Protocol, h handler) {
	s.mux.HandleFunc(strings.TrimSpace(method+" "+path), func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			respond.Error(w, cmp.Or(protocol, callersProtocol(r)), err)
		}
	})
}

func callersProtocol(r *http.Request) wire.Protocol {
	if r.Header.Get("Anthropic-Version") != "" || strings.Contains(r.URL.Path, "/messages") {
		return messages.Protocol{}
	}
	return chat.Protocol{}
}

func health(w http.ResponseWriter, _ *http.Request) error {
	respond.JSON(w, http.StatusOK, []byte(`{"status":"ok"}`))
	return nil
}

// unknownRoute forwards nothing: a route that Handrail does not know is one that it cannot guard.
func (s *Server) unknownRoute(w http.ResponseWriter, r *http.Request) error {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); strings.HasPrefix(pattern, method+" ") {
			w.Header().Set("Allow", method)
			return llm.Errorf(http.StatusMethodNotAllowed, "wrong_method", "%.200s takes %s, not %.20s", r.URL.Path, method, r.Method)
		}
	}
	advice := "Handrail forwards only what it can guard"
	if strings.Contains(r.URL.Path, "/v1/v1/") {
		advice = "leave /v1 out of the base URL, since this client adds it"
	} else if !strings.Contains(r.URL.Path, "/v1/") {
		advice = "the base URL for an OpenAI client ends in /v1"
	}
	return llm.Errorf(http.StatusNotFound, "unknown_route", "there is no route %.20s %.200s; %s", r.Method, r.URL.Path, advice)
}
