package server

import (
	"net/http"
	"time"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/protocols"
	"github.com/handrail-llm/handrail/trace"
)

// writeTimeout is how long a caller may take to accept one write of its answer.
const writeTimeout = time.Minute

// generate is the one pipeline: decode, guard, encode.
func (s *Server) generate(route protocols.Route) handler {
	isChat := route.Protocol.Name() == (chat.Protocol{}).Name()
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := s.readBody(w, r)
		old := err == nil && isChat && isOld(body)
		if old {
			body, err = modernize(body)
		}
		if err != nil {
			return err
		}
		app, err := s.appFor(r, body)
		if err != nil {
			return err
		}
		req, err := route.Read(r, body)
		if err != nil {
			return err
		}
		wished, err := readWishes(r, app, body, req, old)
		if err != nil {
			return err
		}
		if req.Model == "" {
			req.Model = r.PathValue("deployment")
		}
		ctx, traced := s.begin(w, r, app)
		defer s.finish(ctx, traced)
		t, answer := traced.Trace, traced.Audited(ctx, app.Generate(wished.into(ctx, app), req))
		noted := func() *note { return noteOf(t, wished) }
		protocol, options := route.Protocol, respond.Options{KeepAlive: s.options.KeepAlive, WriteTimeout: writeTimeout}
		switch {
		// With no model and no config named, it may be an older client of a server with a default.
		case !req.Stream && (old || isChat && req.Model == "" && app.Dialog.Active() && !body.Get(wire.NoteKey).Exists()):
			return answerOld(w, req, answer, noted)
		case old:
			protocol, options.KeepAlive = nemoChat{old: true}, 0
		case isChat && req.Stream:
			protocol = nemoChat{}
		}
		options.Note = func() []byte {
			// Elsewhere than in chat, a reply that no rail touched is left exactly as it came.
			if !isChat && t.Status == trace.Passed && t.Unread == nil && t.Sources == nil && !wished.any {
				return nil
			}
			return jsondoc.Encode(noted())
		}
		respond.Answer(w, protocol, req, answer, options)
		return nil
	}
}

// note is what a reply says under "guardrails".
type note struct {
	ConfigID string `json:"config_id"`
	outcome
	TraceID string   `json:"trace_id"`
	Unread  []string `json:"unread,omitempty"`
	// Sources are the passages that the answer was written from.
	Sources []trace.Source `json:"sources,omitzero"`
	// Shadow is what would have happened, had the rails been enforced.
	Shadow *outcome `json:"shadow,omitempty"`
	reports
}

type outcome struct {
	Status trace.Status `json:"status"`
	Rail   *string      `json:"rail"`
}

func noteOf(t *trace.Trace, wished *wishes) *note {
	n := &note{ConfigID: t.Config, outcome: outcome{Status: t.Status}, TraceID: t.ID, Unread: t.Unread, reports: wished.reports(t)}
	if t.Rail != "" {
		n.Rail = &t.Rail
	}
	if t.Shadow || t.Status == trace.Passed || t.Status == trace.Modified {
		n.Sources = t.Sources
	}
	if t.Shadow {
		would := n.outcome
		n.outcome, n.Shadow = outcome{Status: trace.Passed}, &would
	}
	return n
}
