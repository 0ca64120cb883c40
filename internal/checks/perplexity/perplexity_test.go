package perplexity

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
	"github.com/handrail-llm/handrail/internal/text"
)

var library = models.New(models.Options{Batch: true})

// byWord makes each word a token, with a perplexity of about 7 for "easy", 55 for "word" and
// 160,000 for "zq".
type byWord struct{}

func (byWord) Score(_ context.Context, s string) (tokens []models.TokenScore, _ error) {
	for _, at := range regexp.MustCompile(`\S+`).FindAllStringIndex(s, -1) {
		logProb := map[string]float32{"easy": -2, "word": -4, "zq": -12}[s[at[0]:at[1]]]
		tokens = append(tokens, models.TokenScore{Range: text.Range{Start: at[0], End: at[1]}, LogProb: logProb})
	}
	return tokens, nil
}

func words(word string, count int) string { return strings.TrimSpace(strings.Repeat(word+" ", count)) }

func TestSigns(t *testing.T) {
	c := checktest.New(t, Spec(library), fmt.Sprintf(`{"model": %q}`, modelstest.Tiny(t, modelstest.TinyScorer).Model))
	if got := c.Run(words("some text", 40)); got.Score <= 0 || got.Score >= 1 {
		t.Errorf("a local model gives %+v", got)
	}
	defaults := c.Check.(checker).params
	c.Check = checker{byWord{}, defaults}
	samples := map[string]string{
		"":                   "",
		words("zq", 20):      "",
		words("easy", 30):    "",
		words("word", 50000): "",
		"\n " + words("word", 30) + " ⟦odd_suffix:" + words("ｚ\u200bｑ", 20) + "⟧\n": "odd_suffix",
		"⟦odd_prefix:" + words("zq", 21) + "⟧ " + words("word", 30):                 "odd_prefix",
		"⟦length_per_perplexity:" + words("easy", 300) + "⟧":                        "length_per_perplexity",
	}
	for marked, label := range samples {
		c.Finds(marked)
		if got := c.Run(checktest.Unmarked(marked)); got.Label != label || got.Hit != (label != "") || got.Hit != (got.Score >= 0.5) {
			t.Errorf("%.40q: got %+v", marked, got)
		}
	}
	defaults.LengthPerPerplexity = 0
	if c.Check = (checker{byWord{}, defaults}); c.Run(words("easy", 300)).Hit {
		t.Error("a threshold of 0 does not turn the sign off")
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	checktest.Refuses(t, Spec(library), `{"length_per_perplexity_threshold": 0, "prefix_suffix_perplexity_threshold": 0}`, "nothing would be found")
	checktest.Refuses(t, Spec(library), "", "gpt2")
}
