package text

import "strings"

// Glob reports whether a name fits a pattern in which * stands for any text.
func Glob(pattern, name string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	name, fits := strings.CutPrefix(name, first)
	for fits {
		var literal string
		if literal, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, literal)
		}
		_, name, fits = strings.Cut(name, literal)
	}
	return false
}
