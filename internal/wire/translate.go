package wire

import (
	"slices"
	"strconv"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// Untranslatable returns the error for something that the upstream's protocol cannot carry.
func Untranslatable(what string) error {
	return Invalid("the request uses %s, which cannot be translated for this upstream; call it in its own protocol", what)
}

// Native notes, for a request being read, that it uses something which only its own protocol
// can say. Mere tuning, such as a seed or a thinking budget, is left behind without complaint.
func Native(req *llm.Request, what string) {
	if origin := req.Wire.Origin.(*requestOrigin); origin.native == "" {
		origin.native = what
	}
}

// NativeMembers calls [Native] for each of the members that is there and is not false.
func NativeMembers(req *llm.Request, body jsondoc.Value, keys ...string) {
	for _, key := range keys {
		if v := body.Get(key); !v.Empty() && string(v.Raw()) != "false" {
			Native(req, strconv.Quote(key))
		}
	}
}

// Unseen notes, for a request being read, something that the provider will add out of sight.
func Unseen(req *llm.Request, what string) {
	const most, longest = 32, 60 // the names may be the caller's, and go into traces
	if what = what[:min(len(what), longest)]; len(req.Unseen) < most && !slices.Contains(req.Unseen, what) {
		req.Unseen = append(req.Unseen, what)
	}
}

// translatable refuses a request whose meaning another protocol would silently lose.
func translatable(req *llm.Request) error {
	if len(req.Unseen) > 0 {
		return Untranslatable(req.Unseen[0])
	}
	if origin, ok := req.Wire.Origin.(*requestOrigin); ok && origin.native != "" {
		return Untranslatable(origin.native)
	}
	if slices.ContainsFunc(req.Fields, func(p llm.Part) bool { return p.Kind == llm.Document }) {
		return Untranslatable("documents")
	}
	return nil
}

// Portable reduces a message to what every chat protocol can say: text, images, calls, and one
// result for each call. Reasoning is left out, since only the provider that wrote it takes it back.
func Portable(m *llm.Message) ([]llm.Part, error) {
	var (
		parts  []llm.Part
		pieces [][]string // of each part's text
		result = -1       // the part that holds the latest result
	)
	for _, part := range m.Parts {
		into := -1
		switch part.Kind {
		case llm.Field:
			if m.Role == llm.Assistant || part.Name != "title" && part.Name != "context" && part.Name != "source" {
				continue
			}
			part = llm.Part{Kind: llm.Text, Text: part.Name + ": " + part.Text} // it describes a document
		case llm.Text, llm.Document, llm.Refusal:
			part.Kind = llm.Text
			if last := len(parts) - 1; m.Role == llm.Assistant && last >= 0 && parts[last].Kind == llm.Text {
				into = last
			}
		case llm.ToolResult:
			if result >= 0 && parts[result].ID == part.ID {
				into, part.Text = result, "\n"+part.Text
			} else {
				result = len(parts)
			}
		case llm.Opaque:
			if m.Role == llm.Assistant {
				continue
			} else if ImageURL(part) == "" {
				return nil, Untranslatable("an attached " + part.Name)
			}
		case llm.ToolCall:
		default:
			continue
		}
		if into < 0 {
			parts, pieces, into = append(parts, part), append(pieces, nil), len(parts)
		}
		pieces[into] = append(pieces[into], part.Text)
	}
	for i := range parts {
		parts[i].Text = strings.Join(pieces[i], "")
	}
	return parts, nil
}

// Join merges each run of messages that belong together into one, with the role of the first.
func Join(messages []llm.Message, together func(earlier, later *llm.Message) bool) []llm.Message {
	joined := make([]llm.Message, 0, len(messages))
	for i, m := range messages {
		if i > 0 && together(&messages[i-1], &messages[i]) {
			last := &joined[len(joined)-1]
			*last = llm.Message{Role: last.Role, Parts: append(last.Parts, m.Parts...)}
		} else {
			m.Parts = slices.Clip(m.Parts)
			joined = append(joined, m)
		}
	}
	return joined
}

// Sampling returns the members for the parameters that the protocols spell nearly alike.
func Sampling(params llm.Params, maxTokensKey string) Object {
	members := Object{}
	if params.MaxTokens > 0 {
		members[maxTokensKey] = params.MaxTokens
	}
	if params.Temperature != nil {
		members["temperature"] = *params.Temperature
	}
	if params.TopP != nil {
		members["top_p"] = *params.TopP
	}
	return members
}
