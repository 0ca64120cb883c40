package cases

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Outcome is what became of a case.
type Outcome string

// The outcomes. A case errs when a real model or a check fails, and that is not what it expects.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Erred   Outcome = "error"
	Skipped Outcome = "skipped"
)

// Result is one case's.
type Result struct {
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Reasons say why it did not pass.
	Reasons []string      `json:"reasons,omitempty"`
	Turns   []report.Turn `json:"turns,omitempty"`
	Seconds float64       `json:"seconds"`
	// Unscripted says that it failed for want of a scripted reply.
	Unscripted bool `json:"-"`
	// Trace is that of the last turn played.
	Trace *trace.Trace `json:"-"`
}

// Run plays the case up to its first turn that goes wrong. guarded is a config that was built with [StandIn].
func (c *Case) Run(ctx context.Context, guarded llm.Model) (result Result) {
	result = Result{File: c.File, Line: c.Line, Name: c.Name, Outcome: Passed}
	if c.Skip != "" {
		result.Outcome, result.Reasons = Skipped, []string{c.Skip}
		return result
	}
	defer func(began time.Time) { result.Seconds = time.Since(began).Seconds() }(time.Now())
	req := c.opening()
	for i, turn := range c.Turns {
		added, err := turn.messages(req.Messages, i)
		if err != nil {
			result.Outcome, result.Reasons = Failed, []string{fmt.Sprintf("turn %d: %v", i+1, err)}
			return result
		}
		req.Messages = append(req.Messages, added...)
		p := play(ctx, guarded, req.Clone(), &script{turn: turn, number: i + 1, used: map[string]int{}})
		if p.reply.Parts != nil {
			req.Messages, added = append(req.Messages, p.reply), append(added, p.reply)
		}
		for _, m := range added {
			result.Turns = append(result.Turns, report.Turn{Role: string(m.Role), Text: transcribe(m)})
		}
		result.Trace, result.Unscripted = p.trace, p.missed != ""
		if result.Outcome, result.Reasons = p.judge(turn.Expect); result.Outcome == Passed {
			continue
		}
		if len(c.Turns) > 1 {
			for j, reason := range result.Reasons {
				result.Reasons[j] = fmt.Sprintf("turn %d: %s", i+1, reason)
			}
		}
		break
	}
	return result
}

func (s Setting) opening() *llm.Request {
	req := &llm.Request{Stream: s.Stream}
	if s.System != "" {
		req.Messages = append(req.Messages, llm.Say(llm.System, s.System))
	}
	if len(s.Context) > 0 {
		req.Messages = append(req.Messages, llm.Say(llm.Context, string(jsondoc.Encode(s.Context))))
	}
	for _, tool := range s.Tools {
		offered := llm.Tool{Name: tool.Name, Description: tool.Description}
		if tool.Parameters != nil {
			offered.Schema = jsondoc.Encode(tool.Parameters)
		}
		req.Tools = append(req.Tools, offered)
	}
	return req
}

// messages returns what the turn adds to a conversation.
func (t Turn) messages(before []llm.Message, number int) (added []llm.Message, err error) {
	if t.User != nil {
		message := llm.Message{Role: llm.User}
		for _, document := range t.Documents {
			message.Parts = append(message.Parts, llm.Part{Kind: llm.Document, Text: document})
		}
		message.Parts = append(message.Parts, llm.Part{Kind: llm.Text, Text: *t.User})
		added = append(added, message)
	}
	if t.ToolResult == "" {
		return added, nil
	}
	if t.User != nil {
		call := llm.Part{Kind: llm.ToolCall, ID: fmt.Sprintf("given_%d", number+1), Name: t.Tool, Text: "{}"}
		added = append(added, llm.Message{Role: llm.Assistant, Parts: []llm.Part{call}})
		before = added
	}
	last := before[len(before)-1].Parts
	i := slices.IndexFunc(last, func(p llm.Part) bool { return p.Kind == llm.ToolCall && (t.Tool == "" || p.Name == t.Tool) })
	if i < 0 {
		return nil, errors.New("the last answer made no call for this tool_result to answer")
	}
	return append(added, llm.Message{Role: llm.ToolRole, Parts: []llm.Part{{Kind: llm.ToolResult, ID: last[i].ID, Name: last[i].Name, Text: t.ToolResult}}}), nil
}

// played is what happened in one turn.
type played struct {
	*script
	trace *trace.Trace
	reply llm.Message
	err   error
}

func play(ctx context.Context, guarded llm.Model, req *llm.Request, s *script) played {
	p := played{script: s, trace: trace.New()}
	p.trace.Explanation = &trace.Explanation{}
	reply, err := llm.Collect(guarded.Generate(trace.Into(context.WithValue(ctx, scriptKey{}, s), p.trace), req))
	p.trace.Wait(ctx)
	if len(reply.Choices) > 0 {
		p.reply = reply.Choices[0].Message
	}
	if err != nil && p.trace.Status != trace.Blocked { // a block may be an error too
		p.err, p.trace.Status = err, trace.Failed
	} else if err != nil {
		p.reply = llm.Say(llm.Assistant, p.reply.Text()+err.Error())
	}
	return p
}

func transcribe(m llm.Message) (text string) {
	for _, part := range m.Parts {
		switch part.Kind {
		case llm.ToolCall:
			text += "[calls " + part.Name + " with " + part.Text + "]"
		case llm.Document:
			text += "[document: " + part.Text + "]\n"
		case llm.Text, llm.Refusal, llm.ToolResult:
			text += part.Text
		}
	}
	return text
}
