package server

import (
	"cmp"
	"context"
	"errors"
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
	reports
}

// checks runs the rails without a model, on a chat request or on one text, and replies in a shape.
func (s *Server) checks(shape func(*guard.Report, *trace.Trace, reports) any) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := s.readBody(w, r)
		if err != nil {
			return err
		}
		app, err := s.appFor(r, body)
		if refusal, ok := errors.AsType[*llm.Error](err); ok && refusal.Code == "config_unknown" && r.PathValue("config") == "" {
			refusal.Status = http.StatusUnprocessableEntity // as NeMo Guardrails has it on this route
		}
		if err != nil {
			return err
		}
		read := readConversation
		if body.Get("text").Exists() {
			read = readText
		}
		examine, wished, err := read(app, r, body)
		if err != nil {
			return err
		}
		ctx, traced := s.begin(w, r, app)
		defer s.finish(ctx, traced)
		report := examine(wished.into(ctx, app))
		if err := cmp.Or(traced.Audit(ctx), report.Err); err != nil {
			return err
		}
		respond.JSON(w, http.StatusOK, jsondoc.Encode(shape(report, traced.Trace, wished.reports(traced.Trace))))
		return nil
	}
}

func asChecks(report *guard.Report, t *trace.Trace, asked reports) any {
	reply := checksReply{Status: report.Status, Content: report.Text, Results: report.Results(), TraceID: t.ID, reports: asked}
	if report.Status == trace.Blocked {
		reply.Rail = report.Rail
	}
	return reply
}

// asMicroservice is the reply of NVIDIA's and Red Hat's services. It has no place for edited text.
func asMicroservice(report *guard.Report, t *trace.Trace, asked reports) any {
	status := map[bool]string{false: "success", true: "blocked"}
	rails := wire.Object{}
	for _, f := range report.Findings {
		rails[f.Rail.Name] = wire.Object{"status": status[report.Status == trace.Blocked && f.Rail.Name == report.Rail]}
	}
	data := struct {
		ConfigIDs []string `json:"config_ids"`
		reports
	}{[]string{t.Config}, asked}
	return wire.Object{"status": status[report.Status == trace.Blocked], "rails_status": rails, "guardrails_data": data}
}

// examination is what a request asks the rails to read.
type examination func(context.Context) *guard.Report

func readConversation(app *assemble.App, r *http.Request, body jsondoc.Value) (examination, *wishes, error) {
	if body.Get("messages").Empty() {
		return nil, nil, unprocessable(`the body needs "text", or "messages" with at least one message`)
	}
	if body.Get("stage").Exists() {
		return nil, nil, wire.Invalid(`"stage" goes with "text"; with "messages", each message's role says which rails read it`)
	}
	req, err := wire.ReadRequest(chat.Protocol{}, body)
	if err != nil {
		return nil, nil, err
	}
	req.Header = r.Header // a judge may need the caller's key
	kinds := wire.Strings(body.Get(wire.NoteKey).Get("rail_types"))
	wished, err := readWishes(r, app, body, req, false)
	if err != nil {
		return nil, nil, err
	}
	for _, kind := range kinds {
		if stage := check.Stage(kind); stage != check.StageInput && stage != check.StageOutput || !app.HasRails(stage) {
			return nil, nil, unprocessable("rail_types lists %.40q, but takes input or output, and only if the config has such rails", kind)
		}
	}
	for _, stage := range []check.Stage{check.StageInput, check.StageOutput} {
		if kinds != nil && !slices.Contains(kinds, string(stage)) {
			wished.Off, wished.any = append(wished.Off, stage), true
		}
	}
	return func(ctx context.Context) *guard.Report { return noteExchange(ctx, req, app.Examine(ctx, req)) }, wished, nil
}

func readText(app *assemble.App, _ *http.Request, body jsondoc.Value) (examination, *wishes, error) {
	text := guard.Text{
		Stage: cmp.Or(check.Stage(body.Get("stage").Str()), check.StageInput), Text: body.Get("text").Str(), Tool: body.Get("tool").Str(),
		System: body.Get("system").Str(), Question: body.Get("question").Str(), Context: wire.Strings(body.Get("context")),
	}
	switch {
	case body.Err() != nil:
		return nil, nil, wire.Invalid("%w", body.Err())
	case body.Get("messages").Exists():
		return nil, nil, wire.Invalid(`send "text" or "messages", not both`)
	case !slices.Contains(check.Stages(), text.Stage):
		return nil, nil, wire.Invalid("there is no stage %.40q; use one of %v", text.Stage, check.Stages())
	}
	role := llm.User
	if text.Stage == check.StageOutput || text.Stage == check.StageToolCall {
		role = llm.Assistant
	}
	given := &llm.Request{Messages: []llm.Message{llm.Say(role, text.Text)}}
	return func(ctx context.Context) *guard.Report { return noteExchange(ctx, given, app.ExamineText(ctx, text)) }, &wishes{}, nil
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
