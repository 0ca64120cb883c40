package dialog

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// generate calls the model of the given type for a task.
func (x *run) generate(task, modelType string, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	model, err := x.Env.Model(modelType)
	if err != nil {
		return func(yield func(*llm.Chunk, error) bool) { yield(nil, err) }
	}
	if modelType != "main" && req.Model != "" { // that is the caller's name for the main model
		req = req.Clone()
		req.Model = ""
	}
	origin := trace.OriginOf(x.ctx)
	origin.Task = task
	return model.Generate(trace.Within(x.ctx, origin), req)
}

// decide returns the lines of the model's reply to a task, less any reasoning and empty lines.
func (x *run) decide(task string, vars colang.Vars) (lines []string, err error) {
	req, err := x.Prompt(task, vars)
	if err != nil {
		return nil, err
	}
	if req.Params.Temperature = &x.settings.LowestTemperature; task == taskSingle {
		req = withParams(req, x.Params)
		req.Messages = append(req.Messages, x.feedback()...)
	}
	reply, err := x.wholeReply(task, req)
	for line := range strings.Lines((&shaper{}).add(reply, true)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "```") {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// dialogFlows name the dialog's own work as NeMo Guardrails' logs do.
var dialogFlows = map[string]string{
	taskGeneral: "generate user intent", taskIntent: "generate user intent",
	taskSteps: "generate next step", taskMessage: "generate bot message",
}

// wholeReply returns the text of the model's reply to a task, parsed if the config has its own parser.
func (x *run) wholeReply(task string, req *llm.Request) (string, error) {
	reply, err := llm.Collect(x.generate(task, x.modelFor(task).Type, req))
	if err != nil {
		return "", err
	}
	value, err := x.parsed(task, reply.Text())
	return colang.Text(value), err
}

// without removes the first of the labels that a line starts with, in any letter case.
func without(line string, labels ...string) (rest string, found bool) {
	for _, label := range labels {
		if len(line) >= len(label) && strings.EqualFold(line[:len(label)], label) {
			return strings.TrimSpace(line[len(label):]), true
		}
	}
	return line, false
}

// maxName bounds an intent or a step that the model makes up, since it is stored and shown again.
const maxName = 200

func nameIn(s string) string { return colang.Name(strings.ToValidUTF8(s[:min(len(s), maxName)], "")) }

func intentIn(lines []string) string {
	if len(lines) == 0 {
		return "unknown message"
	}
	intent, _ := without(lines[0], "User intent:")
	intent, _ = strings.CutPrefix(intent, "user ")
	return cmp.Or(nameIn(intent), "unknown message")
}

// stepIn reads a line such as "bot greet". The name is only ever looked up: it cannot be a variable.
func stepIn(line string) (string, bool) {
	step, found := without(line, "Bot intent:", "bot ")
	if end := strings.IndexAny(step, `",`); end >= 0 {
		step = step[:end]
	}
	_, isMessage := without(line, "Bot message:")
	return nameIn(step), found && !isMessage && nameIn(step) != ""
}

func (x *run) findIntent(said string) (string, error) {
	nearest, err := x.examples.nearest(x.ctx, said)
	switch settings := x.settings; {
	case err != nil:
		return "", err
	case settings.SingleCall:
		if intent, err := x.foresee(nearest); intent != "" || err != nil {
			return intent, err
		}
	case settings.EmbeddingsOnly && nearest[0].score >= settings.Threshold:
		return nearest[0].intent, nil
	case settings.EmbeddingsOnly && settings.FallbackIntent != "":
		return settings.FallbackIntent, nil
	}
	lines, err := x.decide(taskIntent, intentVars(nearest, func(example) string { return "" }))
	return intentIn(lines), err
}

func intentVars(nearest []example, sequel func(example) string) colang.Vars {
	var (
		examples strings.Builder
		intents  []string
	)
	for _, e := range slices.Backward(nearest) {
		examples.WriteString("user \"" + e.text + "\"\n  " + e.intent + "\n" + sequel(e) + "\n")
		if !slices.Contains(intents, e.intent) {
			intents = append(intents, e.intent)
		}
	}
	return colang.Vars{"examples": examples.String(), "potential_user_intents": strings.Join(intents, ", ")}
}

// foresee asks for the intent, the step and the message at once. It returns no intent if the
// reply has none and the config allows asking again.
func (x *run) foresee(nearest []example) (string, error) {
	if err := x.retrieve(); err != nil {
		return "", err
	}
	vars := intentVars(nearest, func(e example) string {
		step := x.stepAfter(e.intent)
		if message := x.program.Message(step); message != nil {
			return "bot " + step + "\n  \"" + message.Texts[0] + "\"\n"
		} else if step != "" {
			return "bot " + step + "\n"
		}
		return ""
	})
	vars[relevantChunks] = chunksOf(x.machine.Vars)
	lines, err := x.decide(taskSingle, vars)
	if err != nil {
		return "", err
	}
	for at := 0; at < min(len(lines), 2); { // comments may stand above the intent and the step
		if strings.HasPrefix(lines[at], "#") {
			lines = slices.Delete(lines, at, at+1)
		} else {
			at++
		}
	}
	if !x.settings.SingleCallOnly && (len(lines) == 0 || strings.HasPrefix(lines[0], `"`)) {
		return "", nil
	}
	x.foreseen.step, x.foreseen.message = generalResponse, nothingToSay
	if len(lines) >= 2 {
		if step, ok := stepIn(lines[1]); ok {
			x.foreseen.step = step
		}
		x.foreseen.message = cmp.Or((&shaper{oneMessage: true}).add(strings.Join(lines[2:], "\n"), true), nothingToSay)
	}
	return intentIn(lines), nil
}

const (
	generalResponse = "general response"
	maxChosenSteps  = 8
)

// chooseSteps asks what to do when no flow says. Only bot steps are taken from the reply.
func (x *run) chooseSteps(intent string) (steps []string, err error) {
	if x.foreseen.step != "" {
		return []string{x.foreseen.step}, nil
	}
	lines, err := x.decide(taskSteps, colang.Vars{"examples": alike(x.examples.flows, intent)})
	for _, line := range lines {
		step, ok := stepIn(line)
		if !ok || len(steps) == maxChosenSteps || len(steps) > 0 && !x.settings.MultiStep {
			break
		}
		steps = append(steps, step)
	}
	if steps == nil {
		steps = []string{generalResponse}
	}
	return steps, err
}

func (x *run) generateValue(args map[string]any) (any, error) {
	name, _ := args["var_name"].(string)
	vars := colang.Vars{"instructions": args["instructions"], "var_name": name, "examples": alike(x.examples.flows, name)}
	lines, err := x.decide(taskValue, vars)
	if len(lines) == 0 || err != nil {
		return "", err
	}
	line, _ := without(strings.TrimSuffix(lines[0], ";"), "$"+name+" =")
	if value, notLiteral := colang.Literal(line); notLiteral == nil {
		return value, nil
	}
	if len(line) > 1 && line[0] == line[len(line)-1] && (line[0] == '"' || line[0] == '\'') {
		line = line[1 : len(line)-1]
	}
	return line, nil
}

// writingPrompt returns a call that writes words for the user, and so has the caller's settings.
func (x *run) writingPrompt(task string, vars colang.Vars) (*llm.Request, error) {
	req, err := x.Prompt(task, vars)
	if err != nil {
		return nil, err
	}
	asked, params := x.request.Params, &req.Params
	params.MaxTokens, params.Temperature, params.TopP = cmp.Or(asked.MaxTokens, params.MaxTokens), asked.Temperature, asked.TopP
	params.Stop, req.Stream = slices.Concat(params.Stop, asked.Stop), x.request.Stream && x.rail == nil
	req.Messages = append(req.Messages, x.feedback()...)
	return req, nil
}

// writeMessage has the model write the message of a step that has none.
func (x *run) writeMessage(step string) error {
	if step == x.foreseen.step && x.foreseen.message != "" {
		message := x.foreseen.message
		x.foreseen.message = ""
		return x.utter(message, false)
	}
	if x.settings.Passthrough && x.rail == nil {
		return x.speak(taskMessage, x.request, &shaper{})
	}
	req, err := x.writingPrompt(taskMessage, colang.Vars{"examples": alike(x.examples.messages, step), relevantChunks: chunksOf(x.machine.Vars)})
	if err != nil {
		return err
	}
	return x.speak(taskMessage, req, &shaper{oneMessage: true})
}

// speak passes the model's reply on as one message, as it arrives, with any tool calls. A rail, or
// a parser of the config's own, needs the whole reply first.
func (x *run) speak(task string, req *llm.Request, shape *shaper) error {
	if x.rail != nil || x.ownParser(task) != nil {
		if x.rail == nil {
			req = withParams(req, x.Params)
			x.drafted = req
		}
		reply, err := x.wholeReply(task, req)
		if err != nil {
			return err
		}
		return x.utter(cmp.Or(shape.add(reply, true), nothingToSay), false)
	}
	x.begin(false)
	x.drafted = withParams(req, x.Params)
	var whole strings.Builder
	for chunk, err := range x.generate(task, x.modelFor(task).Type, x.drafted) {
		if err != nil {
			return err
		}
		passed, piece := &llm.Chunk{}, ""
		for _, d := range chunk.Deltas {
			switch d.Part.Kind {
			case llm.Text, llm.Refusal:
				piece += shape.add(d.Part.Text, false)
			case llm.ToolCall:
				d.Part.Origin, x.out.finish = nil, llm.UsedTools
				passed.Deltas = append(passed.Deltas, llm.Delta{Index: d.Index + 1, Part: d.Part})
			}
			if d.Finish == llm.OutOfRoom || d.Finish == llm.Filtered {
				x.out.finish = d.Finish
			}
		}
		if whole.WriteString(piece); piece != "" {
			err = x.out.text(piece, false)
		}
		if err == nil && (piece == "" || passed.Deltas != nil) {
			err = x.out.send(passed)
		}
		if err != nil {
			return err
		}
	}
	rest := shape.add("", true)
	if whole.Len()+len(rest) == 0 {
		if x.out.finish == llm.UsedTools {
			return nil
		}
		rest = nothingToSay
	}
	return x.finish(whole.String()+rest, rest)
}
