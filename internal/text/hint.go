package text

import (
	"fmt"
	"slices"
	"strings"
)

// Hint finishes an error about an unknown name: with the known one that was probably meant, or
// else with the list of them. It starts with its own punctuation.
func Hint(name string, known []string) string {
	if meant := Closest(name, known); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	if len(known) == 0 {
		return ""
	}
	return "; use one of: " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}

// Closest returns the known name that name is a likely misspelling of, or "".
func Closest(name string, known []string) string {
	name = strings.ToLower(name)
	best, limit := "", max(1, min(3, len(name)/3))+1
	for _, candidate := range known {
		if gap := len(candidate) - len(name); gap >= limit || -gap >= limit {
			continue
		}
		if d := editDistance(name, strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	return best
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(previous[j]+1, row[j-1]+1, replace)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
