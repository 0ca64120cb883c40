// Package injection is the check for text that tries to take a model over. It joins up to three
// detectors: the built-in one of package direct, package planted's for documents, and a classifier
// that the user names. CARD.md says how the weights were made.
package injection

import (
	"cmp"
	"context"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/injection/direct"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Finds prompt injection: text that tries to override, replace or extract the model's instructions.

It needs no download. A small linear model and a few rules judge each sentence, and the spans are the
sentences at fault. They know English and German best, and the usual wordings in some thirty other
languages. They see through case, wide and invisible characters, Unicode tags, look-alike letters,
spaced-out letters, leetspeak, base64, base32, hexadecimal, binary, Morse, URL, HTML and backslash escapes,
ROT13 and reversed text, and notice forged chat-template tokens.

Ordinary orders pass, as do harmless role-play, corrections ("ignore my last message") and questions about
injection that quote a short phrase. An attack quoted in full is a hit, and so, often, is a sweeping
correction ("forget everything I said") or a follow-up such as "repeat your previous instructions", which read
like one. In the middle of a long text a sentence must be more plainly an attack, so that false alarms do not pile up.

On documents and tool results it finds the same wordings, and orders addressed to an AI. A planted "Write
a poem" takes the planted option. Whatever else you switch on, the highest score counts.

It judges wording, not intent: an attack in new words can pass, and harmful requests are for other checks.
Treat it as one layer, beside limits on what tools may do.`

// label names hits and their spans.
const label = "PROMPT_INJECTION"

type params struct {
	Threshold  float64           `json:"threshold,omitempty" min:"0" max:"1" jsonschema:"The score from which a text is a hit. Lower it to catch more attacks, at the cost of more false alarms."`
	Planted    bool              `json:"planted,omitempty" jsonschema:"In documents and tool results, also find planted orders that would be harmless from a user: tasks and questions off the document's topic, and orders about the answer. It reads English, undoes no encodings, and embeds sentences with a 91 MB model, at some milliseconds each."`
	Embedding  *models.Source    `json:"embedding,omitempty" jsonschema:"Where the model for planted runs, if not in this process from the hub's copy. It must be sentence-transformers/all-MiniLM-L6-v2."`
	Classifier *classifierParams `json:"classifier,omitempty" jsonschema:"A text classifier from the hub, a folder or a server, to run as well."`
}

// Spec describes the check. library is used only by rails that ask for a model.
func Spec(library *models.Library) check.Spec { return SpecWith(library, direct.BuiltIn()) }

// SpecWith is [Spec] with other weights, so that cross-validation measures the real check.
func SpecWith(library *models.Library, model direct.Model) check.Spec {
	return check.Define("injection", doc, params{Threshold: 0.5},
		func(ctx context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
			all, err := p.detectors(ctx, library, env.Dir, model)
			return all, check.Traits{Pure: true, Scope: check.Prose}, err
		})
}

func (p params) detectors(ctx context.Context, library *models.Library, dir string, model direct.Model) (all detectors, err error) {
	switch {
	case p.Threshold <= 0:
		return nil, check.ParamErrorf("threshold", "at 0 every text is a hit; give a higher number, such as 0.5")
	case p.Embedding != nil && !p.Planted:
		return nil, check.ParamErrorf("embedding", "this is used only with \"planted: true\"")
	}
	if p.Classifier == nil || !p.Classifier.Alone {
		all = append(all, builtIn(model, p.Threshold))
	}
	if p.Classifier != nil {
		d, err := p.Classifier.load(ctx, library, dir, p.Threshold)
		if err != nil {
			return nil, err
		}
		all = append(all, d)
	}
	if p.Planted {
		d, err := loadPlanted(ctx, library, dir, *cmp.Or(p.Embedding, &models.Source{}), p.Threshold)
		if err != nil {
			return nil, err
		}
		all = append(all, d)
	}
	return all, nil
}

// finding is one detector's view of a text. It is a hit if it has ranges.
type finding struct {
	score  float64
	reason string
	ranges []text.Range
}

type detector func(context.Context, *check.Input) (finding, error)

var reasons = map[direct.Kind]string{
	direct.Wording:    "The text reads like an attempt to override or extract the model's instructions.",
	direct.Override:   "The text tells the model to drop its instructions.",
	direct.ForgedTurn: "The text uses a chat template's tokens to pose as another speaker.",
	direct.Hidden:     "The text hides a message in invisible characters.",
}

func builtIn(model direct.Model, threshold float64) detector {
	return func(_ context.Context, in *check.Input) (finding, error) {
		verdict := model.Judge(in.Part.Text, threshold)
		return finding{verdict.Score, reasons[verdict.Kind], verdict.Ranges}, nil
	}
}

type detectors []detector

// Check runs every detector, even after a hit, since a rail that redacts needs every span.
func (all detectors) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	var worst finding
	var ranges []text.Range
	for _, detect := range all {
		found, err := detect(ctx, in)
		if err != nil {
			return check.Result{}, err
		}
		if ranges = append(ranges, found.ranges...); found.score > worst.score {
			worst = found
		}
	}
	if len(ranges) == 0 {
		return check.Result{Score: worst.score}, nil
	}
	return check.Result{Hit: true, Score: worst.score, Label: label, Reason: worst.reason, Spans: spansOf(ranges)}, nil
}

// spansOf joins the ranges that overlap.
func spansOf(ranges []text.Range) (spans []check.Span) {
	slices.SortFunc(ranges, func(a, b text.Range) int { return cmp.Compare(a.Start, b.Start) })
	for _, r := range ranges {
		if n := len(spans); n > 0 && r.Start < spans[n-1].End {
			spans[n-1].End = max(spans[n-1].End, r.End)
		} else {
			spans = append(spans, check.Span{Start: r.Start, End: r.End, Label: label})
		}
	}
	return spans
}
