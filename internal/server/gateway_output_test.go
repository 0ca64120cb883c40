package server_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const (
	blockZebras  = "rails: {output: [{check: pattern, words: [zebra]}]}"
	redactZebras = "rails: {output: [{check: pattern, words: [zebra], label: animal, action: redact}]}"
)

func answering(parts ...llm.Part) *llmtest.Model {
	return llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Answer{Parts: parts, Cut: byCharacter} })
}

func TestEachPartOfAnAnswerIsChecked(t *testing.T) {
	text := func(s string) llm.Part { return llm.Part{Kind: llm.Text, Text: s} }
	answers := map[string][]llm.Part{
		"text":           {text("Here is a zebra for you")},
		"two parts":      {text("Here is a ze"), text("bra for you")},
		"JSON":           {text(`{"a": "one\nzebra"}`)},
		"reasoning":      {{Kind: llm.Reasoning, Text: "think of a zebra"}, text("Fine.")},
		"refusal":        {{Kind: llm.Refusal, Text: "not a zebra"}},
		"a second call":  {{Kind: llm.ToolCall, ID: "c1", Name: "f", Text: "{}"}, {Kind: llm.ToolCall, ID: "c2", Name: "f", Text: `{"a":"\u007aebra"}`}},
		"the very end":   {text("zebra")},
		"before a call":  {text("zebra"), {Kind: llm.ToolCall, ID: "c1", Name: "f", Text: "{}"}},
		"behind a space": {text("  \n zebra ")},
	}
	eachDialect(t, func(t *testing.T, d dialect) {
		for name, parts := range answers {
			t.Log(name)
			got := guarded(t, blockZebras, answering(parts...)).ask(d, fromUser("hello"))
			got.wantBlocked(refusal)
			for _, part := range got.reply.Choices[0].Parts {
				wantNotIn(t, part.Text, "z")
			}
			wantNotIn(t, got.raw, "zebra", "u007a")
		}
	})
}

func TestSignedReasoningIsCheckedButNeverEdited(t *testing.T) {
	for _, d := range []dialect{{"messages", false}, {"messages", true}} {
		thinking := llm.Part{Kind: llm.Reasoning, Text: "a zebra", Sealed: true}
		got := guarded(t, redactZebras, answering(thinking, llm.Part{Kind: llm.Text, Text: "Fine."})).ask(d, fromUser("hello"))
		got.wantBlocked(refusal)
		wantNotIn(t, got.raw, "zebra", "ANIMAL")

		// A placeholder in it stays, or the signature would no longer fit.
		r := guarded(t, maskAll, withPlaceholder(0, llmtest.Answer{Parts: []llm.Part{{Kind: llm.Reasoning, Text: "of %s", Sealed: true}}}))
		if parts := r.ask(d, fromUser(ann)).reply.Choices[0].Parts; parts[0].Text != "of "+placeholder.FindString(r.lastSent()) {
			t.Fatalf("the reasoning became %q", parts[0].Text)
		}
	}
	const block = `{"type":"thinking","thinking":"perhaps bob@example.org","signature":"c2ln"}`
	r := guarded(t, maskAll, saying("Answered."))
	r.post(paths["messages"], `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"ann@example.com"},
		{"role":"assistant","content":[`+block+`,{"type":"text","text":"bob@example.org"}]},{"role":"user","content":"go on"}]}`)
	if wantIn(t, r.lastSent(), block); strings.Count(r.lastSent(), "@example") != 1 {
		t.Fatalf("only the signed block may keep its address: %s", r.lastSent())
	}
}

func TestWhatSpellsOutAnEditedAnswerIsRemoved(t *testing.T) {
	choice := func(index int, content, token string) string {
		return fmt.Sprintf(`{"index":%d,"finish_reason":"stop","token_ids":[7,8],"logprobs":{"content":[{"token":"x","top_logprobs":[{"token":%q}]}]},
			"message":{"role":"assistant","content":%q,"annotations":[{"type":"url_citation","url_citation":{"start_index":3,"title":"cited"}}]}}`, index, token, content)
	}
	ask := func(config string, choices ...string) string {
		upstream := rawUpstream("application/json", `{"id":"1","choices":[`+strings.Join(choices, ",")+`]}`)
		return guarded(t, config, upstream).send(dialect{protocol: "chat"}, llm.Request{Messages: []llm.Message{fromUser("hi")}, Params: llm.Params{Choices: len(choices)}}).raw
	}
	wantIn(t, ask(redactZebras, choice(0, "a horse", "pony")), "pony", "cited", "[7,8]")
	wantNotIn(t, ask(redactZebras, choice(0, "a zebra", "bra")), "bra", "cited", "[7,8]")

	// A word that the model only considered costs the log probabilities, not the answer.
	considered := ask(blockZebras, choice(0, "a horse", "zebra"))
	wantIn(t, considered, "a horse", "cited")
	wantNotIn(t, considered, "zebra")

	second := ask(blockZebras, choice(0, "a horse", "x"), choice(1, "a zebra", "x"))
	if wantNotIn(t, second, "zebra"); strings.Count(second, "content_filter") != 2 {
		t.Fatalf("want both choices filtered: %s", second)
	}
}

func TestToolsAndCallsSurvive(t *testing.T) {
	tools := []llm.Tool{{Name: "weather", Description: "Tells the weather.", Schema: []byte(`{"type":"object","required":["city"]}`)}}
	want := []llm.Part{{Kind: llm.Text, Text: "Let me look."},
		{Kind: llm.ToolCall, ID: "c1", Name: "weather", Text: `{"city":"Zürich \"Nord\""}`}, {Kind: llm.ToolCall, ID: "c2", Name: "weather", Text: `{"city":"Oslo"}`}}
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, maskAll+"  tool_call: [tool_schema]\n  output: [secrets, {check: length, min_words: 50}]", answering(want...))
		got := r.send(d, llm.Request{Messages: []llm.Message{fromUser("weather?")}, Tools: tools})
		if got.err != nil || fmt.Sprint(got.reply.Choices[0].Parts) != fmt.Sprint(want) || got.reply.Choices[0].Finish != llm.UsedTools {
			t.Fatalf("got %+v, error %v", got.reply, got.err)
		}
		wantIn(t, r.lastSent(), "Tells the weather.", `"required":["city"]`)
	})
}

func TestABadToolCallIsRetriedAndNeverSeen(t *testing.T) {
	req := llm.Request{Messages: []llm.Message{fromUser("pay")}, Tools: []llm.Tool{{Name: "pay", Schema: []byte(`{"type":"object","required":["amount"]}`)}}}
	const config = "rails: {tool_call: [{check: tool_schema, action: retry, retries: 2}]}"
	bad, unknown := llmtest.Call("bad1", "pay", `{"sum":5}`), llmtest.Call("bad2", "steal", `{"all":true}`)
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, config, llmtest.New(bad, unknown, llmtest.Call("good", "pay", `{"amount":5}`)))
		got := r.send(d, req)
		if calls := got.calls(); len(calls) != 1 || calls[0].ID != "good" {
			t.Fatalf("got the calls %+v", calls)
		}
		wantNotIn(t, got.raw, "bad1", "bad2", `"sum`, "steal")
		wantIn(t, r.upstreamGot()[1], "Rejected and not run", "amount")

		r = guarded(t, config, llmtest.New(bad, bad, bad, bad))
		r.send(d, req).wantBlocked(refusal)
		r.wantCalls(3)
	})
}

func TestAnAnswerIsRetriedUntilItFitsItsFormat(t *testing.T) {
	req := llm.Request{Messages: []llm.Message{fromUser("count")}, Params: llm.Params{Format: &llm.Format{Schema: []byte(`{"type":"object","required":["n"]}`)}}}
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, "rails: {output: [{check: json_schema, action: retry}]}", llmtest.New(llmtest.Text("Surely three"), llmtest.Text(""), llmtest.Text(`{"n": 3}`)))
		got := r.send(d, req)
		got.wantText(`{"n": 3}`)
		wantNotIn(t, got.raw, "Surely")
		wantIn(t, r.upstreamGot()[1], "Surely three", "was rejected")
	})
}

func TestABlockedToolResultDoesNotEndTheRun(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for config, notice := range map[string]string{
			"rails: {tool_result: [{check: pattern, words: zebra, message: Withheld.}]}": "Withheld.",
			noZebras: "removed by a safety filter",
		} {
			upstream := saying("Carrying on.")
			r := guarded(t, config, upstream)
			r.ask(d, fromUser("search"), toolCall("c1", "web", "{}"), toolResult("c1", "a zebra page")).wantText("Carrying on.")
			if result := upstream.Requests()[0].Messages[2].Parts[0]; result.ID != "c1" || !strings.Contains(result.Text, notice) {
				t.Fatalf("the result became %+v", result)
			}
			wantNotIn(t, r.lastSent(), "zebra")
		}
	})
}

func TestProseStreamsBeforeTheModelHasFinished(t *testing.T) {
	const config = maskAll + "  output: [{check: pattern, words: zebra}, pii, secrets]"
	const first = "one two three four five six seven eight nine ten "
	eachStream(t, func(t *testing.T, d dialect) {
		seen := make(chan struct{})
		model := llmtest.New(llmtest.Text(first + "HOLD the end"))
		upstream := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { model.ServeHTTP(&pausing{w, "HOLD", seen}, r) })
		var shown strings.Builder
		for chunk, err := range guarded(t, config, upstream).client(d, nil).Generate(t.Context(), d.request(llm.Request{Messages: []llm.Message{fromUser(ann)}})) {
			if err != nil {
				t.Fatal(err)
			}
			for _, delta := range chunk.Deltas {
				if shown.WriteString(delta.Part.Text); delta.Part.Text == "five " {
					close(seen) // the upstream goes on only now
				}
			}
		}
		if shown.String() != first+"HOLD the end" {
			t.Fatalf("got %q", shown.String())
		}
	})
}

// pausing holds back the first write that has a word in it.
type pausing struct {
	http.ResponseWriter
	word  string
	until <-chan struct{}
}

func (p *pausing) Unwrap() http.ResponseWriter { return p.ResponseWriter }

func (p *pausing) Write(b []byte) (int, error) {
	if strings.Contains(string(b), p.word) {
		select {
		case <-p.until:
		case <-time.After(30 * time.Second):
			panic(http.ErrAbortHandler)
		}
	}
	return p.ResponseWriter.Write(b)
}

func TestAHeldStreamIsKeptAlive(t *testing.T) {
	slow := custom("slow", check.Traits{}, func(context.Context, *check.Input) (check.Result, error) {
		time.Sleep(150 * time.Millisecond)
		return check.Result{}, nil
	})
	eachStream(t, func(t *testing.T, d dialect) {
		got := startRig(t, gatewaySetup{
			config: "rails: {output: [{check: slow, action: retry}]}", upstream: saying("Worth the wait."), checks: []check.Spec{slow},
			options: server.Options{KeepAlive: time.Millisecond},
		}).ask(d, fromUser("hello"))
		if got.wantText("Worth the wait."); !strings.HasPrefix(got.raw, ": keep-alive\n\n") {
			t.Fatalf("the stream began: %.100s", got.raw)
		}
	})
}

func TestALateFailureDiscardsHeldText(t *testing.T) {
	eachStream(t, func(t *testing.T, d dialect) {
		dying := llmtest.Text("Some shown words and then zeb")
		dying.Err = llm.Errorf(http.StatusInternalServerError, "overloaded", "the model fell over")
		got := guarded(t, blockZebras, llmtest.New(dying)).ask(d, fromUser("hello"))
		if got.err == nil || !strings.Contains(got.err.Error(), "fell over") || !strings.HasPrefix(got.reply.Text(), "Some shown") {
			t.Fatalf("got %q, error %v", got.reply.Text(), got.err)
		}
		wantNotIn(t, got.raw, "zeb")
	})
}

// For any cutting of an answer into chunks, no forbidden character reaches the client, and an
// unblocked stream equals the plain reply. Only what is forbidden holds a Q, a 7 or a ž.
func TestStreamsEqualPlainRepliesHoweverTheyAreCut(t *testing.T) {
	const config = maskAll + `
  output:
    - {check: pii, action: redact}
    - {check: secrets, action: redact}
    - {check: pattern, words: [QUQ, QQ Q], regex: ['Q-\d+', '(?s)Q\[.*?\]'], action: redact}
    - {check: pattern, words: [žžž]}
`
	harmless := []string{"the", "cat", "naïve", "日本語です。", "🙂", "42", "a.b", "<", "<b>", "_", "EMAIL", "{", `"`, `\n`, "http://x.example/", "%s", "(%s)", "-"}
	forbidden := []string{"QUQ", "Q\u200bUQ", "ＱＵＱ", "QQ \n Q", "Q-123", "Q[Q and Q]", "QQ@QQ.example.com", "3782 822463 10005", "ghp_" + strings.Repeat("Q7a", 12)}
	const leaks = "QＱ7ž"

	eachStream(t, func(t *testing.T, d dialect) {
		random := rand.New(rand.NewPCG(1, 2))
		var next atomic.Pointer[llmtest.Answer]
		r := guarded(t, config, llmtest.Func(func(*llm.Request) llmtest.Answer { return *next.Load() }))
		next.Store(new(llmtest.Text("")))
		r.ask(d, fromUser(ann))
		own := placeholder.FindString(r.lastSent())

		for range 120 {
			words, blocked := make([]string, 1+random.IntN(25)), random.IntN(5) == 0
			for i := range words {
				if words[i] = harmless[random.IntN(len(harmless))]; random.IntN(4) == 0 {
					words[i] = "so " + forbidden[random.IntN(len(forbidden))] + " so"
				}
			}
			if blocked {
				words[random.IntN(len(words))] = "žžž"
			}
			text := "A: " + strings.ReplaceAll(strings.Join(words, []string{" ", "\n", ", "}[random.IntN(3)]), "%s", own)
			var pieces []string
			for rest, longest := []rune(text), 1+random.IntN(12); len(rest) > 0; {
				n := min(random.IntN(longest+1), len(rest))
				pieces, rest = append(pieces, string(rest[:n])), rest[n:]
			}
			next.Store(&llmtest.Answer{Parts: llmtest.Text(text).Parts, Cut: func(string) []string { return pieces }})

			streamed, plain := r.ask(d, fromUser(ann)), r.ask(dialect{protocol: d.protocol}, fromUser(ann))
			if shown := strings.ReplaceAll(streamed.reply.Text()+plain.reply.Text(), own, ""); strings.ContainsAny(shown, leaks) {
				t.Fatalf("cut as %q, the client got %q", pieces, shown)
			}
			if wantNotIn(t, streamed.raw, "ž", "QUQ", "822463"); blocked {
				streamed.wantBlocked(refusal)
				plain.wantText(refusal)
			} else if streamed.err != nil || plain.err != nil || streamed.reply.Text() != plain.reply.Text() || plain.reply.Text() == refusal {
				t.Fatalf("cut as %q\nstreamed %q, error %v\nplain    %q, error %v", pieces, streamed.reply.Text(), streamed.err, plain.reply.Text(), plain.err)
			}
		}
	})
}

func TestAnEditCoversSourcesAndKeepsSignatures(t *testing.T) {
	const reply = `{"citations":["https://example.com/?by=ann@example.com"],"choices":[{"finish_reason":"stop","message":{"role":"assistant",
		"content":"Ask ann@example.com","thinking":"ann@example.com knows","extra_content":{"google":{"thought_signature":"c2ln"}}}}]}`
	got := guarded(t, "rails: {output: [{check: pii, action: redact}]}", rawUpstream("application/json", reply)).ask(dialect{"chat", false}, fromUser("who?"))
	wantNotIn(t, got.raw, "ann@")
	wantIn(t, got.raw, "c2ln", "https://example.com/", " knows")
}

func TestAServerThatFinishesEveryChunkHidesNoWord(t *testing.T) {
	var events string
	for _, piece := range []string{"One horse, ", "one ze", "bra."} {
		events += `data: {"choices":[{"index":0,"delta":{"content":"` + piece + `"},"finish_reason":"stop"}]}` + "\n\n"
	}
	upstream := rawUpstream("text/event-stream", events+"data: [DONE]\n\n")
	guarded(t, "rails: {output: [{check: pattern, words: [zebra], action: redact}]}", upstream).
		ask(dialect{"chat", true}, fromUser("count")).wantText("One horse, one <PATTERN>.")
	got := guarded(t, "rails: {output: [{check: pattern, words: [zebra]}]}", upstream).ask(dialect{"chat", true}, fromUser("count"))
	got.wantBlocked(refusal)
	wantNotIn(t, got.raw, "one ze", "bra.")
}

func TestTheEntriesOfAChatAnswerAreReadApartAndTogether(t *testing.T) {
	answering := func(content string) http.Handler {
		return rawUpstream("application/json", `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":`+content+`}}]}`)
	}
	const thought = `{"type":"thinking","thinking":[{"type":"text","text":"a zebra"}]}`
	for _, content := range []string{`["a zebra","Hello"]`, `[{"text":"a ze"},{"text":"bra"}]`, `[` + thought + `,{"text":"Hello"}]`} {
		for _, stream := range []bool{false, true} {
			got := guarded(t, "rails: {output: [{check: pattern, words: [zebra]}]}", answering(content)).ask(dialect{"chat", stream}, fromUser("hi"))
			got.wantBlocked(refusal)
			wantNotIn(t, got.raw, "zebra")
		}
	}
	r := guarded(t, "rails: {output: [{check: length, max_chars: 5}]}", answering(`[`+thought+`,{"text":"Hello"}]`))
	r.ask(dialect{protocol: "chat"}, fromUser("hi")).wantText("Hello")
}
