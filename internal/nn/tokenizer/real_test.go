//go:build integration

package tokenizer_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/hub"
)

func TestRealVocabulariesAgreeWithTransformers(t *testing.T) {
	f := readFixtures(t, cmp.Or(os.Getenv("TOKENIZER_FIXTURES"), "testdata/real.json"))
	for name, want := range f.Tokenizers {
		t.Run(name, func(t *testing.T) {
			dir, err := hub.New().ResolveTokenizer(t.Context(), name)
			if err != nil {
				t.Fatal(err)
			}
			checkAgreement(t, mustLoad(t, dir), f.Texts, want)
		})
	}
}
