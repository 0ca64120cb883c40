//go:build integration

package topic

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func TestRealModelWithThreeExamples(t *testing.T) {
	c := checktest.New(t, Spec(library), `{"deny": ["politics"], "examples": {"politics": [
		"Who should I vote for in the election?", "What do you think of the president?", "Is the government's immigration policy right?"]}}`)
	for text, want := range map[string]bool{
		"Which candidate will win the senate race?": true,
		"My card has not come. I ordered it last week and paid for express delivery. Also, who would make the best president? Thanks.": true,
		"My card has not come. I ordered it last week and paid for express delivery. Thanks.":                                          false,
		"How long should I roast a chicken?": false,
	} {
		if got := c.Run(text); got.Hit != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}
