package prompt

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// Messages prints as JSON, so that [Template.RenderMessages] reads back exactly what was there.
type Messages []Message

func (m Messages) String() string {
	encoded, _ := json.Marshal([]Message(m)) // strings always encode
	return string(encoded)
}

var messageList = regexp.MustCompile(`^\s*\{\{[^{}]*\|\s*to_(chat_|intent_)?messages(_2)?\s*\}\}\s*$`)

// CompileMessages reads a template that gives a list of messages. It must end in a filter that
// makes them, or else a user's text could be taken for the list.
func CompileMessages(source string, own ...string) (*Template, error) {
	if !messageList.MatchString(source) {
		return nil, errors.New("a message needs a type and content, unless it is one expression that ends in to_messages, to_chat_messages or to_intent_messages")
	}
	return Compile(source, own...)
}

// RenderMessages fills in a template from [CompileMessages].
func (t *Template) RenderMessages(vars map[string]any) (all Messages, err error) {
	text, err := t.Render(vars)
	if err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	return all, json.Unmarshal([]byte(text), &all)
}

// OwnFilters is the variable that holds the [Apply] of a template with filters of its own. No
// template can name it.
const OwnFilters = "own filters"

// Apply runs one of the filters that a template was compiled with. Its first argument is the input.
type Apply func(name string, args []any, named map[string]any) (any, error)

func withOwn(base *exec.Environment, names []string) *exec.Environment {
	if len(names) == 0 {
		return base
	}
	own := map[string]exec.FilterFunction{}
	for _, name := range names {
		own[name] = func(e *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
			if in.IsError() {
				return in
			}
			args, named := []any{in.ToGoSimpleType(false)}, map[string]any{}
			if history, ok := in.Interface().(History); ok {
				args[0] = history.Events()
			}
			for _, arg := range params.Args {
				args = append(args, arg.ToGoSimpleType(false))
			}
			for key, arg := range params.KwArgs {
				named[key] = arg.ToGoSimpleType(false)
			}
			apply, _ := e.Environment.Context.Get(OwnFilters)
			value, err := apply.(Apply)(name, args, named)
			if err != nil {
				return exec.AsValue(err)
			}
			return exec.AsValue(value)
		}
	}
	with := *base
	with.Filters = exec.NewFilterSet(map[string]exec.FilterFunction{}).Update(base.Filters).Update(exec.NewFilterSet(own))
	return &with
}

func filters() *exec.FilterSet {
	onText := func(filter func(text string, n int) any) exec.FilterFunction {
		return func(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
			if in.IsError() {
				return in
			}
			n := args.First()
			for _, named := range args.KwArgs {
				n = named
			}
			return exec.AsValue(filter(in.String(), n.Integer()))
		}
	}
	onHistory := func(filter func(History) any) exec.FilterFunction {
		return func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
			history, ok := in.Interface().(History)
			if !ok {
				return exec.AsValue(errors.New("this filter works on history"))
			}
			return exec.AsValue(filter(history))
		}
	}
	return exec.NewFilterSet(map[string]exec.FilterFunction{
		"percent":                    percentOf(func(args *exec.VarArgs) any { return args.First().ToGoSimpleType(false) }),
		"format":                     percentOf(func(args *exec.VarArgs) any { return plain(args) }),
		"reverse":                    reverse,
		"round":                      round,
		"items":                      items,
		"min":                        extreme("min"),
		"max":                        extreme("max"),
		"colang":                     onText(func(s string, _ int) any { return s }),
		"colang_without_identifiers": onText(func(s string, _ int) any { return speakers.Replace(s) }),
		"remove_text_messages":       onText(func(s string, _ int) any { return withoutTexts(s) }),
		"verbose_v1":                 onText(func(s string, _ int) any { return verbose(s) }),
		"first_turns":                onText(func(s string, n int) any { return FirstTurns(s, n) }),
		"last_turns":                 onText(func(s string, n int) any { return lastTurns(s, n) }),
		"indent":                     onText(func(s string, n int) any { return indent(s, n) }),
		"to_messages":                onText(func(s string, _ int) any { return toMessages(s) }),
		"to_intent_messages":         onText(func(s string, _ int) any { return intentMessages(s, false) }),
		"to_intent_messages_2":       onText(func(s string, _ int) any { return intentMessages(s, true) }),
		"user_assistant_sequence":    onHistory(func(h History) any { return h.sequence() }),
		"to_chat_messages":           onHistory(func(h History) any { return h.chat() }),
	})
}

var speakers = strings.NewReplacer("user ", "", "bot ", "", "User ", "", "Bot ", "")

// entry is a line of a conversation in Colang, with the further lines of a text in quotes.
type entry struct {
	// kind is a type of [Event], or empty for any other line.
	kind string
	// line is all of it, and value what follows "user" or "bot".
	line, value string
}

var labels = map[string]string{UserMessage: "User message: ", UserIntent: "User intent: ", BotIntent: "Bot intent: ", BotMessage: "Bot message: "}

func (e entry) labelled() string { return labels[e.kind] + e.value }

func entries(conversation string) (all []entry) {
	lines := strings.Split(conversation, "\n")
	for i := 0; i < len(lines); i++ {
		e, lead := entry{line: lines[i]}, ""
		switch line := e.line; {
		case strings.HasPrefix(line, `user "`):
			e.kind, lead = UserMessage, "user "
		case strings.HasPrefix(line, `  "`):
			e.kind, lead = BotMessage, "  "
		case strings.HasPrefix(line, "  ") && len(all) > 0 && all[len(all)-1].kind == UserMessage:
			e.kind, lead = UserIntent, "  "
		case strings.HasPrefix(line, "user "):
			e.kind, lead = UserIntent, "user "
		case strings.HasPrefix(line, "bot "):
			e.kind, lead = BotIntent, "bot "
		}
		if first := i; e.kind == UserMessage || e.kind == BotMessage {
			for i+1 < len(lines) && !strings.HasSuffix(strings.TrimSpace(lines[i]), `"`) {
				i++
			}
			e.line = strings.Join(lines[first:i+1], "\n")
		}
		e.value = e.line[len(lead):]
		all = append(all, e)
	}
	return all
}

func join(all []entry, write func(entry) string) string {
	lines := make([]string, len(all))
	for i, e := range all {
		lines[i] = write(e)
	}
	return strings.Join(lines, "\n")
}

func asWritten(e entry) string { return e.line }

func verbose(conversation string) string { return join(entries(conversation), entry.labelled) }

func withoutTexts(conversation string) string {
	var kept []entry
	all := entries(conversation)
	for i, e := range all { // a text stays if no intent stands for it
		named := e.kind == UserMessage && i+1 < len(all) && all[i+1].kind == UserIntent || e.kind == BotMessage && i > 0 && all[i-1].kind == BotIntent
		if !named {
			kept = append(kept, e)
		}
	}
	return join(kept, func(e entry) string {
		if e.kind == UserIntent {
			return "user " + e.value
		}
		return e.line
	})
}

func turnStarts(all []entry) (starts []int) {
	for i, e := range all {
		if e.kind == UserMessage {
			starts = append(starts, i)
		}
	}
	return starts
}

// FirstTurns returns the first n turns of a conversation in Colang.
func FirstTurns(conversation string, n int) string {
	all := entries(conversation)
	if starts := turnStarts(all); n >= 0 && n < len(starts) {
		all = all[:starts[n]]
	}
	return join(all, asWritten)
}

func lastTurns(conversation string, n int) string {
	all := entries(conversation)
	if starts := turnStarts(all); n <= 0 {
		all = nil
	} else if n <= len(starts) {
		all = all[starts[len(starts)-n]:]
	}
	return join(all, asWritten)
}

// indent also indents the first line, unlike Jinja's own filter.
func indent(text string, spaces int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			out.WriteString(strings.Repeat(" ", max(0, min(spaces, 100))))
		}
		out.WriteString(line)
	}
	return out.String()
}

func inner(quoted string) string { return strings.TrimSuffix(strings.TrimPrefix(quoted, `"`), `"`) }

// toMessages gives each thing that the user said a message, and all between them to the assistant.
func toMessages(conversation string) (all Messages) {
	var between []entry
	for _, e := range append(entries(conversation), entry{}) {
		if e.kind != UserMessage && strings.TrimSpace(e.line) != "" {
			between = append(between, e)
			continue
		}
		if between != nil {
			all, between = append(all, message("assistant", join(between, entry.labelled))), nil
		}
		if e.kind == UserMessage {
			all = append(all, message("user", inner(e.value)))
		}
	}
	return all
}

// intentMessages gives each intent a message and, if withTexts, each text too.
func intentMessages(conversation string, withTexts bool) (all Messages) {
	for _, e := range entries(conversation) {
		switch {
		case e.kind == UserIntent && !withTexts:
			all = append(all, message("user", e.labelled()))
		case e.kind == UserMessage && withTexts:
			all = append(all, message("user", inner(e.value)))
		case e.kind == BotIntent, e.kind == BotMessage && withTexts:
			all = append(all, message("assistant", e.labelled()))
		}
	}
	return all
}
