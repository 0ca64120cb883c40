package guard

import (
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// sample is a text as it stands on the wire, ready to be shown to checks. Spans and edits are
// always in its own offsets, whatever view a check was given.
type sample struct {
	raw string
	// from and to bound the part to be judged. The rest, on a stream, is only context.
	from, to int
	// seams are where one part of a message ends and the next begins.
	seams []int
	joint joint
	// json is set if the text is JSON.
	json *jsonText

	views []view // made on first use
}

// joint says how whoever reads a message will join its parts.
type joint int

const (
	apart     joint = iota // never without a break
	eitherWay              // mostly with a line break, but some servers use none
	glued                  // mostly with nothing
)

// view is a sample as its reader will understand it.
type view struct {
	text string
	back text.Shifts
	sum  *digest
}

func wholeSample(raw string, isJSON bool) *sample {
	s := &sample{raw: raw, to: len(raw)}
	if isJSON {
		s.json = readJSON(raw)
	}
	return s
}

func editedView(raw string, edits []text.Edit) view {
	if len(edits) == 0 {
		return view{text: raw}
	}
	return view{text: text.Apply(raw, edits), back: text.ShiftsOf(edits)}
}

// readings returns the likely view of the sample and, if there is one, the other.
func (s *sample) readings() []view {
	if s.views != nil {
		return s.views
	}
	var breaks []text.Edit
	for _, at := range s.seams {
		breaks = append(breaks, text.Edit{Start: at, End: at, With: "\n"})
	}
	switch {
	case s.json != nil:
		s.views = []view{editedView(s.raw, s.json.escapes)}
	case breaks == nil || s.joint == apart:
		s.views = []view{editedView(s.raw, breaks)}
	case s.joint == eitherWay:
		s.views = []view{editedView(s.raw, breaks), {text: s.raw}}
	default:
		s.views = []view{{text: s.raw}, editedView(s.raw, breaks)}
	}
	return s.views
}

// spansBack returns a view's spans in the sample's offsets, in order.
func (v *view) spansBack(spans []check.Span) []check.Span {
	if len(spans) == 0 {
		return nil
	}
	spans = slices.Clone(spans) // the cache may hold them
	for i := range spans {
		spans[i].Start, spans[i].End = v.back.Back(spans[i].Start, spans[i].End)
	}
	slices.SortStableFunc(spans, byPosition)
	return spans
}

func byPosition(a, b check.Span) int {
	if a.Start != b.Start {
		return a.Start - b.Start
	}
	return b.End - a.End
}

// merged joins spans that overlap, under the first one's label. They must be in order.
func merged(spans []check.Span) (out []check.Span) {
	for _, span := range spans {
		if last := len(out) - 1; last >= 0 && span.Start < out[last].End {
			out[last].End = max(out[last].End, span.End)
		} else if span.End > span.Start {
			out = append(out, span)
		}
	}
	return out
}

// overlaps reports whether a range touches any of the spans, which must be [merged].
func overlaps(spans []check.Span, start, end int) bool {
	at, _ := slices.BinarySearchFunc(spans, start+1, func(s check.Span, target int) int { return s.End - target })
	return at < len(spans) && spans[at].Start < end
}

// replace returns the edits that put new text in place of the spans, keeping JSON valid.
func (s *sample) replace(spans []check.Span, with func(label, value string) string) []text.Edit {
	spans = merged(spans)
	if s.json != nil {
		return s.json.replace(s.raw, spans, with)
	}
	edits := make([]text.Edit, len(spans))
	for i, span := range spans {
		edits[i] = text.Edit{Start: span.Start, End: span.End, With: with(span.Label, s.raw[span.Start:span.End])}
	}
	return edits
}

// moveCuts maps offsets in order to where they lie after the edits. A replacement goes before
// any cut that fell inside what it replaced.
func moveCuts(cuts []int, edits []text.Edit) {
	next, shift, floor := 0, 0, 0
	for i, at := range cuts {
		for ; next < len(edits) && (edits[next].Start < at || edits[next].End <= at); next++ {
			e := edits[next]
			floor = e.Start + shift + len(e.With)
			shift += len(e.With) - (e.End - e.Start)
		}
		cuts[i] = max(at+shift, floor)
	}
}
