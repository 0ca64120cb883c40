package dialog

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// The dialog's tasks.
const (
	taskGeneral = "general"
	taskIntent  = "generate_user_intent"
	taskSteps   = "generate_next_steps"
	taskMessage = "generate_bot_message"
	taskValue   = "generate_value"
	taskSingle  = "generate_intent_steps_message"
	// taskAgreement is the one judge's task with a built-in prompt, since it has no policy to state.
	taskAgreement = "self_check_hallucination"
)

const (
	defaultInstructions = "You are a helpful assistant. Answer truthfully, and say so when you do not know."
	defaultSample       = `user "Good morning."
  express greeting
bot express greeting
  "Good morning! What can I do for you?"
user "Thanks, that is all for now."
  express thanks
bot offer further help
  "You are welcome. Come back any time."
`
)

// taskPrompt is a compiled prompt.
type taskPrompt struct {
	config.Prompt
	parts []promptPart
}

// promptPart is one message or, if it has no role, a list of them.
type promptPart struct {
	role     llm.Role
	template *prompt.Template
}

var promptRoles = map[string]llm.Role{"system": llm.System, "developer": llm.System, "user": llm.User, "assistant": llm.Assistant, "bot": llm.Assistant}

var outputParsers = []string{
	"user_intent", "bot_intent", "bot_message", "verbose_v1", "is_content_safe", "nemoguard_parse_prompt_safety", "nemoguard_parse_response_safety",
	"nemotron_reasoning_parse_prompt_safety", "nemotron_reasoning_parse_response_safety",
	"nemotron_content_safety_parse_prompt_safety", "nemotron_content_safety_parse_response_safety",
}

func compilePrompt(given config.Prompt, hooks Hooks) (*taskPrompt, error) {
	if given.Parser != "" && hooks.Parsers[given.Parser] == nil && !slices.Contains(outputParsers, given.Parser) {
		return nil, given.Pos.Errorf("unknown output_parser %.60q%s", given.Parser, text.Hint(given.Parser, outputParsers))
	}
	p, messages := &taskPrompt{Prompt: given}, given.Messages
	if messages == nil {
		messages = []config.PromptMessage{{Pos: given.Pos, Role: "user", Content: given.Content}}
	}
	for _, m := range messages {
		compile := prompt.Compile
		if m.Role == "" {
			compile = prompt.CompileMessages
		} else if promptRoles[m.Role] == "" {
			return nil, m.Pos.Errorf("a message's type is system, user or assistant, not %.40q", m.Role)
		}
		template, err := compile(m.Content, slices.Collect(maps.Keys(hooks.Filters))...)
		if err != nil {
			return nil, m.Pos.Errorf("the prompt for %s: %w", given.Task, err)
		}
		p.parts = append(p.parts, promptPart{promptRoles[m.Role], template})
	}
	return p, nil
}

func (p *taskPrompt) mentions(name string) bool {
	return slices.ContainsFunc(p.parts, func(part promptPart) bool { return part.template.Mentions(name) })
}

// Each file is a task's system message and user message, with a line of dashes between.
//
//go:embed prompts/*.jinja
var promptFiles embed.FS

var defaultPrompts = sync.OnceValue(func() (all []*taskPrompt) {
	for _, task := range []string{taskIntent, taskSteps, taskMessage, taskValue, taskSingle, taskAgreement} {
		source, _ := promptFiles.ReadFile("prompts/" + task + ".jinja") // an embedded file can always be read
		system, user, _ := strings.Cut(string(source), "\n---\n")
		messages := []config.PromptMessage{{Role: "system", Content: system}, {Role: "user", Content: user}}
		p, err := compilePrompt(config.Prompt{Task: task, Messages: messages, MaxLength: config.DefaultMaxLength}, Hooks{})
		if err != nil {
			panic(fmt.Sprintf("the built-in prompts: %v", err))
		}
		all = append(all, p)
	}
	return all
})

func (e *Engine) compilePrompts() error {
	e.prompts = map[string][]*taskPrompt{}
	for _, p := range defaultPrompts() {
		e.prompts[p.Task] = []*taskPrompt{p}
	}
	var faults []error
	for _, given := range e.settings.Prompts {
		p, err := compilePrompt(given, e.Hooks)
		if faults = append(faults, err); err == nil {
			e.prompts[p.Task] = append(e.prompts[p.Task], p)
		}
	}
	return errors.Join(faults...)
}

func (e *Engine) hasOwnPrompt(task string) bool {
	return slices.ContainsFunc(e.settings.Prompts, func(p config.Prompt) bool { return p.Task == task })
}

// modelFor returns the entry of the model whose type is the task, or else the main one.
func (e *Engine) modelFor(task string) config.Model {
	chosen := config.Model{Type: "main"}
	for _, m := range e.Config.Models {
		switch m.Type {
		case task:
			return m
		case chosen.Type:
			chosen = m
		}
	}
	return chosen
}

// promptFor returns the task's prompt that best fits the model, or nil. Of equals the later wins.
func (x *run) promptFor(task string) (best *taskPrompt) {
	model := x.modelFor(task)
	if model.Type == "main" {
		model.Name = trace.From(x.ctx).Model
	}
	bestFit := 0.0
	for _, p := range x.prompts[task] {
		fit := p.fit(model.Engine, strings.ToLower(model.Name))
		if mode := cmp.Or(p.Mode, "standard"); mode != cmp.Or(x.settings.PromptingMode, "standard") {
			if fit /= 2; mode != "standard" {
				continue
			}
		}
		if fit >= bestFit && (fit > 0 || task != taskGeneral) {
			best, bestFit = p, fit
		}
	}
	return best
}

func (p *taskPrompt) fit(engine, name string) (fit float64) {
	if len(p.Models) == 0 {
		return 0.2
	}
	full := engine + "/" + name
	for _, wanted := range p.Models {
		switch wanted = strings.ToLower(wanted); {
		case wanted == full:
			return 1
		case strings.HasSuffix(full, "/"+wanted), strings.Contains(wanted, "/") && strings.HasPrefix(name, wanted):
			fit = max(fit, 0.8)
		case strings.HasPrefix(full, wanted+"/"):
			fit = max(fit, 0.5)
		case strings.Contains(full, wanted):
			fit = max(fit, 0.4)
		}
	}
	return fit
}

// errTooLong is the cause of the error for a prompt that no dropping of history can make fit.
var errTooLong = errors.New("raise the prompt's max_length, or send less")

// Prompt implements [action.Host].
func (x *run) Prompt(task string, given map[string]any) (*llm.Request, error) {
	p := x.promptFor(task)
	if p == nil {
		return nil, fmt.Errorf("the config has no prompt for the task %q; add one under \"prompts\"", task)
	}
	sample := cmp.Or(x.settings.Sample, defaultSample)
	vars := colang.Vars{"general_instructions": cmp.Or(x.settings.Instructions, defaultInstructions), "sample_conversation": sample}
	if p.mentions("sample_conversation_two_turns") {
		vars["sample_conversation_two_turns"] = prompt.FirstTurns(sample, 2)
	}
	var history prompt.History
	if p.mentions("history") {
		history = x.history()
		vars["system_messages"] = systemText(history)
	}
	maps.Copy(vars, given)
	if err := x.addHooks(p, vars); err != nil {
		return nil, err
	}

	req := &llm.Request{Params: llm.Params{MaxTokens: p.MaxTokens, Stop: p.Stop}}
	var (
		size int
		err  error
	)
	fits := func(dropped int) bool {
		vars["history"] = history[dropped:]
		req.Messages, size, err = p.render(vars)
		return err != nil || size <= p.MaxLength
	}
	if !fits(0) { // old history makes way, but never the user's last message
		most := 0
		for i, e := range history {
			if e.Type == prompt.UserMessage {
				most = i
			}
		}
		fits(sort.Search(most, fits))
	}
	if err != nil {
		return nil, p.Pos.Errorf("the prompt for %s: %w", task, err)
	}
	// The built-in prompts have no limit that the owner chose, so the model's own must serve.
	if size > p.MaxLength && p.Pos.File != "" {
		return nil, llm.Errorf(http.StatusBadRequest, "text_too_long", "the prompt for %s would have %d characters, and its limit is %d; %w", task, size, p.MaxLength, errTooLong)
	}
	return req, nil
}

func systemText(history prompt.History) string {
	var texts []string
	for _, e := range history {
		if e.Type == prompt.SystemMessage {
			texts = append(texts, e.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (p *taskPrompt) render(vars colang.Vars) (messages []llm.Message, size int, err error) {
	add := func(role llm.Role, content string) {
		if strings.TrimSpace(content) != "" || len(p.parts) == 1 {
			messages, size = append(messages, llm.Say(role, content)), size+utf8.RuneCountInString(content)
		}
	}
	for _, part := range p.parts {
		if part.role != "" {
			content, err := part.template.Render(vars)
			if add(part.role, content); err != nil {
				return nil, 0, err
			}
			continue
		}
		several, err := part.template.RenderMessages(vars)
		if err != nil {
			return nil, 0, err
		}
		for _, m := range several {
			add(promptRoles[m.Type], m.Content)
		}
	}
	return messages, size, nil
}
