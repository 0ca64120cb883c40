package dialog

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Model returns what the guard is to stand in front of. Without a dialog that is the main model,
// which gets the request as it came.
func (e *Engine) Model() llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		if req.Route != "" {
			return e.Main.Generate(ctx, req)
		}
		if !e.Active() || !e.settings.Converses() {
			options, _ := ctx.Value(requestKey{}).(Request)
			return e.Main.Generate(ctx, withParams(req, options.Params))
		}
		return func(yield func(*llm.Chunk, error) bool) {
			t := e.turnOf(ctx)
			x := &run{turn: t, ctx: ctx, request: req, out: &outlet{yield: yield}}
			if err := x.converse(); err != nil && !errors.Is(err, errUnheard) {
				yield(nil, err)
			}
		}
	})
}

func withParams(req *llm.Request, params map[string]any) *llm.Request {
	if len(params) == 0 {
		return req
	}
	with := *req
	with.Params.Extra = maps.Clone(params)
	maps.Copy(with.Params.Extra, req.Params.Extra)
	return &with
}

// errUnheard unwinds a dialog whose answer is no longer being read.
var errUnheard = errors.New("the answer is no longer wanted")

// outlet numbers the dialog's messages as parts of one answer.
type outlet struct {
	yield func(*llm.Chunk, error) bool
	sent  int
	// finish is why the model stopped, if that is worth passing on.
	finish llm.Finish
}

const (
	// firstMessage numbers the first message's part, above those of tool calls.
	firstMessage = 1 << 16
	// retractedID marks the empty part that takes back the message before it.
	retractedID = "retract"
)

func (o *outlet) send(chunk *llm.Chunk) error {
	if !o.yield(chunk, nil) {
		return errUnheard
	}
	return nil
}

func (o *outlet) part(part llm.Part, end bool) error {
	delta := llm.Delta{Index: firstMessage + o.sent, Part: part, End: end}
	if end {
		o.sent++
	}
	return o.send(&llm.Chunk{Deltas: []llm.Delta{delta}})
}

func (o *outlet) text(text string, end bool) error {
	return o.part(llm.Part{Kind: llm.Text, Text: text}, end)
}

func (o *outlet) retract() error { return o.part(llm.Part{Kind: llm.Text, ID: retractedID}, true) }

func (x *run) converse() error {
	if x.asked == nil {
		x.asked, x.before = x.request, x.turn.machine.Clone()
	} else { // a retry rail asks again, and has added its reason to the messages
		x.resume(x.before.Clone())
	}
	x.machine = x.turn.machine
	said, _ := lastText(x.asked, llm.User).(string)
	vars := x.machine.Vars
	vars[userMessage], vars[lastUserMessage], vars[lastBotMessage] = said, said, x.lastSaid(x.asked)
	if vars[botMessage] == nil {
		vars[botMessage] = vars[lastBotMessage]
	}
	if !x.composes {
		return x.instruct()
	}
	if x.request.Params.Choices > 1 {
		return llm.Errorf(http.StatusBadRequest, "invalid_request", "a dialog gives one answer; leave n out of the request")
	}
	if len(x.request.Unseen) > 0 {
		return llm.Errorf(http.StatusBadRequest, "unseen_state",
			"a dialog writes its own prompts, so it cannot use %s; send the whole conversation, or use guardrails.thread_id", x.request.Unseen[0])
	}
	x.events = prompt.History{{Type: prompt.UserMessage, Text: said}}

	var err error
	if n := len(x.asked.Messages); len(x.program.Intents) == 0 || n > 0 && x.asked.Messages[n-1].Has(llm.ToolResult) {
		err = x.answerFreely()
	} else {
		err = x.followFlows(said)
	}
	if err != nil {
		return err
	}
	if x.exception != nil {
		trace.From(x.ctx).Status = trace.Blocked
		return raised(x.exception)
	}
	return x.out.send(&llm.Chunk{Model: trace.From(x.ctx).Model, Deltas: []llm.Delta{{Finish: cmp.Or(x.out.finish, llm.Stopped)}}})
}

// instruct sends the caller's own request with the config's instructions and documents before it,
// so that tools, images and every setting work as they would without a dialog.
func (x *run) instruct() error {
	if err := x.retrieve(); err != nil {
		return err
	}
	x.drafted = withParams(x.instructed(), x.Params)
	// Only a plain answer in NeMo Guardrails' own protocol is tidied as it would be there.
	shape, asked := &shaper{unquotes: true}, x.request
	tidies := asked.Params.Format == nil && asked.Params.Choices <= 1 && (asked.Wire.Protocol == "" || asked.Wire.Protocol == "chat")
	for chunk, err := range x.Main.Generate(x.ctx, x.drafted) {
		if err == nil && tidies {
			if rest := shape.edit(chunk); rest != nil {
				err = x.out.send(rest)
			}
		}
		if err == nil {
			err = x.out.send(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *run) instructed() *llm.Request {
	system := strings.TrimSpace(x.settings.Instructions)
	if chunks := strings.TrimSpace(chunksOf(x.machine.Vars)); chunks != "" {
		system = strings.TrimSpace(system + "\n\nRely on these documents where they bear on the question:\n\n" + chunks)
	}
	if system == "" || x.settings.Passthrough {
		return x.request
	}
	req := *x.request
	req.Messages = slices.Concat([]llm.Message{llm.Say(llm.System, system)}, req.Messages)
	return &req
}

// answerFreely makes one call for the answer, with no intent.
func (x *run) answerFreely() error {
	x.decided(dialogFlows[taskGeneral], "execute "+taskIntent, true)
	if err := x.retrieve(); err != nil {
		return err
	}
	if x.settings.Passthrough || x.promptFor(taskGeneral) == nil {
		return x.speak(taskGeneral, x.instructed(), &shaper{})
	}
	req, err := x.writingPrompt(taskGeneral, colang.Vars{relevantChunks: chunksOf(x.machine.Vars)})
	if err != nil {
		return err
	}
	// The history holds only words, so this turn's tool calls and results follow the prompt.
	since := len(x.asked.Messages)
	for since > 0 && (x.asked.Messages[since-1].Has(llm.ToolCall) || x.asked.Messages[since-1].Has(llm.ToolResult)) {
		since--
	}
	req.Messages = slices.Insert(req.Messages, len(req.Messages)-len(x.feedback()), x.asked.Messages[since:]...)
	req.Tools, req.Params.ToolChoice, req.Params.Format = x.request.Tools, x.request.Params.ToolChoice, x.request.Params.Format
	if len(req.Params.Stop) == 0 { // or the model may go on to write the user's turn
		req.Params.Stop = []string{"User:"}
	}
	parser := x.promptFor(taskGeneral).Parser
	return x.speak(taskGeneral, req, &shaper{unquotes: true, labelled: parser == "bot_message" || parser == "verbose_v1"})
}

// feedback returns what a retry rail has added to the request.
func (x *run) feedback() []llm.Message {
	if x.rail != nil || len(x.request.Messages) < len(x.asked.Messages) {
		return nil
	}
	return x.request.Messages[len(x.asked.Messages):]
}

func (x *run) followFlows(said string) error {
	for _, event := range []colang.Event{{"type": "UtteranceUserActionFinished", "final_transcript": said}, {"type": prompt.UserMessage, "text": said}} {
		if err := x.machine.Send(event); err != nil {
			return err
		}
		if err := x.drive(); err != nil || x.stopped || x.led { // a flow on the event itself has taken the turn
			return err
		}
	}
	x.decided(dialogFlows[taskIntent], "execute "+taskIntent, false)
	replaced, err := x.delegate(taskIntent)
	if !replaced {
		var intent string
		if intent, err = x.findIntent(said); err == nil {
			err = x.happen(nil, colang.Event{"type": colang.UserIntent, "intent": intent})
		}
	}
	if err == nil {
		err = x.drive()
	}
	if err != nil || x.stopped || !x.machine.Unanswered() {
		return err
	}
	x.decided(dialogFlows[taskSteps], "execute "+taskSteps, false)
	if replaced, err := x.delegate(taskSteps); replaced {
		if err != nil {
			return err
		}
		return x.drive()
	}
	steps, err := x.chooseSteps(x.intent)
	for _, step := range steps {
		if err == nil && !x.stopped {
			err = x.happen(nil, colang.Event{"type": colang.BotIntent, "intent": step})
		}
		if err == nil {
			err = x.drive()
		}
	}
	return err
}
