package models

import (
	"context"
	"fmt"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
	"github.com/handrail-llm/handrail/internal/text"
)

const (
	// inlineBytes of text take a few milliseconds to tokenize, less than a turn in the queue.
	inlineBytes = 16 << 10
	// maxTokenVectors bounds a result that takes kilobytes for each token.
	maxTokenVectors = 128 << 10
)

// local is a checkpoint in this process.
type local struct {
	nn.Info
	network   *nn.Network
	tokenizer *tokenizer.Tokenizer
	pool      *pool
}

func loadLocal(key modelKey, pool *pool) (*local, error) {
	words, err := tokenizer.Load(key.dir)
	if err != nil {
		return nil, err
	}
	network, err := nn.Load(key.dir, nn.Options{Precision: key.precision})
	if err != nil {
		return nil, err
	}
	info := network.Info()
	if _, _, specials := words.Specials(); info.MaxTokens < specials+minWindow/2 {
		network.Close()
		return nil, fmt.Errorf("model in %s: it reads only %d tokens at once, which is too few", key.dir, info.MaxTokens)
	}
	return &local{info, network, words, pool}, nil
}

// tokenize returns the tokens of each item's two texts. The second are nil unless paired.
func (m *local) tokenize(ctx context.Context, items []Pair, paired bool) ([][2][]tokenizer.Token, error) {
	total, err := measure(items)
	if err != nil {
		return nil, err
	}
	tokens, costs := make([][2][]tokenizer.Token, len(items)), make([]int, len(items))
	encode := func(i int) error {
		tokens[i][0] = m.tokenizer.Encode(items[i].First)
		if paired {
			tokens[i][1] = m.tokenizer.Encode(items[i].Second)
		}
		return nil
	}
	if total > inlineBytes {
		for i, item := range items {
			costs[i] = (len(item.First) + len(item.Second)) / 16
		}
		return tokens, m.pool.run(ctx, costs, encode)
	}
	for i := range items {
		_ = encode(i)
	}
	return tokens, nil
}

// cost is a window's weight in the queue.
func (m *local) cost(tokens int) int { return (tokens + 2) * m.Width }

// reader runs one of the network's methods, on windows of at most limit tokens if that is not 0.
func (m *local) reader(apply func(ids, typeIDs []int32) ([]float32, error), limit int) reader {
	size := m.MaxTokens
	if limit > 0 {
		size = min(size, max(limit, minWindow))
	}
	return func(ctx context.Context, items []Pair, paired bool) ([][]reading, error) {
		if err := m.pool.admit(ctx); err != nil {
			return nil, err
		}
		defer m.pool.leave()
		tokens, err := m.tokenize(ctx, items, paired)
		if err != nil {
			return nil, err
		}
		_, specials, pairSpecials := m.tokenizer.Specials()
		if paired {
			specials = pairSpecials
		}
		results := make([][]reading, len(items))
		var windows []*reading
		var costs []int
		for i, item := range items {
			results[i] = plan(item, tokens[i][0], tokens[i][1], size-specials)
			for k, r := range results[i] {
				windows, costs = append(windows, &results[i][k]), append(costs, m.cost(len(r.first.tokens)+len(r.second.tokens)))
			}
		}
		return results, m.pool.run(ctx, costs, func(i int) (err error) {
			r := windows[i]
			r.values, err = apply(m.tokenizer.Wrap(r.first.tokens, r.second.tokens))
			return err
		})
	}
}

// tokenTask makes one result for each token of a text.
type tokenTask[Row, Result any] struct {
	// rows runs the network on a window, and returns a row for each of its tokens.
	rows   func(window []tokenizer.Token) ([]Row, error)
	result func(tokenizer.Token, Row) (Result, error)
	// causal networks see only leftwards. Others do best on a token far from both ends of a window.
	causal    bool
	maxTokens int // 0 is any number
}

func (t tokenTask[Row, Result]) run(ctx context.Context, m *local, text string) ([]Result, error) {
	if err := m.pool.admit(ctx); err != nil {
		return nil, err
	}
	defer m.pool.leave()
	encoded, err := m.tokenize(ctx, []Pair{{First: text}}, false)
	if err != nil || len(encoded[0][0]) == 0 {
		return nil, err
	}
	tokens := encoded[0][0]
	if t.maxTokens > 0 && len(tokens) > t.maxTokens {
		return nil, tooLong(len(tokens), t.maxTokens, "tokens")
	}
	_, specials, _ := m.tokenizer.Specials()
	windows := stretches(tokens, len(text), m.MaxTokens-max(specials, 1))

	// Window i answers for the tokens from borders[i] to borders[i+1].
	borders, costs := make([]int, len(windows)+1), make([]int, len(windows))
	for i, window := range windows {
		borders[i+1], costs[i] = window.end(), m.cost(len(window.tokens))
		if i > 0 && !t.causal {
			borders[i] = (window.first + borders[i]) / 2
		}
	}
	results := make([]Result, len(tokens))
	err = m.pool.run(ctx, costs, func(i int) error {
		rows, err := t.rows(windows[i].tokens)
		for at := borders[i]; at < borders[i+1] && err == nil; at++ {
			results[at], err = t.result(tokens[at], rows[at-windows[i].first])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// textRows adapts a method that also gives rows for the special tokens.
func (m *local) textRows(apply func(ids, typeIDs []int32) ([][]float32, error)) func([]tokenizer.Token) ([][]float32, error) {
	before, _, _ := m.tokenizer.Specials()
	return func(window []tokenizer.Token) ([][]float32, error) {
		rows, err := apply(m.tokenizer.Wrap(window, nil))
		if err != nil {
			return nil, err
		}
		return rows[before:], nil
	}
}

func rangeOf(token tokenizer.Token) text.Range { return text.Range{Start: token.Start, End: token.End} }

type tokenEmbedder struct {
	embedder
	model *local
}

func (e tokenEmbedder) EmbedTokens(ctx context.Context, text string) ([]TokenVector, error) {
	return tokenTask[[]float32, TokenVector]{
		rows: e.model.textRows(e.model.network.Hidden),
		result: func(token tokenizer.Token, state []float32) (TokenVector, error) {
			return TokenVector{rangeOf(token), state}, normalize(state)
		},
		maxTokens: maxTokenVectors,
	}.run(ctx, e.model, text)
}

type scorer struct{ model *local }

func (s scorer) Score(ctx context.Context, text string) ([]TokenScore, error) {
	return tokenTask[float32, TokenScore]{
		rows: func(window []tokenizer.Token) ([]float32, error) {
			ids := slices.Clone(s.model.tokenizer.Begin())
			for _, token := range window {
				ids = append(ids, token.ID)
			}
			return s.model.network.LogProbs(ids)
		},
		result: func(token tokenizer.Token, logProb float32) (TokenScore, error) {
			return TokenScore{rangeOf(token), logProb}, nil
		},
		causal: true,
	}.run(ctx, s.model, text)
}
