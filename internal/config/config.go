// Package config reads a config, which is a folder in NeMo Guardrails' layout or one YAML file,
// into plain values that remember where they were written.
package config

import (
	"encoding/json"
	"time"

	"github.com/handrail-llm/handrail/check"
)

// Config is one loaded config. It is not changed after loading.
type Config struct {
	// ID is the folder's name, or the file's without its ending.
	ID string
	// Dir is what relative paths in the config start from.
	Dir    string
	Models []Model
	Rails  map[check.Stage][]Rail
	// Checks are those that the config's plugins add to the catalogue.
	Checks []check.Spec
	// PluginFiles are the plugins' manifests and code, and the modules beside a folder's actions.
	PluginFiles []string `json:"-"`
	// Parallel marks the stages whose slow rails, where they only judge, run at once.
	Parallel map[check.Stage]bool
	// Context says how the application pastes documents and history into messages.
	Context []Marker
	// Knowledge is nil unless the gateway answers from documents.
	Knowledge *Knowledge `json:",omitempty"`
	// Dialog holds the flows and prompts.
	Dialog Dialog

	// BlockUnreadable ("unreadable: block") refuses requests with images, audio or files.
	BlockUnreadable bool
	// BlockUnseen ("unseen: block") refuses requests that use state or tools held by the provider.
	BlockUnseen bool
	// RestoreInURLs ("mask: {restore_in_urls: true}") puts masked values back inside URLs too.
	RestoreInURLs bool
	// GuardEmbeddings ("embeddings: guard") runs the input rails on /v1/embeddings.
	GuardEmbeddings bool
	// ErrorOnBlock ("on_block: error") is the default of each rail's own setting.
	ErrorOnBlock bool
	// AuditBestEffort ("audit: best_effort") sends replies without waiting for their audit records.
	AuditBestEffort bool
	// MaxText ("max_text") is the most bytes of text that one request or one answer may hold.
	MaxText int

	// Warnings are faults that do not stop the config from working.
	Warnings []*Error

	// path and givenDir are where it was loaded from, as the user spelt them.
	path, givenDir string
}

// DefaultMaxText is far above any model's context: a million tokens are about 4 MB.
const DefaultMaxText = 16 << 20

// DefaultMessage is what a blocked request is answered with. It is NeMo Guardrails' wording, so
// that applications which look for it keep working.
const DefaultMessage = "I'm sorry, I can't respond to that."

// Model is an entry of "models".
type Model struct {
	Pos Pos
	// Type is "main", or the name by which rails ask for this model.
	Type string
	// Engine says which protocols the provider speaks. If empty, it speaks the caller's.
	Engine string
	// Name is the "model" key, or else "model_name" or "model" under "parameters".
	Name string
	// Completes ("mode: text") says that the model continues a text, and takes no messages.
	Completes bool
	// KeyVariable ("api_key_env_var") names the environment variable that holds the key.
	KeyVariable string

	// These come from "parameters", and are never sent in a request's body.
	BaseURL    string // base_url, openai_api_base or azure_endpoint
	Key        string // api_key or openai_api_key
	APIVersion string // api_version or openai_api_version
	Deployment string // azure_deployment or deployment_name
	Headers    map[string]string
	Timeout    time.Duration // timeout or request_timeout

	// Parameters are the rest of "parameters": body keys for requests that do not set them.
	Parameters map[string]any
	// ForBody names those that were given under extra_body, and so cannot be settings of a client.
	ForBody []string
}

// Rail is a check with an action.
type Rail struct {
	Pos Pos
	// Name is the "name" key, or else the check's name, with "#2" and so on if the stage repeats it.
	Name  string
	Check string
	// Flow is set if the rail is a Colang flow, with any parameters such as $model=x.
	Flow string
	// Params is a JSON object of the keys that belong to the check, valid against its schema.
	Params json.RawMessage
	// Dir, if set, is what the paths among Params start from, in place of the config's.
	Dir string `json:"-"`
	// KeyPos says where each of the rail's keys was written.
	KeyPos map[string]Pos

	// Action is never empty: the default is drop for documents and tool results, else block.
	Action check.Action
	// Message answers a blocked request, or takes the place of what is dropped. It may be empty.
	Message string
	// ErrorOnBlock ("on_block: error") makes a block a 400 rather than an answer.
	ErrorOnBlock bool
	// PassOnError ("on_error: pass") lets the request go on when the check fails.
	PassOnError bool
	// History makes a check that asks a model read older turns too.
	History bool
	// Retries is how often a retry rail asks again before it blocks. The default is 2.
	Retries int
	// Timeout bounds one run of a check that asks a model. The default is a minute.
	Timeout      time.Duration
	When, Unless *Condition
	// Async runs the rail after the answer has gone, on the share Sample of requests. It only flags.
	Async  bool
	Sample float64
}

// Condition narrows a rail. It holds if each list that is not empty has a match.
type Condition struct {
	// Models and Tools are patterns in which * stands for any text.
	Models, Tools []string
	Kinds         []Kind
}

// Kind is a kind of text that a [Condition] can name.
type Kind string

// The kinds of text.
const (
	KindSystem         Kind = "system"
	KindUser           Kind = "user"
	KindAssistant      Kind = "assistant"
	KindReasoning      Kind = "reasoning"
	KindDocument       Kind = "document"
	KindToolCall       Kind = "tool_call"
	KindToolResult     Kind = "tool_result"
	KindToolDefinition Kind = "tool_definition"
	KindField          Kind = "field"
	// KindHelper is any text of a call that a framework makes for itself, as told by a [Marker].
	KindHelper Kind = "helper"
)

// Marker is an entry of "context": a preset's name, or one template.
type Marker struct {
	Pos    Pos
	Preset string
	// Template is the message as the application writes it, with {documents}, {history} and
	// {question} where it pastes those, and {...} for text of its own that varies.
	Template string
	// Role is "system" or "user". If empty, the template is looked for in both.
	Role string
	// Separator stands between two documents or two messages of the history.
	Separator string
	// Helper marks the template of a call that the framework makes for itself.
	Helper bool
	// Always promises that the application wraps every last user message in the template, so
	// that a user cannot have typed it.
	Always bool
}
