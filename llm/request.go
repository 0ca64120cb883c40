package llm

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Request asks a model to continue a conversation. Whoever is handed one must not change it:
// edit a [Request.Clone].
type Request struct {
	Model    string
	Messages []Message
	Tools    []Tool
	Params   Params
	Stream   bool

	// Fields is the text outside messages and tools: metadata, a predicted answer, documents.
	Fields []Part
	// Unseen names what the provider will add out of sight, such as a stored conversation.
	Unseen []string

	// Route is set when the request wants no answer but a token count or embeddings. It is the
	// path below the provider's base URL.
	Route string
	// Header and Query are the caller's, to be passed on. Header may hold the caller's key.
	Header http.Header
	Query  string
	Wire   Wire
}

// Clone returns a copy whose messages, parts, tools and fields can be edited freely.
func (r *Request) Clone() *Request {
	c := *r
	c.Messages = slices.Clone(r.Messages)
	for i := range c.Messages {
		c.Messages[i].Parts = slices.Clone(c.Messages[i].Parts)
	}
	c.Tools = slices.Clone(r.Tools)
	c.Fields = slices.Clone(r.Fields)
	return &c
}

// Params are the settings that every protocol has a word for. Zero leaves one to the provider.
type Params struct {
	MaxTokens   int
	Temperature *float64
	TopP        *float64
	Stop        []string
	// Choices is how many answers are wanted.
	Choices int
	// ToolChoice is "auto", "none", "required" or the name of the tool to call.
	ToolChoice string
	// Format, if set, asks for JSON.
	Format *Format
	// Extra keys are written into the request body as they are, over any that it has.
	Extra map[string]any
}

// Format asks for an answer in JSON. Without a Schema, any object will do.
type Format struct {
	Name   string
	Schema json.RawMessage
}

// Tool is something that the model may ask the caller to run.
type Tool struct {
	Name        string
	Description string
	// Schema describes the arguments. It is empty if they are free text or the provider's own.
	Schema json.RawMessage
	// ResultSchema describes what the tool returns, where the protocol can say so.
	ResultSchema json.RawMessage
	Wire         Wire
}

// Role says who wrote a message.
type Role string

// The roles. Decoders map each protocol's own on to these, and one they do not know to [User].
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	// ToolRole carries tool results. Anthropic's protocol puts them in a [User] message instead.
	ToolRole Role = "tool"
	// Context carries variables for Handrail itself, as a JSON object. It never goes upstream.
	Context Role = "context"
)

// Message is one entry of a conversation.
type Message struct {
	Role  Role
	Parts []Part
	Wire  Wire
}

// Say returns a message that holds only text.
func Say(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Kind: Text, Text: text}}}
}

// Text joins the message's [Text] parts.
func (m Message) Text() string {
	var texts []string
	for _, p := range m.Parts {
		if p.Kind == Text {
			texts = append(texts, p.Text)
		}
	}
	if m.Role == Assistant { // providers cut one answer into parts, even inside a sentence
		return strings.Join(texts, "")
	}
	return strings.Join(texts, "\n")
}

// Has reports whether the message has a part of the given kind.
func (m Message) Has(kind Kind) bool {
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Kind == kind })
}

// Kind says what a part is.
type Kind string

// The kinds of part.
const (
	Text      Kind = "text"
	Reasoning Kind = "reasoning"
	Refusal   Kind = "refusal"
	// ToolCall has the call's ID, the tool's Name, and the arguments as Text.
	ToolCall Kind = "tool_call"
	// ToolResult has the ID of the call that it answers. One result may fill several parts.
	ToolResult Kind = "tool_result"
	// Document is retrieved or attached text.
	Document Kind = "document"
	// Field is any other text, such as a speaker's name or a title. Name says which.
	Field Kind = "field"
	// Aside quotes or points into an answer: log probabilities, citations, token ids. Its Text
	// is what it spells out. It cannot be rewritten, only removed, by setting Text to "".
	Aside Kind = "aside"
	// Opaque is what no check can read, such as an image or audio. Name says which.
	Opaque Kind = "opaque"
)

// Part is one piece of a message.
type Part struct {
	Kind     Kind
	Text     string
	ID, Name string
	// Sealed text must not be edited: it is signed, or it transcribes audio.
	Sealed bool
	// Origin belongs to the protocol's decoder.
	Origin any
}
