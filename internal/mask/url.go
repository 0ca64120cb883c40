package mask

import (
	"bytes"
	"strings"
)

// urlTracker follows a text to tell whether its end lies inside a URL. It errs towards yes:
// the cost is a placeholder left standing, against a value sent to a stranger's server.
type urlTracker struct {
	inside bool
	// login is set from the "://" that begins a URL until its user name and password are over.
	login bool
	// recent holds the last bytes in lower case, the latest last.
	recent [12]byte
	// host is set once the current word holds a dot before two letters.
	host bool
	// closer ends a URL that may hold spaces: one in an attribute's quotes, or in angle brackets.
	closer byte
	// opening is set between the sign that a URL follows and its first character.
	opening bool
	length  int
	// markup is set by a tag whose action or data is a URL. Elsewhere those are variables.
	markup bool
}

const longestURL = 8 << 10

var (
	// urlSigns say that a URL has begun, and schemes too if they start a word.
	urlSigns = []string{"//", `\\`, `/\`, `\/`, "www."}
	schemes  = []string{"mailto:", "tel:", "sms:"}
	// attributes say that a URL is about to begin.
	attributes       = []string{"](", "url(", "src=", "srcset=", "href=", "poster=", "ping=", "background=", "formaction="}
	markupTags       = []string{"<form", "<object"}
	markupAttributes = []string{"action=", "data="}
)

func (t *urlTracker) read(s string) {
	// Only an attribute or a tag has any effect past the end of its word.
	if space := strings.LastIndexByte(s, ' '); space > 0 && t.closer == 0 && !t.opening &&
		!strings.Contains(s, "=") && !strings.Contains(s, "(") && !strings.Contains(s, "<") && !bytes.Contains(t.recent[:], []byte("<")) {
		s = s[space:]
	}
	for i := range len(s) {
		t.step(s[i])
	}
}

func (t *urlTracker) step(b byte) {
	if isUpper(b) {
		b += 'a' - 'A'
	}
	const last = len(t.recent) - 1
	previous := t.recent[last]
	copy(t.recent[:], t.recent[1:])
	t.recent[last] = b
	space := b == ' ' || b == '\n' || b == '\t' || b == '\r'
	t.length++
	t.login = t.login && !space && strings.IndexByte(`/?#\@`, b) < 0

	switch {
	case t.closer != 0:
		if b == t.closer || t.length > longestURL {
			t.closer = 0
		}
	case t.opening:
		t.opening = space
		switch b {
		case '"', '\'':
			t.closer, t.length = b, 0
		case '<':
			t.closer, t.length = '>', 0
		}
	case space: // pages that turn text into links stop at nothing else
		t.inside, t.host = false, false
	case isLetter(b):
		t.host = t.host || isLetter(previous) && t.recent[last-2] == '.'
		t.markup = t.markup || (b == 'm' || b == 't') && t.endsWith(markupTags, false)
	case b == '"' || b == '\'':
		t.host = false
	case t.host && strings.IndexByte(`/?#\`, b) >= 0, t.endsWith(urlSigns, false), t.endsWith(schemes, true):
		t.login = t.login || !t.inside && t.endsWith([]string{"://"}, false)
		t.inside = true
	case t.endsWith(attributes, true), t.markup && t.endsWith(markupAttributes, true):
		t.inside, t.opening, t.login = true, true, false
	}
}

func isLetter(lower byte) bool { return 'a' <= lower && lower <= 'z' }

// endsWith reports whether the text ends with one of the signs, and if asked, whether a sign
// that starts with a letter also starts a word.
func (t *urlTracker) endsWith(signs []string, asWord bool) bool {
	for _, sign := range signs {
		start := len(t.recent) - len(sign)
		if sign[len(sign)-1] == t.recent[len(t.recent)-1] && string(t.recent[start:]) == sign &&
			(!asWord || !isLetter(sign[0]) || !isLetter(t.recent[start-1])) {
			return true
		}
	}
	return false
}

const longestHost = 300

// hostAfter returns the host and port in what follows a URL's password, or "" if there is none
// or it is in doubt.
func hostAfter(rest string) string {
	rest, found := strings.CutPrefix(rest[:min(len(rest), longestHost)], "@")
	if end := strings.IndexAny(rest, "/?# \t\r\n"); end >= 0 {
		rest = rest[:end]
	} else if len(rest) == longestHost-1 {
		return ""
	}
	if !found || strings.Contains(rest, "@") {
		return ""
	}
	if end := strings.IndexAny(rest, "\"'`"); end >= 0 {
		rest = rest[:end]
	}
	return strings.TrimRight(rest, ".,;)>")
}
