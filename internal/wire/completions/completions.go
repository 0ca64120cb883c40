// Package completions is OpenAI's first protocol, which continues a bare prompt.
package completions

import (
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/llm"
)

// Protocol is Completions. Each prompt, and the suffix, is a user message.
type Protocol struct{}

// Name implements [wire.Protocol].
func (Protocol) Name() string { return "completions" }

// Path implements [wire.Protocol].
func (Protocol) Path() string { return "completions" }

// ReadRequest implements [wire.Protocol].
func (p Protocol) ReadRequest(body jsondoc.Value, req *llm.Request) {
	req.Messages = ReadPrompts(p, body.Get("prompt"))
	prompts := len(req.Messages)
	if prompts > 1 {
		wire.Native(req, "more than one prompt")
	}
	if !body.Get("prompt_embeds").Empty() { // vLLM's
		req.Fields = append(req.Fields, wire.Opaque("prompt embeddings"))
	} else if len(req.Messages) == 0 {
		body.Failf(`needs a "prompt"`)
	}
	if suffix := body.Get("suffix"); !suffix.Empty() {
		req.Messages = append(req.Messages, wire.Message(p, suffix, llm.User, []llm.Part{wire.Part(llm.Text, suffix)}))
	}
	req.Fields = wire.FreeFields(req.Fields, body.Get("user"))
	req.Params = llm.Params{
		MaxTokens:   body.Get("max_tokens").Int(),
		Temperature: body.Get("temperature").Float(),
		TopP:        body.Get("top_p").Float(),
		Stop:        wire.Strings(body.Get("stop")),
		Choices:     body.Get("n").Int(),
	}
	if prompts > 1 { // each has its own answers, which clients find by position
		req.Params.Choices = prompts * max(1, req.Params.Choices)
	}
	wire.NativeMembers(req, body, "suffix", "echo", "logprobs", "logit_bias", "prompt_embeds")
}

// ReadPrompts returns a user message for each prompt in v, which is a string, token ids, or a
// list of either.
func ReadPrompts(p wire.Protocol, v jsondoc.Value) (messages []llm.Message) {
	if v.Kind() != jsondoc.Array || isTokens(v) {
		if v.Exists() {
			messages = append(messages, readPrompt(p, v))
		}
		return messages
	}
	for item := range v.Items() {
		messages = append(messages, readPrompt(p, item))
	}
	return messages
}

func readPrompt(p wire.Protocol, v jsondoc.Value) llm.Message {
	if v.Kind() == jsondoc.String {
		return wire.Message(p, v, llm.User, []llm.Part{wire.Part(llm.Text, v)})
	}
	if !isTokens(v) {
		v.Failf("must be a string or a list of token ids")
	}
	return wire.Message(p, v, llm.User, []llm.Part{wire.Opaque("token ids")})
}

func isTokens(v jsondoc.Value) bool {
	for item := range v.Children() {
		if item.Kind() != jsondoc.Number {
			return false
		}
	}
	return v.Kind() == jsondoc.Array && !v.Empty()
}

// WriteRequest implements [wire.Protocol]. The text of a message that was not a prompt goes
// before or after each one that was, or makes the prompt if there is none.
func (p Protocol) WriteRequest(req *llm.Request, body jsondoc.Value, patch *jsondoc.Patch) error {
	if _, own := wire.Body(p, req); !own {
		if err := carries(req); err != nil {
			return err
		}
	}
	var (
		prompts       [][]byte
		suffix        []byte
		before, after []string
	)
	for i := range req.Messages {
		m := &req.Messages[i]
		patched, own := wire.PatchedMessage(p, m)
		if own && wire.Source(p, m).HasKey("suffix") {
			suffix = patched
		} else if own {
			prompts = append(prompts, patched)
		} else if text, err := plainText(m); err != nil {
			return err
		} else if len(prompts) == 0 {
			before = append(before, text)
		} else {
			after = append(after, text)
		}
	}
	if len(prompts) == 0 && len(before) > 0 {
		prompts = [][]byte{jsondoc.Quote(strings.Join(before, separator))}
	} else if err := surround(prompts, before, after); err != nil {
		return err
	}
	SetPrompts(patch, body, "prompt", prompts)
	if !body.Get("suffix").Empty() {
		wire.SetMember(patch, body, "suffix", suffix)
	}
	return nil
}

const separator = "\n\n"

func surround(prompts [][]byte, before, after []string) error {
	if len(before)+len(after) == 0 {
		return nil
	}
	for i, prompt := range prompts {
		v, _ := jsondoc.ParseAny(prompt)
		if v.Kind() != jsondoc.String {
			return wire.Invalid("a rail adds text to the prompt, which cannot be done to token ids; send the prompt as text")
		}
		prompts[i] = jsondoc.Quote(strings.Join(slices.Concat(before, []string{v.Str()}, after), separator))
	}
	return nil
}

// SetPrompts writes prompts into a member of body, in the shape that the caller chose.
func SetPrompts(patch *jsondoc.Patch, body jsondoc.Value, key string, prompts [][]byte) {
	if old := body.Get(key); len(prompts) == 1 && (old.Kind() != jsondoc.Array || isTokens(old)) {
		wire.SetMember(patch, body, key, prompts[0])
	} else {
		wire.SetList(patch, body, key, prompts)
	}
}

// carries refuses a request that is more than one prompt with its instructions.
func carries(req *llm.Request) error {
	turns := 0
	for _, m := range req.Messages {
		if m.Role != llm.System {
			turns++
		}
	}
	switch {
	case turns > 1:
		return wire.Untranslatable("a conversation of several messages")
	case len(req.Tools) > 0:
		return wire.Untranslatable("tools")
	case req.Params.Format != nil:
		return wire.Untranslatable("a JSON format")
	}
	return nil
}

func plainText(m *llm.Message) (string, error) {
	said, err := wire.Portable(m)
	if slices.ContainsFunc(said, func(part llm.Part) bool { return part.Kind != llm.Text }) {
		return "", wire.Untranslatable("images or tool calls")
	}
	return llm.Message{Role: m.Role, Parts: said}.Text(), err
}

// Params implements [wire.Protocol].
func (Protocol) Params(params llm.Params) wire.Object {
	params.ToolChoice, params.Format = "", nil
	return chat.Protocol{}.Params(params)
}

// ReadReply implements [wire.Protocol]. Answers are chat's, with "text" in place of a message.
func (Protocol) ReadReply(body jsondoc.Value, chunk *llm.Chunk) {
	chat.Protocol{}.ReadReply(body, chunk)
}

// NewStreamReader implements [wire.Protocol].
func (Protocol) NewStreamReader() wire.StreamReader { return chat.Protocol{}.NewStreamReader() }

// RenderReply implements [wire.Protocol].
func (Protocol) RenderReply(_ *llm.Request, reply *llm.Reply) wire.Object {
	return chat.RenderTextReply(reply)
}

// NewStreamWriter implements [wire.Protocol].
func (p Protocol) NewStreamWriter(req *llm.Request) wire.StreamWriter {
	return chat.NewTextWriter(p, req)
}

// RenderError implements [wire.Protocol].
func (Protocol) RenderError(e *llm.Error) wire.Object { return wire.OpenAIError(e) }
