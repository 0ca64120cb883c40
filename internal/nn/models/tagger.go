package models

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
)

// tag is a label taken apart: B-PER is a PER that begins an entity.
type tag struct {
	kind         string // empty outside an entity
	begins, ends bool
}

// parseTag reads the IO, BIO, BIOES and BILOU schemes.
func parseTag(label string) tag {
	if label == "O" {
		return tag{}
	}
	position, kind, _ := strings.Cut(label, "-")
	if len(position) != 1 || kind == "" || !strings.ContainsAny(position, "BIESLU") {
		return tag{kind: label}
	}
	return tag{kind, strings.ContainsAny(position, "BSU"), strings.ContainsAny(position, "ESLU")}
}

type tagger struct {
	model *local
	tags  []tag
	kinds []string
}

func newTagger(model *local) *tagger {
	t := &tagger{model: model}
	for _, label := range model.Labels {
		parsed := parseTag(label)
		t.tags = append(t.tags, parsed)
		if parsed.kind != "" && !slices.Contains(t.kinds, parsed.kind) {
			t.kinds = append(t.kinds, parsed.kind)
		}
	}
	return t
}

func (t *tagger) Labels() []string { return t.kinds }

// tagged is a piece or a word, with its likeliest tag.
type tagged struct {
	tokenizer.Token
	tag   *tag
	score float32
}

func (t *tagger) Tag(ctx context.Context, text string) ([]Entity, error) {
	pieces, err := tokenTask[[]float32, tagged]{
		rows: t.model.textRows(t.model.network.TokenLogits),
		result: func(token tokenizer.Token, logits []float32) (tagged, error) {
			best := slices.Index(logits, slices.Max(logits))
			return tagged{token, &t.tags[best], nn.Softmax.Probabilities(logits)[best]}, nil
		},
	}.run(ctx, t.model, text)
	return entities(text, joinWords(text, pieces)), err
}

// joinWords gives each word its first piece's tag, reusing the slice. SentencePiece parts words
// only at spaces, so the punctuation at a word's ends is made to stand alone here.
func joinWords(text string, pieces []tagged) []tagged {
	isPunctuation := func(piece tagged) bool {
		visible := strings.TrimSpace(text[piece.Start:piece.End])
		return visible != "" && strings.TrimFunc(visible, unicode.IsPunct) == ""
	}
	words := pieces[:0]
	for from, end := 0, 0; from < len(pieces); from = end {
		for end < len(pieces) && pieces[end].Word == pieces[from].Word {
			end++
		}
		last := end - 1
		for last > from && isPunctuation(pieces[last]) {
			last--
		}
		for ; from < last && isPunctuation(pieces[from]); from++ {
			words = append(words, pieces[from])
		}
		word := pieces[from]
		word.End = pieces[last].End
		words = append(append(words, word), pieces[last+1:end]...)
	}
	return words
}

func entities(text string, words []tagged) (found []Entity) {
	open, count, done := "", 0, 0
	for _, word := range words {
		// A word leaves out its spaces, and takes in the accents that the tokenizer dropped.
		start := max(word.Start, done)
		visible := strings.TrimLeftFunc(text[start:max(word.End, start)], unicode.IsSpace)
		if visible == "" {
			continue
		}
		start = word.End - len(visible)
		done = len(text) - len(strings.TrimLeftFunc(text[word.End:], unicode.IsMark))

		if word.tag.kind != "" {
			if word.tag.kind != open || word.tag.begins {
				found, count = append(found, Entity{Label: word.tag.kind}), 0
				found[len(found)-1].Start = start
			}
			entity := &found[len(found)-1]
			count++
			entity.End = done
			entity.Score += (word.score - entity.Score) / float32(count)
		}
		if open = word.tag.kind; word.tag.ends {
			open = ""
		}
	}
	return found
}
