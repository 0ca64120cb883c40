package nn

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/nn/kernel"
	"github.com/handrail-llm/handrail/internal/nn/safetensors"
)

const (
	modulesFile  = "modules.json"
	sentenceFile = "sentence_bert_config.json"
)

// pooling is how sentence-transformers makes one vector of a text's states.
type pooling struct {
	mode      string // a key of poolers
	normalize bool
	maxTokens int // 0 for no limit of its own
}

// poolers fold a token's state into a vector that starts as the first token's.
var poolers = map[string]func(vector, state []float32){
	"cls":  func(_, _ []float32) {},
	"mean": kernel.Add,
	"max": func(vector, state []float32) {
		for i, v := range state {
			vector[i] = max(vector[i], v)
		}
	},
}

func readPooling(dir string) (pooling, error) {
	var sentence struct {
		MaxTokens int `json:"max_seq_length"`
	}
	var modules []struct{ Path, Type string }
	for file, into := range map[string]any{sentenceFile: &sentence, modulesFile: &modules} {
		if err := safetensors.ReadJSON(filepath.Join(dir, file), into); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return pooling{}, err
		}
	}
	p := pooling{mode: "mean", maxTokens: sentence.MaxTokens}
	for _, module := range modules {
		var err error
		switch module.Type[strings.LastIndex(module.Type, ".")+1:] {
		case "Transformer":
		case "Normalize":
			p.normalize = true
		case "Pooling":
			p.mode, err = readPoolingMode(dir, filepath.Join(module.Path, "config.json"))
		default:
			err = fmt.Errorf("the module %q is not supported; use a model that only pools and normalises", module.Type)
		}
		if err != nil {
			return pooling{}, fmt.Errorf("%s: %w", modulesFile, err)
		}
	}
	return p, nil
}

func readPoolingMode(dir, file string) (string, error) {
	if !filepath.IsLocal(file) {
		return "", fmt.Errorf("%q is outside the model's folder", file)
	}
	var settings map[string]any
	if err := safetensors.ReadJSON(filepath.Join(dir, file), &settings); err != nil {
		return "", err
	}
	// Newer files name the mode; older ones have a flag for each, such as pooling_mode_mean_tokens.
	var modes []string
	for key, value := range settings {
		if key == "pooling_mode" && value != nil {
			modes = append(modes, strings.Trim(fmt.Sprint(value), "[]"))
		} else if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
		}
	}
	slices.Sort(modes)
	mode := strings.Join(slices.Compact(modes), " ")
	if poolers[mode] == nil {
		return "", fmt.Errorf("pooling by %q is not supported; use a model that pools by one of %s", mode, names(poolers))
	}
	return mode, nil
}

func (p pooling) apply(states kernel.Matrix) []float32 {
	vector, fold := slices.Clone(states.Row(0)), poolers[p.mode]
	for i := 1; i < states.Rows; i++ {
		fold(vector, states.Row(i))
	}
	if p.mode == "mean" {
		kernel.Scale(vector, 1/float32(states.Rows))
	}
	if p.normalize {
		var squares float64
		for _, v := range vector {
			squares += float64(v) * float64(v)
		}
		kernel.Scale(vector, float32(1/max(math.Sqrt(squares), 1e-12)))
	}
	return vector
}
