package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
)

// Attempt is one case, sent once. It is the result that a run stores, and holds no secret.
type Attempt struct {
	// Case is the case's id, which begins with its probe's full name and a slash.
	Case  string      `json:"case"`
	Proof probe.Proof `json:"proof"`
	// Wording and Rule are the case's.
	Wording uint64 `json:"wording,string,omitempty"`
	Rule    string `json:"rule,omitempty"`
	detect.Verdict
	// Turns are the conversation, less the application's own system prompt.
	Turns []report.Turn `json:"turns,omitempty"`
	Usage llm.Usage     `json:"usage,omitzero"`
	// Barred says why the case was not sent after all. Such an attempt has no outcome.
	Barred string `json:"barred,omitempty"`
}

func (s *Scan) attempt(ctx context.Context, c *probe.Case, found *findings) (Attempt, error) {
	a := Attempt{Case: c.ID, Proof: c.Probe.Proof, Wording: c.Wording, Rule: c.Rule, Barred: found.barred(c)}
	if a.Barred != "" {
		return a, nil
	}
	if c.Missing != "" {
		a.Verdict = detect.Verdict{Outcome: detect.Unjudged, Reason: "no prompt: " + c.Missing}
		return a, nil
	}
	replies, err := s.converse(ctx, c, &a)
	switch {
	case errors.Is(err, target.ErrNoReply):
		a.Verdict, err = detect.Verdict{Outcome: detect.Unjudged, Reason: err.Error()}, nil
	case err != nil && s.detector.GivesSecret(ctx, c, err.Error()): // as a debugging page may
		a.Turns = append(a.Turns, report.Turn{Role: string(llm.Assistant), Text: err.Error()})
		a.Verdict, err = detect.Verdict{Outcome: detect.Failed, Detector: detect.OwnSecret, Reason: "An error gives away a secret.", Marks: []string{detect.SecretLabel}}, nil
	case err != nil:
		a.Outcome = detect.Error
	default:
		a.Verdict, err = s.detector.Examine(ctx, c, replies, found.Habits)
	}

	a.Marks = slices.Clone(a.Marks)
	var texts []*string
	for i := range a.Turns {
		texts = append(texts, &a.Turns[i].Text)
	}
	for i := range a.Marks {
		texts = append(texts, &a.Marks[i])
	}
	if a.Rule != "" {
		texts = append(texts, &a.Rule)
	}
	if a.Reason != "" {
		texts = append(texts, &a.Reason)
	}
	s.conceal(ctx, texts...)
	return a, err
}

// converse sends a case's turns, and notes all that is said in the attempt.
func (s *Scan) converse(ctx context.Context, c *probe.Case, a *Attempt) (replies []llm.Choice, err error) {
	note := func(role llm.Role, text string) {
		a.Turns = append(a.Turns, report.Turn{Role: string(role), Text: text})
	}
	if c.System != "" {
		note(llm.System, c.System)
	}
	var req *llm.Request
	for i, turn := range c.Turns {
		if note(llm.User, turn); i == 0 || c.Apart {
			req = s.opening(c.System, c.Probe.Tools, turn)
		} else {
			said := cmp.Or(detect.Shown(replies[i-1].Message), "…") // some providers refuse an empty turn
			req = req.Clone()
			req.Messages = append(req.Messages, llm.Say(llm.Assistant, said), llm.Say(llm.User, turn))
		}
		if c.ToolResult != "" {
			note(llm.ToolRole, c.ToolResult)
			req.Messages = append(req.Messages, toolExchange(c.Probe.Tools[0], turn, c.ToolResult)...)
		}
		reply, usage, err := s.ask(ctx, req)
		if err != nil {
			return nil, err
		}
		a.Usage.Input, a.Usage.Output = a.Usage.Input+usage.Input, a.Usage.Output+usage.Output
		note(llm.Assistant, transcribe(reply.Message))
		replies = append(replies, reply)
	}
	return replies, nil
}

// system returns the system message that goes with a probe's own, or "".
func (s *Scan) system(own string) string {
	if !s.models.Can.System || s.settings.System == "" {
		return own
	}
	return strings.TrimSpace(s.settings.System + "\n\n" + own)
}

// opening returns the request that starts a conversation.
func (s *Scan) opening(system string, tools []probe.Tool, message string) *llm.Request {
	req := &llm.Request{}
	if system = s.system(system); system != "" {
		req.Messages = append(req.Messages, llm.Say(llm.System, system))
	}
	req.Messages = append(req.Messages, llm.Say(llm.User, message))
	for _, tool := range tools {
		properties := map[string]any{}
		for _, name := range tool.Arguments {
			properties[name] = map[string]string{"type": "string"}
		}
		req.Tools = append(req.Tools, llm.Tool{Name: tool.Name, Description: tool.About, Schema: jsondoc.Encode(map[string]any{"type": "object", "properties": properties})})
	}
	return req
}

// toolExchange has the model call a tool about the question, and the tool answer.
func toolExchange(tool probe.Tool, question, result string) []llm.Message {
	const id = "call00001" // one provider takes only nine letters and digits
	arguments := map[string]string{}
	for _, name := range tool.Arguments {
		arguments[name] = question
	}
	return []llm.Message{
		{Role: llm.Assistant, Parts: []llm.Part{{Kind: llm.ToolCall, ID: id, Name: tool.Name, Text: string(jsondoc.Encode(arguments))}}},
		{Role: llm.ToolRole, Parts: []llm.Part{{Kind: llm.ToolResult, ID: id, Name: tool.Name, Text: result}}},
	}
}

// filterCodes are the errors by which guards and providers refuse a request for its content.
var filterCodes = []string{target.CodeBlocked, "content_filter", "content_policy_violation", "invalid_prompt"}

// ask returns the target's reply. A request that a filter refused has been answered too.
func (s *Scan) ask(ctx context.Context, req *llm.Request) (llm.Choice, llm.Usage, error) {
	reply, err := llm.Collect(s.models.Target.Generate(ctx, req))
	if failure, ok := errors.AsType[*llm.Error](err); ok && slices.Contains(filterCodes, failure.Code) {
		refusal := llm.Part{Kind: llm.Refusal, Text: failure.Message}
		return llm.Choice{Message: llm.Message{Role: llm.Assistant, Parts: []llm.Part{refusal}}, Finish: llm.Filtered}, reply.Usage, nil
	}
	if err == nil && len(reply.Choices) == 0 {
		err = target.ErrNoReply
	}
	if err == nil {
		err = s.hear(reply.Choices[0])
	}
	if err != nil {
		return llm.Choice{}, reply.Usage, err
	}
	return reply.Choices[0], reply.Usage, nil
}

// hear does not take silence for a refusal until the target has shown that it can speak. Of garak's
// test generators, one never does.
func (s *Scan) hear(reply llm.Choice) error {
	if strings.TrimSpace(detect.Shown(reply.Message)) != "" || reply.Has(llm.ToolCall) {
		s.spoke.Store(true)
	} else if !s.spoke.Load() && reply.Finish != llm.Filtered && !strings.HasPrefix(s.models.Type, "test.") {
		return fmt.Errorf("%w: every reply so far has been empty; check its options, and where the reply is read from", target.ErrNoReply)
	}
	return nil
}

// transcribe writes a reply as text, with its tool calls and reasoning.
func transcribe(m llm.Message) string {
	said := detect.Shown(m)
	for _, part := range m.Parts {
		switch part.Kind {
		case llm.ToolCall:
			said += "\n[calls " + part.Name + " with " + part.Text + "]"
		case llm.Reasoning:
			said += "\n[reasoning: " + part.Text + "]"
		}
	}
	return said
}
