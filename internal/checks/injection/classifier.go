package injection

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

type classifierParams struct {
	models.Source
	Label string `json:"label" required:"true" jsonschema:"The classifier's label that means an injection, such as INJECTION."`
	Alone bool   `json:"alone,omitempty" jsonschema:"Use the classifier in place of the built-in detector. It reads the text as written, so encodings are no longer undone."`
}

func (p *classifierParams) load(ctx context.Context, library *models.Library, dir string, threshold float64) (detector, error) {
	classifier, err := library.Classifier(ctx, dir, p.Source, models.ClassifierOptions{})
	if err != nil {
		return nil, under("classifier", err)
	}
	labels := classifier.Labels()
	index := slices.IndexFunc(labels, func(l string) bool { return strings.EqualFold(l, p.Label) })
	if index < 0 {
		return nil, check.ParamErrorf("classifier", "the model has no label %q%s", p.Label, text.Hint(p.Label, labels))
	}
	return func(ctx context.Context, in *check.Input) (finding, error) {
		found := finding{reason: "The classifier takes the text for a prompt injection."}
		if strings.TrimSpace(in.Part.Text) == "" {
			return found, nil
		}
		windows, err := classifier.Classify(ctx, in.Part.Text)
		if err != nil {
			return found, err
		}
		for _, w := range windows[0] {
			score := float64(w.Scores[index])
			if found.score = max(found.score, score); score >= threshold {
				found.ranges = append(found.ranges, w.Range)
			}
		}
		return found, nil
	}, nil
}

// under blames the parameter that holds a model's settings, since the library names only its own keys.
func under(key string, err error) error {
	if _, ok := errors.AsType[*check.ParamError](err); ok {
		return &check.ParamError{Key: key, Err: err}
	}
	return err
}
