package ragtest

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/handrail-llm/handrail/llm"
)

func TestOnlyWholeLinesOfAReplyThatIsCutOffCount(t *testing.T) {
	for reply, want := range map[string]error{
		"Question: Who?\nAnswer: Ann.\nQuestion: And wh": nil, "Question: Who?\nAnswer: An": outOfRoom, "<think>Question: Who?\nAnswer: Ann.\n": outOfRoom,
	} {
		g := Generator{Tester: llm.ModelFunc(func(context.Context, *llm.Request) iter.Seq2[*llm.Chunk, error] {
			return func(yield func(*llm.Chunk, error) bool) {
				yield(&llm.Chunk{Deltas: []llm.Delta{{Part: llm.Part{Kind: llm.Text, Text: reply}, End: true, Finish: llm.OutOfRoom}}}, nil)
			}
		})}
		if got, err := g.ask(t.Context(), askingStep, ""); !errors.Is(err, want) {
			t.Errorf("%q gave %q, %v", reply, got, err)
		}
	}
}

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
