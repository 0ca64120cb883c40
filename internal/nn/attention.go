package nn

import "github.com/handrail-llm/handrail/internal/nn/kernel"

// queryBand is the number of tokens whose scores are held at once. It keeps them in cache, and
// memory linear in the length of the input.
const queryBand = 48

// attention is multi-head self-attention.
type attention struct {
	query, keyValue *linear
	heads           int
	scale           float32
	causal          bool      // a token sees none that follow it
	relative        *relative // may be nil
}

// attend sets s.context to what the first rows of in gather from all of them.
func (a *attention) attend(s *scratch, in kernel.Matrix, rows int) {
	a.query.apply(s, &s.queries, in.RowRange(0, rows))
	a.keyValue.apply(s, &s.keyValues, in)
	s.context.Resize(rows, in.Cols)
	size := in.Cols / a.heads
	for head := range a.heads {
		from, to := head*size, (head+1)*size
		keys := s.keyValues.ColRange(from, to)
		s.keys.PackTransposed(keys)
		s.values.Pack(s.keyValues.ColRange(in.Cols+from, in.Cols+to))
		if a.relative != nil {
			a.relative.scoreKeys(s, head, keys, rows)
		}
		for first := 0; first < rows; first += queryBand {
			end := min(first+queryBand, rows)
			queries := s.queries.RowRange(first, end).ColRange(from, to)
			s.scores.Resize(queries.Rows, in.Rows)
			s.Mul(s.scores, queries, &s.keys, nil)
			if a.relative != nil {
				a.relative.addScores(s, head, queries, first)
			}
			a.weigh(s.scores, first)
			s.Mul(s.context.RowRange(first, end).ColRange(from, to), s.scores, &s.values, nil)
		}
	}
}

// weigh turns the scores of the tokens from first on into weights.
func (a *attention) weigh(scores kernel.Matrix, first int) {
	for i := range scores.Rows {
		row := scores.Row(i)
		if a.causal {
			clear(row[first+i+1:])
			row = row[:first+i+1]
		}
		kernel.Softmax(row, a.scale)
	}
}
