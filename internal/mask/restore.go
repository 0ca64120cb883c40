package mask

import (
	"slices"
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

// Settled returns how much of tail, the text not yet shown, can be restored with no more text.
func (r *Restorer) Settled(tail string) int {
	settled := openName(tail)
	if r.Vault.logins { // a password waits for the host that follows it
		from := max(len(tail)-longestName-longestHost, 0)
		from += strings.LastIndexAny(tail[from:], " \t\r\n") + 1
		if at := strings.IndexByte(tail[from:], '_'); at >= 0 {
			settled = min(settled, openName(tail[:from+at+1]))
		}
	}
	return settled
}

// openName returns where the placeholder starts that s may end in the middle of, or len(s).
func openName(s string) int {
	const longest = 2 * longestName // each underscore may be escaped
	start := len(s)
	for start > 0 && (inName(s, start-1) || start == len(s) && s[start-1] == '\\') && len(s)-start <= longest {
		start--
	}
	word := s[start:]
	if len(word) > longest || word != "" && !isUpper(word[0]) || len(word) > 1 && isLetter(word[1]) {
		return len(s)
	}
	if start > 0 && s[start-1] == '<' {
		start--
	}
	return start
}

// inName reports whether a byte can be part of a placeholder's name, in which models that write
// Markdown escape the underscores.
func inName(s string, at int) bool {
	return isWordByte(s[at]) || s[at] == '\\' && at > 0 && isWordByte(s[at-1]) && strings.HasPrefix(s[at+1:], "_")
}

func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }

// asMasked undoes what models do to a name: Markdown's escapes, and capitals in its digest.
func asMasked(name string) string {
	name = strings.ReplaceAll(name, `\`, "")
	digest := strings.LastIndexByte(name, '_')
	return name[:digest] + strings.ToLower(name[digest:])
}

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
		for start > 0 && inName(piece, start-1) {
			start--
		}
		for end < len(piece) && inName(piece, end) {
			end++
		}
		at = end
		e := r.Vault.byName[asMasked(piece[start:end])]
		if e == nil || e.own != r.Own || start == 0 && r.midWord {
			continue
		}
		if start > 0 && piece[start-1] == '<' && end < len(piece) && piece[end] == '>' {
			start, end = start-1, end+1
		}
		r.url.read(piece[tracked:start])
		tracked = end // its own brackets must not end a URL
		if r.InURLs || !r.url.inside || r.url.login && slices.Contains(e.hosts, hostAfter(piece[end:])) {
			edits = append(edits, text.Edit{Start: start, End: end, With: e.value})
		}
	}
	if !last && piece != "" {
		r.url.read(piece[tracked:])
		r.midWord = isWordByte(piece[len(piece)-1])
	}
	return edits
}
