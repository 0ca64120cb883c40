package modelstest

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

// The checkpoints that [Tiny] offers.
const (
	TinyEmbedder   = "bert-embedding"
	TinyClassifier = "bert-sequence" // three labels that stand alone: rude, kind, odd
	TinyReranker   = "roberta-sequence"
	TinyScorer     = "gpt2"
)

// moduleRoot is found before any test changes its folder. Source paths are lost under -trimpath.
var moduleRoot = func() string {
	dir, _ := os.Getwd() // a wrong root fails the test that reads from it
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Tiny returns a local model that reads about 70 tokens at once, a letter each. Its weights are
// random, so its results are steady but mean nothing.
func Tiny(t testing.TB, kind string) models.Source {
	t.Helper()
	nn, dir := filepath.Join(moduleRoot, "internal", "nn"), t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(nn, "testdata", "tiny", kind))))
	if kind == TinyScorer {
		must(t, os.CopyFS(dir, os.DirFS(filepath.Join(nn, "tokenizer", "testdata", "tiny", "gpt2-files"))))
		return models.Source{Model: dir}
	}
	vocabulary := strings.Fields("[UNK] [PAD] [CLS] [SEP]")
	for _, letter := range "etaoinshrdlcumwfgy" { // twice this fills the checkpoints' 40 rows
		vocabulary = append(vocabulary, string(letter), "##"+string(letter))
	}
	must(t, os.WriteFile(filepath.Join(dir, "vocab.txt"), []byte(strings.Join(vocabulary, "\n")), 0o666))
	return models.Source{Model: dir}
}

// Tagger returns a real, cased BERT checkpoint that gives each listed word its label, such as
// "B-PER", wherever it stands, and any other word "O". A key such as "##son" is a later piece of a
// word. It reads 64 tokens at once.
func Tagger(t testing.TB, words map[string]string) models.Source {
	t.Helper()
	const width, positions = 32, 64
	vocabulary := append(strings.Fields("[UNK] [CLS] [SEP]"), slices.Sorted(maps.Keys(words))...)
	labels := []string{"O"}
	for _, word := range vocabulary[3:] {
		if !slices.Contains(labels, words[word]) {
			labels = append(labels, words[word])
		}
	}

	header, values := object{}, []float32{}
	add := func(name string, shape ...int) []float32 {
		start, size := len(values), 1
		for _, length := range shape {
			size *= length
		}
		values = append(values, make([]float32, size)...)
		header[name] = object{"dtype": "F32", "shape": shape, "data_offsets": []int{4 * start, 4 * len(values)}}
		return values[start:]
	}
	// A word's embedding points along its label's axis. The layer adds nothing to it, and the
	// classifier reads the axes off.
	table := add("bert.embeddings.word_embeddings.weight", len(vocabulary), width)
	for id, word := range vocabulary {
		table[id*width+max(slices.Index(labels, words[word]), 0)] = 1
	}
	add("bert.embeddings.position_embeddings.weight", positions, width)
	add("bert.embeddings.token_type_embeddings.weight", 2, width)
	const layer = "bert.encoder.layer.0."
	for name := range strings.FieldsSeq("attention.self.query attention.self.key attention.self.value attention.output.dense intermediate.dense output.dense") {
		add(layer+name+".weight", width, width)
		add(layer+name+".bias", width)
	}
	for _, name := range []string{"bert.embeddings.", layer + "attention.output.", layer + "output."} {
		copy(add(name+"LayerNorm.weight", width), slices.Repeat([]float32{1}, width))
		add(name+"LayerNorm.bias", width)
	}
	classifier, names := add("classifier.weight", len(labels), width), map[int]string{}
	for id, label := range labels {
		classifier[id*width+id], names[id] = 2, label
	}
	add("classifier.bias", len(labels))

	encode := func(value object) []byte {
		encoded, err := json.Marshal(value)
		must(t, err)
		return encoded
	}
	weights := encode(header)
	weights, err := binary.Append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(weights))), weights...), binary.LittleEndian, values)
	must(t, err)
	dir := t.TempDir()
	for file, content := range map[string][]byte{
		"model.safetensors":     weights,
		"vocab.txt":             []byte(strings.Join(vocabulary, "\n")),
		"tokenizer_config.json": encode(object{"do_lower_case": false}),
		"config.json": encode(object{
			"model_type": "bert", "architectures": []string{"BertForTokenClassification"}, "id2label": names,
			"vocab_size": len(vocabulary), "hidden_size": width, "intermediate_size": width, "hidden_act": "gelu",
			"num_hidden_layers": 1, "num_attention_heads": 1, "max_position_embeddings": positions, "type_vocab_size": 2,
		}),
	} {
		must(t, os.WriteFile(filepath.Join(dir, file), content, 0o666))
	}
	return models.Source{Model: dir}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
