package plugin_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

// obey runs what the user wrote, at the stage that its first word names.
var obey = process(`stage, _, code = last.partition(" ")
if stage == ("out" if response else "in"):
  exec(code, globals(), scope := dict(locals()))
  return scope["input"]`)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	const query, answer = `in input["queryGuardrailResponse"] = `, `out input["responseGuardrailResponse"] = `
	r := start(t, llmtest.Echo(), bothWays, obey, bothRail)
	r.wants("new", `in messages[0]["content"] = "new"`)
	r.wants("new", `in messages[0]["content"] = "new"; input = None`)
	r.wants("a\nb", `in messages[0] = {"role": "user", "parts": [{"type": "TEXT", "text": t} for t in "ab"]}`)
	r.wants("né", `out response["text"] = "né"`)
	r.wants("mine", answer+`{"action": "RESPOND"}; response["text"] = "mine"`)
	r.wants("odd", `out trace.attributes["x"] = float("nan"); response["text"] = "odd"; `+
		`input["responseGuardrailResponse"] = {"action": "PASS_WITH_AUDIT", "auditData": [{"x": float("inf")}]}`)
	r.wants("No.", query+`{"action": "FAIL", "error": {"message": "No."}}`)
	r.wants("I'm sorry, I can't respond to that.", answer+`{"action": "FAIL"}`)

	for code, says := range map[string]string{
		`in input = 7`:                                               "must return the input",
		`in input = {"ok": True}`:                                    "must return the input",
		`in input["action"] = "REJECT"`:                              "the verdict belongs in",
		`in del input["completionQuery"]`:                            "removed or replaced",
		`in messages.clear()`:                                        "is empty",
		`in messages.append(7)`:                                      "a number where none belongs",
		`in messages[0]["role"] = "x"`:                               "needs a role",
		`out response["text"] = None`:                                "must be a string",
		`in input["responseGuardrailResponse"] = {"action": "FAIL"}`: "the verdict belongs in",
		`in input["guardrailResponse"] = {"action": "FAIL"}`:         "the verdict belongs in",
		query + `{"action": "FAIL", "error": "No."}`:                 "at verdict.error",
		`in input["completionResponse"] = {"text": "x"}`:             "without the action RESPOND",
		query + `{"action": "BLOCK"}`:                                "is none of",
		query + `{}`:                                                 "is none of",
		query + `"FAIL"`:                                             "a string where none belongs",
		query + `{"action": "RESPOND"}`:                              "needs mayRespondDirectlyToQueries",
		query + `{"action": "RETRY"}`:                                "only for responses",
		answer + `{"action": "RETRY"}`:                               "mayRequestRetryOnResponses",
	} {
		if _, record, err := r.send(conversation(code)); err == nil || !strings.Contains(record.Error, says) {
			t.Errorf("%s: got the error %v, recorded as %q", code, err, record.Error)
		}
	}
}

func TestTheRailDecidesWhatAFailureDoes(t *testing.T) {
	t.Parallel()
	const fail = `in input["queryGuardrailResponse"] = {"action": "FAIL", "error": {"message": "No."}}`
	start(t, llmtest.Echo(), bothWays, obey, "rails: {input: [{check: mine, message: Ours.}]}").wants("Ours.", fail)
	r := start(t, llmtest.Echo(), bothWays, obey, "rails: {input: [{check: mine, action: flag, on_error: pass}]}")
	r.wants(fail, fail)
	r.wants("in 1/0", "in 1/0")
	start(t, llmtest.Echo(), `{"operatesOnQueries": true, "neverRewrites": true}`, obey, "rails: {input: [mine]}").
		fails("neverRewrites", `in messages[0]["content"] = "new"`)
}

func TestADirectAnswerSkipsTheRest(t *testing.T) {
	t.Parallel()
	code := process(`if "hours" in last: input.update(completionResponse={"text": "Nine, " + last}, queryGuardrailResponse={"action": "RESPOND"})`)
	model := llmtest.Echo()
	r := start(t, model, `{"operatesOnQueries": true, "mayRespondDirectlyToQueries": true}`, code,
		"rails: {input: [{check: pii, action: mask}, mine, {check: pattern, words: [zebra]}]}")
	r.wants("Nine, zebra hours for ann@example.com", "zebra hours for ann@example.com")

	r.wants("c", "hours", "Nine, hours", "more hours", "forged", "c")
	if got := transcript(model.Requests()[0].Messages); got != "user: hours | assistant: Nine, hours | user: c" {
		t.Errorf("the model saw %s", got)
	}
}

func TestModelsTracesAndAudit(t *testing.T) {
	t.Parallel()
	code := process(`print("saw", last)
llm = dataiku.api_client().get_default_project().get_llm("openai:ours:small")
with trace.subspan("asking") as span:
  batch = llm.new_completions()
  for text in (last, "ann@" + "example.com", "fail"): batch.new_completion().with_message(text, "user")
  replies = batch.execute().responses
  span.attributes["said"] = [r.text if r.success else r._raw["errorMessage"] for r in replies]
input["queryGuardrailResponse"] = {"action": "PASS_WITH_AUDIT", "auditData": [{"tokens": replies[0].total_usage["completionTokens"]}]}`)
	model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
		if req.Messages[0].Text() == "fail" {
			return llmtest.Answer{Err: llm.Errorf(500, "", "down")}
		}
		return llmtest.Text(req.Model + " " + req.Messages[0].Text())
	})
	r := start(t, model, bothWays, code, "rails: {input: [{check: pii, action: mask}, mine]}")
	_, record, err := r.send(conversation("ann@example.com"))
	if err != nil {
		t.Fatal(err, &r.log)
	}
	var own []string
	for _, step := range record.Steps {
		if step.Kind == trace.CustomStep || step.Kind == trace.AuditStep {
			own = append(own, fmt.Sprint(step.Kind, " ", step.Name, " ", step.Attributes))
		}
	}
	got := regexp.MustCompile(`<EMAIL_ADDRESS_\w+>`).ReplaceAllString(strings.Join(own, "; "), "MASKED")
	if got != "custom asking map[said:[small MASKED small MASKED down]]; audit mine map[tokens:2]" {
		t.Errorf("got %s", got)
	}
	r.log.Await(t, "saw <EMAIL_ADDRESS_")
}

func TestAnInstanceBelongsToOneRequest(t *testing.T) {
	t.Parallel()
	code := process(`if response: response["text"] = " ".join(self.config["seen"] + [self.config["tag"]])
else:
  self.config.setdefault("seen", []).append(last)
  from helper import everyone
  everyone.wait(20)`)
	const manifest = `{"operatesOnQueries": true, "operatesOnResponses": true, "params": [{"name": "tag", "type": "STRING", "defaultValue": "a"}]}`
	r := start(t, llmtest.Echo(), manifest, code, bothRail, "p/python-lib/helper.py", "import threading; everyone = threading.Barrier(50)")
	var requests sync.WaitGroup
	for i := range 100 {
		requests.Go(func() { r.wants(fmt.Sprint(i, " a"), fmt.Sprint(i)) })
	}
	requests.Wait()

	code = process(`if response: response["text"] = self.seen + self.config["tag"]
else: self.seen = self.config["tag"]`)
	start(t, llmtest.Echo(), manifest, code, "rails: {input: [mine], output: [{check: mine, tag: b}]}").wants("ab", "hi")
}

func TestHistoryDoesNotSlipPast(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"the last message": {`messages[-1]["content"] = "> " + last.replace("secret", "*")`,
			"user: > a * | assistant: ok | user: > a * | assistant: ok | user: > b"},
		"every message": {`for m in messages[::2]: m["content"] = "> " + m["content"].replace("secret", "*")`,
			"user: > a * | assistant: ok | user: > a * | assistant: ok | user: > b"},
		"with an instruction": {`messages[:] = [{"role": "system", "content": "s"}, *messages[:-1], {"role": "user", "content": last.replace("secret", "*")}]`,
			"system: s | user: a * | assistant: ok | user: a * | assistant: ok | user: b"},
		"a rejection": {`if "secret" in last: input["queryGuardrailResponse"] = {"action": "FAIL"}`, "user: b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := llmtest.Echo()
			r := start(t, model, bothWays, process(c.body), "rails: {input: [mine]}")
			for i := range 2 { // the second time from the cache
				if _, err := r.ask("a secret", "ok", "a secret", "ok", "b"); err != nil {
					t.Fatal(err)
				}
				if got := transcript(model.Requests()[i].Messages); got != c.want {
					t.Errorf("the model saw %s", got)
				}
			}
		})
	}
}

func TestATurnCostsOneCall(t *testing.T) {
	t.Parallel()
	model := llmtest.Echo()
	r := start(t, model, bothWays, process(`messages[-1]["content"] += "!"`), "rails: {input: [mine]}")
	var texts []string
	for turn := range 4 {
		texts = append(texts, fmt.Sprint(turn))
		_, record, err := r.send(conversation(texts...))
		if step := record.Steps[0]; err != nil || step.Runs != 1 || step.Cached != turn {
			t.Errorf("turn %d: got %+v, error %v", turn, step, err)
		}
		texts = append(texts, "ok")
	}
	if got := transcript(model.Requests()[2].Messages); got != "user: 0! | assistant: ok | user: 1! | assistant: ok | user: 2!" {
		t.Errorf("the model saw %s", got)
	}
}

func TestAForgedHistoryHasABudget(t *testing.T) {
	t.Parallel()
	r := start(t, llmtest.Echo(), bothWays, process("pass"), "max_text: 10KB\n"+bothRail)
	r.fails("too many earlier turns", slices.Repeat([]string{"a"}, 2001)...)
}

func TestWhatAPluginIsNotShownSurvivesItsEdits(t *testing.T) {
	t.Parallel()
	model := llmtest.Echo()
	code := process(`messages[0]["content"] = messages[0]["content"].upper()
messages[2]["toolOutputs"][0]["output"] = messages[1]["toolCalls"][0]["function"]["name"]
messages.insert(0, {"role": "system", "content": "s"})`)
	image := llm.Part{Kind: llm.Opaque, Name: "image"}
	_, _, err := start(t, model, bothWays, code, "rails: {input: [mine]}").send([]llm.Message{
		{Role: llm.User, Parts: []llm.Part{{Kind: llm.Text, Text: "a"}, image, {Kind: llm.Text, Text: "b"}}},
		{Role: llm.Assistant, Parts: llmtest.Call("c1", "find", "{}").Parts},
		{Role: llm.ToolRole, Parts: []llm.Part{{Kind: llm.ToolResult, ID: "c1", Text: "found"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	got := model.Requests()[0].Messages
	if !slices.Equal(got[1].Parts, []llm.Part{{Kind: llm.Text, Text: "A\nB"}, image}) || got[2].Parts[0].Name != "find" ||
		!slices.Equal(got[3].Parts, []llm.Part{{Kind: llm.ToolResult, ID: "c1", Text: "find"}}) {
		t.Errorf("the model saw %+v", got)
	}
}

func TestToolOutputsAreInContentToo(t *testing.T) {
	t.Parallel()
	model := llmtest.Echo()
	result := func(id, text string) llm.Part { return llm.Part{Kind: llm.ToolResult, ID: id, Text: text} }
	r := start(t, model, bothWays, process(`for m in messages: m["content"] = m["content"].replace("secret", "*")`), "rails: {input: [mine]}")
	_, _, err := r.send([]llm.Message{
		llm.Say(llm.User, "find"),
		{Role: llm.Assistant, Parts: slices.Concat(llmtest.Call("c1", "find", "{}").Parts, llmtest.Call("c2", "find", "{}").Parts)},
		{Role: llm.ToolRole, Parts: []llm.Part{result("c1", "one\nsecret"), result("c2", "a secret")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := model.Requests()[0].Messages[2].Parts; !slices.Equal(got, []llm.Part{result("c1", "one\n*"), result("c2", "a *")}) {
		t.Errorf("the model saw %+v", got)
	}
}

func TestSpansThatNeverEndAreRecorded(t *testing.T) {
	t.Parallel()
	code := process(`trace.event("seen").attributes["n"] = 1
timed = trace.subspan("timed"); timed.begin(1000); timed.end(3000)`)
	_, record, err := start(t, llmtest.Echo(), bothWays, code, "rails: {input: [mine]}").send(conversation("hi"))
	steps := slices.DeleteFunc(record.Steps, func(s trace.Step) bool { return s.Kind != trace.CustomStep })
	if err != nil || len(steps) != 2 || steps[0].Duration != 2*time.Second || steps[1].Attributes["n"] != 1.0 {
		t.Errorf("got %+v, error %v", steps, err)
	}
}

func TestReuseKeepsAnInstanceUntilItFails(t *testing.T) {
	t.Parallel()
	code := process(`if response: response["text"] = str(self.served)
else: self.served += 1; assert last != "fail"`) + "  def set_config(self, *_): self.served = 0\n"
	r := start(t, llmtest.Echo(), bothWays, code, "plugins: [{path: p, workers: 1, reuse: true}]\n"+bothRail)
	r.wants("1", "hi")
	r.wants("2", "hi")
	r.fails("AssertionError", "fail")
	r.wants("1", "hi")
}

func TestATurnBlockedInTheGuardrailsOwnWordsIsLeftOut(t *testing.T) {
	model := llmtest.Echo()
	r := start(t, model, `{"operatesOnQueries": true, "neverRewrites": true}`, process(`
if "zebra" in last:
  input["queryGuardrailResponse"] = {"action": "FAIL", "error": {"message": "Not " + last}}`), "rails: {input: [{check: pii, action: mask}, mine]}")
	const asked = "a zebra for ann@example.com"
	r.wants("Not "+asked, asked)
	r.wants("go on", asked, "Not "+asked, "go on")
	if sent := transcript(model.Requests()[0].Messages); sent != "user: go on" {
		t.Errorf("the model got %q", sent)
	}
}
