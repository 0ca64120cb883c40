package assemble

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/wire/completions"
	"github.com/handrail-llm/handrail/llm"
)

// completesOnly are the starts of the names of OpenAI's models that have no chat route.
var completesOnly = []string{"gpt-3.5-turbo-instruct", "gpt-35-turbo-instruct", "davinci-002", "babbage-002", "text-davinci-"}

// completionTokens replaces the route's own default, which is 16.
const completionTokens = 512

// completing returns the model with conversations written out as one text, if it takes no messages.
func completing(model config.Model, upstream llm.Model) llm.Model {
	if !model.Completes && !slices.ContainsFunc(completesOnly, func(name string) bool { return strings.HasPrefix(model.Name, name) }) {
		return upstream
	}
	protocol := completions.Protocol{}.Name()
	return llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		notText := func(m llm.Message) bool {
			return slices.ContainsFunc(m.Parts, func(p llm.Part) bool { return p.Kind != llm.Text && p.Kind != llm.Field })
		}
		if req.Route != "" || req.Wire.Protocol == protocol || cmp.Or(req.Model, model.Name) != model.Name ||
			len(req.Tools) > 0 || slices.ContainsFunc(req.Messages, notText) {
			return upstream.Generate(ctx, req)
		}
		flat := &llm.Request{Model: req.Model, Params: req.Params, Stream: req.Stream, Header: req.Header, Wire: llm.Wire{Protocol: protocol}}
		if model.Parameters["max_tokens"] == nil {
			flat.Params.MaxTokens = cmp.Or(flat.Params.MaxTokens, completionTokens)
		}
		// A prompt of Handrail's own making is already a text to continue.
		text := transcript(req.Messages, req.Wire.JSON != nil || len(req.Messages) > 2)
		if strings.HasSuffix(text, "\nAssistant:") && len(flat.Params.Stop) == 0 {
			flat.Params.Stop = []string{"\nUser:"}
		}
		flat.Messages = []llm.Message{llm.Say(llm.User, text)}
		return upstream.Generate(ctx, flat)
	})
}

func transcript(messages []llm.Message, withSpeakers bool) string {
	var lines []string
	for _, m := range messages {
		switch {
		case m.Role == llm.System:
			lines = append(lines, m.Text()+"\n")
		case !withSpeakers:
			lines = append(lines, m.Text())
		case m.Role == llm.Assistant:
			lines = append(lines, "Assistant: "+m.Text())
		default:
			lines = append(lines, "User: "+m.Text())
		}
	}
	if withSpeakers {
		lines = append(lines, "Assistant:")
	}
	return strings.Join(lines, "\n")
}
