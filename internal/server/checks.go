package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

type checksReply struct {
	Status  trace.Status `json:"status"`
	Content string       `json:"content"`
	// Rail is given only for a block, as NeMo Guardrails does.
	Rail    string         `json:"rail,omitempty"`
	Results []guard.Result `json:"results"`
	TraceID string         `json:"trace_id"`
}

// checks runs the rails without a model, on a chat request or on one text.
func (s *Server) checks(w http.ResponseWriter, r *http.Request) error {
	body, app, err := s.readBody(w, r)
	if err != nil {
		return err
	}
	examine, err := readChecks(app, r, body)
	if err != nil {
		return err
	}
	ctx, traced := s.begin(w, r, app)
	defer s.finish(ctx, traced)
	report := examine(ctx)
	if err := cmp.Or(traced.Audit(ctx), report.Err); err != nil {
		return err
	}
	reply := checksReply{Status: report.Status, Content: report.Text, Results: report.Results(), TraceID: traced.Trace.ID}
	if report.Status == trace.Blocked {
		reply.Rail = report.Rail
	}
	respond.JSON(w, http.StatusOK, jsondoc.Encode(reply))
	return nil
}

// readChecks returns the examination that a request asks for.
func readChecks(app *assemble.App, r *http.Request, body jsondoc.Value) (func(context.Context) *guard.Report, error) {
	if !body.Get("text").Exists() {
		req, err := wire.ReadRequest(chat.Protocol{}, body)
		if err != nil {
			return nil, err
		}
		req.Header = r.Header // a judge may need the caller's key
		return func(ctx context.Context) *guard.Report { return noteExchange(ctx, req, app.Examine(ctx, req)) }, nil
	}
	text := guard.Text{
		Stage: cmp.Or(check.Stage(body.Get("stage").Str()), check.StageInput), Text: body.Get("text").Str(), Tool: body.Get("tool").Str(),
		System: body.Get("system").Str(), Question: body.Get("question").Str(), Context: wire.Strings(body.Get("context")),
	}
	switch {
	case body.Err() != nil:
		return nil, wire.Invalid("%w", body.Err())
	case body.Get("messages").Exists():
		return nil, wire.Invalid(`send "text" or "messages", not both`)
	case !slices.Contains(check.Stages(), text.Stage):
		return nil, wire.Invalid("there is no stage %.40q; use one of %v", text.Stage, check.Stages())
	}
	role := llm.User
	if text.Stage == check.StageOutput || text.Stage == check.StageToolCall {
		role = llm.Assistant
	}
	given := &llm.Request{Messages: []llm.Message{llm.Say(role, text.Text)}}
	return func(ctx context.Context) *guard.Report { return noteExchange(ctx, given, app.ExamineText(ctx, text)) }, nil
}

// noteExchange puts in the trace all that was examined, answer included, and what came of it.
func noteExchange(ctx context.Context, given *llm.Request, report *guard.Report) *guard.Report {
	t := trace.From(ctx)
	if t.Protocol = "checks"; t.Exchange != nil {
		t.Exchange.Received = given
		t.Exchange.Returned = &llm.Reply{Choices: []llm.Choice{{Message: llm.Say(llm.Assistant, report.Text)}}}
	}
	return report
}
