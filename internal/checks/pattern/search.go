package pattern

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// Finder finds one family of things. In both methods folded is text.Fold(s), and the offsets
// returned are those of s.
type Finder interface {
	// Find returns spans in any order. They may overlap.
	Find(s string, folded text.Folded) []check.Span
	// Holds returns the ranges of a stream's tail that must not be cut, as for [text.Settle].
	Holds(s string, folded text.Folded) []text.Range
}

// Search is a check made of finders, which share one folding of the text.
type Search struct {
	// Finders are in order of trust: of two equal spans, the earlier finder's label stays.
	Finders []Finder
	Allow   AllowList
	// Overlap is the furthest that a finder looks back from the start of a span.
	Overlap int
	// Reason, followed by the labels found, is the result's reason.
	Reason string
}

// Traits returns those of the check.
func (s *Search) Traits() check.Traits {
	return check.Traits{
		Pure: true, Scope: check.Everything, Overlap: s.Overlap,
		Settled: func(tail string) int { return text.Settle(tail, s.holds) },
	}
}

func (s *Search) holds(stable string) []text.Range {
	holds := s.holdsIn(stable, nil)
	if strings.IndexByte(stable, '\\') < 0 {
		return holds
	}
	for at := range len(stable) {
		if stable[at] == '\\' { // what follows may make it an escape
			holds = append(holds, text.Range{Start: at, End: min(at+2, len(stable))})
		}
	}
	spaced := spaceEscapes.Replace(stable)
	if before, open := strings.CutSuffix(spaced, `\`); open {
		spaced = before + " " // which is how an escape would begin
	}
	return s.holdsIn(spaced, holds)
}

func (s *Search) holdsIn(stable string, holds []text.Range) []text.Range {
	folded := text.Fold(stable)
	for _, finder := range s.Finders {
		holds = extend(holds, finder.Holds(stable, folded))
	}
	return holds
}

// spaceEscapes turns the escaped breaks of quoted code into real ones, and moves no offset.
var spaceEscapes = strings.NewReplacer(`\n`, " \n", `\r`, " \r", `\t`, " \t")

// Check implements [check.Check].
func (s *Search) Check(_ context.Context, in *check.Input) (check.Result, error) {
	written := in.Part.Text
	spans := s.find(written)
	if strings.IndexByte(written, '\\') < 0 {
		return s.Result(written, spans), nil
	}
	// In "a\nzebra" the n may be an escape or a letter, so the text is read both ways.
	if spaced := spaceEscapes.Replace(written); spaced != written {
		second, starts := s.find(spaced), map[int]bool{}
		for _, span := range second {
			starts[span.Start] = true
		}
		for i, span := range spans {
			if starts[span.Start+1] && span.End > span.Start+1 && spaced[span.Start] != written[span.Start] && written[span.Start] != '\\' {
				spans[i].Start++
			}
		}
		spans = extend(spans, second)
	}
	return s.Result(written, spans), nil
}

func (s *Search) find(in string) (spans []check.Span) {
	folded := text.Fold(in)
	for _, finder := range s.Finders {
		spans = extend(spans, finder.Find(in, folded))
	}
	if len(folded.Shifts) == 0 {
		return spans
	}
	// A stream is never cut beside an invisible character, so these need no holds.
	for at, hidden := range text.Hidden(in) {
		for _, span := range s.find(hidden) {
			span.Start, span.End = at+text.HiddenWidth*span.Start, at+text.HiddenWidth*span.End
			spans = append(spans, span)
		}
	}
	return spans
}

// Result joins the spans of a text that overlap, drops those allowed, and reports the rest.
func (s *Search) Result(checked string, spans []check.Span) check.Result {
	spans = slices.DeleteFunc(join(spans), func(span check.Span) bool { return s.Allow.has(checked[span.Start:span.End]) })
	if len(spans) == 0 {
		return check.Result{}
	}
	labels := make([]string, 0, 8)
	for _, span := range spans {
		if !slices.Contains(labels, span.Label) {
			labels = append(labels, span.Label)
		}
	}
	return check.Result{Hit: true, Score: 1, Label: labels[0], Spans: spans, Reason: s.Reason + ": " + strings.Join(labels, ", ") + "."}
}

// join makes one span of those that overlap, so that no part of either is left in the clear. It
// has the label of the longest.
func join(spans []check.Span) []check.Span {
	slices.SortStableFunc(spans, func(a, b check.Span) int { return cmp.Compare(a.Start, b.Start) })
	joined, longest := spans[:0], 0
	for _, span := range spans {
		if len(joined) == 0 || span.Start >= joined[len(joined)-1].End {
			joined, longest = append(joined, span), span.End-span.Start
			continue
		}
		last := &joined[len(joined)-1]
		last.End = max(last.End, span.End)
		if span.End-span.Start > longest {
			last.Label, longest = span.Label, span.End-span.Start
		}
	}
	return joined
}

// extend is append that takes over the second slice if it can.
func extend[T any](a, b []T) []T {
	if len(a) == 0 {
		return b
	}
	return append(a, b...)
}

// AllowList holds values that are never reported. The zero value holds none.
type AllowList struct {
	values             map[string]bool
	prefixes, suffixes []string
}

// NewAllowList reads a check's "allow" parameter. A * at one end of an entry stands for any text.
func NewAllowList(entries []string) (AllowList, error) {
	list := AllowList{values: map[string]bool{}}
	for i, entry := range entries {
		if isBlank(strings.Trim(entry, "*")) {
			return AllowList{}, check.ParamErrorf("allow", "entry %d is empty, or would allow everything", i+1)
		}
		if suffix, ok := strings.CutPrefix(entry, "*"); ok {
			list.suffixes = append(list.suffixes, canonical(suffix))
		} else if prefix, ok := strings.CutSuffix(entry, "*"); ok {
			list.prefixes = append(list.prefixes, canonical(prefix))
		} else {
			list.values[canonical(entry)] = true
		}
	}
	return list, nil
}

func (l AllowList) has(value string) bool {
	if len(l.values)+len(l.prefixes)+len(l.suffixes) == 0 {
		return false
	}
	value = canonical(value)
	return l.values[value] ||
		slices.ContainsFunc(l.prefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) }) ||
		slices.ContainsFunc(l.suffixes, func(suffix string) bool { return strings.HasSuffix(value, suffix) })
}

// canonical takes out case, white space, and the grouping of a number. It does not fold, since a
// look-alike of an allowed address is another address.
func canonical(value string) string {
	isNumber := strings.Trim(value, "0123456789 +-().") == ""
	return strings.Map(func(r rune) rune {
		if r <= ' ' || isNumber && strings.ContainsRune("+-()", r) {
			return -1
		}
		return r
	}, strings.ToLower(value))
}
