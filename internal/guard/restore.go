package guard

import (
	"github.com/handrail-llm/handrail/internal/mask"
	"github.com/handrail-llm/handrail/internal/text"
)

func (r *run) restorer(own bool) *mask.Restorer {
	return &mask.Restorer{Vault: &r.vault, Own: own, InURLs: r.Config.RestoreInURLs}
}

// restored puts the user's own values back into an answer that a check wrote.
func (r *run) restored(answer string) string {
	return text.Apply(answer, r.restoreWhole(wholeSample(answer, isJSON(answer)), true))
}

// restoreWhole returns the edits that put values back into a whole text. In JSON each string is
// a text of its own, and a value is escaped.
func (r *run) restoreWhole(smp *sample, own bool) (edits []text.Edit) {
	if !r.vault.Holds(own) {
		return nil
	}
	if smp.json == nil {
		return r.restorer(own).Edits(smp.raw, true)
	}
	for _, run := range smp.json.runs {
		v := view{text: smp.raw[run.start:run.end]}
		if run.quoted {
			v = unescaped(v.text)
		}
		for _, e := range r.restorer(own).Edits(v.text, true) {
			start, end := v.back.Back(e.Start, e.End)
			if run.quoted {
				e.With = escaped(e.With)
			}
			edits = append(edits, text.Edit{Start: run.start + start, End: run.start + end, With: e.With})
		}
	}
	return edits
}

// hideRestored returns the edits that mask again what was put back into an answer.
func (r *run) hideRestored(answer string) []text.Edit {
	return wholeSample(answer, false).replace(r.vault.FindAnywhere(answer), func(_, value string) string { return r.vault.Mask("", value, false) })
}
