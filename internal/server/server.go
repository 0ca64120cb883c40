// Package server is the gateway: the HTTP routes in front of the guards.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/record"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/telemetry"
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

	// Gate admits callers. Without one, every caller may do anything.
	Gate     *access.Gate
	Recorder *record.Recorder
	Metrics  *telemetry.Metrics
	Tracer   *telemetry.Tracer
	// Console answers at / and below /console/.
	Console http.Handler
	// TLS, if set, is what [Server.Serve] speaks.
	TLS *tls.Config
}

// Server serves a set of configs.
type Server struct {
	options Options
	configs atomic.Pointer[assemble.Set]
	mux     *http.ServeMux
	routes  []Route
	// open counts the requests whose traces have yet to be handed to the recorder.
	open atomic.Int64
	// monitoring ends when async rails are waited for no longer.
	monitoring     context.Context
	stopMonitoring func()
}

// Route is something that the server answers.
type Route struct {
	// Method is empty for a route that takes any.
	Method, Path string
	// Scope is what the caller's key must allow. It is empty for a route that needs no key.
	Scope string
}

// New returns a server.
func New(configs *assemble.Set, options Options) *Server {
	options.MaxBody, options.Patience = cmp.Or(options.MaxBody, DefaultMaxBody), cmp.Or(options.Patience, DefaultPatience)
	options.KeepAlive, options.Log = cmp.Or(options.KeepAlive, DefaultKeepAlive), cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Metrics == nil {
		options.Metrics = telemetry.NewMetrics(options.Recorder)
	}
	s := &Server{mux: http.NewServeMux(), options: options}
	s.monitoring, s.stopMonitoring = context.WithCancel(context.Background())
	s.Use(configs)

	for _, config := range []string{"", "/c/{config}"} {
		for _, route := range protocols.Routes() {
			handler := s.generate(route)
			s.handle(Route{"POST", config + "/v1/" + route.Path, access.Chat}, route.Protocol, handler)
			if route.Protocol.Name() != (messages.Protocol{}).Name() { // where Azure's clients post
				for _, base := range []string{"/openai/", "/openai/v1/", "/openai/deployments/{deployment}/"} {
					s.handle(Route{"POST", config + base + route.Path, access.Chat}, route.Protocol, handler)
				}
			}
		}
		s.handle(Route{"POST", config + "/v1/checks", access.Checks}, chat.Protocol{}, s.checks(asChecks))
		s.handle(Route{"POST", config + "/v1/guardrail/checks", access.Checks}, chat.Protocol{}, s.checks(asMicroservice))
		s.handle(Route{"GET", config + "/v1/models", access.Chat}, nil, s.models)
	}
	s.handle(Route{"GET", "/v1/rails/configs", access.Chat}, chat.Protocol{}, s.listConfigs)
	s.handleOperations()
	if options.Console != nil {
		s.handleConsole()
	}
	s.mux.Handle("/", s.answer(Route{Path: "unknown"}, nil, s.unknownRoute))
	return s
}

// Use serves a set of configs from now on. Requests that are under way finish with their own.
func (s *Server) Use(configs *assemble.Set) { s.configs.Store(configs) }

// Routes lists what the server answers. The list must not be changed.
func (s *Server) Routes() []Route { return s.routes }

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

// handle adds a route whose errors take the protocol's shape or, if that is nil, the caller's.
func (s *Server) handle(route Route, protocol wire.Protocol, h handler) {
	s.routes = append(s.routes, route)
	s.mux.Handle(strings.TrimSpace(route.Method+" "+route.Path), s.answer(route, protocol, h))
}

// answer is the way of every request: it is admitted, handled and counted.
func (s *Server) answer(route Route, protocol wire.Protocol, h handler) http.HandlerFunc {
	label := strings.TrimPrefix(route.Path, "/c/{config}")
	return func(plain http.ResponseWriter, r *http.Request) {
		w := &statusWriter{ResponseWriter: plain}
		r, err := s.admit(r, route.Scope)
		if err == nil {
			err = h(w, r)
		} else if r.ContentLength != 0 {
			w.Header().Set("Connection", "close") // rather than wait for a body that will not be read
		}
		if err != nil {
			respond.Error(w, cmp.Or(protocol, callersProtocol(r)), err)
		}
		s.options.Metrics.CountResponse(label, cmp.Or(w.status, http.StatusOK))
	}
}

// admit returns the request with its caller in its context, and without Handrail's key.
func (s *Server) admit(r *http.Request, scope string) (*http.Request, error) {
	if scope == "" {
		return r, nil
	}
	caller := access.Owner()
	if s.options.Gate != nil {
		var err error
		if caller, err = s.options.Gate.Admit(r, scope); err != nil {
			return r, err
		}
	}
	return r.WithContext(access.Into(r.Context(), caller)), nil
}

// statusWriter notes the status of a response. A status that is set beforehand is the one sent.
type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	if w.status = cmp.Or(w.status, status); w.status == http.StatusUnauthorized {
		w.Header().Set("Www-Authenticate", cmp.Or(w.Header().Get("Www-Authenticate"), "Bearer"))
	}
	w.ResponseWriter.WriteHeader(w.status)
}

// Unwrap lets [http.ResponseController] reach the connection.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func callersProtocol(r *http.Request) wire.Protocol {
	if r.Header.Get("Anthropic-Version") != "" || strings.Contains(r.URL.Path, "/messages") {
		return messages.Protocol{}
	}
	return chat.Protocol{}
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
