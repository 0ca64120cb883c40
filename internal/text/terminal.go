package text

import (
	"strconv"
	"strings"
	"unicode"
)

// ForTerminal spells out the characters that a terminal would obey rather than show: escape
// sequences, carriage returns and changes of direction. Line feeds and tabs stay.
func ForTerminal(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			quoted := strconv.QuoteRuneToASCII(r)
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
