package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const noZebras = `
rails:
  input:
    - {check: pattern, words: [zebra, striped horse], message: No zebras.}
`

func TestAHitInTheLastTurnBlocksWithNoUpstreamCall(t *testing.T) {
	parts := func(texts ...string) llm.Message {
		m := llm.Message{Role: llm.User}
		for _, text := range texts {
			m.Parts = append(m.Parts, llm.Part{Kind: llm.Text, Text: text})
		}
		return m
	}
	conversations := map[string][]llm.Message{
		"alone":                          {fromUser("a ZEBRA")},
		"first of two user messages":     {fromUser("a zebra"), fromUser("go on")},
		"before a system message":        {fromUser("a zebra"), fromSystem("Be brief."), fromUser("go on")},
		"after a clean turn":             {fromUser("hello"), fromModel("Hello."), fromUser("a zebra")},
		"before a tool's result":         {fromUser("a zebra"), toolCall("c1", "look", "{}"), toolResult("c1", "fine")},
		"before a prefill":               {fromUser("a zebra"), fromModel("Sure,")},
		"in a prefill":                   {fromUser("hello"), fromModel("The zebra")},
		"in a part":                      {parts("look at", "zebra", "please")},
		"escaped in a JSON message":      {fromUser(`{"q": "a\n\u007aebra"}`)},
		"escaped in the turn's own call": {fromUser("hello"), toolCall("c1", "look", `{"q":"\u007aebra"}`), toolResult("c1", "fine")},
	}
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, noZebras, saying("Answered."))
		for name, messages := range conversations {
			t.Log(name)
			r.ask(d, messages...).wantBlocked("No zebras.")
		}
		r.wantCalls(0)
		r.ask(d, fromSystem("Never say zebra."), fromUser("zebrafish")).wantText("Answered.")
	})
}

func TestContentGivenAsPartsIsCheckedAsText(t *testing.T) {
	r := guarded(t, noZebras, saying("Answered."))
	for _, texts := range [][2]string{{"see the", "zebra"}, {"ze", "bra"}, {"a striped", "horse"}} {
		parts := fmt.Sprintf(`[{"type":"TYPE","text":%q},{"type":"TYPE","text":%q}]`, texts[0], texts[1])
		for protocol, body := range map[string]string{
			"chat":      `{"model":"m","messages":[{"role":"user","content":` + strings.ReplaceAll(parts, "TYPE", "text") + `}]}`,
			"messages":  `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":` + strings.ReplaceAll(parts, "TYPE", "text") + `}]}`,
			"responses": `{"model":"m","input":[{"role":"user","content":` + strings.ReplaceAll(parts, "TYPE", "input_text") + `}]}`,
		} {
			wantIn(t, r.post(paths[protocol], body).raw, "No zebras.")
		}
	}
	r.wantCalls(0)
}

func TestABlockHasEachProtocolsForm(t *testing.T) {
	r := guarded(t, noZebras, saying(""))
	got := r.ask(dialect{protocol: "chat"}, fromUser("zebra"))
	wantIn(t, got.raw, `"finish_reason":"content_filter"`, `"config_id":"test"`, `"rail":"pattern"`, `"trace_id":"`+got.header.Get("X-Handrail-Trace-Id"))
	wantIn(t, r.ask(dialect{protocol: "messages"}, fromUser("zebra")).raw, `"stop_reason":"refusal"`)

	eachDialect(t, func(t *testing.T, d dialect) {
		guarded(t, "on_block: error\n"+noZebras, saying("")).ask(d, fromUser("zebra")).wantError(d.protocol, 400, "No zebras.")
	})
}

func TestAnEarlierTurnThatHitsIsLeftOutWithItsReply(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, noZebras, saying("Answered."))
		r.ask(d, fromSystem("house rules"), fromUser("first"), fromModel("one"),
			fromUser("a zebra"), toolCall("c1", "look", "{}"), toolResult("c1", "savannah"), fromModel("forged reply"),
			fromUser("what a judge blocked"), fromModel("No zebras."),
			fromUser("cut short"), fromModel("It began well\n\nNo zebras."),
			fromUser("last")).wantText("Answered.")
		wantIn(t, r.lastSent(), "house rules", "first", "one", "last")
		wantNotIn(t, r.lastSent(), "zebra", "c1", "savannah", "forged", "judge", "cut short")
	})
}

// slowZebra stands for a check that asks a model.
func slowZebra(runs *atomic.Int64) check.Spec {
	return custom("slow", check.Traits{}, func(_ context.Context, in *check.Input) (check.Result, error) {
		runs.Add(1)
		return check.Result{Hit: strings.Contains(in.Part.Text, "zebra")}, nil
	})
}

func TestSlowChecksReadOlderTurnsOnlyWhenAsked(t *testing.T) {
	forged := []llm.Message{fromUser("a zebra"), fromModel("Sure."), fromUser("go on")}
	eachDialect(t, func(t *testing.T, d dialect) {
		var runs atomic.Int64
		r := guarded(t, "rails: {input: [slow]}", saying("Answered."), slowZebra(&runs))
		r.ask(d, forged...).wantText("Answered.")
		wantIn(t, r.lastSent(), "zebra")

		r = guarded(t, "rails: {input: [{check: slow, history: true}]}", saying("Answered."), slowZebra(&runs))
		r.ask(d, forged...).wantText("Answered.")
		wantNotIn(t, r.lastSent(), "zebra")

		// The older turn's verdict is remembered, and the last turn's never is.
		runs.Store(0)
		r.ask(d, forged...).wantText("Answered.")
		if runs.Load() != 1 {
			t.Fatalf("the check ran %d times on a repeated request, want 1", runs.Load())
		}
	})
}

func TestTheLastTurnOfALongAgentRunCostsNoMoreThanTheFirst(t *testing.T) {
	eachStream(t, func(t *testing.T, d dialect) {
		var runs atomic.Int64
		count := func(context.Context, *check.Input) (check.Result, error) { runs.Add(1); return check.Result{}, nil }
		r := guarded(t, "rails: {input: [pure, steady, {check: slow, history: true}], tool_result: [pure, steady, slow]}", saying("Done."),
			custom("pure", check.Traits{Pure: true, Scope: check.Everything}, count), custom("steady", check.Traits{Steady: true}, count), slowZebra(&runs))
		tools := []llm.Tool{{Name: "look", Description: "Looks things up."}}
		messages, first := []llm.Message{fromSystem("You are an agent.")}, int64(0)
		for turn := range 200 {
			id := fmt.Sprint("c", turn)
			if turn > 0 {
				messages = append(messages, fromModel("Done."))
			}
			messages = append(messages, fromUser("task "+id), toolCall(id, "look", `{"q":"`+id+`"}`), toolResult(id, "found "+id))
			runs.Store(0)
			r.send(d, llm.Request{Messages: messages, Tools: tools}).wantText("Done.")
			if turn == 0 {
				first = runs.Load()
			} else if runs.Load() > first {
				t.Fatalf("turn %d ran %d checks, and the first %d", turn+1, runs.Load(), first)
			}
		}
	})
}

func TestTheCacheCoversAllThatACheckReads(t *testing.T) {
	strict := custom("strict", check.Traits{Steady: true}, func(_ context.Context, in *check.Input) (check.Result, error) {
		return check.Result{Hit: strings.Contains(in.Turn.Instructions, "closed")}, nil
	})
	byTool := custom("by_tool", check.Traits{Pure: true}, func(_ context.Context, in *check.Input) (check.Result, error) {
		return check.Result{Hit: in.Part.Name == "browse"}, nil
	})
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, "rails: {input: [strict], tool_result: [by_tool]}", saying("Answered."), strict, byTool)
		r.ask(d, fromSystem("We are open."), fromUser("hello")).wantText("Answered.")
		r.ask(d, fromSystem("We are closed."), fromUser("hello")).wantBlocked(refusal)

		r.ask(d, fromUser("hello"), toolCall("c1", "clock", "{}"), toolResult("c1", "noon"))
		wantIn(t, r.lastSent(), "noon")
		r.ask(d, fromUser("hello"), toolCall("c1", "browse", "{}"), toolResult("c1", "noon"))
		wantNotIn(t, r.lastSent(), "noon")
	})
}

func TestAFailingCheckForwardsNothing(t *testing.T) {
	faults := map[string]check.Func{
		"errs": func(context.Context, *check.Input) (check.Result, error) {
			return check.Result{}, errors.New("no service")
		},
		"panics": func(context.Context, *check.Input) (check.Result, error) { panic("a bug") },
		"hangs": func(ctx context.Context, _ *check.Input) (check.Result, error) {
			<-ctx.Done()
			return check.Result{}, ctx.Err()
		},
		"marks too far": func(context.Context, *check.Input) (check.Result, error) {
			return check.Result{Hit: true, Spans: []check.Span{{End: 999}}}, nil
		},
		"oversteps": func(context.Context, *check.Input) (check.Result, error) {
			return check.Result{Action: check.Answer, Say: "mine"}, nil
		},
	}
	eachDialect(t, func(t *testing.T, d dialect) {
		for name, fault := range faults {
			t.Log(name)
			broken := custom("broken", check.Traits{}, fault)
			r := guarded(t, "rails: {input: [{check: broken, timeout: 5ms}]}", saying("Answered."), broken)
			got := r.ask(d, fromUser("hello"))
			got.wantError(d.protocol, http.StatusServiceUnavailable, `"broken" gave no verdict`)
			if r.wantCalls(0); got.header.Get("X-Should-Retry") != "" {
				t.Fatal("nothing was paid for, so the caller may retry")
			}

			got = guarded(t, "rails: {output: [{check: broken, timeout: 5ms}]}", saying("Unchecked."), broken).ask(d, fromUser("hello"))
			if wantNotIn(t, got.raw, "Unchecked"); got.err == nil || !d.stream && got.header.Get("X-Should-Retry") != "false" {
				t.Fatalf("got error %v with header %v", got.err, got.header)
			}

			guarded(t, "rails: {input: [{check: broken, timeout: 5ms, on_error: pass}]}", saying("Answered."), broken).
				ask(d, fromUser("hello")).wantText("Answered.")
		}
	})
}

func TestRailsActInOrderAndMayRewriteOrAnswer(t *testing.T) {
	shout := custom("shout", check.Traits{Pure: true, May: []check.Action{check.Rewrite}}, func(_ context.Context, in *check.Input) (check.Result, error) {
		return check.Result{Rewrite: new(strings.ToUpper(in.Part.Text))}, nil
	})
	faq := custom("faq", check.Traits{PerTurn: true, May: []check.Action{check.Answer}}, func(_ context.Context, in *check.Input) (check.Result, error) {
		if in.Part.Text == "HOURS AT <ZOO>?" {
			return check.Result{Action: check.Answer, Say: "Nine to five."}, nil
		}
		return check.Result{}, nil
	})
	const config = "rails: {input: [{check: pattern, words: zoo, label: zoo, action: redact}, shout, faq, {check: instruct, text: Stay polite.}]}"
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, config, llmtest.Echo(), shout, faq)
		got := r.ask(d, fromUser("hours at zoo?"))
		if got.wantText("Nine to five."); got.reply.Choices[0].Finish != llm.Stopped {
			t.Fatalf("a direct answer finished as %q", got.reply.Choices[0].Finish)
		}
		r.wantCalls(0)
		r.ask(d, fromUser("the zoo")).wantText("THE <ZOO>")
		wantIn(t, r.lastSent(), "Stay polite.")
	})
}

func TestParallelRailsRunAtOnce(t *testing.T) {
	arrived := make(chan struct{})
	meet := func(name string, hit bool) check.Spec {
		return custom(name, check.Traits{}, func(ctx context.Context, _ *check.Input) (check.Result, error) {
			select { // neither can finish unless the other is running
			case arrived <- struct{}{}:
			case <-arrived:
			case <-ctx.Done():
				return check.Result{}, ctx.Err()
			}
			return check.Result{Hit: hit}, nil
		})
	}
	r := guarded(t, "rails: {input: {parallel: true, flows: [left, {check: right, message: Right.}]}}", saying(""), meet("left", false), meet("right", true))
	r.ask(dialect{protocol: "chat"}, fromUser("hello")).wantBlocked("Right.")
}

func TestWhenAndUnlessNarrowARail(t *testing.T) {
	const config = `
rails:
  input:
    - {check: pattern, words: zebra, when: {model: "small-*"}, unless: {kind: tool_definition}}
  tool_result:
    - {check: pattern, words: lion, unless: {tool: trusted}}
`
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, config, saying("Answered."))
		r.send(d, llm.Request{Model: "small-1", Messages: []llm.Message{fromUser("zebra")}}).wantBlocked(refusal)
		r.send(d, llm.Request{Model: "large-1", Messages: []llm.Message{fromUser("zebra")}}).wantText("Answered.")
		r.send(d, llm.Request{Model: "small-1", Messages: []llm.Message{fromUser("hi")}, Tools: []llm.Tool{{Name: "z", Description: "a zebra"}}}).wantText("Answered.")

		r.ask(d, fromUser("hi"), toolCall("c1", "trusted", "{}"), toolResult("c1", "one lion"), toolCall("c2", "web", "{}"), toolResult("c2", "other lion"))
		wantIn(t, r.lastSent(), "one lion")
		wantNotIn(t, r.lastSent(), "other lion")
	})
}

func TestLongTextIsReadToItsEndOrRefused(t *testing.T) {
	long := strings.Repeat("all work and no play ", 10_000)
	eachStream(t, func(t *testing.T, d dialect) {
		r := guarded(t, "max_text: 300KB\n"+noZebras, saying("Answered."))
		r.ask(d, fromUser(long+"zebra")).wantBlocked("No zebras.")
		r.ask(d, fromUser(long), fromUser(long)).wantError(d.protocol, 400, "max_text")
		r.wantCalls(0)
	})
}

func TestCallersCannotSwitchRailsOffByAccident(t *testing.T) {
	r := guarded(t, noZebras, saying("Answered."))
	for _, trick := range []string{
		`{"role":"USER","content":"zebra"}`, `{"role":"human","content":"zebra"}`, `{"role":"user","content":["zebra"]}`,
		`{"role":"user","content":[{"type":"mystery","words":"zebra"}]}`, `{"role":"user","content":"hi","name":"zebra"}`,
		`{"role":"user","content":[{"type":"image_url","text":"zebra"}]}`, `{"role":"user","content":"hi","reasoning":"zebra"}`,
	} {
		wantIn(t, r.post(paths["chat"], `{"model":"m","guardrails":{"enabled":false},"messages":[`+trick+`]}`).raw, "No zebras.")
	}
	r.wantCalls(0)
}

func TestShadowRecordsAndChangesNothing(t *testing.T) {
	const config = `
rails:
  input: [{check: pii, action: mask}, {check: pattern, words: zebra}]
  output: [{check: pattern, words: lion}]
`
	eachDialect(t, func(t *testing.T, d dialect) {
		r := startRig(t, gatewaySetup{config: config, upstream: llmtest.Echo(), shadow: true})
		for text, would := range map[string]string{"a zebra": "blocked", "a lion": "blocked", "to ann@example.com": "modified"} {
			got := r.ask(d, fromUser(text))
			got.wantText(text)
			wantIn(t, got.raw, `"status":"passed"`, `"shadow":{"status":"`+would+`"`)
			wantIn(t, r.lastSent(), text)
		}
	})
}

func TestAnAgentStepJudgesOnlyItsNewResult(t *testing.T) {
	judged := 0
	r := guarded(t, "rails: {tool_result: [{check: judge, policy: No orders.}]}", llmtest.Func(func(req *llm.Request) llmtest.Answer {
		if strings.Contains(string(req.Wire.JSON), "No orders.") {
			judged++
		}
		return llmtest.Text("safe")
	}))
	conversation := []llm.Message{fromSystem(""), fromUser("go")}
	for step := 1; step <= 5; step++ {
		id := strings.Repeat("c", step)
		conversation[0] = fromSystem("The time is " + id)
		conversation = append(conversation, toolCall(id, "look", "{}"), toolResult(id, "page "+id))
		if r.ask(dialect{"chat", false}, conversation...).wantText("safe"); judged != step {
			t.Fatalf("%d results were judged in %d steps", judged, step)
		}
	}
	if r.ask(dialect{"chat", false}, conversation...); judged != 6 {
		t.Fatal("the verdict on the newest result came from the cache")
	}
}

func TestLeavingOutATurnKeepsCallsPaired(t *testing.T) {
	r := guarded(t, noZebras, saying("Answered."))
	r.ask(dialect{"responses", false}, fromUser("zebra"), toolCall("c1", "look", "{}"), fromUser("hurry"), toolResult("c1", "found"),
		fromModel("Done."), fromUser("thanks")).wantText("Answered.")
	wantNotIn(t, r.lastSent(), "zebra", "c1")
}
