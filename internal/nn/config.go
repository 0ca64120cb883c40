package nn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/nn/safetensors"
)

// These limits bound a call's working memory. A size must also match a tensor before anything is allocated.
const (
	maxRows        = 1 << 22 // of an embedding table
	maxWidth       = 1 << 16
	maxLayers      = 1 << 10
	maxConvolution = 15
	// maxTokens bounds an input, whatever a config allows, since attention is quadratic.
	maxTokens = 8192
)

// config is config.json, with transformers' defaults.
type config struct {
	ModelType     string         `json:"model_type"`
	Architectures []string       `json:"architectures"`
	Labels        map[int]string `json:"id2label"`
	LabelCount    int            `json:"num_labels"`
	ProblemType   string         `json:"problem_type"`

	Vocabulary   int     `json:"vocab_size"`
	Width        int     `json:"hidden_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Inner        int     `json:"intermediate_size"`
	Positions    int     `json:"max_position_embeddings"`
	Types        int     `json:"type_vocab_size"`
	Padding      int     `json:"pad_token_id"`
	Activation   string  `json:"hidden_act"`
	Epsilon      float32 `json:"layer_norm_eps"`
	PositionType string  `json:"position_embedding_type"`
	IsDecoder    bool    `json:"is_decoder"`

	debertaConfig
	distilBERTConfig
	gpt2Config

	family family
	head   Head
}

type debertaConfig struct {
	EmbeddingWidth    int     `json:"embedding_size"`
	AbsolutePositions bool    `json:"position_biased_input"`
	Relative          bool    `json:"relative_attention"`
	RelativeTerms     termSet `json:"pos_att_type"`
	RelativeNorm      termSet `json:"norm_rel_ebd"`
	MaxDistance       int     `json:"max_relative_positions"`
	Buckets           int     `json:"position_buckets"`
	SharedProjections bool    `json:"share_att_key"`
	ConvolutionSize   int     `json:"conv_kernel_size"`
	ConvActivation    string  `json:"conv_act"`
	PoolerActivation  string  `json:"pooler_hidden_act"`
}

type distilBERTConfig struct {
	DistilWidth      int    `json:"dim"`
	DistilLayers     int    `json:"n_layers"`
	DistilHeads      int    `json:"n_heads"`
	DistilInner      int    `json:"hidden_dim"`
	DistilActivation string `json:"activation"`
}

type gpt2Config struct {
	GPTWidth      int     `json:"n_embd"`
	GPTLayers     int     `json:"n_layer"`
	GPTHeads      int     `json:"n_head"`
	GPTInner      int     `json:"n_inner"`
	GPTPositions  int     `json:"n_positions"`
	GPTActivation string  `json:"activation_function"`
	GPTEpsilon    float32 `json:"layer_norm_epsilon"`
	ScaleByWidth  bool    `json:"scale_attn_weights"`
	ScaleByLayer  bool    `json:"scale_attn_by_inverse_layer_idx"`
	TiedWords     bool    `json:"tie_word_embeddings"`
}

// A termSet is written as a list, or as one string with bars between its terms.
type termSet []string

func (t *termSet) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = strings.Split(strings.ToLower(strings.ReplaceAll(joined, " ", "")), "|")
	return nil
}

func readConfig(dir string) (*config, error) {
	path := filepath.Join(dir, "config.json")
	// The type comes first, since other architectures give other meanings to the same keys.
	var kind struct {
		ModelType string `json:"model_type"`
	}
	if err := safetensors.ReadJSON(path, &kind); err != nil {
		return nil, err
	}
	f, ok := families[kind.ModelType]
	if !ok {
		return nil, fmt.Errorf("config.json: the architecture (model_type) %q is not supported; use a model of type %s", kind.ModelType, names(families))
	}
	c := &config{
		family: f, Epsilon: f.epsilon, Types: f.types, LabelCount: 2, Positions: 512, Padding: 1, Activation: "gelu",
		debertaConfig: debertaConfig{AbsolutePositions: true, ConvActivation: "tanh"},
		gpt2Config:    gpt2Config{GPTPositions: 1024, GPTActivation: "gelu_new", ScaleByWidth: true, TiedWords: true},
	}
	if err := safetensors.ReadJSON(path, c); err != nil {
		return nil, err
	}
	c.unify()
	var err error
	if c.head, err = c.findHead(); err == nil {
		err = c.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("config.json: %w", err)
	}
	return c, nil
}

// unify gives each setting BERT's name, and drops those that transformers ignores for this family.
func (c *config) unify() {
	switch {
	case c.family.decoder:
		c.Width, c.Layers, c.Heads = cmp.Or(c.GPTWidth, c.Width), cmp.Or(c.GPTLayers, c.Layers), cmp.Or(c.GPTHeads, c.Heads)
		c.Inner, c.Positions, c.Types = cmp.Or(c.GPTInner, 4*c.Width), c.GPTPositions, 0
		c.Activation, c.Epsilon = c.GPTActivation, cmp.Or(c.GPTEpsilon, c.family.epsilon)
	case c.ModelType == "distilbert":
		c.Width, c.Layers, c.Heads = cmp.Or(c.DistilWidth, c.Width), cmp.Or(c.DistilLayers, c.Layers), cmp.Or(c.DistilHeads, c.Heads)
		c.Inner, c.Types = c.DistilInner, 0
		c.Activation, c.Epsilon = cmp.Or(c.DistilActivation, "gelu"), c.family.epsilon
	}
	if !c.family.decoder {
		c.gpt2Config = gpt2Config{ScaleByWidth: true}
	}
	if !c.family.disentangled {
		c.debertaConfig = debertaConfig{AbsolutePositions: true}
	}
	c.EmbeddingWidth = cmp.Or(c.EmbeddingWidth, c.Width)
	if c.MaxDistance < 1 {
		c.MaxDistance = c.Positions
	}
	if len(c.Labels) > 0 {
		c.LabelCount = len(c.Labels)
	}
}

func (c *config) validate() error {
	for _, size := range []struct {
		name               string
		value, least, most int
	}{
		{"vocabulary size", c.Vocabulary, 1, maxRows},
		{"hidden size", c.Width, 1, maxWidth},
		{"number of layers", c.Layers, 1, maxLayers},
		{"number of attention heads", c.Heads, 1, maxWidth},
		{"intermediate size", c.Inner, 1, maxWidth},
		{"number of positions", c.Positions, 1, maxRows},
		{"number of token types", c.Types, 0, maxRows},
		{"embedding size", c.EmbeddingWidth, 1, maxWidth},
		{"number of labels", c.LabelCount, 0, maxWidth},
		{"convolution size", c.ConvolutionSize, 0, maxConvolution},
		{"greatest relative distance", c.MaxDistance, 1, maxRows},
		{"span of relative positions", c.span(), 0, maxTokens},
	} {
		if size.value < size.least || size.value > size.most {
			return fmt.Errorf("the %s is %d; it must be from %d to %d", size.name, size.value, size.least, size.most)
		}
	}
	for _, name := range []string{c.Activation, c.ConvActivation, c.PoolerActivation} {
		if activations[name] == nil && (name != "" || name == c.Activation) {
			return fmt.Errorf("the activation %q is not supported; use a model with %s", name, names(activations))
		}
	}
	switch {
	case c.Width%c.Heads != 0:
		return fmt.Errorf("%d attention heads do not divide the hidden size, %d", c.Heads, c.Width)
	case c.Epsilon <= 0:
		return fmt.Errorf("the layer norm's epsilon is %g; it must be positive", c.Epsilon)
	case c.family.paddedPositions && (c.Padding < 0 || c.Padding >= c.Positions-1):
		return fmt.Errorf("pad_token_id %d leaves none of the %d positions", c.Padding, c.Positions)
	case c.ConvolutionSize > 0 && (c.ConvolutionSize%2 == 0 || c.ConvActivation == ""):
		return errors.New("a convolution needs an odd conv_kernel_size and a conv_act")
	case c.Buckets == 1 || c.Buckets > 1 && c.MaxDistance-1 <= c.Buckets/2:
		return fmt.Errorf("%d position buckets do not suit distances up to %d", c.Buckets, c.MaxDistance)
	case c.PositionType != "" && c.PositionType != "absolute" && !c.family.disentangled:
		return fmt.Errorf("position_embedding_type %q is not supported; use a model with absolute positions", c.PositionType)
	case c.IsDecoder && !c.family.decoder:
		return fmt.Errorf("%s as a decoder is not supported; use a gpt2 model", c.ModelType)
	}
	return nil
}

// findHead tells the task from the name of the class that saved the checkpoint.
func (c *config) findHead() (Head, error) {
	class := "Model"
	if len(c.Architectures) > 0 {
		class = c.Architectures[0]
	}
	is := func(suffix string) bool { return strings.HasSuffix(class, suffix) }
	switch {
	case c.family.decoder && is("Model"):
		return LanguageHead, nil
	case c.family.decoder:
		return "", fmt.Errorf("the architecture %q is not supported; use a GPT2LMHeadModel", class)
	case is("ForSequenceClassification"):
		return SequenceHead, nil
	case is("ForTokenClassification"):
		return TokenHead, nil
	case is("Model"), is("ForMaskedLM"), is("ForPreTraining"):
		return EmbeddingHead, nil
	}
	return "", fmt.Errorf("the architecture %q is not supported; use a bare encoder, or one for sequence or token classification", class)
}

func (c *config) labels() ([]string, error) {
	labels := make([]string, c.LabelCount)
	for i := range labels {
		label, ok := c.Labels[i]
		if len(c.Labels) == 0 {
			label = fmt.Sprint("LABEL_", i)
		} else if !ok {
			return nil, fmt.Errorf("config.json: id2label has no label %d", i)
		}
		labels[i] = label
	}
	return labels, nil
}

func (c *config) problem() Problem {
	if c.LabelCount == 1 || c.ProblemType == "multi_label_classification" || c.ProblemType == "regression" {
		return Sigmoid
	}
	return Softmax
}

func names[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}
