package pii

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/sentence"
	"github.com/handrail-llm/handrail/internal/text"
)

// namedEntities are those that only a model finds.
var namedEntities = []string{"PERSON", "LOCATION", "ORGANIZATION"}

// entityOfKind translates the labels that models commonly have.
var entityOfKind = map[string]string{
	"PER": "PERSON", "PERSON": "PERSON",
	"LOC": "LOCATION", "GPE": "LOCATION", "LOCATION": "LOCATION",
	"ORG": "ORGANIZATION", "ORGANIZATION": "ORGANIZATION",
}

// initialisms are everyday ones that a model trained on news takes for organisations.
var initialisms = strings.Fields("AI API APR ATM BIC CEO CSV CVV DOB FAQ HTML HTTP IBAN ID IP JSON PDF PIN SIM SMS SQL SSN URL USB VAT")

// withNames is a search that a model adds to. The model reads each sentence alone, so what it finds
// in a stream is what it finds in the whole text.
type withNames struct {
	*pattern.Search
	tagger    models.Tagger
	wanted    []string
	threshold float64
	// labels are those that a placeholder may have.
	labels []string
}

// wholeSentences finds nothing, and keeps a stream from being cut inside a sentence.
type wholeSentences struct{}

func (wholeSentences) Find(string, text.Folded) []check.Span { return nil }

func (wholeSentences) Holds(s string, _ text.Folded) (holds []text.Range) {
	start := 0
	for cut := range (sentence.Splitter{}).Cuts(s) {
		holds, start = append(holds, text.Range{Start: start, End: cut}), cut
	}
	return append(holds, text.Range{Start: start, End: len(s)})
}

func (n *withNames) load(ctx context.Context, library *models.Library, dir string, source models.Source) (err error) {
	if n.tagger, err = library.Tagger(ctx, dir, source); err != nil {
		return err
	}
	kinds := n.tagger.Labels()
	for _, entity := range n.wanted {
		if !slices.ContainsFunc(kinds, func(kind string) bool { return entityOfKind[strings.ToUpper(kind)] == entity }) {
			return check.ParamErrorf("model", "%s has no label for %s, only %s", source.Model, entity, strings.Join(kinds, ", "))
		}
	}
	return nil
}

func (n *withNames) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	s := in.Part.Text
	names, err := n.tag(ctx, s)
	if err != nil {
		return check.Result{}, err
	}
	var spans []check.Span
	folded, score := text.Fold(s), 0.0
	for _, finder := range n.Finders {
		spans = append(spans, finder.Find(s, folded)...)
	}
	byRule := len(spans) > 0
	for _, name := range names {
		if float64(name.Score) >= n.threshold {
			spans = append(spans, check.Span{Start: name.Start, End: name.End, Label: name.Label})
			score = max(score, float64(name.Score))
		}
	}
	result := n.Result(s, spans)
	if result.Hit && !byRule {
		result.Score = score
	}
	return result, nil
}

// tag returns the wanted entities of s, in order.
func (n *withNames) tag(ctx context.Context, s string) ([]models.Entity, error) {
	if err := models.Fits(s); err != nil {
		return nil, err
	}
	pieces := n.pieces(s)
	found := make([][]models.Entity, len(pieces))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, piece := range pieces {
		group.Go(func() error {
			folded := text.Fold(s[piece.Start:piece.End])
			tagged, err := n.tagger.Tag(ctx, folded.Text)
			for _, name := range joinParts(folded.Text, tagged) {
				name.Label = entityOfKind[strings.ToUpper(name.Label)]
				if slices.Contains(n.wanted, name.Label) && !slices.Contains(initialisms, folded.Text[name.Start:name.End]) {
					start, end := folded.Back(name.Start, name.End)
					name.Range = text.Range{Start: piece.Start + start, End: piece.Start + end}
					found[i] = append(found[i], name)
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// pieces returns what the model reads: the sentences of s, parted at placeholders, that have a letter.
func (n *withNames) pieces(s string) (pieces []text.Range) {
	add := func(start, end int) {
		if strings.ContainsFunc(s[start:end], unicode.IsLetter) {
			pieces = append(pieces, text.Range{Start: start, End: end})
		}
	}
	r := text.Reader{Text: s}
	for _, piece := range (sentence.Splitter{}).Split(s) {
		start := piece.Start
		for i := piece.Start; i < piece.End; i++ {
			if s[i] != '<' {
				continue
			}
			if end := r.Skip(i+1, nameBytes, longestPlaceholder); r.At(end) == '>' && isPlaceholder(s[i+1:end], n.labels) {
				add(start, i)
				start = end + 1
			}
		}
		add(start, piece.End)
	}
	return pieces
}

// joinParts makes one name of those that the model parts at a hyphen, an apostrophe or an initial.
func joinParts(s string, names []models.Entity) []models.Entity {
	joined := names[:0]
	for _, name := range names {
		if last := len(joined) - 1; last >= 0 && joined[last].Label == name.Label &&
			slices.Contains([]string{"", "-", "'", ".", ". "}, s[joined[last].End:name.Start]) {
			joined[last].End, joined[last].Score = name.End, max(joined[last].Score, name.Score)
		} else {
			joined = append(joined, name)
		}
	}
	return joined
}
