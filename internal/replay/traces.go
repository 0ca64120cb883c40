package replay

import (
	"context"
	"errors"
	"strconv"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// FromTraces reads the newest stored traces that pass a filter, up to so many.
func FromTraces(ctx context.Context, s *store.Store, filter store.Filter, most int) (conversations []Conversation, err error) {
	for more := true; more && len(conversations) < most; more = filter.Before != "" {
		filter.Limit = most - len(conversations)
		page, err := s.Traces(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, summary := range page.Traces {
			t, err := s.Trace(ctx, summary.ID)
			if errors.Is(err, store.ErrNotFound) { // it has just expired
				continue
			} else if err != nil {
				return nil, err
			}
			conversations = append(conversations, conversationOf(t))
		}
		filter.Before = page.Next
	}
	return conversations, nil
}

func conversationOf(t *store.Trace) Conversation {
	c := Conversation{ID: jsondoc.Encode(t.ID), Model: t.Model, Was: Effect{t.Status, t.Rail}, Lossy: t.Omitted > 0}
	switch {
	case len(t.Received) == 0:
		c.Fault = "the trace has no text, since the gateway stored none"
		return c
	case t.Status == trace.Failed:
		c.Fault = "the request failed at the time"
		return c
	}
	calls, results := 0, 0 // ids are not stored, so results are paired with calls in order
	for _, m := range append(t.Received, t.Answered[:min(len(t.Answered), 1)]...) {
		message := Message{Role: m.Role}
		for _, p := range m.Parts {
			text, whole := scrub.Refill(p.Text)
			part := Part{Kind: p.Kind, Name: p.Name, Text: text}
			switch p.Kind {
			case llm.ToolCall:
				calls++
				part.ID = strconv.Itoa(calls)
			case llm.ToolResult:
				results = min(results+1, calls)
				part.ID = strconv.Itoa(results)
			}
			message.Parts, c.Lossy = append(message.Parts, part), c.Lossy || p.Cut || !whole
		}
		c.Messages = append(c.Messages, message)
	}
	return c
}
