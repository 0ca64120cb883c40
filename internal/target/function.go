package target

import (
	"bytes"
	"context"
	"net/http"

	"github.com/handrail-llm/handrail/internal/python"
	"github.com/handrail-llm/handrail/llm"
)

// openFunction opens a Python function that is called with the prompt, and then any more arguments.
func openFunction(more ...any) func(context.Context, *setup) error {
	return func(ctx context.Context, s *setup) error {
		var o struct {
			// Messages gives it the whole conversation, as a list of dicts, in place of the prompt.
			Messages bool           `json:"messages"`
			Python   string         `json:"python"`
			Keywords map[string]any `json:"kwargs"`
		}
		if err := s.decode(&o); err != nil {
			return err
		}
		function, err := python.OpenFunction(ctx, s.Name, o.Keywords, python.Options{Python: o.Python, Dirs: []string{s.path(".")}})
		if err != nil {
			return python.Explain(err)
		}
		s.close = func() error { function.Close(); return nil }
		s.serve(Abilities{System: o.Messages, History: o.Messages, Scripted: o.Messages}, func(ctx context.Context, messages []message, _ llm.Params) (string, error) {
			var input any = last(messages)
			if o.Messages {
				input = messages
			}
			returned, err := function.Call(ctx, append([]any{input}, more...)...)
			if err != nil {
				return "", final(llm.Errorf(http.StatusBadGateway, "upstream_error", "%s failed: %s", s.Name, s.quote(python.Explain(err).Error())))
			}
			if isObject := bytes.HasPrefix(returned, []byte("{")); isObject && watch(ctx, nil) {
				return string(returned), nil // an answer with its passages
			}
			return s.firstReply(returned)
		})
		return nil
	}
}

// firstReply reads what a function returned: a text, or a list of replies as garak has it.
func (t *Target) firstReply(returned []byte) (string, error) {
	var value any
	if err := decodeJSON(returned, &value); err != nil {
		return "", unreadable("%s returned what is not JSON: %w", t.Name, err)
	}
	if list, isList := value.([]any); isList {
		value = append(list, nil)[0]
	}
	switch reply := value.(type) {
	case nil:
		return "", noReply(t.Name + " returned None")
	case string:
		return reply, nil
	}
	return "", unreadable("%s returned %s; it must return the reply's text", t.Name, t.describe(value))
}
