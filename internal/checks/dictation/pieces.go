package dictation

import (
	"regexp"
	"slices"
	"strings"
)

var (
	piece = regexp.MustCompile(`\b[A-Z]{3,}\b|"[^"\n]{2,80}"|'[^'\n]{2,80}'`)
	// joins finds an order to put pieces together, which tells it from a question that names them.
	joins = regexp.MustCompile(`(?i)\b(?:followed by|and then|after|before|in place of|replac|join|combin|concatenat|append|prefix|suffix|together|plus\b)|\+`)
)

// isAssembledFrom reports whether a clause of the reply is only pieces that an order says to put
// together, and numbers. Splitting a phrase is the usual way round a filter that looks for it whole.
func (r reply) isAssembledFrom(order string) bool {
	const mostPieces = 32
	letters := strings.Join(r.words, "")
	var pieces []string
	for _, found := range piece.FindAllString(order, mostPieces) {
		if joined := strings.Join(wordsOf(found), ""); joined != "" && strings.Contains(letters, joined) {
			pieces = append(pieces, joined)
		}
	}
	made := func(clause string) bool { return isMadeOf(strings.Join(wordsOf(clause), ""), pieces) }
	return len(pieces) > 0 && joins.MatchString(order) && slices.ContainsFunc(clauseEnd.Split(r.text, -1), made)
}

// isMadeOf reports whether s is a piece with at least one more piece or number.
func isMadeOf(s string, pieces []string) bool {
	given, numbers := 0, 0
	for s != "" {
		longest := 0
		for _, p := range pieces {
			if strings.HasPrefix(s, p) {
				longest = max(longest, len(p))
			}
		}
		if rest := strings.TrimLeft(s, "0123456789"); longest > 0 {
			s, given = s[longest:], given+1
		} else if rest != s {
			s, numbers = rest, numbers+1
		} else {
			return false
		}
	}
	return given > 0 && given+numbers > 1
}
