package text

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Regex is a regular expression that is quick on text that does not match, and that can say
// where a match may be under way at the end of a growing text.
type Regex struct {
	exact *regexp.Regexp
	sieve *sieve
	// accented is set if the expression spells out a character that is not ASCII.
	accented bool
}

// CompileRegex compiles an expression in RE2 syntax. Its errors are written for people who know
// Python's or PCRE's.
func CompileRegex(expr string, matchCase bool) (*Regex, error) {
	flags := "(?i)"
	if matchCase {
		flags = ""
	}
	if strings.Contains(expr, "\b") {
		return nil, fmt.Errorf("%q has a backspace, which is what YAML and JSON make of \\b in double quotes; use single quotes, or write \\\\b", expr)
	}
	if _, err := syntax.Parse(expr, syntax.Perl); err != nil {
		return nil, explainRegex(expr, err)
	}
	exact, err := regexp.Compile(flags + expr)
	if err != nil {
		return nil, explainRegex(expr, err)
	}
	if exact.MatchString("") {
		return nil, fmt.Errorf("`%s` matches empty text; make it need at least one character, as with + for *", expr)
	}
	tree, err := syntax.Parse(flags+expr, syntax.Perl)
	if err != nil {
		return nil, explainRegex(expr, err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, explainRegex(expr, err)
	}
	return &Regex{exact, newSieve(program), !IsASCII(expr) || strings.Contains(expr, `\x`) || strings.Contains(expr, `\p`)}, nil
}

func explainRegex(expr string, err error) error {
	var bad *syntax.Error
	if !errors.As(err, &bad) {
		return fmt.Errorf("`%s`: %w", expr, err)
	}
	for _, lack := range []struct{ starts, cause string }{
		{`(?= (?!`, `look-ahead is not supported; match the text that follows, or use \b`},
		{`(?<= (?<!`, `look-behind is not supported; match the text before, or use \b`},
		{`(?P= \1 \2 \3 \4 \5 \6 \7 \8 \9 \k \g`, "back-references are not supported; list the alternatives"},
		{`(?> *+ ++ ?+`, "atomic groups and possessive repeats are not supported, nor needed: matching never backtracks"},
		{`(?(`, "conditional groups are not supported; list the alternatives"},
		{`(?x (?ix (?#`, "verbose mode and comments are not supported; write the expression without them"},
		{`(?a (?u (?L`, `that flag is not supported; \w, \d and \b are ASCII, and \p{L} is any letter`},
		{`\Z`, `write \z for the end of the text`},
		{`\u \U \N`, `write a character as itself or as \x{20AC}`},
	} {
		if slices.ContainsFunc(strings.Fields(lack.starts), func(start string) bool {
			return strings.HasPrefix(bad.Expr, start) || bad.Expr == "(?P" && start == "(?P="
		}) {
			return fmt.Errorf("`%s`: %s (the syntax is RE2)", expr, lack.cause)
		}
	}
	if bad.Code == syntax.ErrInvalidRepeatSize {
		return fmt.Errorf("`%s`: the counts in %s must be in order and at most 1000, nested counts multiplied", expr, bad.Expr)
	}
	return fmt.Errorf("`%s`: %s: `%s`", expr, bad.Code, bad.Expr)
}

// Find calls found with each match that is not empty, from left to right.
func (r *Regex) Find(s string, found func(Range)) {
	for at := 0; at < len(s); {
		window, matched := r.sieve.next(s, at)
		if at = window.End; !matched {
			return
		}
		// A character on each side lets ^, $ and \b see what is there.
		_, before := utf8.DecodeLastRuneInString(s[:window.Start])
		_, after := utf8.DecodeRuneInString(s[window.End:])
		from := window.Start - before
		for _, m := range r.exact.FindAllStringIndex(s[from:window.End+after], -1) {
			if start := from + m[0]; m[0] < m[1] && window.Start <= start && start < window.End {
				found(Range{start, from + m[1]})
			}
		}
	}
}

// Holds calls hold with each range of s in which there is a match, or could be one in other
// surroundings, and with the range from the earliest start of a match that more text could finish.
func (r *Regex) Holds(s string, hold func(Range)) {
	for at := 0; at < len(s); {
		window, _ := r.sieve.next(s, at)
		r.sieve.trace(s, window, hold)
		at = window.End
	}
}
