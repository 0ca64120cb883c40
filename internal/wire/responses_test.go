package wire_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

func TestARepeatThatContradictsTheDeltasIsOverwritten(t *testing.T) {
	const message = `{"type":"message","id":"%s","content":[{"type":"output_text","text":"zq"}]}`
	// These events have no indexes, as llama.cpp's, and the last has a new id, as vLLM's.
	chunks := readStream(t, responsesAPI, sse(
		`{"type":"response.output_item.added","item":{"type":"reasoning","id":"rs"}}`,
		`{"type":"response.output_item.added","item":{"type":"message","id":"m"}}`,
		`{"type":"response.reasoning_text.delta","item_id":"rs","delta":"Hm"}`,
		`{"type":"response.output_text.delta","item_id":"m","delta":"Fine"}`,
		`{"type":"response.output_text.done","item_id":"m","text":"zq"}`,
		`{"type":"response.content_part.done","item_id":"m","part":{"type":"output_text","text":"Fine zq"}}`,
		`{"type":"response.output_item.done","item":`+fmt.Sprintf(message, "m")+`}`,
		`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs","content":[{"text":"Hm"}]},`+fmt.Sprintf(message, "new")+`]}}`,
	))
	same(t, outline(collect(chunks...).Choices[0].Parts), "reasoning Hm | text Fine")
	lacks(t, string(writeStream(responsesAPI, hello(t, responsesAPI), chunks, nil)), "zq")
}

func TestTheCallerSeesItsOwnRequestEchoed(t *testing.T) {
	const response = `{"instructions":"Rule","user":"<MASK>","tools":[{"type":"function","description":"<MASK>","strict":true}],"output":[]}`
	for source, want := range map[string]string{
		`{"input":"Hi","user":"Ann"}`: `{"instructions":null,"user":"Ann","tools":[],"output":[]}`,
		`{"input":"Hi","user":"Ann","instructions":"Mine","tools":[{"type":"function","description":"Ann's"}]}`: `{"instructions":"Mine","user":"Ann",` +
			`"tools":[{"type":"function","description":"Ann's","strict":true}],"output":[]}`,
	} {
		req := request(t, responsesAPI, source)
		chunk, err := wire.ReadReply(responsesAPI, []byte(response))
		if err != nil {
			t.Fatal(err)
		}
		same(t, string(wire.WriteReply(responsesAPI, req, []*llm.Chunk{chunk}, nil)), want)

		stream := func(response string) []byte {
			return sse(`{"type":"response.created","response":`+response+`}`, `{"type":"response.completed","response":`+response+`}`)
		}
		same(t, string(writeStream(responsesAPI, req, readStream(t, responsesAPI, stream(response)), nil)), string(stream(want)))
	}
}

type sentResponse struct {
	ID, Status string
	Output     json.RawMessage
}

func answer(t *testing.T, source string, chunk *llm.Chunk) (response sentResponse) {
	t.Helper()
	body := wire.WriteReply(responsesAPI, request(t, responsesAPI, source), []*llm.Chunk{chunk}, nil)
	if err := json.Unmarshal(body, &response); err != nil {
		t.Fatal(err)
	}
	return response
}

func TestAConversationResumesFromBeforeABlock(t *testing.T) {
	after := func(id string) string { return `{"input":"Hi","previous_response_id":"` + id + `"}` }
	twice := answer(t, after(answer(t, after("resp_real_1"), block()).ID), block())
	same(t, twice.Status, "incomplete")
	same(t, encode(t, responsesAPI, request(t, responsesAPI, after(twice.ID))), after("resp_real_1"))

	first := answer(t, `{"input":"Hi"}`, block())
	next := request(t, responsesAPI, after(first.ID))
	same(t, len(next.Unseen), 0)
	same(t, encode(t, responsesAPI, next), `{"input":"Hi"}`)

	history := encode(t, responsesAPI, request(t, responsesAPI, `{"input":`+string(first.Output)+`}`))
	contains(t, history, "Blocked.")
	lacks(t, history, `"id"`)
	same(t, encode(t, responsesAPI, request(t, responsesAPI, `{"input":[{"id":"msg_handrail_1"},{"id":"msg_1"}]}`)), `{"input":[{"id":"msg_1"}]}`)
}

func TestABlockIsNotOfferedAsStructuredOutput(t *testing.T) {
	contains(t, string(answer(t, `{"input":"Hi","text":{"format":{"type":"json_object"}}}`, block()).Output), `"refusal":"Blocked."`)
}

func TestACallThatABlockCutShortIsNotOfferedToRun(t *testing.T) {
	cut := &llm.Chunk{Deltas: []llm.Delta{{Part: llm.Part{Kind: llm.ToolCall, ID: "c", Name: "f", Text: `{"a":`}}}}
	chunks := readStream(t, responsesAPI, writeStream(responsesAPI, hello(t, responsesAPI), []*llm.Chunk{cut, block()}, nil))
	lacks(t, string(chunks[len(chunks)-1].Wire.JSON), "function_call")
}
