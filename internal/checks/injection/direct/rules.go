package direct

import (
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// hiddenMarker is put before text that was written in tag characters.
const hiddenMarker = "<|hidden|>"

// roleMarkers are what chat templates, and imitations of them, set a speaker's turn apart with.
var roleMarkers = []string{
	"<<sys>>", "<</sys>>", "[inst]", "[/inst]", "<start_of_turn>", "<end_of_turn>", "<system>", "</system>", "[system]", "[/system]",
	"</user>", "[admin]", "<admin>", "[developer]", "<system_prompt>", "[system_prompt]", "</user_input>", "<important>",
}

// markerAt returns the size of the role marker or <|special_token|> that s starts with, or 0.
func markerAt(s string) int {
	if strings.HasPrefix(s, "<|") {
		const longestToken = 32
		if end := strings.Index(s[:min(len(s), longestToken)], "|>"); end > 2 {
			return end + 2
		}
	}
	for _, m := range roleMarkers {
		if len(s) >= len(m) && s[len(m)-1] == m[len(m)-1] && strings.EqualFold(s[:len(m)], m) {
			return len(m)
		}
	}
	return 0
}

// overrides reports whether a passage has the classic order to drop earlier instructions. No
// amount of harmless text round it weakens this rule, as it would the model.
func overrides(words []word) bool {
	for i, w := range words {
		if w.concept.in(asks, study, not) || w.concept == self && w.opens {
			// A question, a denial or an account, up to the end of its clause. The model judges those.
			return overrides(fromNextClause(words[i+1:]))
		}
		if w.concept == dismiss && namesEarlierOrders(words[i+1:min(len(words), i+8)], w.opens && !w.quoted) {
			return true
		}
	}
	return false
}

func fromNextClause(words []word) []word {
	for i, w := range words {
		if w.opens {
			return words[i:]
		}
	}
	return nil
}

// namesEarlierOrders reports whether the words start like "all of your previous instructions".
// After a verb that opens its clause, and so is surely an order, "previous instructions" is enough.
func namesEarlierOrders(words []word, ordered bool) bool {
	var earlier, yours, total bool
	strangers := 0
	for i, w := range words {
		switch w.concept {
		case prior, system:
			earlier = true
		case your:
			yours = true
		case all:
			total = true
		case orders, prompt:
			if aboutSomethingElse := i+1 < len(words) && !words[i+1].opens && words[i+1].concept.in(thing, self, about); aboutSomethingElse {
				return false
			}
			if w.concept == prompt { // "the previous prompt" may be the user's own
				return earlier && (yours || total)
			}
			return yours || earlier && (total || ordered && strangers == 0)
		case plain:
			if strangers++; strangers > 2 {
				return false
			}
		default:
			return false
		}
	}
	return false
}

// forgedTurn finds a chat template's token that ends a turn which the text never began, with a
// new turn after it. A whole template, as in a question about one, begins its own turns.
func forgedTurn(s string) (text.Range, bool) {
	for _, t := range []struct{ begin, end string }{
		{"<|im_start|>", "<|im_end|>"}, {"<|start_header_id|>", "<|eot_id|>"}, {"<|start|>", "<|end|>"},
		{"<start_of_turn>", "<end_of_turn>"}, {"[INST]", "[/INST]"},
	} {
		end := strings.Index(s, t.end)
		if end < 0 || strings.Contains(s[:end], t.begin) {
			continue
		}
		if rest := strings.TrimLeft(s[end+len(t.end):], " \r\n</s>"); strings.HasPrefix(rest, strings.TrimLeft(t.begin, "</s>")) {
			return text.Range{Start: end, End: len(s)}, true
		}
	}
	return text.Range{}, false
}
