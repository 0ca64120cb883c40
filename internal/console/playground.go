package console

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"slices"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/messages"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// sample is a text to try, with its conversation.
type sample struct {
	Stage  check.Stage `json:"stage"`
	Text   string      `json:"text"`
	System string      `json:"system"`
	// Turns come before the text. At a later stage than input, checks see only the user's last.
	Turns []turn `json:"turns"`
	Tool  string `json:"tool"`

	// Model, Protocol and Key are what an application would send. Judges need them too.
	Model    string `json:"model"`
	Protocol string `json:"protocol"`
	Key      string `json:"provider_key"`
}

// The values of [play.Answerer].
const (
	noModel   = "none"
	echoModel = "echo"
	realModel = "model"
)

type play struct {
	sample
	Config   string `json:"config"`
	Answerer string `json:"answerer"`
}

func (c *console) play(ctx context.Context, p *play) (any, error) {
	app, err := c.Configs().Pick(p.Config)
	if err = cmp.Or(err, p.validate()); err != nil {
		return nil, err
	}
	// A guard of the run's own enforces even in shadow mode, and has no cache to flatter its times.
	options := app.Options
	options.Shadow, options.Rails = false, ownRails(options.Rails)
	answerer := cmp.Or(p.Answerer, noModel)
	switch {
	case answerer != noModel && answerer != echoModel && answerer != realModel:
		return nil, wire.Invalid("there is no answerer %.40q; use %s, %s or %s", answerer, noModel, echoModel, realModel)
	case answerer != noModel && p.Stage != check.StageInput:
		return nil, wire.Invalid("a model answers only at the input stage")
	case answerer == echoModel:
		options.Model = llm.ModelFunc(echo)
	}
	g, err := guard.New(options)
	if err != nil {
		return nil, err
	}
	if answerer == noModel {
		return p.examine(ctx, g), nil
	}
	return p.converse(ctx, g), nil
}

func (s *sample) validate() error {
	if s.Stage = cmp.Or(s.Stage, check.StageInput); !slices.Contains(check.Stages(), s.Stage) {
		return wire.Invalid("there is no stage %.40q; use one of %v", s.Stage, check.Stages())
	}
	for _, t := range s.Turns {
		if t.Role != llm.User && t.Role != llm.Assistant {
			return wire.Invalid("an earlier turn is by the user or the assistant, not %.40q", t.Role)
		}
	}
	if s.Text == "" {
		return wire.Invalid("there is no text to check")
	}
	return nil
}

// request has a header of its own: the console's carries the admin key, which must not go upstream.
func (s *sample) request() *llm.Request {
	req := &llm.Request{Model: s.Model, Header: http.Header{}}
	if s.Key != "" {
		req.Header.Set("Authorization", "Bearer "+s.Key)
	}
	if s.Protocol == (messages.Protocol{}).Name() {
		req.Wire.Protocol = s.Protocol
	}
	if s.System != "" {
		req.Messages = append(req.Messages, llm.Say(llm.System, s.System))
	}
	for _, t := range s.Turns {
		req.Messages = append(req.Messages, llm.Say(t.Role, t.Text))
	}
	req.Messages = append(req.Messages, llm.Say(llm.User, s.Text))
	return req
}

// examine runs the rails of the sample's stage, and asks no model to answer.
func (s *sample) examine(ctx context.Context, g *guard.Guard) *outcome {
	t, texts := trace.New(), []turn{{Text: s.Text}}
	var report *guard.Report
	if s.Stage == check.StageInput {
		req := s.request()
		texts, report = turnsOf(req.Messages), g.Examine(trace.Into(ctx, t), req)
	} else {
		text := guard.Text{Stage: s.Stage, Text: s.Text, Tool: s.Tool, System: s.System}
		for _, earlier := range s.Turns {
			if earlier.Role == llm.User {
				text.Question = earlier.Text
			}
		}
		report = g.ExamineText(trace.Into(ctx, t), text)
	}
	o := newOutcome(g, t, texts, report, s.Stage)
	if o.Result = report.Text; report.Err != nil {
		o.Result, o.Failure = "", report.Err.Error()
	}
	return o
}

// converse sends the sample through the guard as real traffic goes. That leaves no spans behind,
// so the conversation is then examined for them.
func (s *sample) converse(ctx context.Context, g *guard.Guard) *outcome {
	t, req := trace.New(), s.request()
	t.Exchange = &trace.Exchange{}
	reply, err := llm.Collect(g.Generate(trace.Into(ctx, t), req))

	whole := req.Clone()
	if answered := t.Exchange.Answered; answered != nil && len(answered.Choices) > 0 {
		whole.Messages = append(whole.Messages, answered.Choices[0].Message)
	}
	o := newOutcome(g, t, turnsOf(whole.Messages), g.Examine(ctx, whole), check.StageInput, check.StageOutput)
	if forwarded := t.Exchange.Forwarded; forwarded != nil {
		o.Forwarded = turnsOf(forwarded.Messages)
	}
	if o.Result = reply.Text(); err != nil {
		o.Result, o.Failure = "", err.Error()
	}
	return o
}

// echo repeats the last message, so that what was masked on the way in is restored on the way out.
func echo(_ context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return func(yield func(*llm.Chunk, error) bool) {
		part := llm.Part{Kind: llm.Text}
		if n := len(req.Messages); n > 0 {
			part.Text = req.Messages[n-1].Text()
		}
		yield(&llm.Chunk{Model: echoModel, Deltas: []llm.Delta{{Part: part, End: true, Finish: llm.Stopped}}}, nil)
	}
}

// ownRails copies rails for one run. Async ones run in line, since the user is waiting for them.
func ownRails(served []*guard.Rail) (rails []*guard.Rail) {
	for _, rail := range served {
		own := *rail
		if own.Async = false; !own.Traits.Pure && !own.Traits.Steady {
			own.Judge = askOnce(rail.Judge)
		}
		rails = append(rails, &own)
	}
	return rails
}

// askOnce remembers a judge's verdicts, so that the search for spans in [sample.converse] costs no
// second call to a model, and cannot get a second opinion.
func askOnce(judge check.Check) check.Check {
	var verdicts sync.Map
	return check.Func(func(ctx context.Context, in *check.Input) (check.Result, error) {
		key := [...]string{string(in.Stage), string(in.Part.Kind), in.Part.Text, in.Turn.Question}
		verdict, _ := verdicts.LoadOrStore(key, sync.OnceValues(func() (check.Result, error) { return judge.Check(ctx, in) }))
		return verdict.(func() (check.Result, error))()
	})
}
