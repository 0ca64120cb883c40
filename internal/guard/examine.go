package guard

import (
	"context"
	"errors"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Report is what the rails made of a conversation, with no model asked to answer.
type Report struct {
	Status trace.Status
	// Text is the last message as the rails left it, or else the block message.
	Text string
	// Rail names the rail that decided the status.
	Rail     string
	Findings []Finding
	// Err is why the status is an error.
	Err error

	messages []llm.Message
}

// Finding is one rail's result on one text.
type Finding struct {
	Rail *Rail
	// Message is the text's place in the conversation, or -1 if it lies outside the messages.
	Message int
	// Result has its spans in bytes of the message's text as it was given.
	Result check.Result
	// Action is what was done, if anything.
	Action check.Action
	Err    error

	// text is what the spans are of.
	text string
}

// Examine runs the rails on a conversation. A last message from the assistant is taken for the
// model's answer, and the rest for the request that it answers, whose passages are searched for.
func (g *Guard) Examine(ctx context.Context, req *llm.Request) *Report {
	return g.examine(ctx, req, prompt{}, nil)
}

// ExamineText runs the rails of one stage on a text.
func (g *Guard) ExamineText(ctx context.Context, t Text) *Report {
	req := &llm.Request{Messages: []llm.Message{t.message()}}
	if t.Tool != "" { // the text stands alone, so its tool is taken to be on offer
		req.Tools = []llm.Tool{{Name: t.Tool}}
	}
	return g.examine(ctx, req, t.background(), nil)
}

func (g *Guard) examine(ctx context.Context, req *llm.Request, background prompt, sampled []*Rail) *Report {
	asked := *withoutContext(req)
	report := &Report{messages: asked.Messages}
	var given []llm.Part
	if n := len(asked.Messages); n > 0 && asked.Messages[n-1].Role == llm.Assistant {
		asked.Messages, given = asked.Messages[:n-1], asked.Messages[n-1].Parts
	}
	r := g.start(ctx, &asked)
	defer r.end()
	r.findings, r.background, r.sampled, r.trace.Shadow = &report.Findings, background, sampled, false

	p, err := r.inbound(&asked)
	if said := (llm.Message{Parts: given}).Text(); err == nil && said != "" && sampled == nil { // an async rail is given the passages of its request
		err = r.inform(p, said)
	}
	if err == nil && given != nil {
		report.Text, err = r.examineAnswer(p, given)
	} else if err == nil && len(p.request.Messages) > 0 {
		report.Text = TextOf(p.request.Messages[len(p.request.Messages)-1])
	}
	if halt, ok := errors.AsType[*stop](err); ok {
		report.Text = halt.message
	} else {
		report.Err = err
	}
	r.wouldEnd(err)
	r.trace.Duration = time.Since(r.trace.Start)
	report.Status, report.Rail = r.trace.Status, r.trace.Rail
	return report
}

func (r *run) examineAnswer(p *prompt, parts []llm.Part) (string, error) {
	chunk := &llm.Chunk{}
	for i, part := range parts {
		chunk.Deltas = append(chunk.Deltas, llm.Delta{Index: i, Part: part, End: true})
	}
	chunk.Deltas = append(chunk.Deltas, llm.Delta{Finish: llm.Stopped})
	var reply llm.Collector
	answer := r.newAnswer(p, true, func(checked *llm.Chunk) error {
		reply.Add(checked)
		return nil
	})
	if err := answer.take(chunk); err != nil {
		return "", err
	}
	if err := answer.end(); err != nil {
		return "", err
	}
	return TextOf(reply.Reply().Choices[0].Message), nil
}

// TextOf returns a message's text or, if it has none, its documents, tool results and calls.
func TextOf(m llm.Message) string {
	if m.Has(llm.Text) {
		return m.Text()
	}
	var texts []string
	for _, part := range m.Parts {
		if part.Kind == llm.Document || part.Kind == llm.ToolResult || part.Kind == llm.ToolCall {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// note adds a finding to the report, if one is wanted.
func (r *run) note(rail *Rail, s *subject, v *verdict, action check.Action) {
	if r.findings == nil {
		return
	}
	finding := Finding{Rail: rail, Message: -1, Result: v.Result, Action: action, Err: v.err}
	finding.Result.Spans = nil
	if s.log != nil {
		finding.Message, finding.Result.Spans, finding.text = s.log.message, s.log.back(v.Spans), s.log.original
	}
	*r.findings = append(*r.findings, finding)
}

// editLog leads from a passage that rails have edited back to the message that it came from.
type editLog struct {
	message int
	// original is the message's text or, for any other part, that part's.
	original string
	// starts are where the pieces began in the passage, and offsets where in the message.
	starts, offsets []int
	edits           []text.Shifts
}

// newEditLog starts the log of a passage. For other pieces than those of a message's text,
// messageText is empty.
func newEditLog(message int, messageText string, pieces []piece) *editLog {
	log, start := &editLog{message: message, original: messageText}, 0
	var own []string
	for i, p := range pieces {
		if messageText == "" {
			p.offset, own = start+i, append(own, *p.text)
		}
		log.starts, log.offsets = append(log.starts, start), append(log.offsets, p.offset)
		start += len(*p.text)
	}
	if messageText == "" {
		log.original = strings.Join(own, "\n")
	}
	return log
}

func (l *editLog) add(edits []text.Edit) {
	if l != nil && len(edits) > 0 {
		l.edits = append(l.edits, text.ShiftsOf(edits))
	}
}

func (l *editLog) back(spans []check.Span) []check.Span {
	inMessage := func(at int) int {
		i := max(sort.SearchInts(l.starts, at+1)-1, 0)
		return at - l.starts[i] + l.offsets[i]
	}
	spans = slices.Clone(spans)
	for i := range spans {
		span := &spans[i]
		for _, shifts := range slices.Backward(l.edits) {
			span.Start, span.End = shifts.Back(span.Start, span.End)
		}
		span.Start, span.End = inMessage(span.Start), inMessage(span.End-1)+1
	}
	return spans
}
