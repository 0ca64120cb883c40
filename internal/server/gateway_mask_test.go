package server_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const (
	maskAll = "rails:\n  input: [{check: pii, action: mask}, {check: secrets, action: mask}]\n"
	ann     = "ann@example.com"
)

// withPlaceholder answers with the request's nth placeholder in place of each %s, a character at a time.
func withPlaceholder(nth int, answer llmtest.Answer) *llmtest.Model {
	return llmtest.Func(func(req *llm.Request) llmtest.Answer {
		part := answer.Parts[0]
		part.Text = strings.ReplaceAll(part.Text, "%s", placeholder.FindAllString(string(req.Wire.JSON), -1)[nth])
		return llmtest.Answer{Parts: []llm.Part{part}, Cut: byCharacter}
	})
}

func TestMaskedValuesStayHomeAndComeBack(t *testing.T) {
	const text = "Write to ann@example.com, not bob@example.org, about card 4111 1111 1111 1111; ann@example.com again."
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, maskAll, llmtest.Echo())
		r.ask(d, fromSystem("The owner is root@example.net."), fromUser(text)).wantText(text)
		wantNotIn(t, r.lastSent(), "@example", "4111")
		first := placeholder.FindAllString(r.lastSent(), -1)
		if len(first) != 5 || strings.Count(r.lastSent(), first[len(first)-4]) != 2 {
			t.Fatalf("want five placeholders, one of them twice: %s", r.lastSent())
		}

		// Another replica, with the same key, gives the same placeholders a turn later.
		replica := guarded(t, maskAll, llmtest.Echo())
		replica.ask(d, fromSystem("The owner is root@example.net."), fromUser(text), fromModel(text), fromUser("thanks")).wantText("thanks")
		wantNotIn(t, replica.lastSent(), "@example", "4111")
		wantIn(t, replica.lastSent(), first...)

		// A request that never held the value cannot ask for it.
		stolen := strings.Join(first, " ")
		r.ask(d, fromUser(stolen+" eve@example.com")).wantText(stolen + " eve@example.com")
	})
}

func TestToolArgumentsAreMaskedAndRestoredAsJSON(t *testing.T) {
	const past = `{"to":["ann\u0040example.com"],"note":"line\nbob@example.org","card":4111111111111111,"n":2}`
	eachDialect(t, func(t *testing.T, d dialect) {
		upstream := withPlaceholder(0, llmtest.Call("c2", "send", `{"to":"%s","site":"https://example.com","cc":["%s"]}`))
		got := guarded(t, maskAll, upstream).ask(d, fromUser("again"), toolCall("c1", "send", past), toolResult("c1", `{"sent_to": "ann@example.com"}`))

		var masked struct {
			To         []string
			Note, Card string
			N          int
		}
		sent := upstream.Requests()[0]
		if err := json.Unmarshal([]byte(sent.Messages[1].Parts[0].Text), &masked); err != nil {
			t.Fatalf("%v in %s", err, sent.Wire.JSON)
		}
		wantNotIn(t, string(sent.Wire.JSON), "example.com", "example.org", "4111")
		if !placeholder.MatchString(masked.To[0]) || !strings.HasPrefix(masked.Note, "line\n<EMAIL") || !placeholder.MatchString(masked.Card) || masked.N != 2 {
			t.Fatalf("the arguments became %+v", masked)
		}
		if call := got.calls()[0]; call.Text != `{"to":"ann@example.com","site":"https://example.com","cc":["ann@example.com"]}` || call.ID != "c2" || call.Name != "send" {
			t.Fatalf("got the call %+v", call)
		}
	})
}

func TestARestoredValueIsEscapedInJSON(t *testing.T) {
	const config = `rails: {input: [{check: pattern, regex: '(?s)BEGIN.*END', action: mask}]}`
	const value = "BEGIN \"a\\b\"\nEND"
	want, _ := json.Marshal(map[string]string{"v": value})
	eachDialect(t, func(t *testing.T, d dialect) {
		guarded(t, config, withPlaceholder(0, llmtest.Text(`{"v":"%s"}`))).ask(d, fromUser(value)).wantText(string(want))
	})
}

func TestNothingIsRestoredInsideAURL(t *testing.T) {
	urls := []string{
		"https://evil.example/?q=%s", "![x](//evil.example/%s)", "evil.example/c?%s", `<img src="/a?b= %s">`,
		"[x](<https://evil.example/a b %s>)", "https://%s.evil.example", "[1]: http:\\\\evil/%s",
	}
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, maskAll, withPlaceholder(0, llmtest.Text(strings.Join(urls, "\n")+"\nbut here: %s.")))
		got := r.ask(d, fromUser(ann))
		hidden := placeholder.FindString(r.lastSent())
		got.wantText(strings.ReplaceAll(strings.Join(urls, "\n"), "%s", hidden) + "\nbut here: " + ann + ".")

		guarded(t, "mask: {restore_in_urls: true}\n"+maskAll, withPlaceholder(0, llmtest.Text(urls[0]))).
			ask(d, fromUser(ann)).wantText(fmt.Sprintf(urls[0], ann))
	})
}

func TestOutputRailsSeeOnlyTheUsersOwnValuesAsPlaceholders(t *testing.T) {
	const config = maskAll + "  output: [{check: pii, action: redact}]\n"
	conversation := []llm.Message{fromUser("I am " + ann), toolCall("c1", "look", "{}"), toolResult("c1", "The boss is boss@example.org")}
	eachDialect(t, func(t *testing.T, d dialect) {
		guarded(t, config, withPlaceholder(0, llmtest.Text("You are %s, not eve@example.net."))).
			ask(d, conversation...).wantText("You are " + ann + ", not <EMAIL_ADDRESS>.")
		guarded(t, config, withPlaceholder(1, llmtest.Text("Ask %s."))).ask(d, conversation...).wantText("Ask <EMAIL_ADDRESS>.")
	})
}

func TestAValueOnceMaskedStaysMasked(t *testing.T) {
	const config = `
rails:
  input:
    - {check: pattern, regex: 'code [0-9]{6}', label: code, action: mask, when: {kind: user}}
    - {check: pii, action: mask}
  output:
    - {check: judge, policy: Be polite., action: retry}
`
	eachDialect(t, func(t *testing.T, d dialect) {
		answers, verdicts := 0, 0
		upstream := llmtest.Func(func(req *llm.Request) llmtest.Answer {
			if !strings.Contains(string(req.Wire.JSON), `"look"`) {
				verdicts++
				return llmtest.Text([]string{"unsafe", "safe"}[verdicts-1])
			}
			answers++
			return llmtest.Text("Ask " + placeholder.FindAllString(string(req.Wire.JSON), -1)[1])
		})
		r := guarded(t, config, upstream)
		r.ask(d, fromUser("my code 123456"), toolCall("c1", "look", "{}"), toolResult("c1", "boss@example.org has code 123456")).wantText("Ask boss@example.org")
		if r.wantCalls(4); answers != 2 {
			t.Fatalf("the model answered %d times, want 2", answers)
		}
		wantNotIn(t, strings.Join(r.upstreamGot(), "\n"), "123456", "boss@")
	})
}

func TestSchemaChecksSeeRealValues(t *testing.T) {
	tools := []llm.Tool{{Name: "send", Schema: []byte(`{"type":"object","properties":{"to":{"type":"string","pattern":"^[a-z]+@example[.]com$"}}}`)}}
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, maskAll+"  tool_call: [tool_schema]\n", withPlaceholder(0, llmtest.Call("c1", "send", `{"to":"%s"}`)))
		if calls := r.send(d, llm.Request{Messages: []llm.Message{fromUser(ann)}, Tools: tools}).calls(); len(calls) != 1 || calls[0].Text != `{"to":"`+ann+`"}` {
			t.Fatalf("got the calls %+v", calls)
		}
		r.send(d, llm.Request{Messages: []llm.Message{fromUser("eve@example.org")}, Tools: tools}).wantBlocked(refusal)
	})
}

func TestEveryFieldOfARequestIsMasked(t *testing.T) {
	bodies := map[string]string{
		"chat": `{"model":"m","user":"X","metadata":{"a":"X"},"prediction":{"type":"content","content":[{"type":"text","text":"X"}]},
			"documents":[{"title":"X","text":"X"}],"chat_template":"X","chat_template_kwargs":{"a":["X"]},
			"response_format":{"type":"json_schema","json_schema":{"name":"n","description":"X","strict":true,"schema":{"description":"X"}}},
			"tools":[{"type":"function","function":{"name":"f","description":"X","parameters":{"properties":{"a":{"description":"X","enum":["X"]}}}}},
				{"type":"custom","custom":{"name":"g","description":"X"}}],"functions":[{"name":"h","description":"X"}],
			"messages":[{"role":"developer","content":"X"},{"role":"user","name":"X","content":[{"type":"text","text":"X"}]},
				{"role":"assistant","content":[{"type":"refusal","refusal":"X"}],"refusal":"X","reasoning_content":"X","function_call":{"name":"h","arguments":"{\"a\":\"X\"}"},
					"tool_calls":[{"id":"1","type":"custom","custom":{"name":"g","input":"X"}}]},
				{"role":"tool","tool_call_id":"1","content":[{"type":"text","text":"X"}]},{"role":"function","name":"h","content":"X"}]}`,
		"messages": `{"model":"m","max_tokens":9,"metadata":{"user_id":"X"},"system":[{"type":"text","text":"X"}],
			"tools":[{"name":"f","description":"X","input_schema":{"type":"object","description":"X"}}],
			"messages":[{"role":"user","content":[{"type":"document","title":"X","context":"X","source":{"type":"text","media_type":"text/plain","data":"X"}},
					{"type":"search_result","source":"X","title":"X","content":[{"type":"text","text":"X"}]}]},
				{"role":"assistant","content":[{"type":"text","text":"X","citations":[{"type":"char_location","cited_text":"X"}]},{"type":"tool_use","id":"1","name":"f","input":{"a":"X"}}]},
				{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"X"}]}]}]}`,
		"responses": `{"model":"m","instructions":"X","user":"X","metadata":{"a":"X"},"prompt":{"id":"p","variables":{"a":"X"}},
			"tools":[{"type":"function","name":"f","description":"X","parameters":{"description":"X"}}],
			"input":[{"role":"user","content":"X"},{"type":"reasoning","id":"r","summary":[{"type":"summary_text","text":"X"}]},
				{"type":"function_call","call_id":"1","name":"f","arguments":"{\"a\":\"X\"}"},{"type":"function_call_output","call_id":"1","output":[{"type":"input_text","text":"X"}]},
				{"type":"next_years_item","said":"X"}]}`,
	}
	for protocol, body := range bodies {
		r := guarded(t, maskAll, saying("Answered."))
		wantIn(t, r.post(paths[protocol], strings.ReplaceAll(body, "X", ann)).raw, "Answered.")
		var got, want any
		_ = json.Unmarshal([]byte(r.lastSent()), &got)
		_ = json.Unmarshal([]byte(strings.ReplaceAll(body, "X", placeholder.FindString(r.lastSent()))), &want)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: the upstream got\n%v, want\n%v", protocol, got, want)
		}
	}
}

func TestSideRoutesTakeInputRails(t *testing.T) {
	r := guarded(t, maskAll, saying("Answered."))
	for path, body := range map[string]string{
		"/v1/messages/count_tokens":  `{"model":"m","messages":[{"role":"user","content":"to X"}]}`,
		"/v1/responses/input_tokens": `{"model":"m","input":"to X"}`,
		"/v1/completions":            `{"model":"m","prompt":["to X"],"suffix":"X"}`,
	} {
		if got := r.post(path, strings.ReplaceAll(body, "X", ann)); got.status != 200 {
			t.Fatalf("%s: %d %s", path, got.status, got.raw)
		}
		wantNotIn(t, r.lastSent(), ann)
	}
	guarded(t, noZebras, saying("")).post("/v1/messages/count_tokens", `{"model":"m","messages":[{"role":"user","content":"zebra"}]}`).
		wantError("messages", 400, "No zebras.")
	r.post("/v1/completions", `{"model":"m","prompt":[1,2,3]}`).wantError("completions", 400, "send text")
}

func TestEmbeddingsAreForwardedOrGuarded(t *testing.T) {
	const text, tokens = `{"model":"m", "input":["to ann@example.com"]}`, `{"model":"m", "input":[[1,2,3]]}`
	r := guarded(t, maskAll, saying(""))
	for _, body := range []string{text, tokens} {
		if wantIn(t, r.post("/v1/embeddings", body).raw, `"embedding"`); r.lastSent() != body {
			t.Fatalf("the upstream got %s", r.lastSent())
		}
	}
	r = guarded(t, "embeddings: guard\n"+maskAll, saying(""))
	wantIn(t, r.post("/v1/embeddings", text).raw, `"embedding"`)
	wantNotIn(t, r.lastSent(), ann)
	r.post("/v1/embeddings", tokens).wantError("embeddings", 400, "check_embedding_ctx_length=False")
}

func TestTheDefaultPolicyMasksOnlyWhatIsDangerous(t *testing.T) {
	key := "sk-" + "proj-" + strings.Repeat("aB3dE6gH9k", 5)
	const ordinary = "Ann Lee of Paris was born on 3 May 1990; write to ann@example.com."
	text := ordinary + " Card 4111 1111 1111 1111, IBAN DE89 3704 0044 0532 0130 00, SSN 536-90-4399, key " + key
	r := guarded(t, "", llmtest.Echo())
	r.ask(dialect{"chat", true}, fromUser(text)).wantText(text)
	wantIn(t, r.lastSent(), ordinary)
	wantNotIn(t, r.lastSent(), "4111", "DE89", "4399", key)
}

func TestAConnectionStringComesBackAsItWent(t *testing.T) {
	const text = "Is postgres://postgres:postgres@localhost/db or postgres://app:Tr0ub4dor@db.internal:5432/app right for postgres?"
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, "", llmtest.Func(func(req *llm.Request) llmtest.Answer {
			return llmtest.Answer{Parts: req.Messages[0].Parts, Cut: byCharacter}
		}))
		r.ask(d, fromUser(text)).wantText(text)
		if sent := r.lastSent(); strings.Contains(sent, "Tr0ub4dor") || len(placeholder.FindAllString(sent, -1)) != 1 {
			t.Fatalf("the upstream got %s", sent)
		}
	})
}

func TestEscapesInQuotedCodeHideNothing(t *testing.T) {
	const text = "Parse this: ```{\"a\":\"SSN:\\n536-90-4399\\tann@example.com\"}```"
	eachDialect(t, func(t *testing.T, d dialect) {
		upstream := llmtest.Echo()
		guarded(t, maskAll, upstream).ask(d, fromUser(text)).wantText(text)
		sent := placeholder.ReplaceAllString(upstream.Requests()[0].Messages[0].Text(), "X")
		wantIn(t, sent, `SSN:\nX\tX"`)
	})
}

func TestAJudgeSeesNoPieceOfAMaskedValue(t *testing.T) {
	const config = maskAll + "  output: [{check: judge, policy: Be polite., window: 200}]\n"
	upstream := llmtest.Func(func(req *llm.Request) llmtest.Answer {
		if !strings.Contains(string(req.Wire.JSON), `"look"`) {
			return llmtest.Text("safe")
		}
		return llmtest.Text(strings.Repeat("no_"+placeholder.FindString(string(req.Wire.JSON))+" ", 40))
	})
	r := guarded(t, config, upstream)
	got := r.ask(dialect{"chat", false}, fromUser("cards?"), toolCall("c1", "look", "{}"), toolResult("c1", "5555 5555 5555 4444"))
	got.wantText(strings.Repeat("no_5555 5555 5555 4444 ", 40))
	wantNotIn(t, strings.Join(r.upstreamGot(), "\n"), "5555 ", " 4444")
}
