package mask

import "strings"

// urlTracker follows a text to tell whether its end lies inside a URL. It errs towards yes:
// the cost is a placeholder left standing, against a value sent to a stranger's server.
type urlTracker struct {
	inside bool
	// recent holds the last bytes in lower case, the latest lowest.
	recent uint64
	// host is set once the current word holds a dot before two letters.
	host bool
	// closer ends a URL that may hold spaces: one in an attribute's quotes, or in angle brackets.
	closer byte
	// opening is set between the sign that a URL follows and its first character.
	opening bool
	length  int
}

const longestURL = 8 << 10

// urlSigns say that a URL has begun, and attributeSigns that one is about to.
var (
	urlSigns       = []string{"//", `\\`, `/\`, `\/`, "www.", "mailto:", "tel:", "sms:"}
	attributeSigns = []string{"](", "url(", "src=", "srcset=", "href=", "action=", "poster=", "data=", "ping=", "ground="}
)

func (t *urlTracker) read(s string) {
	for i := range len(s) {
		t.step(s[i])
	}
}

func (t *urlTracker) step(b byte) {
	if isUpper(b) {
		b += 'a' - 'A'
	}
	previous := byte(t.recent)
	t.recent = t.recent<<8 | uint64(b)
	space := b == ' ' || b == '\n' || b == '\t' || b == '\r'
	t.length++

	switch {
	case t.closer != 0:
		if b == t.closer || t.length > longestURL {
			t.closer = 0
		}
	case t.opening:
		t.opening = space
		if b == '"' || b == '\'' {
			t.closer, t.length = b, 0
		} else if b == '<' {
			t.closer, t.length = '>', 0
		}
	case space:
		t.inside, t.host = false, false
	case isLetter(b):
		t.host = t.host || isLetter(previous) && byte(t.recent>>16) == '.'
	case t.host && strings.IndexByte(`/?#\`, b) >= 0, t.endsWithAny(urlSigns):
		t.inside = true
	case t.endsWithAny(attributeSigns):
		t.inside, t.opening = true, true
	}
}

func isLetter(lower byte) bool { return 'a' <= lower && lower <= 'z' }

func (t *urlTracker) endsWithAny(signs []string) bool {
	for _, sign := range signs {
		matched := 0
		for matched < len(sign) && byte(t.recent>>(8*matched)) == sign[len(sign)-1-matched] {
			matched++
		}
		if matched == len(sign) {
			return true
		}
	}
	return false
}
