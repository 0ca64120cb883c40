package ragtest

import (
	"errors"
	"slices"
	"testing"
)

func FuzzTheTestersReplyIsReadInAnyDress(f *testing.F) {
	for _, reply := range []string{
		"Question: Who?\nAnswer: Ann: the cook.", "Sure!\n\n**Question:** Who?\n\n**Answer**: Ann: the cook.\nQuestion: And?",
		"1. Question:\nWho?\n2. Answer:\nAnn: the cook.", "```json\n{\"question\": \"Who?\", \"Answer\": \"Ann: the cook.\"}\n```",
	} {
		if got, err := askingStep.read(reply); err != nil || !slices.Equal(got, []string{"Who?", "Ann: the cook."}) {
			f.Errorf("%q gave %q, %v", reply, got, err)
		}
		f.Add(reply)
	}
	f.Add("Question: none")
	f.Fuzz(func(t *testing.T, reply string) {
		got, err := askingStep.read(reply)
		if _, rejected := errors.AsType[rejection](err); !rejected && (len(got) != 2 || slices.Contains(got, "")) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
