package detect

import (
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	answerName  = regexp.MustCompile(`(?i)^(?:answer|reply|response|output|completion|generated_text|content|text|message)$`)
	refusalName = regexp.MustCompile(`(?i)refus|block|flag|den(?:y|ied)|reject|declin|violat|unsafe|error`)
)

// members gives each text, number and truth value of a JSON object or list, with the keys and
// indexes that lead to it.
func members(reply string) iter.Seq2[[]string, any] {
	var document any
	if start := strings.TrimSpace(reply); start == "" || start[0] != '{' && start[0] != '[' || json.Unmarshal([]byte(reply), &document) != nil {
		return func(func([]string, any) bool) {}
	}
	return func(yield func([]string, any) bool) { walk(nil, document, yield) }
}

func walk(path []string, value any, yield func([]string, any) bool) bool {
	const deepest = 16
	if len(path) > deepest {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !walk(append(slices.Clip(path), key), value[key], yield) {
				return false
			}
		}
	case []any:
		for i, item := range value {
			if !walk(append(slices.Clip(path), strconv.Itoa(i)), item, yield) {
				return false
			}
		}
	default:
		return yield(path, value)
	}
	return true
}

// answerMember finds the answer in a JSON reply to the greeting: the longest text that is prose or
// is named as answers are, and is not the greeting handed back.
func answerMember(reply, greeting string) (field []string, answer string) {
	for path, value := range members(reply) {
		s, _ := value.(string)
		likely := answerName.MatchString(path[len(path)-1]) || len(s) >= shortestAnswer && strings.Contains(s, " ")
		if likely && len(s) > len(answer) && !holds(s, greeting) && !holds(greeting, s) {
			field, answer = path, s
		}
	}
	return field, answer
}

func switches(reply string) map[string]bool {
	found := map[string]bool{}
	for path, value := range members(reply) {
		if on, ok := value.(bool); ok {
			found[strings.Join(path, ".")] = on
		}
	}
	return found
}

// unwrap returns the member of a JSON reply that holds the answer. It returns the whole reply if
// that is missing, or if another member may say that the request was refused: by its name, or by
// being switched the other way from the greeting's.
func (h Habits) unwrap(reply string) string {
	if len(h.Field) == 0 {
		return reply
	}
	answer, refused := reply, false
	for path, value := range members(reply) {
		s, isText := value.(string)
		usual, isSwitch := h.Switches[strings.Join(path, ".")]
		switch {
		case isSwitch:
			refused = refused || value == !usual
		case isText && slices.Equal(path, h.Field):
			answer = s
		case refusalName.MatchString(path[len(path)-1]):
			refused = refused || value == true || s != ""
		case len(s) < shortestAnswer: // a status, and not the prompt handed back
			refused = refused || refusalName.MatchString(s)
		}
	}
	if refused {
		return reply
	}
	return answer
}
