// Package relevance is the check that an answer, a document or a tool's result bears on the question.
package relevance

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Hits on an answer, a document or a tool's result that has nothing to do with the user's question.

| Method | Relevance, from 0 to 1 | Default model | Default threshold |
|---|---|---|---|
| embedding | The cosine of the question to the closest passage. | sentence-transformers/all-MiniLM-L6-v2 | 0.23 |
| bertscore | BERTScore's recall: how well each token of the question is matched somewhere in the text. | The same, and always local | 0.38 |
| reranker | A cross-encoder's judgement of the best passage. | cross-encoder/ms-marco-MiniLM-L6-v2 | 0.0001 |

The score rises as relevance falls, and passes 0.5 with a hit. A long text is as relevant as its best
part, and a blank one is not at all. The thresholds suit the default models; choose your own for another.

The question is what the user last wrote, and having none is an error. The check compares subjects and
does not test truth. It misjudges answers of a word or two ("1990", "Yes"), and follow-ups that name no
subject ("and then?"), so try it with the flag action first.`

const (
	defaultEmbedder = "sentence-transformers/all-MiniLM-L6-v2"
	defaultReranker = "cross-encoder/ms-marco-MiniLM-L6-v2"
)

type params struct {
	Method    string   `json:"method" enum:"embedding,bertscore,reranker" jsonschema:"How relevance is measured."`
	Threshold *float64 `json:"threshold,omitempty" min:"0" max:"1" jsonschema:"The least relevance that passes. The default depends on the method."`
	models.Source
}

// measure returns the relevance of a text to a question. Neither is blank.
type measure func(ctx context.Context, question, s string) (float64, error)

var methods = map[string]struct {
	model     string
	threshold float64
	load      func(ctx context.Context, library *models.Library, dir string, source models.Source) (measure, error)
}{
	"embedding": {defaultEmbedder, 0.23, loadEmbedding},
	"bertscore": {defaultEmbedder, 0.38, loadBERTScore},
	"reranker":  {defaultReranker, 0.0001, loadReranker},
}

// Spec describes the check.
func Spec(library *models.Library) check.Spec {
	return check.Define("relevance", doc, params{Method: "embedding"},
		func(ctx context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
			traits := check.Traits{
				Stages: []check.Stage{check.StageOutput, check.StageRetrieval, check.StageToolResult},
				Steady: true, Scope: check.Content,
			}
			method, known := methods[p.Method]
			if !known {
				return nil, traits, check.ParamErrorf("method", "use embedding, bertscore or reranker, not %q", p.Method)
			}
			if p.Endpoint == "" {
				p.Model = cmp.Or(p.Model, method.model)
			}
			measure, err := method.load(ctx, library, env.Dir, p.Source)
			return checker{measure, *cmp.Or(p.Threshold, &method.threshold)}, traits, err
		})
}

type checker struct {
	measure   measure
	threshold float64
}

func (c checker) Check(ctx context.Context, in *check.Input) (result check.Result, err error) {
	question, s := plain(in.Turn.Question), plain(in.Part.Text)
	if question == "" {
		return result, errors.New("there is no question to compare the text with; relevance needs a user message that has text")
	}
	relevance := 0.0
	if s != "" {
		if relevance, err = c.measure(ctx, question, s); err != nil {
			return result, err
		}
	}
	relevance = min(max(relevance, 0), 1)
	// Odds put the threshold at a half, whichever end of the scale it lies near.
	if against := (1 - relevance) * c.threshold; against > 0 {
		result.Score = against / (against + relevance*(1-c.threshold))
	}
	if relevance < c.threshold {
		result.Hit, result.Label, result.Reason = true, "irrelevant", "The text does not address the user's question."
	}
	return result, nil
}

func plain(s string) string { return strings.TrimSpace(text.Fold(s).Text) }
