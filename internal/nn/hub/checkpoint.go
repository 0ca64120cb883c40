package hub

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	configFile  = "config.json"
	weightsFile = "model.safetensors"
	indexFile   = "model.safetensors.index.json"
)

// checkpoint knows which files make up a model.
type checkpoint struct {
	weights bool
	accept  func(dir string) error
}

// obtain puts a file in the model's folder if it can, and reports whether it is there.
type obtain func(file string) (bool, error)

func (c checkpoint) inFolder(dir string) error {
	return c.gather(dir, func(file string) (bool, error) { return isFile(filepath.Join(dir, file)), nil })
}

// gather asks for each file that the model needs, the small ones first.
func (c checkpoint) gather(dir string, get obtain) error {
	if ok, err := get(configFile); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("%s %w, so this is not a transformers checkpoint", configFile, ErrNotFound)
	}
	if c.accept != nil {
		if err := c.accept(dir); err != nil {
			return err
		}
	}
	if err := gatherTokenizer(get); err != nil {
		return err
	}
	for _, optional := range []string{
		"tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
		"modules.json", "sentence_bert_config.json", "1_Pooling/config.json",
	} {
		if _, err := get(optional); err != nil {
			return err
		}
	}
	if !c.weights {
		return nil
	}
	return gatherWeights(dir, get)
}

func gatherTokenizer(get obtain) error {
	for _, file := range []string{"tokenizer.json", "vocab.txt"} {
		if ok, err := get(file); ok || err != nil {
			return err
		}
	}
	for _, file := range []string{"vocab.json", "merges.txt"} {
		if ok, err := get(file); err != nil {
			return err
		} else if !ok {
			return fmt.Errorf("%w; load it in transformers, call the tokenizer's save_pretrained, and use that folder", ErrNoTokenizer)
		}
	}
	return nil
}

func gatherWeights(dir string, get obtain) error {
	if ok, err := get(weightsFile); ok || err != nil {
		return err
	}
	if ok, err := get(indexFile); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("%w; load it in transformers, call save_pretrained, and use that folder", ErrNoSafetensors)
	}
	encoded, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil {
		return err
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(encoded, &index); err != nil {
		return fmt.Errorf("%s: %w", indexFile, err)
	}
	for _, shard := range slices.Compact(slices.Sorted(maps.Values(index.Shards))) {
		if !segmentPattern.MatchString(shard) || !strings.HasSuffix(shard, ".safetensors") {
			return fmt.Errorf("%s names %q, which is not a safetensors file beside it", indexFile, shard)
		}
		if ok, err := get(shard); err != nil {
			return err
		} else if !ok {
			return fmt.Errorf("shard %s %w", shard, ErrNotFound)
		}
	}
	return nil
}
