// Package cases runs a user's own tests of a config.
//
// A [File] is YAML that lists conversations, what the models answer in them, and what should come
// of each turn. [Find] and [Load] read files, [Case.Run] plays one case through a config whose
// models are those of [StandIn], and [Report] sums the results up.
package cases

import (
	"github.com/handrail-llm/handrail/trace"
)

// File is one file of cases.
type File struct {
	// Config is the config under test, relative to the file. [Load] fills it in and resolves it.
	Config string `yaml:"config,omitempty"`
	// Setting holds for each case that does not give its own.
	Setting `yaml:",inline"`
	Cases   []*Case `yaml:"cases"`

	Path string `yaml:"-"`
}

// Setting is what a conversation starts from.
type Setting struct {
	System string `yaml:"system,omitempty"`
	// Context sets variables for flows.
	Context map[string]any `yaml:"context,omitempty"`
	Tools   []Tool         `yaml:"tools,omitempty"`
	Stream  bool           `yaml:"stream,omitempty"`
}

// Tool is one that the application offers. Parameters is a JSON Schema.
type Tool struct {
	Name        string         `yaml:"name"`
	Description string         `yaml:"description,omitempty"`
	Parameters  map[string]any `yaml:"parameters,omitempty"`
}

// Case is one conversation: a single turn, or a list of them.
type Case struct {
	Name string `yaml:"name"`
	// Skip is the reason not to run it.
	Skip    string `yaml:"skip,omitempty"`
	Setting `yaml:",inline"`
	Turn    `yaml:",inline"`
	Turns   []Turn `yaml:"turns,omitempty"`

	File string `yaml:"-"`
	Line int    `yaml:"-"`
}

// Turn is one request and its answer.
type Turn struct {
	User      *string      `yaml:"user,omitempty"`
	Documents List[string] `yaml:"documents,omitempty"`
	// ToolResult answers the model's last call, or else one of Tool that the turn makes up.
	Tool       string `yaml:"tool,omitempty"`
	ToolResult string `yaml:"tool_result,omitempty"`
	// Model is what the main model says, call by call. Tasks is the same for the calls of one task,
	// such as self_check_input, or to the model of one type.
	Model  List[Reply]            `yaml:"model,omitempty"`
	Tasks  map[string]List[Reply] `yaml:"tasks,omitempty"`
	Expect *Expect                `yaml:"expect,omitempty"`
}

// Reply is a scripted answer. In YAML, plain text is short for a mapping with only that text.
type Reply struct {
	Text      string         `yaml:"text,omitempty"`
	Call      string         `yaml:"call,omitempty"`
	Arguments map[string]any `yaml:"arguments,omitempty"`
	// Error makes the call fail with this message.
	Error string `yaml:"error,omitempty"`
}

// Expect is what must hold after a turn. In YAML, a status alone is short for a mapping with it.
type Expect struct {
	Status trace.Status `yaml:"status,omitempty"`
	// Rail decided the status. Hits are rails that hit, whatever came of it.
	Rail string       `yaml:"rail,omitempty"`
	Hits List[string] `yaml:"hits,omitempty"`
	// Reply is the whole of what the caller gets, and Match is about the same text.
	Reply *string `yaml:"reply,omitempty"`
	Match `yaml:",inline"`
	// ToolCalls names all the tools that the caller is asked to run, in order.
	ToolCalls *List[string] `yaml:"tool_calls,omitempty"`
	// Sent is about all that any model was given, and History about the conversation in Colang.
	Sent       *Match `yaml:"sent,omitempty"`
	History    *Match `yaml:"history,omitempty"`
	ModelCalls *int   `yaml:"model_calls,omitempty"`
}

// Match is what must hold of a text. Contains and Excludes ignore case.
type Match struct {
	Contains List[string] `yaml:"contains,omitempty"`
	Excludes List[string] `yaml:"excludes,omitempty"`
	Matches  List[string] `yaml:"matches,omitempty"`
}

// List is a list that may be written as its one item.
type List[T any] []T

// UnmarshalYAML reads either form.
func (l *List[T]) UnmarshalYAML(decode func(any) error) error {
	if holds[[]any](decode) {
		return decode((*[]T)(l))
	}
	*l = make(List[T], 1)
	return decode(&(*l)[0])
}

// MarshalYAML writes the shorter form.
func (l List[T]) MarshalYAML() (any, error) {
	if len(l) == 1 {
		return l[0], nil
	}
	return []T(l), nil
}

// UnmarshalYAML reads either form.
func (r *Reply) UnmarshalYAML(decode func(any) error) error {
	type long Reply
	if holds[map[string]any](decode) {
		return decode((*long)(r))
	}
	return decode(&r.Text)
}

// UnmarshalYAML reads either form.
func (e *Expect) UnmarshalYAML(decode func(any) error) error {
	type long Expect
	if holds[map[string]any](decode) {
		return decode((*long)(e))
	}
	return decode(&e.Status)
}

// holds reports whether the value that is being decoded has the given shape.
func holds[Shape any](decode func(any) error) bool {
	var value any
	_ = decode(&value) // decoding it again reports any fault
	_, ok := value.(Shape)
	return ok
}
