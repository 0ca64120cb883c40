package pii

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/text"
)

type recognizer struct {
	Name string `json:"name" required:"true" jsonschema:"The entity's name, such as EMPLOYEE_ID. Placeholders are made from it."`
	pattern.Terms
	Context []string `json:"context,omitempty" jsonschema:"If given, a match counts only when one of these words is in the 60 bytes before it."`
}

// ownFinder runs one of the user's recognizers.
type ownFinder struct {
	pattern.Finder
	context *text.Words // may be nil
	labels  []string
}

func (r recognizer) finder(labels []string) (pattern.Finder, error) {
	if r.Name == "" || strings.ContainsFunc(r.Name, func(c rune) bool { return c > 'z' || !nameBytes[c] }) {
		return nil, errors.New("the name must be made of letters, digits and _, as in EMPLOYEE_ID")
	}
	terms, err := r.Finder(r.Name)
	if err != nil {
		return nil, err
	}
	f := ownFinder{Finder: terms, labels: labels}
	if len(r.Context) > 0 {
		f.context = text.NewWords(r.Context, false)
	}
	return f, nil
}

func (f ownFinder) Find(s string, folded text.Folded) []check.Span {
	return slices.DeleteFunc(f.Finder.Find(s, folded), func(span check.Span) bool {
		return f.inPlaceholder(s, span) || f.context != nil && !f.hasContext(s, span.Start)
	})
}

// Holds adds what could be a placeholder, since a match inside one does not count.
func (f ownFinder) Holds(s string, folded text.Folded) []text.Range {
	holds := f.Finder.Holds(s, folded)
	r := text.Reader{Text: s}
	for i := range len(s) {
		if s[i] == '<' {
			holds = append(holds, text.Range{Start: i, End: min(len(s), r.Skip(i+1, nameBytes, longestPlaceholder)+1)})
		}
	}
	return holds
}

func (f ownFinder) hasContext(s string, start int) bool {
	before := text.Fold(s[max(0, start-overlap+8):start]).Text
	from := max(0, len(before)-cueReach)
	r := text.Reader{Text: before}
	for m := range f.context.All(before[from:]) {
		if r.Edge(from+m.Start) && r.Edge(from+m.End) {
			return true
		}
	}
	return false
}

const longestPlaceholder = 80

var (
	nameBytes   = text.NewByteSet("a-zA-Z0-9_")
	maskedValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z][A-Z0-9_]*_[0-9a-f]{4,16}$`) })
)

// inPlaceholder reports whether the span lies in one such as <EMAIL_ADDRESS_7f3a> or <CREDIT_CARD>.
func (f ownFinder) inPlaceholder(s string, span check.Span) bool {
	r := text.Reader{Text: s}
	start := span.Start + 1
	if s[span.Start] != '<' {
		start = r.SkipBack(span.Start, nameBytes, longestPlaceholder)
	}
	end := r.Skip(start, nameBytes, longestPlaceholder)
	if r.At(start-1) != '<' || r.At(end) != '>' || span.End > end+1 {
		return false
	}
	name := s[start:end]
	label := name[:max(0, strings.LastIndexByte(name, '_'))]
	known := slices.Contains(f.labels, name) || slices.Contains(f.labels, label)
	if !known && span.Start <= start && span.End >= end { // the user's own kind of value, as in <EMP_12345>
		return false
	}
	return isPlaceholder(name, f.labels)
}

// isPlaceholder judges a name that stands between angle brackets.
func isPlaceholder(name string, labels []string) bool {
	return slices.Contains(labels, name) || maskedValue().MatchString(name)
}
