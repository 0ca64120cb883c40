package tokenizer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
)

// fixtures is what testdata/make_fixtures.py recorded from transformers.
type fixtures struct {
	Texts      []string
	Tokenizers map[string]recording
}

type recording struct {
	Tokens              []string
	Single, Pair, Types string
}

func readFixtures(t testing.TB, path string) (f fixtures) {
	t.Helper()
	encoded, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(encoded, &f)
	}
	if err != nil || len(f.Tokenizers) == 0 {
		t.Fatalf("no fixtures in %s: %v", path, err)
	}
	return f
}

func mustLoad(t testing.TB, dir string) *tokenizer.Tokenizer {
	t.Helper()
	loaded, err := tokenizer.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func tiny(name string) string { return filepath.Join("testdata", "tiny", name) }

func spell(tokens []tokenizer.Token) string {
	words := make([]string, len(tokens))
	for i, token := range tokens {
		words[i] = fmt.Sprintf("%d:%d:%d:%d", token.ID, token.Start, token.End, token.Word)
	}
	return strings.Join(words, " ")
}

func checkAgreement(t *testing.T, subject *tokenizer.Tokenizer, texts []string, want recording) {
	t.Helper()
	for i, text := range texts {
		if got := spell(subject.Encode(text)); got != want.Tokens[i] {
			t.Errorf("%+q\n got %s\nwant %s", text, got, want.Tokens[i])
		}
	}
	a, b := subject.Encode("a man"), subject.Encode("the rain")
	single, _ := subject.Wrap(a, nil)
	pair, types := subject.Wrap(a, b)
	if got, want := fmt.Sprint(single, pair, types), strings.ReplaceAll(want.Single+" "+want.Pair+" "+want.Types, ",", ""); got != want {
		t.Errorf("wrapped\n got %s\nwant %s", got, want)
	}
	if before, one, two := subject.Specials(); single[before] != a[0].ID || one != len(single)-len(a) || two != len(pair)-len(a)-len(b) {
		t.Errorf("Specials() = %d, %d, %d", before, one, two)
	}

	// An empty pair is nothing but special tokens.
	specials, _ := subject.Wrap(subject.Encode(""), subject.Encode(""))
	for _, token := range subject.Encode("[SEP] a[CLS]b </s> <s><|endoftext|>") {
		for _, special := range append(specials, subject.Begin()...) {
			if token.ID == special {
				t.Errorf("text became the special token %d", special)
			}
		}
	}
}

func TestAgreesWithTransformers(t *testing.T) {
	f := readFixtures(t, "testdata/tiny.json")
	for name, want := range f.Tokenizers {
		t.Run(name, func(t *testing.T) { checkAgreement(t, mustLoad(t, tiny(name)), f.Texts, want) })
	}
}
