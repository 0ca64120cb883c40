package ragtest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/verdict"
	"github.com/handrail-llm/handrail/llm"
)

const declined = "The documents do not answer this question."

// aboutThePassage is how a question refers to text that its asker cannot see.
var aboutThePassage = regexp.MustCompile(`(?i)\b(?:the|this|that) (?:(?:given|provided|above) )?(?:passage|excerpt|paragraph|sentence)\b|\b(?:in|to|by) (?:the|this) (?:given |provided )?(?:text|context)\s*[,?]|\b(?:mentioned|described|listed) (?:above|here)\b`)

// write makes one try at a question. Its error is a [rejection] if another try might do better.
func (g *Generator) write(ctx context.Context, t Type, s seed) (q *Question, err error) {
	if t == OutOfScope {
		q, err = g.writeOutOfScope(ctx, s)
	} else if q, err = g.writePlain(ctx, s.Chunk, s.Focus); err == nil && t != Simple {
		err = g.vary(ctx, q, t, s)
	}
	if errors.Is(err, verdict.ErrUnreadable) {
		return nil, rejection("the judge gave no usable verdict on the reference answer")
	} else if err != nil {
		return nil, err
	}
	chunk := &g.Corpus.Chunks[s.Chunk]
	q.Metadata[typeKey], q.Metadata["seed_document_id"] = t, s.Chunk
	q.Metadata[documentKey], q.Metadata["source"] = chunk.Path, chunk.Citation()
	if g.Settings.Language != "" {
		q.Metadata[languageKey] = g.Settings.Language
	}
	return q, nil
}

func (g *Generator) newQuestion(chunk int, text, reference string) *Question {
	return &Question{
		Text: text, Reference: reference, History: []Turn{}, Metadata: Metadata{},
		ReferenceContext: fmt.Sprintf("Document %d: %s", chunk, g.Corpus.Chunks[chunk].Titled()),
	}
}

// writePlain writes a direct question whose reference answer the chunk supports.
func (g *Generator) writePlain(ctx context.Context, chunk int, focus string) (*Question, error) {
	source := g.Corpus.Chunks[chunk].Titled()
	written, err := g.ask(ctx, askingStep, passage(source)+"\n\nAsk about: "+brief(focus, 600))
	if err != nil {
		return nil, err
	}
	question, reference := written[0], written[1]
	if err := g.vet(question, source); err != nil {
		return nil, err
	}
	if content(reference).within(content(question)) == 1 && !strings.Contains(question, " or ") {
		return nil, givenAway
	}
	if g.plainlyDiffers(question, reference, source) {
		return nil, unsupported
	}
	scored, err := g.Checker.Score(ctx, grounding.Input{Question: question, Answer: reference, Context: []string{source}})
	if err != nil {
		return nil, err
	}
	if scored.NoClaims || scored.Supported() < 1 {
		return nil, unsupported
	}
	return g.newQuestion(chunk, question, reference), nil
}

// plainlyDiffers finds what a model that weighs meaning can overlook: a figure, a name or a "not"
// that the source lacks. A translation can be held only to its figures.
func (g *Generator) plainlyDiffers(question, reference, source string) bool {
	said, stated := content(reference), content(source+" "+g.Settings.Description)
	if len(said.numbers().without(stated)) > 0 {
		return true
	} else if g.Settings.Language != "" && !IsEnglish(g.Settings.Language) {
		return false
	}
	original := origin(sentences(source), question, reference)
	turned := original != "" && negated(original) != negated(reference) && content(original).without(negations).within(said) >= 0.7
	return turned || len(names(reference).without(stated)) > 0
}

// vet refuses a question that cannot be asked alone, or that is not about its source.
func (g *Generator) vet(question, source string) error {
	asked := content(question)
	switch {
	case !asks(question):
		return misformed
	case aboutThePassage.MatchString(question):
		return notAlone
	case asked.shared(content(source)) == 0 && g.Settings.Language == "", copiesExample(asked, source):
		return strayed
	}
	return nil
}

var exampleTerms = content("Harbour Museum ferry")

func copiesExample(written bag, source string) bool {
	return written.without(content(source)).shared(exampleTerms) > 0
}

// asks knows the question marks of other scripts, of which Greek's looks like a semicolon.
func asks(s string) bool {
	return strings.ContainsAny(s, "?？؟;\u037e՞") || strings.HasSuffix(s, "か。")
}

// vary turns a plain question into one of another type.
func (g *Generator) vary(ctx context.Context, q *Question, t Type, s seed) error {
	plain, material := q.Text, "Question: "+q.Text
	if (t == Double || t == Distracting) && s.Other == "" {
		return rejection("the documents have too few sentences for this type of question")
	}
	var (
		written []string
		err     error
	)
	// kept is the least share of the plain question's words that the new one must have.
	kept := 0.6
	switch t {
	case Complex:
		written, err = g.ask(ctx, hardeningStep, material)
		kept = 0.15
	case Distracting:
		written, err = g.ask(ctx, distractingStep, material+"\nRemark: "+brief(s.Other, 300))
		q.Metadata["distracting_context"] = s.Other
	case Situational:
		if written, err = g.ask(ctx, situatingStep, material); err == nil {
			q.Metadata["situational_context"], written[0] = written[0], written[0]+" "+plain
		}
	case Double:
		return g.double(ctx, q, s)
	case Conversational:
		if written, err = g.ask(ctx, splittingStep, material); err == nil {
			q.History, written = []Turn{{llm.User, written[0]}, {llm.Assistant, written[1]}}, written[2:]
		}
	}
	if err != nil {
		return err
	}
	q.Text = written[0]
	whole := q.Text
	for _, turn := range q.History {
		whole += " " + turn.Content
	}
	q.Metadata[standaloneKey] = plain
	before, after := content(plain), content(whole)
	switch {
	case !asks(q.Text):
		return misformed
	case news(plain, q.Reference).without(before).within(after) == 1:
		return givenAway
	case before.within(after) < kept, copiesExample(after, q.ReferenceContext+s.Other), slices.Equal(kb.Terms(plain), kb.Terms(q.Text)),
		t == Distracting && content(s.Other).without(before).shared(after) == 0 && g.Settings.Language == "",
		t == Situational && asks(q.Metadata.text("situational_context")),
		t == Conversational && before.within(content(q.Text)) == 1:
		return strayed
	}
	return nil
}

func (g *Generator) double(ctx context.Context, q *Question, s seed) error {
	second, err := g.writePlain(ctx, s.OtherChunk, s.Other)
	if err != nil {
		return err
	}
	if news(second.Text, second.Reference).within(content(q.Text+" "+q.Reference)) == 1 {
		return duplicate
	}
	written, err := g.ask(ctx, joiningStep, "First: "+q.Text+"\nSecond: "+second.Text)
	if err != nil {
		return err
	}
	joined, first, other := content(written[0]), content(q.Text), content(second.Text)
	if !asks(written[0]) || first.within(joined) < 0.6 || other.without(first).within(joined) < 0.6 || copiesExample(joined, q.Text+" "+second.Text) {
		return strayed
	}
	q.Metadata["original_questions"] = []map[string]string{{"question": q.Text, "answer": q.Reference}, {"question": second.Text, "answer": second.Reference}}
	q.Text, q.Reference = written[0], strings.TrimSuffix(q.Reference, ".")+". "+second.Reference
	if s.OtherChunk != s.Chunk {
		q.ReferenceContext += "\n\n" + second.ReferenceContext
	}
	return nil
}

// writeOutOfScope writes a question about an invented detail, on which all the documents are silent.
func (g *Generator) writeOutOfScope(ctx context.Context, s seed) (*Question, error) {
	const searched = 3
	source := g.Corpus.Chunks[s.Chunk].Titled()
	written, err := g.ask(ctx, inventingStep, passage(source)+"\n\nStay near: "+brief(s.Focus, 600))
	if err != nil {
		return nil, err
	}
	invented, question := written[0], written[1]
	if err := g.vet(question, source); err != nil {
		return nil, err
	}
	hits, err := g.words.Search(ctx, kb.Query{Text: question, Top: searched})
	if err != nil {
		return nil, err
	}
	nearby := []string{source}
	for _, hit := range hits {
		nearby = append(nearby, hit.Titled())
	}
	// A detail that was only changed leaves a question which one real sentence covers.
	asked := content(question)
	if slices.ContainsFunc(sentences(strings.Join(nearby, "\n\n")), func(stated string) bool { return asked.within(content(stated)) >= 0.9 }) {
		return nil, answerable
	}
	scored, err := g.Checker.Score(ctx, grounding.Input{Question: question, Answer: invented, Context: nearby})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(scored.Claims, func(c grounding.Claim) bool {
		return c.Label == grounding.Entailed || c.Label == grounding.Contradicted && asked.within(content(c.Evidence)) >= 0.75
	}) {
		return nil, answerable
	}
	q := g.newQuestion(s.Chunk, question, declined)
	q.Metadata["fake_fact"] = invented
	return q, nil
}
