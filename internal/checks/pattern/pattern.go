// Package pattern is the check for words and regular expressions that the user lists. Its [Search]
// is also the frame of the other checks that look for strings.
package pattern

import (
	"context"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Finds the words, phrases and regular expressions that you list.

It sees through case, wide and styled letters, invisible characters, accents and other marks, and
Cyrillic or Greek look-alikes inside Latin words, and it reads text that is spelt out wholly in invisible
Unicode tags. Spans are those of the text as it was written.
A list of thousands of words costs about the same as one word.

Expressions use RE2 syntax, which has no look-around or back-references, and in which \w, \d and \b
are ASCII; \p{L} is any letter. Each is tried on the text as written and with its disguises taken off.
A stream is held only while a match is under way, so one with .* holds the rest of its line.`

// Terms are what to look for, as a config gives them.
type Terms struct {
	Words         []string `json:"words,omitempty" jsonschema:"Words and phrases to find. A space stands for any white space, and accents are ignored."`
	Regex         []string `json:"regex,omitempty" jsonschema:"Regular expressions to find, in RE2 syntax."`
	CaseSensitive bool     `json:"case_sensitive,omitempty" jsonschema:"Tell upper from lower case, in words and in expressions. One expression can do so by starting with (?-i)."`
	WholeWords    *bool    `json:"whole_words,omitempty" jsonschema:"Set to false to find words inside longer ones too. In scripts written without spaces they always are. Expressions are not affected: use \\b."`
}

// Finder compiles the terms. Its errors are [check.ParamError]s.
func (t Terms) Finder(label string) (Finder, error) {
	if len(t.Words)+len(t.Regex) == 0 {
		return nil, check.ParamErrorf("words", "there is nothing to look for; give words, regex or both")
	}
	m := &text.Matcher{WholeWords: t.WholeWords == nil || *t.WholeWords}
	if i := slices.IndexFunc(t.Words, isBlank); i >= 0 {
		return nil, check.ParamErrorf("words", "entry %d has no visible character; use regex to find invisible ones", i+1)
	}
	if len(t.Words) > 0 {
		m.Words = text.NewWords(t.Words, t.CaseSensitive)
	}
	for _, expr := range t.Regex {
		re, err := text.CompileRegex(expr, t.CaseSensitive)
		if err != nil {
			return nil, &check.ParamError{Key: "regex", Err: err}
		}
		m.Regexes = append(m.Regexes, re)
	}
	return termFinder{m, label}, nil
}

func isBlank(word string) bool { return strings.TrimSpace(text.Fold(word).Text) == "" }

type params struct {
	Terms
	Label string `json:"label,omitempty" jsonschema:"The name of what is found, in results and in placeholders."`
}

// Spec describes the check.
func Spec() check.Spec {
	return check.Define("pattern", doc, params{Terms: Terms{WholeWords: new(true)}, Label: "PATTERN"}, build)
}

func build(_ context.Context, _ check.Env, p params) (check.Check, check.Traits, error) {
	finder, err := p.Finder(p.Label)
	if err != nil {
		return nil, check.Traits{}, err
	}
	search := &Search{Finders: []Finder{finder}, Overlap: text.MatcherOverlap, Reason: "The text has a listed word or pattern"}
	return search, search.Traits(), nil
}

type termFinder struct {
	*text.Matcher
	label string
}

func (f termFinder) Find(s string, folded text.Folded) []check.Span {
	var spans []check.Span
	f.Matcher.Find(s, folded, func(r text.Range) {
		spans = append(spans, check.Span{Start: r.Start, End: r.End, Label: f.label})
	})
	return spans
}
