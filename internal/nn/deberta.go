package nn

import (
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
)

// The terms that DeBERTa may add to an attention score, by their names in a config.
const (
	contentToPosition = "c2p"
	positionToContent = "p2c"
)

// scoreTerms counts the products that are summed in an attention score.
func (c *config) scoreTerms() int {
	terms := 1
	for _, term := range []string{contentToPosition, positionToContent} {
		if slices.Contains(c.RelativeTerms, term) {
			terms++
		}
	}
	return terms
}

// span is the number of distances that are told apart in each direction.
func (c *config) span() int {
	switch {
	case !c.Relative:
		return 0
	case c.Buckets > 0:
		return c.Buckets
	}
	return c.MaxDistance
}

// distances embeds how far a query stands after a key.
type distances struct {
	vectors kernel.Matrix
	rows    []int32 // the row of vectors for each distance, from the greatest down
}

// distances returns nil unless attention is relative.
func (r *reader) distances(tokens int) *distances {
	if !r.Relative {
		return nil
	}
	span := r.span()
	d := &distances{vectors: r.table("encoder.rel_embeddings", 2*span, r.Width)}
	if slices.Contains(r.RelativeNorm, "layer_norm") {
		if n := r.norm("encoder.LayerNorm"); r.err == nil {
			n.apply(d.vectors)
		}
	}
	for distance := tokens - 1; distance > -tokens; distance-- {
		d.rows = append(d.rows, int32(min(max(span+r.bucket(distance), 0), 2*span-1)))
	}
	return d
}

// bucket keeps short distances, and puts long ones on a logarithmic scale.
func (c *config) bucket(distance int) int {
	exact := c.Buckets / 2
	switch {
	case distance < 0:
		return -c.bucket(-distance)
	case c.Buckets <= 0 || distance <= exact:
		return distance
	}
	// float32, as in PyTorch, so that the same distances fall on each side of a boundary.
	log := func(n int) float32 { return float32(math.Log(float64(float32(n) / float32(exact)))) }
	return exact + int(math.Ceil(float64(log(distance)/log(c.MaxDistance-1)*float32(exact-1))))
}

// relative is DeBERTa's disentangled attention. Besides the product of a query and a key, a score
// has the product of each with an embedding of the distance between them. Those embeddings do not
// depend on the input, so they are projected once, at load.
type relative struct {
	rows          []int32
	keys, queries []kernel.Weights // for each head; nil if that term is unused
}

func (r *reader) relative(prefix string, d *distances) *relative {
	project := func(term, shared, own string) []kernel.Weights {
		if !slices.Contains(r.RelativeTerms, term) {
			return nil
		}
		if r.SharedProjections {
			own = shared
		}
		projection := r.linear(Float32, r.Width, r.Width, prefix+own)
		if r.err != nil {
			return nil
		}
		var projected kernel.Matrix
		projection.apply(new(scratch), &projected, d.vectors)
		heads, size := make([]kernel.Weights, r.Heads), r.Width/r.Heads
		for h := range heads {
			heads[h].PackTransposed(projected.ColRange(h*size, (h+1)*size))
		}
		return heads
	}
	return &relative{
		rows:    d.rows,
		keys:    project(contentToPosition, r.family.key, "attention.self.pos_key_proj"),
		queries: project(positionToContent, r.family.query, "attention.self.pos_query_proj"),
	}
}

// rowsFor returns the embedding row for the distance from one query to each key.
func (r *relative) rowsFor(query, keys int) []int32 { return r.rows[len(r.rows)/2-query:][:keys] }

// score multiplies vectors by those embeddings that a range of queries can need. The columns of out
// are numbered like the embeddings, and the others are left unset.
func (r *relative) score(s *scratch, out *kernel.Matrix, vectors kernel.Matrix, embedded *kernel.Weights, first, end int) {
	tokens := s.keyValues.Rows
	from := int(r.rowsFor(first, tokens)[tokens-1]) / kernel.ColumnStep * kernel.ColumnStep
	to := int(r.rowsFor(end-1, tokens)[0])/kernel.ColumnStep*kernel.ColumnStep + kernel.ColumnStep
	out.Resize(vectors.Rows, embedded.Cols())
	s.MulFrom(out.ColRange(from, min(to, out.Cols)), vectors, embedded, from, nil)
}

// scoreKeys prepares a head's keys for addScores.
func (r *relative) scoreKeys(s *scratch, head int, keys kernel.Matrix, queries int) {
	if r.queries != nil {
		r.score(s, &s.byKey, keys, &r.queries[head], 0, queries)
	}
}

// addScores adds the distance terms to s.scores, whose rows are for the tokens from first on.
func (r *relative) addScores(s *scratch, head int, queries kernel.Matrix, first int) {
	if r.keys != nil {
		r.score(s, &s.byQuery, queries, &r.keys[head], first, first+queries.Rows)
	}
	for i := range queries.Rows {
		rows := r.rowsFor(first+i, s.scores.Cols)
		scores := s.scores.Row(i)[:len(rows)]
		if r.keys != nil {
			byQuery := s.byQuery.Row(i)
			for j, row := range rows {
				scores[j] += byQuery[row]
			}
		}
		if r.queries != nil {
			byKey, stride := s.byKey.Data, s.byKey.Stride
			for j, row := range rows {
				scores[j] += byKey[j*stride+int(row)]
			}
		}
	}
}

// convolution runs beside the first layer of the larger DeBERTa-v2 models.
type convolution struct {
	filter *linear
	size   int
	norm   *norm
}

func (r *reader) convolution() *convolution {
	weights := r.read(nil, "encoder.conv.conv.weight", r.Width, r.Width, r.ConvolutionSize)
	filter := r.pack(r.precision, weights, r.Width*r.ConvolutionSize, r.read(nil, "encoder.conv.conv.bias", r.Width))
	filter.activation = activations[r.ConvActivation]
	return &convolution{filter, r.ConvolutionSize, r.norm("encoder.conv.LayerNorm")}
}

// apply sets s.convolved from s.state, as a dense layer over each token's neighbourhood.
func (c *convolution) apply(s *scratch) {
	s.inner.Resize(s.state.Rows, s.state.Cols*c.size)
	clear(s.inner.Data)
	for i := range s.state.Rows {
		window := s.inner.Row(i)
		for tap := range c.size {
			if neighbour := i + tap - c.size/2; neighbour >= 0 && neighbour < s.state.Rows {
				for j, v := range s.state.Row(neighbour) {
					window[j*c.size+tap] = v
				}
			}
		}
	}
	c.filter.apply(s, &s.convolved, s.inner)
}
