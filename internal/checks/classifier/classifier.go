// Package classifier holds the checks that ask a sequence classification model: classifier, for any
// model and label, and toxicity.
package classifier

import (
	"context"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

const doc = `Runs a text classification model of your choice, and hits on the labels that you list.

The score is the highest probability that any of those labels gets in any part of the text, and the
result's label is that one. The model reads the text without invisible characters, accents, or wide
and look-alike letters.

A long text is read in windows. Each is another chance of a false alarm, so past four of them the
odds are divided by a quarter of their number, and by nine at most: in the longest texts, 0.9 counts
as 0.5. A streamed answer is held back whole, unless by_passage is set; an answer's passages are then
judged each alone, with no such discount.`

type params struct {
	models.Source
	Labels     []string `json:"labels,omitempty" jsonschema:"The model's labels that count as a hit, in any letter case. Needed unless it has only one."`
	Threshold  float64  `json:"threshold" min:"0" max:"1" jsonschema:"The score at which the check hits."`
	MultiLabel bool     `json:"multi_label,omitempty" jsonschema:"Score each label alone, rather than as shares of one. A local model usually says this itself; a server does not."`
	ByPassage  bool     `json:"by_passage,omitempty" jsonschema:"Read a few sentences at a time. That finds a short remark in a long text, and lets answers stream."`
}

// Spec describes the classifier check.
func Spec(library *models.Library) check.Spec {
	return check.Define("classifier", doc, params{Threshold: 0.5},
		func(ctx context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
			d := &detector{threshold: p.Threshold, byPassage: p.ByPassage, finding: "The classifier finds"}
			if p.Labels != nil && len(p.Labels) == 0 {
				return nil, d.traits(), check.ParamErrorf("labels", "the list is empty, so nothing would be found")
			}
			var err error
			if d.model, err = library.Classifier(ctx, env.Dir, p.Source, models.ClassifierOptions{MultiLabel: p.MultiLabel}); err != nil {
				return nil, d.traits(), err
			}
			if p.Labels == nil && len(d.model.Labels()) == 1 {
				p.Labels = d.model.Labels()
			}
			return d, d.traits(), d.watch("labels", p.Labels)
		})
}
