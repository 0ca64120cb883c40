package models

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
)

// role is what Text Embeddings Inference calls a kind of model.
type role string

const (
	embedding   role = "embedding"
	classifying role = "classifier"
	reranking   role = "reranker"
)

// describe reads a Text Embeddings Inference server's limits and labels.
func (s *server) describe(ctx context.Context, wanted role) error {
	var info struct {
		Roles map[role]struct {
			Labels map[int]string `json:"id2label"`
		} `json:"model_type"`
		MaxTokens int `json:"max_input_length"`
		MaxBatch  int `json:"max_client_batch_size"`
	}
	if err := s.call(ctx, "info", nil, &info); err != nil {
		return err
	} else if len(info.Roles) != 1 || info.MaxTokens <= 0 {
		return s.badReply("/info does not describe a model; check endpoint and api")
	}
	for offered, model := range info.Roles {
		// The server calls a classifier with one label a reranker.
		if offered != wanted && (offered != reranking || wanted != classifying) {
			return check.ParamErrorf("endpoint", "the model at %s is of type %q, and this needs type %q", s.base.Host, offered, wanted)
		}
		for _, id := range slices.Sorted(maps.Keys(model.Labels)) {
			s.labels = append(s.labels, model.Labels[id])
		}
	}
	if wanted == classifying && len(s.labels) == 0 {
		return s.badReply("/info lists no labels")
	}
	s.window, s.batch = min(info.MaxTokens, maxRemoteWindow), min(cmp.Or(max(info.MaxBatch, 0), maxBatch), maxBatch)
	return nil
}

func (s *server) embed(ctx context.Context, inputs []Pair, _ bool) (vectors [][]float32, err error) {
	texts := make([]string, len(inputs))
	for i, input := range inputs {
		texts[i] = input.First
	}
	if s.API != OpenAI {
		err = s.call(ctx, "embed", map[string]any{"inputs": texts, "truncate": false}, &vectors)
		return vectors, err
	}
	var reply struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
	}
	if err := s.call(ctx, "embeddings", map[string]any{"model": s.Model, "input": texts, "encoding_format": "float"}, &reply); err != nil {
		return nil, err
	}
	vectors = make([][]float32, len(reply.Data))
	for _, item := range reply.Data {
		if 0 <= item.Index && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	return vectors, nil
}

// predict asks for logits, since the server would apply a softmax even to labels that stand alone.
func (s *server) predict(ctx context.Context, inputs []Pair, paired bool) ([][]float32, error) {
	batch := make([][]string, len(inputs)) // always nested: a flat list of two is one pair
	for i, input := range inputs {
		if batch[i] = []string{input.First}; paired {
			batch[i] = append(batch[i], input.Second)
		}
	}
	type prediction struct {
		Label string
		Score *float32
	}
	var reply [][]prediction
	if err := s.call(ctx, "predict", map[string]any{"inputs": batch, "truncate": false, "raw_scores": true}, &reply); err != nil {
		return nil, err
	}
	rows := make([][]float32, len(reply))
	for i, predictions := range reply {
		scores := make(map[string]*float32, len(predictions))
		for _, p := range predictions {
			scores[p.Label] = p.Score
		}
		for _, label := range s.labels {
			if scores[label] == nil {
				return nil, s.badReply("it does not score each of " + strings.Join(s.labels, ", "))
			}
			rows[i] = append(rows[i], *scores[label])
		}
	}
	return rows, nil
}

// rerank makes a request for each distinct query. There are several only if the query is long.
func (s *server) rerank(ctx context.Context, inputs []Pair, _ bool) ([][]float32, error) {
	places := map[string][]int{}
	for i, input := range inputs {
		places[input.First] = append(places[input.First], i)
	}
	rows := make([][]float32, len(inputs))
	for query, indexes := range places {
		texts := make([]string, len(indexes))
		for k, i := range indexes {
			texts[k] = inputs[i].Second
		}
		var reply []struct {
			Index int
			Score *float32
		}
		if err := s.call(ctx, "rerank", map[string]any{"query": query, "texts": texts, "truncate": false, "raw_scores": true}, &reply); err != nil {
			return nil, err
		}
		for _, rank := range reply {
			if 0 <= rank.Index && rank.Index < len(indexes) && rank.Score != nil {
				rows[indexes[rank.Index]] = []float32{*rank.Score}
			}
		}
	}
	return rows, nil
}
