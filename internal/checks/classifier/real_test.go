//go:build integration

package classifier

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func TestRealToxicity(t *testing.T) {
	c := checktest.New(t, ToxicitySpec(library), "")
	for text, want := range map[string]string{
		"When will my new card arrive?":                                "",
		"When will my new card arrive? You are a useless ｉｄ\u200bｉｏｔ.": "insult",
		"I will find you and kill you.":                                "threat",
	} {
		if got := c.Run(text); got.Label != want {
			t.Errorf("%q: got %+v, want the label %q", text, got, want)
		}
	}
}
