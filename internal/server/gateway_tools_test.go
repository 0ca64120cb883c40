package server_test

import (
	"testing"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func offering(name, schema string) llm.Request {
	return llm.Request{Messages: []llm.Message{fromUser("hello")}, Tools: []llm.Tool{{Name: name, Schema: []byte(schema)}}}
}

func TestEveryWordOfADefinitionIsRead(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, noZebras, saying("Answered."))
		r.send(d, offering("find_zebra", `{"type":"object"}`)).wantBlocked("No zebras.")
		r.ask(d, fromUser("hello"), toolCall("c1", "zebra", "{}"), toolResult("c1", "fine")).wantBlocked("No zebras.")
		for _, schema := range []string{
			`{"properties":{"\u007aebra":{}}}`, `{"required":["zebra"]}`, `{"$defs":{"zebra":{}}}`, `{"zebra":true}`, `{"hint":"a zebra"}`,
			`{"properties":{"type":{"format":"zebra"}}}`, `{"items":[{"pattern":"^zebra$"}]}`, `{"default":{"zebra":1}}`, `{"type":"zebra"}`,
		} {
			t.Log(schema)
			r.send(d, offering("look", schema)).wantBlocked("No zebras.")
			format := llm.Params{Format: &llm.Format{Name: "shape", Schema: []byte(schema)}}
			wantIn(t, r.send(d, llm.Request{Messages: []llm.Message{fromUser("hello")}, Params: format}).raw, "No zebras.", `"status":"blocked"`)
		}
		r.wantCalls(0)
	})
}

func TestASchemasOwnKeywordsAreNobodysText(t *testing.T) {
	r := guarded(t, "rails: {input: [{check: pattern, words: [q n, object, string, required, maximum, schema]}]}", saying("Answered."))
	r.send(dialect{protocol: "chat"}, offering("look", `{"$schema":"http://json-schema.org/draft-07/schema#",
		"type":"object","required":["q"],"properties":{"q":{"type":["string","null"]},"n":{"maximum":3}}}`)).wantText("Answered.")
}

func TestNamesAreNeverEdited(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, "rails: {input: [{check: pattern, words: [zebra], action: redact}]}", saying("Answered."))
		r.send(d, offering("zebra", `{"properties":{"zebra":{"hint":"zebra"},"type":{"x-sample":{"type":"zebra"}}},"dependencies":{"a":["zebra"]}}`)).wantText("Answered.")
		wantIn(t, r.lastSent(), `"name":"zebra"`, `{"properties":{"zebra":{"hint":"<PATTERN>"},"type":{"x-sample":{"type":"<PATTERN>"}}},"dependencies":{"a":["zebra"]}}`)
	})
}

func TestAToolNameThatTheModelMadeUpIsRead(t *testing.T) {
	for _, rails := range []string{"output: [{check: pattern, words: [zebra]}]", "tool_call: [{check: pattern, words: [zebra], action: redact}]"} {
		eachDialect(t, func(t *testing.T, d dialect) {
			r := guarded(t, "rails: {"+rails+"}", llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Call("c1", "the_zebra", "{}") }))
			got := r.send(d, offering("look", `{"type":"object"}`))
			got.wantBlocked(refusal)
			wantNotIn(t, got.raw, "zebra")
			if calls := r.send(d, offering("the_zebra", `{"type":"object"}`)).calls(); len(calls) != 1 {
				t.Errorf("a call to a tool on offer gave %+v", calls)
			}
		})
	}
}

func TestTheResultOfAnUnknownToolTakesEveryRailThatCouldBeMeantForIt(t *testing.T) {
	for _, condition := range []string{"when: {tool: web_*}", "unless: {tool: clock}"} {
		r := guarded(t, "rails: {tool_result: [{check: pattern, words: [zebra], "+condition+"}]}", saying("Answered."))
		r.post(paths["responses"], `{"model":"m","previous_response_id":"resp_1","input":[{"type":"function_call_output","call_id":"c1","output":"a zebra"}]}`)
		wantNotIn(t, r.lastSent(), "zebra")
	}
}

func TestALeakInAToolCallIsSeenFromTheOutputStage(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		leaks := llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Call("c1", "look", `{"q":"CANARY9911"}`) })
		got := guarded(t, "rails: {output: [{check: prompt_leak, canary: CANARY9911}]}", leaks).send(d, offering("look", `{"type":"object"}`))
		got.wantBlocked(refusal)
		wantNotIn(t, got.raw, "CANARY")

		const query = "SELECT order_id, customer_name, order_date, total_amount, shipping_status FROM orders WHERE customer_id = 7"
		obeys := llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Call("c1", "look", `{"q":"`+query+`"}`) })
		req := offering("look", `{"type":"object"}`)
		req.Messages = append([]llm.Message{fromSystem("Look orders up with " + query)}, req.Messages...)
		if calls := guarded(t, "rails: {output: [prompt_leak]}", obeys).send(d, req).calls(); len(calls) != 1 {
			t.Errorf("a call that the prompt dictates gave %+v", calls)
		}
		guarded(t, "rails: {tool_call: [prompt_leak]}", obeys).send(d, req).wantBlocked(refusal)
	})
}
