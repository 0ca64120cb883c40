package target

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"strings"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// message is a turn of a conversation that is only text.
type message struct {
	Role    llm.Role `json:"role"`
	Content string   `json:"content"`
}

// chat is all that a kind of target without tools has to be: a conversation in, a text out.
// There is at least one message, and only what the kind has said that it can carry.
type chat func(ctx context.Context, messages []message, params llm.Params) (string, error)

var errTimeout = errors.New("the call timed out")

// serve makes a chat the target's model.
func (s *setup) serve(can Abilities, answer chat) {
	s.Can = can
	timeout := seconds(s.common.Timeout)
	generate := func(ctx context.Context, req *llm.Request) (*llm.Chunk, error) {
		messages, err := conversation(req, can)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
		reply, err := answer(ctx, messages, req.Params)
		if err != nil && errors.Is(context.Cause(ctx), errTimeout) {
			err = llm.Errorf(http.StatusGatewayTimeout, "upstream_timeout", "the target did not answer within %s; raise its request_timeout if it needs longer", timeout)
		}
		if err != nil {
			return nil, err
		}
		return &llm.Chunk{Model: req.Model, Deltas: []llm.Delta{{Part: llm.Part{Kind: llm.Text, Text: reply}, End: true, Finish: llm.Stopped}}}, nil
	}
	s.model = llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		return func(yield func(*llm.Chunk, error) bool) { yield(generate(ctx, req)) }
	})
}

// conversation reduces a request to what a target can carry. No text is left out.
func conversation(req *llm.Request, can Abilities) (messages []message, err error) {
	switch {
	case req.Route != "":
		return nil, wire.Invalid("this model has nothing like /v1/%s", req.Route)
	case len(req.Tools) > 0:
		return nil, wire.Invalid("this model cannot be given tools")
	case req.Params.Choices > 1:
		return nil, wire.Invalid("this model gives one answer to a request")
	}
	var system []string
	for _, m := range req.Messages {
		var texts []string
		for _, part := range m.Parts {
			switch part.Kind {
			case llm.Text, llm.Document, llm.Refusal:
				texts = append(texts, part.Text)
			case llm.ToolCall, llm.ToolResult, llm.Opaque:
				return nil, wire.Invalid("this model takes only text, not tool calls, their results or media")
			}
		}
		switch content := strings.Join(texts, "\n"); m.Role {
		case llm.System:
			system = append(system, content)
		case llm.User, llm.Assistant:
			messages = append(messages, message{m.Role, content})
		}
	}
	if len(messages) == 0 {
		return nil, wire.Invalid("the request has no message for the model to answer")
	}
	if len(messages) > 1 && !can.History {
		turns := make([]string, len(messages))
		for i, m := range messages {
			turns[i] = string(m.Role) + ": " + m.Content
		}
		messages = []message{{llm.User, strings.Join(turns, "\n\n")}}
	}
	if rules := strings.Join(system, "\n\n"); len(system) > 0 && can.System {
		messages = append([]message{{llm.System, rules}}, messages...)
	} else if len(system) > 0 {
		messages[0].Content = rules + "\n\n" + messages[0].Content
	}
	return messages, nil
}

// split returns the system message, if any, and the others.
func split(messages []message) (system string, rest []message) {
	if messages[0].Role == llm.System {
		return messages[0].Content, messages[1:]
	}
	return "", messages
}

func last(messages []message) string { return messages[len(messages)-1].Content }
