package webhook

import (
	"testing"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

// Whatever a service says, its spans lie between the text's characters, and the request is left as it was.
func FuzzVerdict(f *testing.F) {
	f.Add(`{"hit": true, "spans": [{"start": 1, "end": 3}]}`)
	f.Add(`{"messages": [{"role": "tool", "content": "a\nb\nc"}, {"role": "user", "parts": [{"text": "new"}]}]}`)
	f.Add(`{"messages": [{"role": "assistant", "toolCalls": [{"id": "1"}], "toolOutputs": [{"callId": "2", "output": "x"}]}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		const text = "né 🙂"
		outputs := llm.Message{Role: llm.ToolRole, Parts: []llm.Part{{Kind: llm.ToolResult, ID: "1", Text: "one"}, {Kind: llm.ToolResult, ID: "2", Text: "two"}}}
		request := &llm.Request{Messages: []llm.Message{outputs, llm.Say(llm.User, text)}}
		in := &check.Input{Stage: check.StageInput, Part: request.Messages[1].Parts[0], Turn: &check.Turn{Request: request}}
		v, err := parseVerdict([]byte(reply))
		if err != nil {
			return
		}
		result, _ := v.result(in, &params{May: []check.Action{check.Rewrite}, Conversation: true})
		for _, span := range result.Spans {
			if marked := text[span.Start:span.End]; marked == "" || !utf8.ValidString(marked) {
				t.Errorf("the span %v marks %q", span, marked)
			}
		}
		if outputs.Parts[0].Text+outputs.Parts[1].Text+request.Messages[1].Text() != "onetwo"+text {
			t.Errorf("the request became %v", request.Messages)
		}
	})
}
