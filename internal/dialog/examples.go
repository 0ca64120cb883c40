package dialog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/vector"
)

// shown is how many examples, flows or messages a prompt gets.
const shown = 5

type example struct {
	text, intent string
	// score is NeMo Guardrails' measure of likeness to the user's message.
	score float64
}

// examples finds what to show the model.
type examples struct {
	all []example
	// embedder is nil if there are so few that every prompt gets them all.
	embedder models.Embedder
	index    vector.Index

	flows, messages []snippet
}

// snippet is a piece of Colang, with the words by which it is found.
type snippet struct {
	text  string
	words []string
}

func wordsOf(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (e *Engine) indexExamples(ctx context.Context) (err error) {
	x := &examples{}
	e.examples = x
	for _, flow := range e.program.Flows {
		if flow.Pos.File != "" && !flow.Subflow {
			x.flows = append(x.flows, snippet{flow.Source, wordsOf(flow.Source)})
		}
	}
	for _, m := range e.settings.Program.Messages {
		if m.Texts[0] != retraction {
			x.messages = append(x.messages, snippet{"bot " + m.Name + "\n  \"" + m.Texts[0] + "\"\n", wordsOf(m.Name)})
		}
	}
	var texts []string
	for _, intent := range e.program.Intents {
		for _, text := range intent.Texts {
			x.all, texts = append(x.all, example{text: text, intent: intent.Name}), append(texts, text)
		}
	}
	if len(texts) == 0 || len(texts) <= shown && !e.settings.EmbeddingsOnly {
		return nil
	}
	var vectors [][]float32
	if x.embedder, err = e.Embedder(); err == nil {
		vectors, err = x.embedder.Embed(ctx, texts...)
	}
	if err != nil {
		return config.Pos(e.program.Intents[0].Pos).Errorf("the examples of intents need the embedding model: %w", err)
	}
	return x.index.Add(vectors...)
}

// nearest returns the examples most like a message, best first.
func (x *examples) nearest(ctx context.Context, message string) (found []example, err error) {
	if x.embedder == nil {
		return x.all, nil
	}
	vectors, err := x.embedder.Embed(ctx, message)
	if err != nil {
		return nil, err
	}
	matches, err := x.index.Search(vectors[0], shown)
	for _, match := range matches {
		e := x.all[match.ID]
		e.score = 1 - math.Sqrt(max(0, 2-2*float64(match.Score)))/2
		found = append(found, e)
	}
	return found, err
}

// alike returns the snippets that share the most words with a name, with the best last, where a
// model heeds it most. Names are a few plain words, so this needs no network.
func alike(snippets []snippet, name string) string {
	words := wordsOf(name)
	type scored struct {
		text   string
		shared int
	}
	all := make([]scored, len(snippets))
	for i, s := range snippets {
		all[i].text = s.text
		for _, word := range words[:min(len(words), 32)] {
			if slices.Contains(s.words, word) {
				all[i].shared += len(word) // longer words say more
			}
		}
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.shared, a.shared) })
	var out strings.Builder
	for _, s := range slices.Backward(all[:min(len(all), shown)]) {
		out.WriteString(s.text + "\n")
	}
	return out.String()
}

// stepAfter returns the bot step with which some flow answers an intent, or "".
func (e *Engine) stepAfter(intent string) string {
	for _, flow := range e.program.Flows {
		if strings.HasPrefix(flow.Source, "user "+intent+"\n") {
			if i := slices.IndexFunc(flow.Ops, func(op colang.Op) bool { return op.Kind == colang.Say }); i >= 0 {
				return flow.Ops[i].Name
			}
		}
	}
	return ""
}
