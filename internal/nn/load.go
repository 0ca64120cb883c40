package nn

import (
	"errors"
	"fmt"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
	"github.com/handrail-llm/handrail/internal/nn/safetensors"
)

// Load reads the checkpoint in dir.
func Load(dir string, opts Options) (*Network, error) {
	n, err := load(dir, opts.Precision)
	if err != nil {
		return nil, fmt.Errorf("model in %s: %w", dir, err)
	}
	return n, nil
}

// Supported returns the error that [Load] would give for dir's config.json, which is all that it reads.
// So a model can be refused before its weights are downloaded.
func Supported(dir string) error {
	_, err := readConfig(dir)
	return err
}

func load(dir string, precision Precision) (*Network, error) {
	switch {
	case precision == Fastest && kernel.FastInt8():
		precision = Int8
	case precision == Fastest:
		precision = Float32
	case precision != Float32 && precision != Int8:
		return nil, fmt.Errorf("unknown precision %q; use %s or %s", precision, Float32, Int8)
	}
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	pooling, err := readPooling(dir)
	if err != nil {
		return nil, err
	}
	checkpoint, err := safetensors.Open(dir)
	if err != nil {
		return nil, err
	}
	n := &Network{checkpoint: checkpoint, pooling: pooling, info: Info{
		Architecture: c.ModelType, Head: c.head, Width: c.Width, MaxTokens: min(c.Positions, maxTokens),
		Normalized: pooling.normalize, Precision: precision,
	}}
	if c.family.paddedPositions {
		n.info.MaxTokens = min(c.Positions-c.Padding-1, maxTokens)
	}
	if pooling.maxTokens > 0 {
		n.info.MaxTokens = min(n.info.MaxTokens, pooling.maxTokens)
	}
	r := &reader{config: c, checkpoint: checkpoint, precision: precision}
	r.body(n)
	r.readHead(n)
	if r.err != nil {
		checkpoint.Close()
		return nil, r.err
	}
	return n, nil
}

func (r *reader) body(n *Network) {
	n.embeddings = r.embeddings()
	distances := r.distances(n.info.MaxTokens)
	for i := 0; i < r.Layers && r.err == nil; i++ {
		n.layers = append(n.layers, r.layer(i, distances))
	}
	if r.ConvolutionSize > 0 {
		n.convolution = r.convolution()
	}
	if r.family.decoder {
		n.lastNorm = r.norm(r.family.norm)
	}
}

// readHead keeps heads in float32. A classifier costs almost nothing, and in int8 GPT-2's head would
// add three times the error of all the layers before it.
func (r *reader) readHead(n *Network) {
	switch n.info.Head {
	case EmbeddingHead:
		return
	case LanguageHead:
		n.output = r.vocabularyHead()
		return
	case SequenceHead:
		n.pooler = r.linear(Float32, r.Width, r.Width, r.family.pooler)
		n.pooler.activation = r.family.poolerActivation
		if r.PoolerActivation != "" {
			n.pooler.activation = activations[r.PoolerActivation]
		}
		n.info.Problem = r.problem()
	case TokenHead:
		r.family.classifier, n.info.Problem = "classifier", Softmax
	}
	if r.LabelCount == 0 && r.err == nil {
		r.err = errors.New("config.json: the classifier has no labels")
	}
	n.output = r.linear(Float32, r.Width, r.LabelCount, r.family.classifier)
	if r.err == nil {
		n.info.Labels, r.err = r.labels()
	}
}

func (r *reader) vocabularyHead() *linear {
	name := r.family.words
	if !r.TiedWords {
		name = "lm_head"
	}
	return r.pack(Float32, r.table(name, r.Vocabulary, r.Width).Data, r.Width, nil)
}
