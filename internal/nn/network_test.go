package nn_test

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/kernel"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func copyOf(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(tiny(name))))
	return dir
}

func readConfig(t *testing.T, dir string) (config map[string]any) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, "config.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &config))
	return config
}

// writeConfig writes config with a JSON object's settings laid over it.
func writeConfig(t *testing.T, dir string, config map[string]any, change string) {
	t.Helper()
	config = maps.Clone(config)
	must(t, json.Unmarshal([]byte(change), &config))
	data, err := json.Marshal(config)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), data, 0o644))
}

func TestInfo(t *testing.T) {
	for name, want := range map[string]nn.Info{
		"bert-embedding":      {Architecture: "bert", Head: nn.EmbeddingHead, Width: 20, MaxTokens: 70, Normalized: true},
		"bert-sequence":       {Architecture: "bert", Head: nn.SequenceHead, Labels: []string{"rude", "kind", "odd"}, Problem: nn.Sigmoid, Width: 20, MaxTokens: 72},
		"roberta-sequence":    {Architecture: "roberta", Head: nn.SequenceHead, Labels: []string{"LABEL_0"}, Problem: nn.Sigmoid, Width: 20, MaxTokens: 70},
		"distilbert-sequence": {Architecture: "distilbert", Head: nn.SequenceHead, Labels: []string{"LABEL_0", "LABEL_1"}, Problem: nn.Softmax, Width: 20, MaxTokens: 72},
		"deberta-v2-token":    {Architecture: "deberta-v2", Head: nn.TokenHead, Labels: []string{"LABEL_0", "LABEL_1"}, Problem: nn.Softmax, Width: 20, MaxTokens: 72},
		"gpt2":                {Architecture: "gpt2", Head: nn.LanguageHead, Width: 8, MaxTokens: 72},
	} {
		want.Precision = nn.Float32
		if kernel.FastInt8() {
			want.Precision = nn.Int8
		}
		if got := load(t, tiny(name), nn.Fastest).Info(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestProbabilities(t *testing.T) {
	logits := []float32{0, float32(math.Log(3)), -1000}
	for problem, want := range map[nn.Problem][]float32{nn.Softmax: {0.25, 0.75, 0}, nn.Sigmoid: {0.5, 0.75, 0}} {
		got := problem.Probabilities(logits)
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }) {
			t.Errorf("%s: got %v, want %v", problem, got, want)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	n := load(t, tiny("bert-sequence"), nn.Fastest)
	for _, c := range []struct {
		method     string
		ids, types []int32
		want       string
	}{
		{"Embed", nil, nil, "has 0 tokens"},
		{"Hidden", make([]int32, 73), nil, "takes from 1 to 72"},
		{"SequenceLogits", []int32{40}, nil, "outside the model's vocabulary of 40"},
		{"SequenceLogits", []int32{-1}, nil, "outside the model's vocabulary"},
		{"SequenceLogits", []int32{1, 2}, []int32{0}, "2 tokens but 1 token types"},
		{"SequenceLogits", []int32{1}, []int32{2}, "token type 2"},
		{"TokenLogits", []int32{1}, nil, "needs a model for token classification"},
		{"LogProbs", []int32{1, 2}, nil, "given one for sequence classification"},
	} {
		_, err := methods[c.method](n, c.ids, c.types)
		assertError(t, err, c.want)
	}
	must(t, n.Close())
	_, err := n.Embed([]int32{1}, nil)
	assertError(t, err, "closed")
	_, err = nn.Load(tiny("gpt2"), nn.Options{Precision: "int4"})
	assertError(t, err, "use float32 or int8")
}

func TestBadConfigIsRefused(t *testing.T) {
	for _, c := range []struct {
		model, change, want string
		early               bool // the config alone shows it
	}{
		{"bert-token", `{"model_type": "t5", "hidden_size": [1]}`, `"t5" is not supported; use a model of type bert, camembert, deberta-v2, distilbert, gpt2, roberta, xlm-roberta`, true},
		{"bert-token", `{"architectures": ["BertForQuestionAnswering"]}`, `"BertForQuestionAnswering" is not supported`, true},
		{"gpt2", `{"architectures": ["GPT2ForSequenceClassification"]}`, "use a GPT2LMHeadModel", true},
		{"bert-token", `{"hidden_act": "mish"}`, `"mish" is not supported`, true},
		{"bert-token", `{"position_embedding_type": "relative_key"}`, `"relative_key" is not supported`, true},
		{"bert-token", `{"is_decoder": true}`, "as a decoder", true},
		{"bert-token", `{"num_attention_heads": 3}`, "do not divide", true},
		{"bert-token", `{"hidden_size": 1000000000}`, "hidden size is 1000000000", true},
		{"bert-token", `{"hidden_size": "wide"}`, "hidden_size", true},
		{"deberta-v3-sequence", `{"position_buckets": 1}`, "position buckets", true},
		{"bert-token", `{"intermediate_size": 32}`, "has shape [28 20], but config.json calls for [32 20]", false},
		{"bert-token", `{"num_hidden_layers": 3}`, `lack tensor "encoder.layer.2.`, false},
		{"bert-embedding", `{"architectures": ["BertForSequenceClassification"]}`, `lack tensor "classifier.weight"`, false},
		{"bert-sequence", `{"id2label": {"0": "a", "1": "b", "7": "c"}}`, "no label 2", false},
	} {
		dir := copyOf(t, c.model)
		writeConfig(t, dir, readConfig(t, dir), c.change)
		_, err := nn.Load(dir, nn.Options{})
		assertError(t, err, c.want)
		if err := nn.Supported(dir); (err != nil) != c.early {
			t.Errorf("with %s, Supported gives %v", c.change, err)
		}
	}
}

func TestBadSentenceFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"modules.json", `[{"type": "sentence_transformers.models.Dense"}]`, `Dense" is not supported`},
		{"modules.json", `[{"type": "Pooling", "path": ".."}]`, "outside the model's folder"},
		{"modules.json", `[{"type": "Pooling", "path": "absent"}]`, "absent"},
		{"1_Pooling/config.json", `{"pooling_mode_lasttoken": true}`, `pooling by "lasttoken"`},
		{"1_Pooling/config.json", `{"pooling_mode": ["cls", "mean"]}`, `pooling by "cls mean"`},
		{"sentence_bert_config.json", `{`, "sentence_bert_config.json"},
	} {
		dir := copyOf(t, "bert-embedding")
		must(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o644))
		_, err := nn.Load(dir, nn.Options{})
		assertError(t, err, c.want)
	}
}

// Whatever one setting is changed to, a checkpoint is refused or runs: it never panics.
func TestOddSettingsNeverPanic(t *testing.T) {
	for _, model := range []string{"roberta-sequence", "distilbert-sequence", "deberta-v2-token", "deberta-v3-sequence", "gpt2-untied"} {
		dir := copyOf(t, model)
		config := readConfig(t, dir)
		for _, key := range append(slices.Sorted(maps.Keys(config)), "num_labels") {
			for _, value := range []string{"null", "-1", "0", "1", "2", "20", "70", "4194304", "true", "false", `""`, "[]"} {
				change := `{"` + key + `": ` + value + `}`
				writeConfig(t, dir, config, change)
				n, err := nn.Load(dir, nn.Options{})
				if err != nil {
					continue
				}
				if _, err := n.Embed(make([]int32, min(n.Info().MaxTokens, 72)), nil); err != nil {
					t.Errorf("%s with %s loads, but then: %v", model, change, err)
				}
				n.Close()
			}
		}
	}
}

func TestOverflowingWeightsGiveAnError(t *testing.T) {
	dir := copyOf(t, "bert-sequence")
	path := filepath.Join(dir, "model.safetensors")
	data, err := os.ReadFile(path)
	must(t, err)
	for i := 8 + binary.LittleEndian.Uint64(data); i < uint64(len(data)); i += 4 {
		binary.LittleEndian.PutUint32(data[i:], math.Float32bits(3e38))
	}
	must(t, os.WriteFile(path, data, 0o644))
	for _, precision := range []nn.Precision{nn.Float32, nn.Int8} {
		_, err = load(t, dir, precision).SequenceLogits([]int32{1, 2, 3}, nil)
		assertError(t, err, "infinite or NaN")
	}
}
