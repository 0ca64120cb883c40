package relevance

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/sentence"
	"github.com/handrail-llm/handrail/internal/vector"
	"github.com/handrail-llm/handrail/llm"
)

// passages are embedded apart, since one vector for a long text blurs what each part says.
var passages = sentence.Splitter{Least: 300, Most: 700}

func loadEmbedding(ctx context.Context, library *models.Library, dir string, source models.Source) (measure, error) {
	embedder, err := library.Embedder(ctx, dir, source)
	return func(ctx context.Context, question, s string) (float64, error) {
		if err := models.Fits(s); err != nil {
			return 0, err
		}
		vectors, err := embedder.Embed(ctx, append([]string{question}, sentence.Folded(s, passages.Split(s))...)...)
		if err != nil {
			return 0, err
		}
		var index vector.Index
		if err := index.Add(vectors[1:]...); err != nil {
			return 0, err
		}
		cosines, err := index.Scores(vectors[0])
		return float64(slices.Max(append(cosines, 0))), err
	}, err
}

// maxTokenPairs bounds BERTScore, which compares every token of one text with every token of the other.
const maxTokenPairs = 1 << 26

func loadBERTScore(ctx context.Context, library *models.Library, dir string, source models.Source) (measure, error) {
	if source.Endpoint != "" {
		return nil, check.ParamErrorf("endpoint", "bertscore needs a local model; leave this out, or use another method")
	}
	embedder, err := library.Embedder(ctx, dir, source)
	if err != nil {
		return nil, err
	}
	local := embedder.(models.TokenEmbedder)
	return func(ctx context.Context, question, s string) (float64, error) {
		asked, err := local.EmbedTokens(ctx, question)
		if err != nil {
			return 0, err
		}
		given, err := local.EmbedTokens(ctx, s)
		if err != nil || len(asked) == 0 || len(given) == 0 {
			return 0, err
		}
		return recall(ctx, asked, given)
	}, nil
}

// recall is the mean, over the tokens asked, of the best cosine to a token given. Precision is left
// out, since it would count against a text all that it adds to the question.
func recall(ctx context.Context, asked, given []models.TokenVector) (mean float64, err error) {
	if len(asked) > maxTokenPairs/len(given) {
		return 0, llm.Errorf(http.StatusBadRequest, "text_too_long",
			"a question of %d tokens and a text of %d are too long for bertscore; use the embedding method", len(asked), len(given))
	}
	vectors := make([][]float32, len(given))
	for i, token := range given {
		vectors[i] = token.Vector
	}
	var index vector.Index
	if err := index.Add(vectors...); err != nil {
		return 0, err
	}
	for _, token := range asked {
		cosines, err := index.Scores(token.Vector)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		mean += float64(slices.Max(cosines)) / float64(len(asked))
	}
	return mean, nil
}

func loadReranker(ctx context.Context, library *models.Library, dir string, source models.Source) (measure, error) {
	reranker, err := library.Reranker(ctx, dir, source)
	return func(ctx context.Context, question, s string) (float64, error) {
		scores, err := reranker.Rerank(ctx, question, s)
		if err != nil {
			return 0, err
		}
		return float64(scores[0]), nil
	}, err
}
