// Package nn runs Hugging Face transformer checkpoints on a CPU, from token ids to numbers.
//
// [Load] reads a folder that holds config.json and safetensors weights of a BERT, RoBERTa,
// XLM-RoBERTa, DistilBERT, DeBERTa-v2/v3 or GPT-2 model. [Network.Info] says which head it has, and
// so which method applies: [Network.SequenceLogits], [Network.TokenLogits] or [Network.LogProbs].
// Every network also offers [Network.Hidden] and [Network.Embed].
//
// A call reads one unpadded sequence, special tokens included, on the calling goroutine. Calls may
// run at once: run requests in parallel, not layers. Text, windows and queues belong to package models.
package nn

// Precision is the number format of a network's dense layers.
type Precision string

const (
	// Fastest is the default: Int8 on a CPU where that is faster, and Float32 elsewhere.
	Fastest Precision = ""
	// Float32 agrees with transformers to 1e-3.
	Float32 Precision = "float32"
	// Int8 keeps the layers in a quarter of the memory, and moves hidden states by a few percent.
	Int8 Precision = "int8"
)

// Options say how to load a checkpoint. The zero value is the default.
type Options struct {
	Precision Precision
}

// Head is the task that a checkpoint's last layers were trained for.
type Head string

const (
	// EmbeddingHead is a bare encoder, which gives only vectors.
	EmbeddingHead Head = "embedding"
	// SequenceHead labels a text or a pair of texts; see [Network.SequenceLogits].
	SequenceHead Head = "sequence classification"
	// TokenHead labels each token; see [Network.TokenLogits].
	TokenHead Head = "token classification"
	// LanguageHead predicts the next token; see [Network.LogProbs].
	LanguageHead Head = "language modelling"
)

// Problem says how a classifier's logits become probabilities.
type Problem string

const (
	// Softmax is for labels that exclude each other.
	Softmax Problem = "softmax"
	// Sigmoid is for labels that stand alone, and for a single logit such as a reranker's.
	Sigmoid Problem = "sigmoid"
)

// Info describes a loaded network.
type Info struct {
	Architecture string    // config.json's model_type, such as "bert"
	Head         Head      // decides which methods apply
	Labels       []string  // a classifier's labels, in the order of its logits; read only
	Problem      Problem   // empty unless the network is a classifier
	Width        int       // length of a hidden state or an embedding
	MaxTokens    int       // longest input, special tokens included; honours max_seq_length
	Normalized   bool      // Embed returns unit vectors
	Precision    Precision // Float32 or Int8
}

// OptionalFiles lists the files that [Load] reads when a checkpoint has them. It always needs
// config.json, and either model.safetensors or model.safetensors.index.json with its shards.
func OptionalFiles() []string {
	return []string{modulesFile, sentenceFile, "1_Pooling/config.json"}
}
