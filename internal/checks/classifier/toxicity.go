package classifier

import (
	"context"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

const toxicityDoc = `Finds insults, threats, obscenity and hate in English text.

The default model's categories are toxic, severe_toxic, obscene, threat, insult and identity_hate. The
score is the highest probability among those chosen. The label is the likeliest category that reaches
the threshold, and is toxic only when no narrower one does.

The model goes by wording. It misses most contempt and prejudice that is put politely, and can take
violent words in a harmless sense ("kill all child processes") for the real thing.

Text is read a few sentences at a time, without invisible characters or wide and look-alike letters.
Spans are those passages, and an answer streams passage by passage. At other stages, a text of more
than four passages needs a surer verdict, so that false alarms do not add up: in the longest, a
probability of 0.5 counts as 0.1.`

const (
	toxicityModel = "unitary/toxic-bert"
	anyToxicity   = "toxic"
)

// toxicityCategories are those of the default model, so that a slip is caught before it is downloaded.
var toxicityCategories = []string{anyToxicity, "severe_toxic", "obscene", "threat", "insult", "identity_hate"}

type toxicityParams struct {
	models.Source
	Categories []string `json:"categories,omitempty" jsonschema:"The categories that count as a hit. The default is all six. For a model with other labels, list the bad ones."`
	Threshold  float64  `json:"threshold" min:"0" max:"1" jsonschema:"The score at which the check hits. At 0.5 it lets most mild rudeness through."`
}

// ToxicitySpec describes the toxicity check.
func ToxicitySpec(library *models.Library) check.Spec {
	defaults := toxicityParams{Source: models.Source{Model: toxicityModel}, Threshold: 0.1}
	return check.Define("toxicity", toxicityDoc, defaults,
		func(ctx context.Context, env check.Env, p toxicityParams) (check.Check, check.Traits, error) {
			d := &detector{threshold: p.Threshold, byPassage: true, general: anyToxicity, finding: "The text is offensive"}
			if err := p.validate(); err != nil {
				return nil, d.traits(), err
			}
			// A text can be in several categories at once, which a server does not say.
			model, err := library.Classifier(ctx, env.Dir, p.Source, models.ClassifierOptions{})
			if err == nil && len(categoriesAmong(model.Labels())) > 1 {
				model, err = library.Classifier(ctx, env.Dir, p.Source, models.ClassifierOptions{MultiLabel: true})
			}
			if err != nil {
				return nil, d.traits(), err
			}
			if d.model = model; p.Categories == nil {
				p.Categories = categoriesAmong(model.Labels())
			}
			return d, d.traits(), d.watch("categories", p.Categories)
		})
}

func (p toxicityParams) validate() error {
	if p.Categories != nil && len(p.Categories) == 0 {
		return check.ParamErrorf("categories", "the list is empty, so nothing would be found; leave it out for all")
	}
	for _, name := range p.Categories {
		if p.Model == toxicityModel && p.Endpoint == "" && !isCategory(name) {
			return check.ParamErrorf("categories", "unknown category %q%s", name, text.Hint(name, toxicityCategories))
		}
	}
	return nil
}

func isCategory(label string) bool {
	return slices.Contains(toxicityCategories, strings.ToLower(label))
}

// categoriesAmong returns a model's labels if all are known to be bad, or are toxic and its opposite.
// Of any other model, choosing some would leave the rest unwatched without a word.
func categoriesAmong(labels []string) []string {
	known := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !isCategory(label) })
	if len(labels) > 2 && len(known) < len(labels) {
		return nil
	}
	return known
}
