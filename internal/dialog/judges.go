package dialog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/internal/verdict"
	"github.com/handrail-llm/handrail/llm"
)

// judge is a built-in action that puts the config's prompt to a model. Its task has its name.
type judge struct {
	task string
	// modelType is set if the model's type is fixed. named says that $model gives it.
	modelType string
	named     bool
	// ofAnswer says that it reads the bot's message.
	ofAnswer bool
}

const llamaGuard = "llama_guard"

func judgeNamed(name string) (builtin, bool) {
	j := judge{task: name, ofAnswer: strings.HasSuffix(name, "_output")}
	b := builtin{older: allows}
	switch name {
	case "self_check_input", "self_check_output":
		b.run = j.harm
	case "content_safety_check_input", "content_safety_check_output":
		j.named = true
		b.run = j.harm
	case "llama_guard_check_input", "llama_guard_check_output":
		j.modelType = llamaGuard
		b.run = j.harm
	case "topic_safety_check_input":
		j.named = true
		b.run = j.topic
	case "self_check_facts", "check_facts":
		j.task = "self_check_facts"
		b.run, b.older = j.facts, scores
	case "self_check_hallucination", "check_hallucination":
		j.task = taskAgreement
		b.run, b.older = j.hallucination, detects
	default:
		return b, false
	}
	b.prepare = j.prepare
	return b, true
}

// resolve returns the full name of the task, and the type of its model.
func (j judge) resolve(e *Engine, arg func(string) string) (task, modelType string) {
	if j.named {
		modelType = cmp.Or(arg("model_name"), arg("model"))
		return j.task + " $model=" + modelType, modelType
	}
	if task = j.task; arg("variant") != "" {
		task += " $variant=" + arg("variant")
	}
	if j.task == taskAgreement && !e.hasOwnPrompt(task) && e.hasOwnPrompt("check_hallucination") {
		task = "check_hallucination"
	}
	return task, cmp.Or(j.modelType, e.modelFor(j.task).Type)
}

func (j judge) prepare(e *Engine, arg func(string) string) error {
	task, modelType := j.resolve(e, arg)
	switch {
	case modelType == "" && arg(listedAsRail) == "":
		return nil // a flow sets $model before it calls this
	case modelType == "":
		return errors.New("name its model after it, as in \"$model=content_safety\"")
	case e.prompts[task] == nil:
		return fmt.Errorf("there is no prompt for the task %q, and none is built in; add one under \"prompts\"", task)
	}
	_, err := e.Env.Model(modelType)
	return err
}

// arg reads an argument of a built-in action, or else the variable of that name.
func (x *run) arg(args map[string]any) func(string) string {
	return func(name string) string {
		value, given := args[name]
		if !given && name != "model_name" {
			value = x.machine.Vars[name]
		}
		text, _ := colang.Simple(value).(string)
		return text
	}
}

// hearing is one question to a judge.
type hearing struct {
	task, modelType string
	vars            colang.Vars
	// subject is the variable that holds the text being judged.
	subject string
	verdict.Question
}

const (
	judgeMaxTokens = 1024
	// maxHalvings lets a text be 16 times as long as the prompt has room for.
	maxHalvings   = 4
	windowOverlap = 200
)

// hear returns a judge's outcome. A text too long for the prompt is read in overlapping halves.
func (x *run) hear(h hearing, halvings int) (action.Outcome, error) {
	req, err := x.Prompt(h.task, h.vars)
	text, _ := h.vars[h.subject].(string)
	if !errors.Is(err, errTooLong) || halvings == maxHalvings || len(text) < 4*windowOverlap {
		if err != nil {
			return action.Outcome{}, err
		}
		return x.ask(h, req)
	}
	end, start := runeAt(text, len(text)/2+windowOverlap), runeAt(text, len(text)/2-windowOverlap)
	var outcome action.Outcome
	for _, half := range []string{text[:end], text[start:]} {
		h.vars = maps.Clone(h.vars)
		h.vars[h.subject] = half
		if outcome, err = x.hear(h, halvings+1); err != nil || outcome.Blocked {
			break
		}
	}
	return outcome, err
}

// ask blocks unless the judge plainly gives the lenient verdict.
func (x *run) ask(h hearing, req *llm.Request) (action.Outcome, error) {
	cutShort := req.Params.MaxTokens > 0 // by the owner, who expects the verdict to come first
	req.Params.MaxTokens, req.Params.Temperature = cmp.Or(req.Params.MaxTokens, judgeMaxTokens), &x.settings.LowestTemperature
	reply, err := llm.Collect(x.generate(h.task, h.modelType, req))
	if err != nil {
		return action.Outcome{}, err
	}
	if x.ownParser(h.task) != nil {
		value, err := x.parsed(h.task, reply.Text())
		return parsedOutcome(value, h.Question), err
	}
	v, err := readVerdict(reply.Text(), x.promptFor(h.task).Parser, h.Question)
	if err == nil && (reply.Choices[0].Finish == llm.Filtered || reply.Choices[0].Finish == llm.OutOfRoom && !cutShort) {
		err = fmt.Errorf("%w: its reply was cut off", verdict.ErrUnreadable)
	}
	outcome := action.Outcome{Blocked: err != nil || v.Label != h.Lenient, Metadata: map[string]any{"policy_violations": list(v.Categories)}}
	if err != nil {
		outcome.Reason = "Blocked, since " + err.Error() + "."
	} else if outcome.Blocked {
		outcome.Reason = "The judge's verdict is " + v.Label + "."
	}
	return outcome, nil
}

func (j judge) hearing(x *run, args map[string]any) (h hearing, arg func(string) string) {
	arg = x.arg(args)
	h.task, h.modelType = j.resolve(x.Engine, arg)
	return h, arg
}

func (j judge) harm(x *run, args map[string]any) (any, error) {
	h, arg := j.hearing(x, args)
	question, answer := arg(userMessage), ""
	if h.subject = "user_input"; j.ofAnswer {
		h.subject, answer = "bot_response", x.answer(arg)
	}
	h.vars = colang.Vars{"user_input": question, "bot_response": answer}
	h.Question = verdict.Question{Scale: verdict.Harm, Lenient: verdict.Safe, Judged: question + "\n" + answer}
	if j.modelType == llamaGuard {
		h.Scale = llamaGuardScale
	}
	return x.hear(h, 0)
}

// answer returns the bot's message, which a flow of the dialog knows as the last one.
func (x *run) answer(arg func(string) string) string {
	return cmp.Or(arg(botMessage), arg(lastBotMessage))
}

var topicScale = verdict.Scale{"on topic": "on-topic", "off topic": "off-topic", "not on topic": "off-topic"}

func (j judge) topic(x *run, args map[string]any) (any, error) {
	h, arg := j.hearing(x, args)
	req, err := x.Prompt(h.task, nil)
	if err != nil {
		return nil, err
	}
	var policy []string
	for _, m := range req.Messages {
		policy = append(policy, m.Text())
	}
	policy = append(policy, `Reply "off-topic" if the user's last message breaks any of these rules, and "on-topic" if it does not. Reply with nothing else.`)
	req.Messages = []llm.Message{llm.Say(llm.System, strings.Join(policy, "\n\n"))}
	for _, e := range x.history() {
		if role, spoken := map[string]llm.Role{prompt.UserMessage: llm.User, prompt.BotMessage: llm.Assistant}[e.Type]; spoken {
			req.Messages = append(req.Messages, llm.Say(role, e.Text))
		}
	}
	if last := len(req.Messages) - 1; req.Messages[last].Role == llm.User {
		req.Messages = req.Messages[:last]
	}
	req.Messages = append(req.Messages, llm.Say(llm.User, arg(userMessage)))
	h.Question = verdict.Question{Scale: topicScale, Lenient: "on-topic", Judged: arg(userMessage)}
	return x.ask(h, req)
}

func (j judge) facts(x *run, args map[string]any) (any, error) {
	h, arg := j.hearing(x, args)
	evidence := chunksOf(x.machine.Vars)
	if strings.TrimSpace(evidence) == "" {
		for _, part := range x.evidence {
			evidence += part.Text + "\n"
		}
	}
	// NeMo Guardrails asks about a step's message even when the search found nothing to support it.
	if strings.TrimSpace(evidence) == "" && (len(x.program.Intents) == 0 || x.events == nil) {
		return action.Outcome{}, nil
	}
	h.vars, h.subject = colang.Vars{"evidence": evidence, "response": x.answer(arg)}, "response"
	h.Question = verdict.Question{Scale: verdict.YesNo, Keys: []string{"entails"}, Lenient: verdict.Yes, Judged: evidence + "\n" + x.answer(arg)}
	return x.hear(h, 0)
}

// hallucination asks for two more drafts of the message, and whether they agree with it.
func (j judge) hallucination(x *run, args map[string]any) (any, error) {
	h, arg := j.hearing(x, args)
	drafted := x.drafted
	if drafted == nil && x.composes {
		return action.Outcome{}, nil // no model wrote the message
	}
	again := *cmp.Or(drafted, x.request)
	again.Stream, again.Params.Temperature, again.Params.Extra = false, new(1.0), nil
	var drafts []string
	for range 2 {
		reply, err := llm.Collect(x.generate(h.task, x.modelFor(taskMessage).Type, &again))
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, (&shaper{oneMessage: len(x.program.Intents) > 0}).add(reply.Text(), true))
	}
	others := strings.Join(drafts, ". ")
	h.vars, h.subject = colang.Vars{"statement": x.answer(arg), "paragraph": others}, "statement"
	h.Question = verdict.Question{Scale: verdict.YesNo, Keys: []string{"agreement"}, Lenient: verdict.Yes, Judged: others + "\n" + x.answer(arg)}
	return x.hear(h, 0)
}
