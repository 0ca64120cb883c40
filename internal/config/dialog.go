package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/colang"
)

// Dialog is the part of a config that comes from NeMo Guardrails: flows, prompts and their settings.
type Dialog struct {
	// Digest covers the text of every file, and so changes whenever the config's meaning may.
	Digest [32]byte
	// Program holds the Colang files, linked. It is never nil.
	Program *colang.Program `json:"-"`
	// Data is the YAML files as plain values, less any model's parameters. Flows read it as $config.
	Data map[string]any `json:"-"`
	// Documents are the Markdown files under kb/.
	Documents []string
	// Python lists config.py, actions.py and the files under actions/.
	Python []string

	// Instructions are the first of type general. Sample is "sample_conversation".
	Instructions, Sample string
	Prompts              []Prompt
	PromptingMode        string
	// LowestTemperature is for calls that decide rather than write.
	LowestTemperature float64

	Passthrough, SingleCall, MultiStep, Exceptions bool
	// SingleCallOnly says that a single call which gives no intent is not made up for by several.
	SingleCallOnly bool
	// EmbeddingsOnly lets the nearest example decide the intent, if it scores Threshold or more.
	EmbeddingsOnly bool
	Threshold      float64
	FallbackIntent string

	// Window is the "streaming" block, if that is enabled.
	Window Window
	// RailSettings are the entries of "rails.config".
	RailSettings map[string]Settings
}

// Window is how many deltas of a stream a flow reads at once, and how many of those it has read before.
type Window struct{ Size, Context int }

// Settings is a mapping whose keys belong to a built-in rail.
type Settings struct {
	Pos    Pos
	Values map[string]any
}

// Prompt is an entry of "prompts". It has Content or Messages.
type Prompt struct {
	Pos                         Pos
	Task, Content, Parser, Mode string
	Messages                    []PromptMessage
	Models, Stop                []string
	MaxTokens, MaxLength        int
}

// PromptMessage is a template of one message or, if it has no Role, of a list of them.
type PromptMessage struct {
	Pos           Pos
	Role, Content string
}

// DefaultMaxLength is the most characters in a prompt that sets no max_length.
const DefaultMaxLength = 16000

const defaultLowestTemperature = 0.001

var (
	anything = &schema{}
	aCount   = &schema{Type: "integer", Minimum: new(1.0)}
	aNumber  = &schema{Type: "number", Minimum: new(0.0)}
)

// dialogKey is for a key with one value. As in NeMo Guardrails, that of the last file counts.
func dialogKey(name string, form *schema, doc string, set func(*Dialog, *node)) key[loader] {
	return key[loader]{name, form, doc, func(l *loader, v *node) {
		if first := l.claim(v.key, v); first != nil && !first.is(v.value) {
			l.warnf(v.keyPos, "this replaces the %s at %s; keep one", v.key, first.keyPos)
		}
		set(&l.config.Dialog, v)
	}}
}

func idleKey(name, why string) key[loader] {
	return key[loader]{name, anything, "Accepted for NeMo Guardrails' configs, to no effect: " + why + ".", func(*loader, *node) {}}
}

func section(name, doc string, inner keys[loader]) key[loader] {
	return key[loader]{name, strict(inner.form()), doc, func(l *loader, v *node) { inner.apply(l, v) }}
}

func (n *node) float() float64 {
	f, _ := asFloat(n.value)
	return f
}

// dialogKeys are NeMo Guardrails' keys at the top of a file.
var dialogKeys = keys[loader]{
	{"instructions", listOf(open(&schema{Type: "object", Properties: map[string]*schema{"type": aString, "content": aString}, Required: []string{"type", "content"}})),
		"What the model is told about its job. The first of type general counts.", func(l *loader, v *node) {
			for _, n := range v.children {
				if fields := n.fields(); fields["type"] == "general" {
					content, _ := fields["content"].(string)
					keepFirst(&l.config.Dialog.Instructions, content)
				}
			}
		}},
	dialogKey("sample_conversation", aString, "A conversation in Colang that shows the model the form and the tone.", func(d *Dialog, v *node) { d.Sample = v.text }),
	{"prompts", listOf(promptKeys.form("task")), "Jinja templates for the tasks that ask a model.", (*loader).addPrompts},
	dialogKey("prompting_mode", aString, "Prefer the prompts of this mode.", func(d *Dialog, v *node) { d.PromptingMode = v.text }),
	dialogKey("lowest_temperature", aNumber, "The temperature of calls that decide rather than write. The default is 0.001.", func(d *Dialog, v *node) { d.LowestTemperature = v.float() }),
	dialogKey("passthrough", aBoolean, "Send the caller's messages to the model, rather than a prompt.", func(d *Dialog, v *node) { d.Passthrough = v.is(true) }),
	dialogKey("enable_rails_exceptions", aBoolean, "Have the built-in flows block with an error rather than a message.", func(d *Dialog, v *node) { d.Exceptions = v.is(true) }),
	dialogKey("enable_multi_step_generation", aBoolean, "Let the model choose several bot steps at once.", func(d *Dialog, v *node) { d.MultiStep = v.is(true) }),
	{"custom_data", mapOf(anything), "Your own values, which flows read as $config.custom_data.", func(*loader, *node) {}},
	{"user_messages", mapOf(listOf(aString)), "Intents with their examples, as \"define user\" gives them.",
		func(l *loader, v *node) { l.programs = append(l.programs, &colang.Program{Intents: phrases(v)}) }},
	{"bot_messages", mapOf(listOf(aString)), "Messages with their texts, as \"define bot\" gives them.",
		func(l *loader, v *node) { l.programs = append(l.programs, &colang.Program{Messages: phrases(v)}) }},
	{"import_paths", listOf(aString), "Further folders to read. This one's flows and messages replace theirs.",
		func(l *loader, v *node) { l.imports = append(l.imports, v.children...) }},
	{"colang_version", aString, "1.0, which is the only version that runs.", func(l *loader, v *node) {
		if v.text != "1.0" && v.text != "1" {
			l.errorf(v.pos, "Colang %.10s is not supported; write the flows in Colang 1.0, or list checks under \"rails\", and remove this key", v.text)
		}
	}},
	idleKey("streaming", "a request streams if it asks to"),
}

var dialogRailKeys = keys[loader]{
	section("dialog", "How the user's intent is found.", keys[loader]{
		section("single_call", "Ask for the intent, the step and the message in one call.", keys[loader]{
			{"enabled", aBoolean, "Turn it on.", func(l *loader, v *node) { l.config.Dialog.SingleCall = v.is(true) }},
			dialogKey("fallback_to_multiple_calls", aBoolean, "Ask again step by step if the reply has no intent. The default is true.",
				func(d *Dialog, v *node) { d.SingleCallOnly = v.is(false) }),
		}),
		section("user_messages", "How the examples of intents are used.", keys[loader]{
			dialogKey("embeddings_only", aBoolean, "Let the nearest example decide, with no call to a model.", func(d *Dialog, v *node) { d.EmbeddingsOnly = v.is(true) }),
			dialogKey("embeddings_only_similarity_threshold", aNumber, "The least score at which it decides. 0.75 is a cosine of 0.875.", func(d *Dialog, v *node) { d.Threshold = v.float() }),
			dialogKey("embeddings_only_fallback_intent", aString, "The intent below that score. Without one, the model decides.", func(d *Dialog, v *node) {
				if v.quoted || v.text != "None" { // as NeMo Guardrails' manual writes it
					d.FallbackIntent = colang.Name(v.text)
				}
			}),
		}),
	}),
	{"config", mapOf(anything), "The settings of NeMo Guardrails' built-in rails.", func(l *loader, v *node) {
		for _, n := range v.children {
			if first := l.claim("rails.config."+n.key, n); first != nil {
				l.errorf(n.keyPos, "%s is also given at %s; keep one", n.key, first.keyPos)
			}
			if l.config.Dialog.RailSettings == nil {
				l.config.Dialog.RailSettings = map[string]Settings{}
			}
			l.config.Dialog.RailSettings[n.key] = Settings{n.keyPos, n.fields()}
		}
	}},
	idleKey("actions", "it is for Colang 2.x"),
}

var streamingKeys = keys[Window]{
	{"enabled", aBoolean, "Have flows read a stream in windows. Otherwise they hold the whole answer back.", func(*Window, *node) {}},
	{"chunk_size", aCount, "The deltas in a window. The default is 200.", func(w *Window, v *node) { w.Size = int(v.float()) }},
	{"context_size", between(0, 1<<20), "How many of them come from the window before. The default is 50.", func(w *Window, v *node) { w.Context = int(v.float()) }},
	{"stream_first", aBoolean, "Accepted, to no effect: text is always checked before it is sent.", func(*Window, *node) {}},
}

var streamingKey = key[loader]{"streaming", strict(streamingKeys.form()), "How flows read a streamed answer.", func(l *loader, v *node) {
	window := Window{Size: 200, Context: 50}
	if streamingKeys.apply(&window, v); v.fields()["enabled"] == true {
		l.config.Dialog.Window = window
	}
}}

var promptKeys = keys[Prompt]{
	{"task", aString, "The task, such as self_check_input or general.", func(p *Prompt, v *node) { p.Task = colang.Name(v.text) }},
	{"content", aString, "The prompt, sent as one user message.", func(p *Prompt, v *node) { p.Content = v.text }},
	{"messages", listOf(either(aString, mapOf(aString))), "The prompt as messages, each with a type and content.", func(p *Prompt, v *node) {
		for _, n := range v.children {
			m := PromptMessage{Pos: n.pos, Content: n.text}
			if role, content := cmp.Or(n.get("type"), n.get("role")), n.get("content"); role != nil && content != nil {
				m.Role, m.Content = role.text, content.text
			}
			p.Messages = append(p.Messages, m)
		}
	}},
	{"models", listOf(aString), "The models that it is for, as engine/model or a part of that.", func(p *Prompt, v *node) { p.Models = texts[string](v) }},
	{"mode", aString, "The prompting_mode that it is for. The default is standard.", func(p *Prompt, v *node) { p.Mode = v.text }},
	{"output_parser", aString, "How the reply is read.", func(p *Prompt, v *node) { p.Parser = v.text }},
	{"stop", listOf(aString), "Texts at which the model stops.", func(p *Prompt, v *node) { p.Stop = texts[string](v) }},
	{"max_tokens", aCount, "The longest reply.", func(p *Prompt, v *node) { p.MaxTokens = int(v.float()) }},
	{"max_length", aCount, "The most characters in the prompt. Old history makes way. The default is 16000.", func(p *Prompt, v *node) { p.MaxLength = int(v.float()) }},
}

func (l *loader) addPrompts(prompts *node) {
	for _, n := range prompts.children {
		p := Prompt{Pos: n.pos, MaxLength: DefaultMaxLength}
		if promptKeys.apply(&p, n); (p.Content == "") == (p.Messages == nil) {
			l.errorf(n.pos, "a prompt has either content or messages")
		}
		l.config.Dialog.Prompts = append(l.config.Dialog.Prompts, p)
	}
}

func phrases(byName *node) (all []*colang.Phrases) {
	for _, n := range byName.children {
		if len(n.children) > 0 {
			all = append(all, &colang.Phrases{Pos: colang.Pos(n.keyPos), Name: colang.Name(n.key), Texts: texts[string](n)})
		}
	}
	return all
}

// Converses reports whether the config has a dialog, in which Handrail writes the prompt.
func (d *Dialog) Converses() bool {
	general := slices.ContainsFunc(d.Prompts, func(p Prompt) bool { return p.Task == "general" })
	return len(d.Program.Intents) > 0 || !d.Passthrough && (strings.TrimSpace(d.Instructions) != "" || general || len(d.Documents) > 0)
}
