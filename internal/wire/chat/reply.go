package chat

import (
	"slices"
	"strconv"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// ReadReply implements [wire.Protocol].
func (Protocol) ReadReply(body jsondoc.Value, chunk *llm.Chunk) {
	if !body.Get("choices").Exists() {
		body.Failf(`has no "choices"`)
	}
	new(reader).Read("", body, chunk)
}

// NewStreamReader implements [wire.Protocol].
func (Protocol) NewStreamReader() wire.StreamReader { return &reader{streamed: true} }

// reader numbers the parts of each choice, which this protocol does not do.
type reader struct {
	streamed bool
	choices  []choiceState
}

type choiceState struct {
	// open maps a member's key, or a tool call's number, to the part that it is filling.
	open     map[string]openPart
	parts    int
	finished bool
}

type openPart struct {
	index int
	id    string
}

func (r *reader) Complete() bool {
	return len(r.choices) > 0 && !slices.ContainsFunc(r.choices, func(c choiceState) bool { return !c.finished })
}

func (r *reader) Read(_ string, data jsondoc.Value, chunk *llm.Chunk) {
	chunk.ID, chunk.Model = data.Get("id").Str(), data.Get("model").Str()
	chunk.Usage = ReadUsage(data.Get("usage"))
	position := 0
	for choice := range data.Get("choices").Items() {
		number := min(position, wire.MaxChoices-1)
		if index := choice.Get("index"); index.Exists() {
			number = wire.Choice(index)
		}
		r.readChoice(chunk, number, choice)
		position++
	}
	wire.AddWhole(chunk, 0, ReadEchoes(data))
	for _, key := range sourceLists {
		if sources := data.Get(key); sources.Exists() {
			wire.AddWhole(chunk, 0, wire.Fields(nil, sources))
		}
	}
}

// sourceLists are the members in which providers that search the web show what they read.
var sourceLists = []string{"citations", "search_results", "sources"}

// ReadUsage reads the token counts of a chat or text completion.
func ReadUsage(usage jsondoc.Value) llm.Usage {
	return llm.Usage{Input: usage.Get("prompt_tokens").Int(), Output: usage.Get("completion_tokens").Int()}
}

// ReadEchoes returns the members of an answer or a choice that spell out its text or its prompt.
func ReadEchoes(v jsondoc.Value) (asides []llm.Part) {
	for _, key := range []string{"logprobs", "token_ids", "prompt_text", "prompt_logprobs", "prompt_token_ids"} {
		asides = wire.Aside(asides, key, v.Get(key))
	}
	return asides
}

func (r *reader) readChoice(chunk *llm.Chunk, number int, choice jsondoc.Value) {
	for len(r.choices) <= number {
		r.choices = append(r.choices, choiceState{})
	}
	c := choiceReader{choiceState: &r.choices[number], chunk: chunk, number: number}
	// Servers differ in which of the two they send, and some send both.
	c.readMessage(choice.Get("delta"), "")
	c.readMessage(choice.Get("message"), "message.")
	c.add("text", wire.Part(llm.Text, choice.Get("text")))
	wire.AddWhole(chunk, number, ReadEchoes(choice))

	if finish := ReadFinish(choice.Get("finish_reason")); finish != "" {
		c.finish(finish)
	} else if !r.streamed {
		c.finish(llm.Stopped)
	}
}

// ReadFinish reads why a chat or text completion ended, which is "" if it has not.
func ReadFinish(v jsondoc.Value) llm.Finish {
	switch finish := llm.Finish(v.Str()); finish {
	case "", llm.OutOfRoom, llm.UsedTools, llm.Filtered, wire.Failed:
		return finish
	case "model_length": // Mistral's
		return llm.OutOfRoom
	case "function_call":
		return llm.UsedTools
	}
	return llm.Stopped
}

type choiceReader struct {
	*choiceState
	chunk  *llm.Chunk
	number int
}

func (c choiceReader) readMessage(m jsondoc.Value, prefix string) {
	if !m.Exists() {
		return
	}
	for _, member := range sideTexts {
		if v := m.Get(member.key); !v.Empty() {
			c.add(prefix+member.key, wire.JSONPart(member.kind, v))
		}
	}
	var last llm.Kind
	for _, part := range wire.Content(nil, llm.Text, m.Get("content"), readAnswerPart) {
		key := prefix + string(part.Kind)
		if part.Kind == last { // a client may show two entries of a list apart
			c.end(key)
		}
		c.add(key, part)
		last = part.Kind
	}
	if audio := m.Get("audio"); audio.Exists() {
		transcript := wire.Part(llm.Text, audio.Get("transcript"))
		transcript.Sealed = true
		c.add(prefix+"audio", transcript)
		c.add("", wire.Opaque("audio"))
	}
	position := 0
	for call := range m.Get("tool_calls").Items() {
		number := position
		if index := call.Get("index"); index.Exists() {
			number = index.Int()
		}
		c.add(prefix+strconv.Itoa(number), readCall(call))
		position++
	}
	if call := m.Get("function_call"); call.Exists() {
		c.add(prefix+"function_call", readFunction(call, "arguments"))
	}
	for member := range m.Children() {
		switch key := member.Key(); key {
		case "role", "content", "refusal", "reasoning", "reasoning_content", "thinking", "audio", "tool_calls", "function_call":
		default: // annotations, and whatever else a provider adds
			wire.AddWhole(c.chunk, c.number, wire.Aside(nil, key, member))
		}
	}
}

// readAnswerPart knows Mistral's entry for reasoning.
func readAnswerPart(parts []llm.Part, kind llm.Kind, item jsondoc.Value) []llm.Part {
	if item.Get("thinking").Exists() && !item.Get("text").Exists() {
		kind = llm.Reasoning
	}
	return readContentPart(parts, kind, item)
}

func (c choiceReader) add(key string, part llm.Part) {
	if part.Text == "" && part.Kind != llm.ToolCall && part.Kind != llm.Opaque {
		return
	}
	delta := llm.Delta{Choice: c.number, Part: part}
	if part.Kind.Grows() {
		if part.Kind != llm.Reasoning {
			c.end("reasoning")
			c.end("reasoning_content")
			c.end("thinking")
		}
		open, known := c.open[key]
		// Some servers number every call 0, and only a new id tells them apart.
		if !known || part.ID != "" && open.id != "" && part.ID != open.id {
			open = openPart{index: c.parts, id: part.ID}
			c.parts++
			if c.open == nil {
				c.open = map[string]openPart{}
			}
			c.open[key] = open
		}
		delta.Index = open.index
	}
	c.chunk.Deltas = append(c.chunk.Deltas, delta)
}

// end closes a part. The protocol does not say when reasoning is over, but the answer's start does.
func (c choiceReader) end(key string) {
	if open, known := c.open[key]; known {
		delete(c.open, key)
		c.chunk.Deltas = append(c.chunk.Deltas, llm.Delta{Choice: c.number, Index: open.index, End: true})
	}
}

func (c choiceReader) finish(reason llm.Finish) {
	c.finished = true
	clear(c.open)
	c.chunk.Deltas = append(c.chunk.Deltas, llm.Delta{Choice: c.number, Finish: reason})
}
