package classifier

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/sentence"
	"github.com/handrail-llm/handrail/internal/text"
)

// passages are long enough to give a remark its context, and too short to drown it.
var passages = sentence.Splitter{Least: 160, Most: 320}

const (
	freeWindows  = 4
	mostDiscount = 9
)

// detector turns a model's probabilities into a verdict.
type detector struct {
	model     models.Classifier
	watched   []int // indexes of the model's labels
	threshold float64
	byPassage bool
	// general is a label that gives way to any other that hits.
	general string
	finding string
}

func (d *detector) traits() check.Traits {
	if d.byPassage {
		return check.Traits{Pure: true, Settled: passages.Settled}
	}
	return check.Traits{Pure: true}
}

// watch looks up the labels that the parameter key lists.
func (d *detector) watch(key string, names []string) error {
	known := d.model.Labels()
	if len(names) == 0 {
		return check.ParamErrorf(key, "list those of the model's labels that count as a hit: %s", strings.Join(known, ", "))
	}
	for _, name := range names {
		i := slices.IndexFunc(known, func(label string) bool { return strings.EqualFold(label, name) })
		if i < 0 {
			return check.ParamErrorf(key, "the model has no label %q%s", name, text.Hint(name, known))
		}
		d.watched = append(d.watched, i)
	}
	return nil
}

// read returns the model's windows, with their places in s. Blank text has none.
func (d *detector) read(ctx context.Context, s string) (all models.Windows, err error) {
	if err := models.Fits(s); err != nil {
		return nil, err
	}
	pieces := passages.Split(s)
	if !d.byPassage && len(pieces) > 1 {
		pieces = []text.Range{{Start: pieces[0].Start, End: pieces[len(pieces)-1].End}}
	}
	results, err := d.model.Classify(ctx, sentence.Folded(s, pieces)...)
	if err != nil {
		return nil, err
	}
	for i, windows := range results {
		piece := pieces[i]
		folded := text.Fold(s[piece.Start:piece.End])
		for _, window := range windows {
			start, end := folded.Back(window.Start, window.End)
			window.Range = text.Range{Start: piece.Start + start, End: piece.Start + end}
			all = append(all, window)
		}
	}
	return all, nil
}

func (d *detector) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	windows, err := d.read(ctx, in.Part.Text)
	if err != nil {
		return check.Result{}, err
	}
	discount := min(max(float64(len(windows))/freeWindows, 1), mostDiscount)
	if d.byPassage && in.Stage == check.StageOutput {
		discount = 1 // a stream cannot know its length, and must agree with the plain answer
	}
	var result check.Result
	highest := map[string]float64{} // of each label that hits
	for _, window := range windows {
		hits := map[string]float64{}
		for _, i := range d.watched {
			p, label := float64(window.Scores[i]), d.model.Labels()[i]
			score := p / (p + (1-p)*discount)
			if result.Score = max(result.Score, score); score >= d.threshold {
				hits[label], highest[label] = score, max(highest[label], score)
			}
		}
		if len(hits) == 0 {
			continue
		}
		if last := len(result.Spans) - 1; last >= 0 && result.Spans[last].End > window.Start {
			result.Spans[last].End = window.End
		} else {
			result.Spans = append(result.Spans, check.Span{Start: window.Start, End: window.End, Label: d.rank(hits)[0]})
		}
	}
	if labels := d.rank(highest); len(labels) > 0 {
		result.Hit, result.Label = true, labels[0]
		result.Reason = fmt.Sprintf("%s: %s.", d.finding, strings.Join(labels, ", "))
	}
	return result, nil
}

// rank orders labels by falling score, with the general one last.
func (d *detector) rank(scores map[string]float64) []string {
	weight := func(label string) float64 {
		if strings.EqualFold(label, d.general) {
			return -1
		}
		return scores[label]
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), strings.Compare(a, b))
	})
}
