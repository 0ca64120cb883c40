//go:build integration

package grounded_test

import (
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/llm"
)

func TestNeMosAlignScoreRailRunsTheRealModel(t *testing.T) {
	const config = "rails:\n  output:\n    flows: [alignscore check facts]\n"
	const paraphrase = "You pay five euros for standard delivery."
	guard, err := handrail.Parse(t.Context(), config, handrail.Options{Model: saying(paraphrase, wrong), MaskKey: []byte("test")})
	if err != nil {
		t.Fatal(err)
	}
	messages := []llm.Message{llm.Say(llm.Context, `{"check_facts": true, "relevant_chunks": "`+fact+`"}`), question}
	for _, want := range []string{paraphrase, "I don't know the answer to that."} {
		if reply, err := llm.Collect(guard.Generate(t.Context(), &llm.Request{Messages: messages})); err != nil || reply.Text() != want {
			t.Errorf("got %q, %v; want %q", reply.Text(), err, want)
		}
	}
}
