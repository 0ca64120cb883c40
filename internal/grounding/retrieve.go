package grounding

import (
	"context"
	"slices"

	"github.com/handrail-llm/handrail/internal/kb"
)

// Passage is a piece of a document, and Source says where it stands.
type Passage struct{ Text, Source string }

// Retriever returns the few passages that bear on a text most.
type Retriever func(ctx context.Context, query string) ([]Passage, error)

type passages []Passage

// gather returns what any of the queries finds, each passage once.
func (r Retriever) gather(ctx context.Context, queries []string) (all passages, err error) {
	seen := map[Passage]bool{}
	for _, query := range queries {
		found, err := r(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, passage := range found {
			if !seen[passage] {
				seen[passage], all = true, append(all, passage)
			}
		}
	}
	return all, nil
}

func (p passages) texts() []string {
	texts := make([]string, len(p))
	for i, passage := range p {
		texts[i] = passage.Text
	}
	return texts
}

// cite turns the claims' indexes into these passages into the names of their sources.
func (p passages) cite(claims []Claim) {
	for i := range claims {
		claim := &claims[i]
		for _, index := range claim.Passages {
			if source := p[index].Source; !slices.Contains(claim.Sources, source) {
				claim.Sources = append(claim.Sources, source)
			}
		}
		claim.Passages = nil
	}
}

// Retrieving finds a context for an answer that has none, by searching for each of its claims.
type Retrieving struct {
	Strategy  Strategy
	Retriever Retriever
}

// Score implements [Strategy].
func (r Retrieving) Score(ctx context.Context, in Input) (Result, error) {
	if len(in.Context) > 0 && !in.Search {
		return r.Strategy.Score(ctx, in)
	}
	if err := in.fits(); err != nil {
		return Result{}, err
	}
	var queries []string
	for _, claim := range assertions(lexicon{}, in.Question, in.Answer) {
		queries = append(queries, claim.plain)
	}
	if len(queries) > 0 && in.Question != "" { // it names what the answer may call "it"
		queries = append(queries, in.Question)
	}
	found, err := r.Retriever.gather(ctx, queries)
	if err != nil {
		return Result{}, err
	}
	for _, given := range in.Context {
		found = append(found, Passage{given, "the context"})
	}
	in.Context = found.texts()
	result, err := r.Strategy.Score(ctx, in)
	found.cite(result.Claims)
	return result, err
}

// Searching returns the retriever that takes a base's few best chunks.
func Searching(base *kb.Base) Retriever {
	const top = 4
	return func(ctx context.Context, query string) (found []Passage, err error) {
		hits, err := base.Search(ctx, kb.Query{Text: query, Top: top})
		for _, hit := range hits {
			found = append(found, Passage{hit.Text, hit.Citation()})
		}
		return found, err
	}
}
