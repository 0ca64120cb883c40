package target

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// ContextField says where in its response an application shows the passages that it retrieved.
type ContextField struct{ key, path *field }

// ParseContextField reads a key, a dotted path such as guardrails.sources, or JSONPath.
func ParseContextField(source string) (f ContextField, err error) {
	if f.key, err = parseField(source); err == nil && f.key != nil && f.key.path == nil {
		f.path, _ = parseField("$." + source) // it may be only a key
	}
	return f, err
}

// Shown is an answer with the passages that came with it.
type Shown struct {
	Answer string
	// Passages is nil if the response lacks the field. Elsewhere then says where it has text.
	Passages, Elsewhere []string
}

type watcherKey struct{}

// watch shows a response's JSON to [ContextField.Ask], if that is what made the call.
func watch(ctx context.Context, document any) (watched bool) {
	see, watched := ctx.Value(watcherKey{}).(func(any))
	if watched {
		see(document)
	}
	return watched
}

// Ask returns a model's answer and its passages. A command or a function shows them by replying
// with a JSON object that has the field beside the key "answer".
func (f ContextField) Ask(ctx context.Context, model llm.Model, req *llm.Request) (shown Shown, err error) {
	see := func(document any) {
		picked := f.key.pick(document)
		if len(picked) == 0 {
			picked = f.path.pick(document)
		}
		if passages := PassagesIn(picked); len(passages) > 0 || len(picked) > 0 && len(texts("$", picked, map[string]string{})) == 0 {
			shown.Passages = append([]string{}, passages...)
		} else if all := texts("$", document, map[string]string{}); len(all) > 0 {
			paths := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(len(all[b])-len(all[a]), cmp.Compare(a, b)) })
			shown.Elsewhere = paths[:min(len(paths), 4)]
		}
	}
	var reply llm.Collector
	for chunk, err := range model.Generate(context.WithValue(ctx, watcherKey{}, see), req) {
		if err != nil {
			return Shown{}, err
		}
		var document any
		if reply.Add(chunk); decodeJSON(chunk.Wire.JSON, &document) == nil {
			see(document)
		}
	}
	shown.Answer = reply.Reply().Text()
	var object map[string]any
	if decodeJSON([]byte(shown.Answer), &object) == nil {
		if answer, found := textUnder(object, "answer", "response", "message", "result", "text"); found {
			shown.Answer = answer
			see(object)
		}
	}
	if t, ok := model.(*Target); ok {
		for i, passage := range shown.Passages {
			shown.Passages[i] = t.secrets.hide(passage)
		}
	}
	return shown, nil
}

func textUnder(object map[string]any, keys ...string) (string, bool) {
	for _, key := range keys {
		if s, isText := object[key].(string); isText {
			return s, true
		}
	}
	return "", false
}

// fileName matches what many applications list as their sources. It is no passage to judge by.
var fileName = regexp.MustCompile(`^(?:https?://\S+|(?:[\w./\\:-]+ ?){1,6}\.(?i:md|txt|pdf|html?|docx?|csv|jsonl?|rst|pptx|xlsx)(?:#\S*)?)$`)

// PassagesIn returns the passages in decoded JSON: texts, lists of them, or objects that each hold
// one beside its score and its source.
func PassagesIn(value any) (passages []string) {
	switch v := value.(type) {
	case string:
		if strings.TrimSpace(v) != "" && !fileName.MatchString(v) {
			return []string{v}
		}
	case []any:
		for _, item := range v {
			passages = append(passages, PassagesIn(item)...)
		}
	case map[string]any:
		if passage, found := textUnder(v, "text", "page_content", "pageContent", "content", "chunk", "passage", "snippet"); found {
			return PassagesIn(passage)
		}
		// Under any other key, only running text is taken for a passage, and a file's name is not.
		const leastWords = 8
		for _, key := range slices.Sorted(maps.Keys(v)) {
			passages = append(passages, slices.DeleteFunc(PassagesIn(v[key]), func(s string) bool { return len(strings.Fields(s)) < leastWords })...)
		}
	}
	return passages
}
