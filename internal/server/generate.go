package server

import (
	"net/http"
	"time"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/protocols"
	"github.com/handrail-llm/handrail/trace"
)

// writeTimeout is how long a caller may take to accept one write of its answer.
const writeTimeout = time.Minute

// generate is the one pipeline: decode, guard, encode.
func (s *Server) generate(route protocols.Route) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, app, err := s.readBody(w, r)
		if err != nil {
			return err
		}
		req, err := route.Read(r, body)
		if err != nil {
			return err
		}
		if req.Model == "" {
			req.Model = r.PathValue("deployment")
		}
		ctx, traced := s.begin(w, r, app)
		defer s.finish(ctx, traced)
		t := traced.Trace
		respond.Answer(w, route.Protocol, req, traced.Audited(ctx, app.Generate(ctx, req)), respond.Options{
			Note: func() []byte {
				// Elsewhere than in chat, a reply that no rail touched is left exactly as it came.
				if route.Protocol.Name() != (chat.Protocol{}).Name() && t.Status == trace.Passed && t.Unread == nil {
					return nil
				}
				return jsondoc.Encode(noteOf(t))
			},
			KeepAlive: s.options.KeepAlive, WriteTimeout: writeTimeout,
		})
		return nil
	}
}

// note is what a reply says under "guardrails".
type note struct {
	ConfigID string `json:"config_id"`
	outcome
	TraceID string   `json:"trace_id"`
	Unread  []string `json:"unread,omitempty"`
	// Shadow is what would have happened, had the rails been enforced.
	Shadow *outcome `json:"shadow,omitempty"`
}

type outcome struct {
	Status trace.Status `json:"status"`
	Rail   *string      `json:"rail"`
}

func noteOf(t *trace.Trace) *note {
	n := &note{ConfigID: t.Config, outcome: outcome{Status: t.Status}, TraceID: t.ID, Unread: t.Unread}
	if t.Rail != "" {
		n.Rail = &t.Rail
	}
	if t.Shadow {
		would := n.outcome
		n.outcome, n.Shadow = outcome{Status: trace.Passed}, &would
	}
	return n
}
