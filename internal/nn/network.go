package nn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
	"github.com/handrail-llm/handrail/internal/nn/safetensors"
)

// Network is a loaded checkpoint. It is safe for concurrent use.
// In its methods typeIDs may be nil, which means all zero, and results belong to the caller.
type Network struct {
	info       Info
	checkpoint *safetensors.Checkpoint
	pooling    pooling

	embeddings  *embeddings
	layers      []*layer
	convolution *convolution // may be nil
	lastNorm    *norm        // nil in an encoder
	pooler      *linear      // nil but in a sequence head
	output      *linear      // gives logits; nil in a bare encoder
}

// All networks share working memory, so it grows with the calls in flight and not with the models.
var scratches = sync.Pool{New: func() any { return new(scratch) }}

// A NaN compares as below every threshold, so a guard would let the text pass.
var errNotFinite = errors.New("the model's output is infinite or NaN; its weights are damaged, so download them again")

// Info describes the network.
func (n *Network) Info() Info { return n.info }

// Close releases the weights file, from which token embeddings are read on demand. Later calls fail.
func (n *Network) Close() error { return n.checkpoint.Close() }

// Hidden returns the last layer's state for each token.
func (n *Network) Hidden(ids, typeIDs []int32) ([][]float32, error) {
	states, err := n.run(n.info.Head, ids, typeIDs, len(ids), func(s *scratch) []float32 { return flatten(s.state) })
	return slices.Collect(slices.Chunk(states, n.info.Width)), err
}

// Embed returns one vector, pooled as the sentence-transformers files say, or else by the mean.
func (n *Network) Embed(ids, typeIDs []int32) ([]float32, error) {
	rows := len(ids)
	if n.pooling.mode == "cls" {
		rows = 1
	}
	return n.run(n.info.Head, ids, typeIDs, rows, func(s *scratch) []float32 { return n.pooling.apply(s.state) })
}

// SequenceLogits returns a logit for each label.
func (n *Network) SequenceLogits(ids, typeIDs []int32) ([]float32, error) {
	return n.run(SequenceHead, ids, typeIDs, 1, func(s *scratch) []float32 {
		n.pooler.apply(s, &s.step, s.state)
		n.output.apply(s, &s.inner, s.step)
		return flatten(s.inner)
	})
}

// TokenLogits returns, for each token, a logit for each label.
func (n *Network) TokenLogits(ids, typeIDs []int32) ([][]float32, error) {
	logits, err := n.run(TokenHead, ids, typeIDs, len(ids), func(s *scratch) []float32 {
		n.output.apply(s, &s.inner, s.state)
		return flatten(s.inner)
	})
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(logits, len(n.info.Labels))), nil
}

// LogProbs returns len(ids)-1 natural logarithms: entry i is that of ids[i+1], given those before it.
func (n *Network) LogProbs(ids []int32) ([]float32, error) {
	return n.run(LanguageHead, ids, nil, len(ids), func(s *scratch) []float32 { return n.logProbs(s, ids[1:]) })
}

// run passes the input through the layers, the last for its first rows only, and returns what finish
// makes of s.state.
func (n *Network) run(head Head, ids, typeIDs []int32, rows int, finish func(s *scratch) []float32) ([]float32, error) {
	switch {
	case head != n.info.Head:
		return nil, fmt.Errorf("this needs a model for %s, and was given one for %s", head, n.info.Head)
	case len(ids) == 0 || len(ids) > n.info.MaxTokens:
		return nil, fmt.Errorf("the input has %d tokens, and the model takes from 1 to %d", len(ids), n.info.MaxTokens)
	case typeIDs != nil && len(typeIDs) != len(ids):
		return nil, fmt.Errorf("the input has %d tokens but %d token types", len(ids), len(typeIDs))
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if err := n.embeddings.apply(s, ids, typeIDs); err != nil {
		return nil, err
	}
	if n.convolution != nil {
		n.convolution.apply(s)
	}
	for i, l := range n.layers {
		if i == len(n.layers)-1 {
			l.apply(s, rows)
		} else {
			l.apply(s, len(ids))
		}
		if i == 0 && n.convolution != nil {
			addRows(s.state, s.convolved)
			n.convolution.norm.apply(s.state)
		}
	}
	if n.lastNorm != nil {
		n.lastNorm.apply(s.state)
	}
	// Rounding to integers would hide a NaN from the check on the result.
	for i := range rows {
		if !safetensors.Finite(s.state.Row(i)) {
			return nil, errNotFinite
		}
	}
	result := finish(s)
	if !safetensors.Finite(result) {
		return nil, errNotFinite
	}
	return result, nil
}

// logProbs scores next[i] after row i of s.state. It takes the vocabulary a slice at a time, since all
// the logits of a full window would fill 200 MB.
func (n *Network) logProbs(s *scratch, next []int32) []float32 {
	const slice = 64 * kernel.ColumnStep
	logProbs := make([]float32, len(next))
	if len(next) == 0 {
		return logProbs
	}
	vocabulary := n.output.weights.Cols()
	totals := &s.scores // a log-sum-exp for each token and slice
	totals.Resize(len(next), (vocabulary+slice-1)/slice)
	for part := range totals.Cols {
		first := part * slice
		s.inner.Resize(len(next), min(slice, vocabulary-first))
		s.MulFrom(s.inner, s.state.RowRange(0, len(next)), &n.output.weights, first, nil)
		for i, id := range next {
			logits := s.inner.Row(i)
			if int(id)/slice == part {
				logProbs[i] = logits[int(id)-first]
			}
			totals.Row(i)[part] = kernel.LogSumExp(logits)
		}
	}
	for i := range logProbs {
		logProbs[i] -= kernel.LogSumExp(totals.Row(i))
	}
	return logProbs
}

func flatten(m kernel.Matrix) []float32 {
	flat := make([]float32, 0, m.Rows*m.Cols)
	for i := range m.Rows {
		flat = append(flat, m.Row(i)...)
	}
	return flat
}

// Probabilities turns one row of logits into probabilities.
func (p Problem) Probabilities(logits []float32) []float32 {
	probabilities := slices.Clone(logits)
	if p == Softmax {
		kernel.Softmax(probabilities, 1)
		return probabilities
	}
	for i, logit := range logits {
		probabilities[i] = float32(1 / (1 + math.Exp(-float64(logit))))
	}
	return probabilities
}
