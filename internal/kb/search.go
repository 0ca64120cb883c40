package kb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/vector"
	"github.com/handrail-llm/handrail/trace"
)

// leastCandidates is the fewest hits that a reranker chooses from.
const leastCandidates = 10

// Query is a search.
type Query struct {
	Text string
	// Top is the most hits to return.
	Top    int
	Filter Filter
}

// Hit is a chunk that was found. Its Chunk is read only.
type Hit struct {
	*Chunk
	// Score runs from 0 to 1. The cosine of a dense search, and roughly a reranker's score, can be
	// compared between queries. Any other is relative to the query's best and worst chunk.
	Score float32
}

// Search returns the best chunks, best first. In BM25 mode they all share a word with the query.
func (b *Base) Search(ctx context.Context, query Query) ([]Hit, error) {
	if err := cmp.Or(models.Fits(query.Text), query.Filter.validate(b.fields)); err != nil {
		return nil, err
	}
	scores, err := b.scores(ctx, query.Text)
	if err != nil {
		return nil, err
	}
	if len(query.Filter) > 0 {
		for i := range b.chunks {
			if !query.Filter.admits(&b.chunks[i]) {
				scores[i] = excluded
			}
		}
	}
	top := min(query.Top, len(scores))
	candidates := top
	if b.Reranker != nil {
		candidates = max(2*top, leastCandidates)
	}
	var hits []Hit
	for _, match := range vector.Best(scores, candidates) {
		if match.Score != excluded && (b.Mode != BM25 || match.Score > 0) {
			hits = append(hits, Hit{&b.chunks[match.ID], min(max(match.Score, 0), 1)})
		}
	}
	if b.Reranker != nil && len(hits) > 0 {
		if err := b.rerank(ctx, query.Text, hits); err != nil {
			return nil, err
		}
	}
	return hits[:max(min(top, len(hits)), 0)], nil
}

const excluded = -math.MaxFloat32

func (b *Base) scores(ctx context.Context, query string) ([]float32, error) {
	if b.Mode == BM25 {
		scores := b.words.scores(query, len(b.chunks))
		_, high := span(scores)
		for i := range scores {
			scores[i] /= cmp.Or(high, 1)
		}
		return scores, nil
	}
	embedded, err := b.Embedder.Embed(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("embedding the query: %w", err)
	}
	scores, err := b.vectors.Scores(embedded[0])
	if err == nil && b.Mode == Hybrid {
		fuse(scores, b.words.scores(query, len(b.chunks)))
	}
	return scores, err
}

// fuse replaces dense by the mean of the two scores, each scaled to run from 0 to 1. Unlike a fusion
// of ranks, this lets a clear lead in one outweigh a narrow one in the other.
func fuse(dense, lexical []float32) {
	denseLow, denseHigh := span(dense)
	if denseLow == denseHigh {
		denseLow = 0
	}
	_, lexicalHigh := span(lexical)
	denseScale, lexicalScale := 0.5/cmp.Or(denseHigh-denseLow, 1), 0.5/cmp.Or(lexicalHigh, 1)
	for i, score := range dense {
		dense[i] = (score-denseLow)*denseScale + lexical[i]*lexicalScale
	}
}

func span(scores []float32) (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, score := range scores {
		if score < low { // the built-in min and max are several times slower, as they look for NaN
			low = score
		}
		if score > high {
			high = score
		}
	}
	return low, high
}

func (b *Base) rerank(ctx context.Context, query string, hits []Hit) error {
	if strings.TrimSpace(query) == "" {
		return errors.New("the query is empty")
	}
	texts := make([]string, len(hits))
	for i, hit := range hits {
		texts[i] = hit.indexed()
	}
	scores, err := b.Reranker.Rerank(ctx, query, texts...)
	if err != nil {
		return fmt.Errorf("reranking: %w", err)
	}
	// The cross-encoder often cannot choose between passages on one subject, so the first ranking
	// keeps a say: each tenth that a hit trailed by costs it one unit of log odds.
	const say, surest = 10, 1e-7
	best := hits[0].Score
	for i := range hits {
		chance := min(max(float64(scores[i]), surest), 1-surest)
		odds := chance / (1 - chance) * math.Exp(say*float64(hits[i].Score-best))
		hits[i].Score = float32(odds / (1 + odds))
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return nil
}

// Sources describes hits as commands and the gateway show them. The list is never nil.
func Sources(hits []Hit) []trace.Source {
	sources := make([]trace.Source, len(hits))
	for i, h := range hits {
		sources[i] = trace.Source{Document: h.RowID, Text: h.Text, Score: h.Score, Path: h.Path, Title: h.Title, Page: h.Page, Row: h.Row, Offset: h.Offset}
		if h.RowID == nil {
			sources[i].Document = jsondoc.Encode(h.Document)
		}
	}
	return sources
}
