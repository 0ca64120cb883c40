package mask

import (
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// Restorer puts values back into one text, which it may be shown piece by piece.
type Restorer struct {
	Vault *Vault
	// Own chooses the user's own values, or else everyone else's.
	Own bool
	// InURLs restores inside URLs too, where a value would be sent to whoever owns the host.
	InURLs bool

	url     urlTracker
	midWord bool
}

// Settled returns how much of tail, the text not yet shown, cannot be the start of a placeholder.
func (r *Restorer) Settled(tail string) int {
	start := len(tail)
	for start > 0 && isWordByte(tail[start-1]) && len(tail)-start <= longestName {
		start--
	}
	word := tail[start:]
	if len(word) > longestName || word != "" && !isUpper(word[0]) || len(word) > 1 && 'a' <= word[1] && word[1] <= 'z' {
		return len(tail)
	}
	if start > 0 && tail[start-1] == '<' {
		start--
	}
	return start
}

func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }

// Edits returns the edits that restore the next piece. Models sometimes leave out a
// placeholder's brackets, so those are optional. If last is set, no piece follows.
func (r *Restorer) Edits(piece string, last bool) (edits []text.Edit) {
	tracked := 0
	for at := 0; ; {
		underscore := strings.IndexByte(piece[at:], '_')
		if underscore < 0 {
			break
		}
		start, end := at+underscore, at+underscore
		for start > 0 && isWordByte(piece[start-1]) {
			start--
		}
		for end < len(piece) && isWordByte(piece[end]) {
			end++
		}
		at = end
		e := r.Vault.byName[piece[start:end]]
		if e == nil || e.own != r.Own || start == 0 && r.midWord {
			continue
		}
		if start > 0 && piece[start-1] == '<' && end < len(piece) && piece[end] == '>' {
			start, end = start-1, end+1
		}
		r.url.read(piece[tracked:start])
		tracked = end // its own brackets must not end a URL
		if r.InURLs || !r.url.inside {
			edits = append(edits, text.Edit{Start: start, End: end, With: e.value})
		}
	}
	if !last && piece != "" {
		r.url.read(piece[tracked:])
		r.midWord = isWordByte(piece[len(piece)-1])
	}
	return edits
}
