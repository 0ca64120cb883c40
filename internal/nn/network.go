package nn

import "errors"

const (
	modulesFile  = "modules.json"
	sentenceFile = "sentence_bert_config.json"
)

// Network is a loaded checkpoint. It is safe for concurrent use.
// In its methods typeIDs may be nil, which means all zero, and results belong to the caller.
type Network struct{ info Info }

// Load reads the checkpoint in dir.
func Load(dir string, opts Options) (*Network, error) { return nil, errors.ErrUnsupported }

// Info describes the network.
func (n *Network) Info() Info { return n.info }

// Close releases the weights file, from which token embeddings are read on demand.
func (n *Network) Close() error { return errors.ErrUnsupported }

// Hidden returns the last layer's state for each token.
func (n *Network) Hidden(ids, typeIDs []int32) ([][]float32, error) {
	return nil, errors.ErrUnsupported
}

// Embed returns one vector, pooled as the sentence-transformers files say, or else by the mean.
func (n *Network) Embed(ids, typeIDs []int32) ([]float32, error) { return nil, errors.ErrUnsupported }

// SequenceLogits returns a logit for each label.
func (n *Network) SequenceLogits(ids, typeIDs []int32) ([]float32, error) {
	return nil, errors.ErrUnsupported
}

// TokenLogits returns, for each token, a logit for each label.
func (n *Network) TokenLogits(ids, typeIDs []int32) ([][]float32, error) {
	return nil, errors.ErrUnsupported
}

// LogProbs returns len(ids)-1 natural logarithms: entry i is that of ids[i+1], given those before it.
func (n *Network) LogProbs(ids []int32) ([]float32, error) { return nil, errors.ErrUnsupported }

// Probabilities turns one row of logits into probabilities.
func (p Problem) Probabilities(logits []float32) []float32 { return nil }
