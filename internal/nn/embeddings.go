package nn

import (
	"fmt"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
	"github.com/handrail-llm/handrail/internal/nn/safetensors"
)

// embeddings turn token ids into the first layer's input.
type embeddings struct {
	// words stays on disk: it is most of a small model, and a text needs few of its rows.
	words            *safetensors.Tensor
	positions, types kernel.Matrix // either may have no rows
	padding          int           // the token that takes no position, or -1
	projection       *linear       // nil unless embeddings are narrower than layers
	norm             *norm         // nil in a decoder
}

func (r *reader) embeddings() *embeddings {
	e := &embeddings{words: r.tensor(r.family.words+".weight", r.Vocabulary, r.EmbeddingWidth), padding: -1}
	if r.AbsolutePositions {
		e.positions = r.table(r.family.positions, r.Positions, r.EmbeddingWidth)
	}
	if r.family.paddedPositions {
		e.padding = r.Padding
	}
	if r.Types > 0 {
		e.types = r.table("embeddings.token_type_embeddings", r.Types, r.EmbeddingWidth)
	}
	if r.EmbeddingWidth != r.Width {
		e.projection = r.pack(Float32, r.table("embeddings.embed_proj", r.Width, r.EmbeddingWidth).Data, r.EmbeddingWidth, nil)
	}
	if !r.family.decoder {
		e.norm = r.norm(r.family.norm)
	}
	return e
}

// apply sets s.state.
func (e *embeddings) apply(s *scratch, ids, typeIDs []int32) error {
	vocabulary, width := e.words.Shape[0], e.words.Shape[1]
	s.state.Resize(len(ids), width)
	next := e.padding + 1
	for i, id := range ids {
		if id < 0 || int(id) >= vocabulary {
			return fmt.Errorf("token %d is outside the model's vocabulary of %d; use the model's own tokenizer", id, vocabulary)
		}
		row := s.state.Row(i)
		if err := e.words.Read(row, int(id)*width); err != nil {
			return err
		}
		if e.types.Rows > 0 {
			kind := 0
			// A model with one type, such as RoBERTa, tells a pair's texts apart by separators alone.
			if typeIDs != nil && e.types.Rows > 1 {
				kind = int(typeIDs[i])
			}
			if kind < 0 || kind >= e.types.Rows {
				return fmt.Errorf("token type %d is outside the model's %d types", kind, e.types.Rows)
			}
			kernel.Add(row, e.types.Row(kind))
		}
		if int(id) == e.padding {
			kernel.Add(row, e.positions.Row(e.padding))
		} else if e.positions.Rows > 0 {
			kernel.Add(row, e.positions.Row(next))
			next++
		}
	}
	if e.projection != nil {
		e.projection.apply(s, &s.step, s.state)
		s.state, s.step = s.step, s.state
	}
	if e.norm != nil {
		e.norm.apply(s.state)
	}
	return nil
}
