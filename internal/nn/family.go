package nn

import "github.com/handrail-llm/handrail/internal/nn/kernel"

// A family is what the checkpoints of one architecture share: their tensors' names and their defaults.
type family struct {
	prefix  string  // begins the base model's names in a checkpoint that has a head
	epsilon float32 // the default for layer normalisation
	types   int     // the default number of token types

	words, positions string
	// norm follows the embeddings or, in a decoder, the last layer.
	norm string

	layer                    string // a format for the beginning of each name below
	query, key, value, mix   string
	attentionNorm            string
	expand, contract, ffNorm string

	// A sequence head is pooler, poolerActivation and classifier.
	pooler, classifier string
	poolerActivation   activation

	// decoder is GPT-2's layout: causal attention, normalisation before each step and not after,
	// transposed weights, and one tensor for query, key and value.
	decoder bool
	// paddedPositions is RoBERTa's numbering, which starts after the padding token's id.
	paddedPositions bool
	// disentangled is DeBERTa's attention; see [relative].
	disentangled bool
}

var bert = family{
	prefix: "bert.", epsilon: 1e-12, types: 2,
	words: "embeddings.word_embeddings", positions: "embeddings.position_embeddings", norm: "embeddings.LayerNorm",
	layer: "encoder.layer.%d.",
	query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
	mix: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
	expand: "intermediate.dense", contract: "output.dense", ffNorm: "output.LayerNorm",
	pooler: "pooler.dense", poolerActivation: kernel.Tanh, classifier: "classifier",
}

func (f family) with(change func(*family)) family {
	change(&f)
	return f
}

var roberta = bert.with(func(f *family) {
	f.prefix, f.paddedPositions = "roberta.", true
	f.pooler, f.classifier = "classifier.dense", "classifier.out_proj"
})

// families is keyed by config.json's model_type.
var families = map[string]family{
	"bert":        bert,
	"roberta":     roberta,
	"xlm-roberta": roberta,
	"camembert":   roberta,
	"distilbert": bert.with(func(f *family) {
		f.prefix, f.types, f.layer = "distilbert.", 0, "transformer.layer.%d."
		f.query, f.key, f.value, f.mix = "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"
		f.attentionNorm, f.expand, f.contract, f.ffNorm = "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"
		f.pooler, f.poolerActivation = "pre_classifier", kernel.ReLU
	}),
	// DeBERTa-v3 has this model_type too.
	"deberta-v2": bert.with(func(f *family) {
		f.prefix, f.epsilon, f.types, f.disentangled = "deberta.", 1e-7, 0, true
		f.query, f.key, f.value = "attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj"
		f.poolerActivation = kernel.GELU
	}),
	"gpt2": {
		prefix: "transformer.", epsilon: 1e-5, decoder: true,
		words: "wte", positions: "wpe", norm: "ln_f",
		layer: "h.%d.", query: "attn.c_attn", mix: "attn.c_proj", attentionNorm: "ln_1",
		expand: "mlp.c_fc", contract: "mlp.c_proj", ffNorm: "ln_2",
	},
}

// An activation changes each number of a row in place.
type activation func([]float32)

var activations = map[string]activation{
	"gelu":              kernel.GELU,
	"gelu_python":       kernel.GELU,
	"gelu_new":          kernel.GELUTanh,
	"gelu_fast":         kernel.GELUTanh,
	"gelu_pytorch_tanh": kernel.GELUTanh,
	"relu":              kernel.ReLU,
	"tanh":              kernel.Tanh,
}
