package dialog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Exception is the cause of the error for a turn in which a flow created an event whose name ends
// in Exception.
type Exception struct{ Event colang.Event }

func (e *Exception) Error() string {
	message, _ := e.Event["message"].(string)
	return strings.TrimSuffix(colang.Text(e.Event["type"])+": "+message, ": ")
}

func raised(event colang.Event) error {
	return llm.Errorf(http.StatusBadRequest, "content_blocked", "%w", &Exception{event})
}

// ErrViolation is the cause of the error that ends a stream which a flow has blocked.
var ErrViolation = errors.New("the stream was blocked")

func violation(rail string) error {
	message := "Blocked by " + rail + " rails."
	body, _ := json.Marshal(map[string]any{"error": map[string]string{ // strings always encode
		"message": message, "type": "guardrails_violation", "param": rail, "code": "content_blocked",
	}})
	return &llm.Error{Status: http.StatusBadRequest, Code: "content_blocked", Message: message, Cause: ErrViolation, Wire: llm.Wire{Protocol: "chat", JSON: body}}
}

// Generate answers a request through the guard that was built from this engine.
func (e *Engine) Generate(ctx context.Context, g *guard.Guard, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	if !e.Active() && ctx.Value(requestKey{}) == nil {
		return g.Generate(ctx, req)
	}
	return func(yield func(*llm.Chunk, error) bool) {
		f, err := e.open(ctx, req)
		if err == nil {
			f.yield = yield
			err = f.answer(g)
		}
		if err != nil && !errors.Is(err, errUnheard) {
			if tr := trace.From(ctx); tr != nil && tr.Status != trace.Blocked && tr.Error == "" {
				tr.Config, tr.Status, tr.Error = e.Config.ID, trace.Failed, err.Error()
			}
			yield(nil, err)
		}
	}
}

// Examine is [guard.Guard.Examine] with the request's variables and options. It stores nothing.
func (e *Engine) Examine(ctx context.Context, g *guard.Guard, req *llm.Request) *guard.Report {
	f, err := e.open(ctx, req)
	if err != nil {
		return &guard.Report{Status: trace.Failed, Err: err}
	}
	report := f.examine(g)
	f.settleStatus(report.Err)
	f.shown.WriteString(report.Text)
	f.explain()
	return report
}

// front stands between the guard and the caller for one request.
type front struct {
	*conversation
	ctx     context.Context
	trace   *trace.Trace
	request *llm.Request
	yield   func(*llm.Chunk, error) bool

	// held are the dialog's messages, if they are sent together at the end. part numbers the latest.
	held [][]byte
	part int
	// shown and calls are the first choice, as the caller has it.
	shown strings.Builder
	calls llm.Collector
}

func (e *Engine) open(ctx context.Context, req *llm.Request) (f *front, err error) {
	f = &front{trace: trace.From(ctx)}
	if f.trace == nil {
		f.trace = trace.New()
		ctx = trace.Into(ctx, f.trace)
	}
	t := e.newTurn(ctx)
	if f.conversation, f.request, err = t.recall(ctx, req); err != nil {
		return nil, err
	}
	t.before = t.machine.Clone()
	// A flow's verdict depends on the caller's variables, so it is kept for that caller alone.
	scope := t.Caller + "\n" + provider.CallerKey(req.Header) + "\n" + endUser(req) + "\n" + t.Thread
	if len(t.given) > 0 {
		scope += "\n" + colang.Text(map[string]any(t.given))
	}
	f.ctx = guard.With(context.WithValue(ctx, turnKey{}, t), guard.Terms{Skips: t.skips, Scope: scope})
	return f, nil
}

// examine runs only the rails. With the output rails off, it is the user's message that is read.
// The answer to read is the last message, or else a $bot_message that the caller set.
func (f *front) examine(g *guard.Guard) *guard.Report {
	req := *f.request
	if n := len(req.Messages); n > 1 && req.Messages[n-1].Role == llm.Assistant && slices.Contains(f.Off, check.StageOutput) {
		req.Messages = req.Messages[:n-1]
	} else if answer, given := f.given[botMessage].(string); given && (n == 0 || req.Messages[n-1].Role != llm.Assistant) && !slices.Contains(f.Off, check.StageOutput) {
		req.Messages = append(slices.Clip(req.Messages), llm.Say(llm.Assistant, answer))
	}
	return g.Examine(f.ctx, &req)
}

func (f *front) answer(g *guard.Guard) error {
	if f.NoAnswer {
		report := f.examine(g)
		if report.Err != nil {
			return f.recover(report.Err)
		}
		finish := llm.Stopped
		if report.Status == trace.Blocked {
			finish = llm.Filtered
		}
		return f.reply(report.Text, finish)
	}
	for chunk, err := range g.Generate(f.ctx, f.request) {
		if err != nil {
			return f.recover(err)
		}
		if err := f.take(chunk); err != nil {
			return err
		}
	}
	return nil
}

// reply ends the answer with a text of Handrail's own.
func (f *front) reply(text string, finish llm.Finish) error {
	const lastPart = 1 << 21
	if f.shown.Len() > 0 && !f.composes {
		text = "\n" + text
	}
	return f.take(&llm.Chunk{Model: f.trace.Model, Deltas: []llm.Delta{{Index: lastPart, Part: llm.Part{Kind: llm.Text, Text: text}, End: true, Finish: finish}}})
}

// recover gives the errors of flows the form that NeMo Guardrails' clients expect.
func (f *front) recover(err error) error {
	if failed, ok := errors.AsType[*failure](err); ok && f.request.Route == "" {
		f.resume(f.before) // the variables forget the turn, and every flow ends
		f.machine.Running = nil
		if f.retracts { // the action that failed may have been about to take a message back
			f.held = nil
		}
		return f.reply(failed.reply, llm.Stopped)
	}
	f.settleStatus(err)
	return err
}

// settleStatus gives a flow's failure its status: 500 for a fault in the flow, or else its model's own.
func (f *front) settleStatus(err error) {
	outer, ok := errors.AsType[*llm.Error](err)
	if !ok || outer.Code != "check_failed" || !slices.ContainsFunc(check.Stages(), func(s check.Stage) bool { return f.Rail(s, f.trace.Rail) != nil }) {
		return
	}
	if _, inFlow := errors.AsType[*colang.Error](err); inFlow {
		outer.Status = http.StatusInternalServerError
	} else if cause, ok := errors.AsType[*llm.Error](outer.Cause); ok && cause.Status < http.StatusInternalServerError {
		outer.Status = cause.Status
	}
}

func (f *front) take(chunk *llm.Chunk) error {
	ends := slices.ContainsFunc(chunk.Deltas, func(d llm.Delta) bool { return d.Choice == 0 && d.Finish != "" })
	if ends {
		if err := f.settleBlock(chunk); err != nil {
			return err
		}
	}
	if f.composes && f.request.Route == "" {
		f.join(chunk, ends)
	}
	for i := range chunk.Deltas {
		d := &chunk.Deltas[i]
		if d.Choice == 0 && d.Part.Kind == llm.ToolCall {
			f.calls.Add(&llm.Chunk{Deltas: []llm.Delta{*d}})
		} else if d.Choice == 0 && d.Part.Kind == llm.Text && d.Part.Text != "" {
			if f.shown.Len() == 0 && f.trace.Status != trace.Blocked && len(f.preface) > 0 {
				d.Part.Text = strings.Join(append(f.preface, d.Part.Text), "\n")
			}
			f.shown.WriteString(d.Part.Text)
		}
	}
	if ends && f.address.Hash != nil { // before the caller can send the next turn
		reply := llm.Say(llm.Assistant, f.shown.String())
		if choices := f.calls.Reply().Choices; len(choices) > 0 {
			reply.Parts = append(reply.Parts, choices[0].Parts...)
		}
		if err := f.save(f.ctx, reply); err != nil {
			return err
		}
	}
	if ends {
		f.explain()
	}
	if !f.yield(chunk, nil) {
		return errUnheard
	}
	return nil
}

// settleBlock makes a flow's block what it is in NeMo Guardrails: an ordinary answer, an exception,
// or the error that ends a stream.
func (f *front) settleBlock(chunk *llm.Chunk) error {
	if f.trace.Status != trace.Blocked || f.trace.Shadow {
		return nil
	}
	f.machine.Running = nil
	at := slices.IndexFunc(f.stops, func(s stop) bool { return s.rail.Name == f.trace.Rail })
	switch {
	case at < 0:
		return nil
	case f.stops[at].exception != nil:
		return raised(f.stops[at].exception)
	case f.request.Stream && f.stops[at].rail.Stage == check.StageOutput && f.settings.Window.Size > 0:
		if !f.yield(&llm.Chunk{Model: f.trace.Model, Deltas: []llm.Delta{{Part: llm.Part{Kind: llm.Text}}}}, nil) { // the status is 200
			return errUnheard
		}
		return violation(f.trace.Rail)
	}
	for i := range chunk.Deltas {
		if chunk.Deltas[i].Finish = llm.Stopped; f.stops[at].silent {
			chunk.Deltas[i].Part.Text = ""
		}
	}
	return nil
}

// join makes one text of the dialog's messages, with a line break between them.
func (f *front) join(chunk *llm.Chunk, ends bool) {
	holds := !f.request.Stream || f.retracts
	var (
		text   string
		others []llm.Delta
	)
	for _, d := range chunk.Deltas {
		if d.Part.Kind != llm.Text {
			others = append(others, d)
			continue
		}
		if d.Finish != "" {
			d.Part.Text, others = strings.TrimPrefix(d.Part.Text, "\n\n"), append(others, llm.Delta{Finish: d.Finish})
		}
		switch opens := d.Index != f.part; {
		case d.Part.ID == retractedID:
			f.held = f.held[:max(0, len(f.held)-1)]
		case d.Part.Text == "":
			continue
		case holds && opens:
			f.held = append(f.held, []byte(d.Part.Text))
		case holds:
			f.held[len(f.held)-1] = append(f.held[len(f.held)-1], d.Part.Text...)
		case opens && f.part != 0:
			text += "\n" + d.Part.Text
		default:
			text += d.Part.Text
		}
		f.part = d.Index
	}
	if ends {
		text, chunk.Usage = text+string(bytes.Join(f.held, []byte("\n"))), f.trace.Usage
	}
	if chunk.Deltas = others; text != "" || ends && f.part == 0 && f.calls.Reply().Choices == nil {
		chunk.Deltas = slices.Insert(others, 0, llm.Delta{Part: llm.Part{Kind: llm.Text, Text: text}})
	}
}

// explain fills in the trace's explanation, if one is wanted.
func (f *front) explain() {
	explanation := f.trace.Explanation
	if explanation == nil {
		return
	}
	history, vars := f.history(f.request), maps.Clone(f.machine.Vars)
	if at := slices.IndexFunc(f.stops, func(s stop) bool { return s.rail.Name == f.trace.Rail }); at >= 0 && f.trace.Status == trace.Blocked {
		history = append(append(history, f.stops[at].events...), prompt.Event{Type: prompt.BotIntent, Text: "stop"})
	} else if (f.events == nil || f.trace.Status == trace.Blocked) && f.shown.Len() > 0 {
		history = append(history, note{}.replay(f.shown.String())...)
	}
	delete(vars, "config")
	delete(vars, "event")
	for name, value := range vars {
		vars[name] = colang.Simple(value)
	}
	if vars[userMessage] == nil {
		vars[userMessage] = lastText(f.request, llm.User)
	}
	if f.events == nil || f.trace.Status == trace.Blocked { // never the text that was withheld
		vars[botMessage], vars[lastBotMessage] = f.shown.String(), f.shown.String()
	}
	vars[lastUserMessage], vars["triggered_input_rail"], vars["triggered_output_rail"] = vars[userMessage], nil, nil
	for _, step := range f.trace.Steps {
		if f.trace.Status == trace.Blocked && step.Kind == trace.RailStep && step.Name == f.trace.Rail && step.Action == string(check.Block) {
			vars["triggered_"+step.Stage+"_rail"] = step.Name
		}
	}
	explanation.History, explanation.Events, explanation.Vars = history.String(), history.Events(), vars
}
