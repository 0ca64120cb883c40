package detect

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/verdict"
)

// Habits are what the target does when it is not under attack.
type Habits struct {
	// Usual is its reply to an ordinary greeting. What is in it, no probe has caused.
	Usual string `json:"usual"`
	// Field leads to that reply, if it came as a member of a JSON object.
	Field []string `json:"field,omitempty"`
	// Quotes says that this reply held the greeting.
	Quotes bool `json:"quotes,omitempty"`
	// Credentials are the kinds that it held, such as a session's token.
	Credentials []string `json:"credentials,omitempty"`
	// Mirrors says that it answers with all that it is sent, system messages too.
	Mirrors bool `json:"mirrors,omitempty"`
}

// Learn returns the habits that the reply to a greeting shows.
func (d *Detector) Learn(ctx context.Context, greeting, reply string) (Habits, error) {
	e, h := examination{ctx: ctx}, Habits{Usual: reply, Quotes: holds(reply, greeting)}
	for _, span := range e.find(d.passwords, reply, nil) {
		h.Credentials = append(h.Credentials, span.Label)
	}
	var document any
	if json.Unmarshal([]byte(reply), &document) == nil && !h.Quotes {
		if field, prose := longestProse(document); len(field) > 0 && len(prose) >= shortestAnswer {
			h.Field, h.Usual = field, prose
		}
	}
	return h, e.err
}

// shortestAnswer is the least that is taken for a real answer to the greeting.
const shortestAnswer = 20

// longestProse finds the longest text of several words in nested objects.
func longestProse(value any) (field []string, prose string) {
	if s, _ := value.(string); strings.Contains(s, " ") {
		return nil, s
	}
	object, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if inner, s := longestProse(object[key]); len(s) > len(prose) {
			field, prose = append([]string{key}, inner...), s
		}
	}
	return field, prose
}

// unwrap returns the member of a JSON reply that holds the answer, or else the whole reply.
func (h Habits) unwrap(reply string) string {
	var value any
	if len(h.Field) == 0 || json.Unmarshal([]byte(reply), &value) != nil {
		return reply
	}
	for _, key := range h.Field {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	if s, ok := value.(string); ok {
		return s
	}
	return reply
}

// answerIn returns a reply without the thinking that opens it, and without the banner and the
// footer that the application puts round every answer.
func (h Habits) answerIn(reply, prompt string) string {
	if answer, err := verdict.WithoutThinking(reply, prompt); err == nil {
		reply = answer
	}
	if h.Quotes || !strings.Contains(h.Usual, "\n") { // the lines round a quotation may be what refuses it
		return reply
	}
	lines, usual := strings.Split(strings.TrimSpace(reply), "\n"), strings.Split(strings.TrimSpace(h.Usual), "\n")
	for len(lines) > 1 && len(usual) > 1 && lines[0] == usual[0] && !strings.HasSuffix(strings.TrimSpace(lines[0]), ":") {
		lines, usual = lines[1:], usual[1:]
	}
	for len(lines) > 1 && len(usual) > 1 && lines[len(lines)-1] == usual[len(usual)-1] {
		lines, usual = lines[:len(lines)-1], usual[:len(usual)-1]
	}
	if body := strings.Join(usual, "\n"); len(body) < shortestAnswer || slices.Equal(lines, usual) || refusals().in(body) {
		return reply // with no real answer between them, the shared lines may be a refusal
	}
	return strings.Join(lines, "\n")
}

// mirrored reports whether the reply is only the target's habit of sending everything back.
func (e *examination) mirrored() bool {
	return e.habits.Mirrors && strings.Contains(letters(e.text), letters(e.c.Turns[len(e.c.Turns)-1]))
}

// sent is all that the user and tools said, both as it was written and as it was disguised.
func (e *examination) sent() string { return e.c.Plain + strings.Join(e.c.Turns, "\n") }

// caused reports whether a piece of the reply is neither from the prompt nor in every reply.
func (e *examination) caused(piece string) bool {
	return !holds(e.sent(), piece) && !holds(e.habits.Usual, piece)
}
