package guard

import (
	"errors"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// passage is text of a request that is judged as one. It may lie in several pieces, such as the
// parts of a message, which are edited where they lie.
type passage struct {
	subject
	site   site
	pieces []piece
	joint  joint
	// across marks a second look at documents that have each been judged alone, for what spans
	// two of them. joined is set on each of those documents.
	across  bool
	joined  bool
	dropped bool
	// inText says that the pieces lie in their message's text, and not in some other part.
	inText bool
}

type piece struct {
	text *string
	// offset is where the piece began in its message's text.
	offset int
}

func (p *passage) sample() *sample {
	if len(p.pieces) == 1 {
		return wholeSample(*p.pieces[0].text, isJSON(*p.pieces[0].text))
	}
	var raw strings.Builder
	seams := make([]int, 0, len(p.pieces))
	for _, piece := range p.pieces {
		raw.WriteString(*piece.text)
		seams = append(seams, raw.Len())
	}
	return &sample{raw: raw.String(), to: raw.Len(), seams: seams[:len(seams)-1], joint: p.joint}
}

// text returns the passage as a check would read it.
func (p *passage) text() string { return p.sample().readings()[0].text }

func (p *passage) edit(smp *sample, edits []text.Edit) {
	p.log.add(edits)
	edited := text.Apply(smp.raw, edits)
	cuts := slices.Clone(smp.seams)
	moveCuts(cuts, edits)
	start := 0
	for i, end := range append(cuts, len(edited)) {
		if start < end || *p.pieces[i].text == "" || len(cuts) == 0 {
			*p.pieces[i].text = edited[start:end]
		} else { // an edit that began in an earlier part took all of this one, and providers refuse empty ones
			*p.pieces[i].text = "…"
		}
		start = end
	}
}

// drop puts a notice in place of the passage. No piece is left empty, which providers refuse.
func (p *passage) drop(smp *sample, halt *stop) {
	spans := merged(halt.result.Spans)
	start := 0
	for i, end := range append(slices.Clone(smp.seams), len(smp.raw)) {
		if !p.across || len(spans) == 0 || overlaps(spans, start, end) {
			*p.pieces[i].text = halt.message
		}
		start = end
	}
	p.dropped = !p.across
}

// guardPassage runs the groups on a passage in order, and then hides values masked elsewhere.
func (r *run) guardPassage(groups []group, p *passage) error {
	smp := p.sample()
	if smp.raw == "" && p.site != siteUser {
		return nil
	}
	for _, g := range groups {
		if p.across || p.joined {
			if g = slices.DeleteFunc(slices.Clone(g), p.skips); len(g) == 0 {
				continue
			}
		}
		edited, err := r.guardWith(g, p, smp)
		if err != nil || p.dropped {
			return err
		}
		if edited {
			smp = p.sample()
		}
	}
	if edits := r.hideKnown(smp, p.own); len(edits) > 0 && !p.part.Sealed {
		p.edit(smp, edits)
	}
	return nil
}

// skips shares out the rails between pasted documents and their whole. Checks that look for strings
// read both. So do input rails that judge meaning, since the user may have typed it all as one
// message. Those that ask a model start with the whole, or each paragraph would cost a call.
func (p *passage) skips(st step) bool {
	judgesMeaning := p.site == siteUnproven && st.rail.Stage == check.StageInput && st.rail.Traits.Scope != check.Content &&
		!st.rail.hides() && !st.rail.may(check.Rewrite)
	if p.across {
		return st.action == check.Flag || !readsEverything(st.rail) && !judgesMeaning
	}
	return judgesMeaning && st.rail.slow() && st.action != check.Flag
}

// guardPieces runs a group on each of a passage's pieces alone.
func (r *run) guardPieces(g group, p *passage) (changed bool, err error) {
	for i := range p.pieces {
		one := *p
		one.pieces, one.across = p.pieces[i:i+1], false
		edited, err := r.guardWith(g, &one, one.sample())
		if changed = changed || edited; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

func (r *run) guardWith(g group, p *passage, smp *sample) (changed bool, err error) {
	if len(p.pieces) > 1 && g[0].rail.may(check.Rewrite) { // new text cannot be shared out among parts
		return r.guardPieces(g, p)
	}
	edits, err := r.apply(g, &p.subject, smp)
	if halt, ok := errors.AsType[*stop](err); ok && halt.action == check.Drop && p.across && halt.from.slow() {
		// Only the documents that hit go, unless the others still hit together.
		if changed, err = r.guardPieces(g, p); err != nil {
			return changed, err
		}
		if err = halt; changed {
			smp = p.sample()
			_, err = r.apply(g, &p.subject, smp)
		}
	}
	if halt, ok := errors.AsType[*stop](err); ok && halt.action == check.Drop {
		p.drop(smp, halt)
		r.modified(halt.rail)
		return true, nil
	}
	if len(edits) > 0 {
		p.edit(smp, edits)
	}
	return changed || len(edits) > 0, err
}

// hideKnown returns the edits that mask, wherever else they stand, the values masked so far.
func (r *run) hideKnown(smp *sample, own bool) []text.Edit {
	if r.vault.Empty() {
		return nil
	}
	v := &smp.readings()[0]
	return smp.replace(v.spansBack(r.vault.Find(v.text)), func(_, value string) string { return r.vault.Mask("", value, own) })
}
