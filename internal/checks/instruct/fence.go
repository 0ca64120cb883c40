package instruct

import (
	"regexp"

	"github.com/handrail-llm/handrail/internal/text"
)

// marker matches the start of whatever a model could take for the edge of a fence, or a server
// for a token of its chat template. The group is the word that gives it that meaning.
var marker = regexp.MustCompile(`(?i)(?:[<‹〈⟨]|&lt;)[\s/\\]*(untrusted[\s_-]*text|(?:begin|end) (?:conversation|unsafe content)|(?:start|end)_of_turn)` +
	`|(untrusted_text)|<(\|)[\w▁]|\[/?(INST)\]`)

// Fence wraps a text in <untrusted_text> tags that it can neither close nor forge.
func Fence(s string) string { return "<untrusted_text>\n" + Disarm(s) + "\n</untrusted_text>" }

// Disarm spoils the fence tags and chat-template tokens in a text, and keeps all else.
func Disarm(s string) string {
	folded := text.Fold(s)
	var edits []text.Edit
	for _, match := range marker.FindAllStringSubmatchIndex(folded.Text, -1) {
		for group := 2; group < len(match); group += 2 {
			if match[group] < 0 {
				continue
			}
			start, end := folded.Back(match[group], match[group+1])
			if n := len(edits); n > 0 {
				start = max(start, edits[n-1].End)
			}
			edits = append(edits, text.Edit{Start: start, End: end, With: "(quoted marker)"})
		}
	}
	return text.Apply(s, edits)
}
