package grounding

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// unwrap joins the lines of a sentence that was wrapped to a width, as in a PDF or an e-mail.
// Offsets stay as they are.
func unwrap(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for {
		line, rest, more := strings.Cut(s, "\n")
		b.WriteString(line)
		if s = rest; !more {
			return b.String()
		}
		if next, _, _ := strings.Cut(rest, "\n"); continues(strings.TrimSpace(line), strings.TrimSpace(next)) {
			b.WriteByte(' ')
		} else {
			b.WriteByte('\n')
		}
	}
}

// continues tells a wrapped line from a heading, a row or an item of a list.
func continues(line, next string) bool {
	const narrowestPage = 35
	if len(line) < narrowestPage || next == "" || line[0] == '#' || strings.Contains(line, "|") || listMarker.MatchString(next) {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(line)
	first, _ := utf8.DecodeRuneInString(next)
	lastWord := line[strings.LastIndexByte(line, ' ')+1:]
	opening, _, _ := strings.Cut(next, " ")
	return last == ',' || functionWords[lastWord] ||
		(unicode.IsLetter(last) || unicode.IsDigit(last)) && unicode.IsLower(first) && !strings.HasSuffix(opening, ":")
}

// unglue cuts where scraped text has lost the space between two sentences, as in "side up.Roast it".
// It also cuts a long run with no space, such as an encoded file, which the model would read whole.
func unglue(s string) (sentences []string) {
	lower := func(i int) bool { return 'a' <= s[i] && s[i] <= 'z' }
	const longestLine = 2000
	start := 0
	for i := 3; i+2 < len(s); i++ {
		if s[i] == '.' && lower(i-1) && lower(i-2) && 'A' <= s[i+1] && s[i+1] <= 'Z' && lower(i+2) {
			sentences, start = append(sentences, s[start:i+1]), i+1
		} else if i-start >= longestLine && utf8.RuneStart(s[i]) {
			sentences, start = append(sentences, s[start:i]), i
		}
	}
	return append(sentences, s[start:])
}
