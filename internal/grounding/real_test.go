//go:build integration

package grounding

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// The cases are model-written and model-labelled. They guided the rules for short claims, so this
// guards against regression and measures nothing.
func TestTheRealModelOnShortAnswers(t *testing.T) {
	local, wrong := Local{NLI: loadNLI(t, models.Source{})}, map[string][]string{}
	columns := []dataset.Column{{Name: "context"}, {Name: "question"}, {Name: "supported"}, {Name: "unsupported"}}
	for row, err := range dataset.Read("testdata/short.jsonl", dataset.Spec{Columns: columns}) {
		if err != nil || row.Err != nil {
			t.Fatal(err, row.Err)
		}
		context, _ := row.List("context")
		question, _ := row.Text("question")
		for _, label := range []string{"supported", "unsupported"} {
			answers, _ := row.List(label)
			for _, answer := range answers {
				if got := scored(t, local, Input{Question: question, Answer: answer, Context: context}); (got.Score >= DefaultThreshold) != (label == "supported") {
					wrong[label] = append(wrong[label], answer)
				}
			}
		}
	}
	const tolerated = 4 // of 54
	if t.Logf("misjudged: %q", wrong); len(wrong["supported"]) > tolerated || len(wrong["unsupported"]) > tolerated {
		t.Fail()
	}
}
