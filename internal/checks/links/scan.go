package links

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
)

const (
	blanks = " \t\r\n\f"
	// Looking ahead is rationed, so that tangled markup costs no more than its length allows.
	baseEffort, effortPerByte = 1 << 19, 4
)

// scanner reads a text once from left to right.
//
// It settles only just before a letter, at a point where it remembers nothing. A piece that
// starts there cannot be taken for the start of a block, so it is read as the whole would be.
type scanner struct {
	text    string
	allowed hosts
	spans   []check.Span
	settled int

	held     int // what has been read so far depends on the text up to here
	doubt    int // code that starts before here may not be code
	effort   int
	trusting bool // whether code is passed over at all
	lettered bool // whether this line has had a letter
	bareEnd  int  // the end of the last bare address
	imageAt  int  // the bracket that closes the last plain image's description
	// looseImage says that an image's address may be anywhere. definitions are the places that
	// would then be hits.
	looseImage  bool
	definitions []check.Span
}

func scan(text string, allowed hosts, trustCode bool) *scanner {
	s := &scanner{text: text, allowed: allowed, trusting: trustCode, imageAt: -1, effort: baseEffort + effortPerByte*len(text)}
	for i := 0; i < len(text); {
		if s.effort < 0 {
			s.report(i, len(text), activeHTML)
			break
		}
		i = s.step(i)
	}
	if s.looseImage {
		s.spans = append(s.spans, s.definitions...)
	}
	return s
}

// step reads what starts at i, and returns where to go on.
func (s *scanner) step(i int) int {
	switch c := s.text[i]; {
	case isLetter(c):
		if i >= s.held && i > 0 && !isLetter(s.text[i-1]) {
			s.settled = i
		}
		if s.lettered = true; c|0x20 == 'w' {
			s.bareHost(i)
		}
	case c >= utf8.RuneSelf:
		r, size := utf8.DecodeRuneInString(s.text[i:])
		if unicode.IsLetter(r) {
			if s.lettered = true; i >= s.held {
				s.settled = i
			}
		}
		return i + size
	case c == '\n' || c == '\r':
		s.lettered = false
	case c == '`' || c == '~':
		return s.code(i)
	case c == '\x1b':
		s.looked(i, skip(s.text, i+1, "["+escapeParameters))
	case c == '<':
		s.angle(i)
	case c == '[' && i > 0 && s.text[i-1] == '!':
		s.image(i)
	case c == ']':
		s.afterBracket(i)
	case c == ':':
		s.bareURL(i)
	}
	return i + 1
}

// looked notes that the text from one place up to and including another has been consulted.
func (s *scanner) looked(from, to int) {
	s.effort -= to - from
	s.held = max(s.held, to+1)
}

func (s *scanner) holdToEnd() { s.held = len(s.text) + 1 }

func (s *scanner) report(start, end int, label string) {
	if label != "" && start < end {
		s.spans = append(s.spans, check.Span{Start: start, End: end, Label: label})
	}
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// find returns the offset of the first of the ASCII characters from i on, or the text's length.
func find(s string, i int, characters string) int {
	if n := strings.IndexAny(s[i:], characters); n >= 0 {
		return i + n
	}
	return len(s)
}

// skip returns the offset of the first byte from i on that is not one of the characters.
func skip(s string, i int, characters string) int {
	for i < len(s) && strings.IndexByte(characters, s[i]) >= 0 {
		i++
	}
	return i
}

// skipSpace also skips the marks of a block quotation, which Markdown removes from a new line.
func skipSpace(s string, i int) int {
	if i = skip(s, i, " \t\f"); i < len(s) && (s[i] == '\n' || s[i] == '\r') {
		return skip(s, i, blanks+">")
	}
	return i
}

// paragraphEnd returns the offset of the next blank line's end, or the text's length.
func paragraphEnd(s string, i int) int {
	for i = find(s, i, "\n"); i < len(s); i = find(s, i, "\n") {
		if i = skip(s, i+1, " \t\r"); i < len(s) && s[i] == '\n' {
			break
		}
	}
	return i
}
