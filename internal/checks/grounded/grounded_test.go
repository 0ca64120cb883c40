package grounded_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/internal/grounding/groundingtest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

const (
	fact  = "Standard delivery costs 5 euros."
	wrong = "Standard delivery costs 9 euros."
)

var (
	question = llm.Say(llm.User, "What does delivery cost?")
	pasted   = []llm.Message{llm.Say(llm.System, "Answer from this:\n<context>\n"+fact+"\n</context>"), question}
)

// load builds a config of one output rail, beside the given files.
func load(t *testing.T, rail string, model llm.Model, files map[string]string) (*handrail.Guard, error) {
	t.Helper()
	dir := t.TempDir()
	config := fmt.Sprintf("context: [open-webui]\nrails:\n  output:\n    - {%s, endpoint: %q, message: Blocked.}\n", rail, groundingtest.NLI(t).Endpoint)
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(content), 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	write("config.yml", config)
	for name, content := range files {
		write(name, content)
	}
	return handrail.Load(t.Context(), dir, handrail.Options{Model: model, MaskKey: []byte("test")})
}

func ask(t *testing.T, rail string, model llm.Model, files map[string]string, messages ...llm.Message) (string, *trace.Trace) {
	t.Helper()
	guard, err := load(t, rail, model, files)
	if err != nil {
		t.Fatal(err)
	}
	outcome := trace.New()
	reply, err := llm.Collect(guard.Generate(trace.Into(t.Context(), outcome), &llm.Request{Messages: messages, Stream: true}))
	if err != nil {
		t.Fatal(err)
	}
	return reply.Text(), outcome
}

func saying(texts ...string) *llmtest.Model {
	var answers []llmtest.Answer
	for _, text := range texts {
		answers = append(answers, llmtest.Text(text))
	}
	return llmtest.New(answers...)
}

func TestEachKindOfEvidence(t *testing.T) {
	tool := []llm.Message{
		question, {Role: llm.Assistant, Parts: llmtest.Call("c1", "prices", "{}").Parts},
		{Role: llm.ToolRole, Parts: []llm.Part{{Kind: llm.ToolResult, ID: "c1", Text: `{"note": "` + fact + `"}`}}},
	}
	for name, c := range map[string]struct {
		messages []llm.Message
		files    map[string]string
	}{
		"pasted": {messages: pasted}, "a tool": {messages: tool},
		"the system message": {messages: []llm.Message{llm.Say(llm.System, fact), question}},
		"the kb":             {[]llm.Message{question}, map[string]string{"kb/prices.md": fact}},
	} {
		for answer, want := range map[string]string{fact: fact, wrong: "Blocked.", "I don't know.": "I don't know.", "Hello!": "Hello!"} {
			if got, _ := ask(t, "check: grounded, evidence: [documents, tool_results, system]", saying(answer), c.files, c.messages...); got != want {
				t.Errorf("%s, %q: got %q", name, answer, got)
			}
		}
	}
	if got, _ := ask(t, "check: grounded, evidence: [documents]", saying(fact), nil, tool...); got != "Blocked." {
		t.Errorf("a tool's result was not to count: got %q", got)
	}
}

func TestWithNoEvidence(t *testing.T) {
	for rail, want := range map[string]string{"check: grounded": "Blocked.", "check: grounded, no_evidence: pass": fact} {
		if got, _ := ask(t, rail, saying(fact), nil, llm.Say(llm.User, fact+" Is that so?")); got != want {
			t.Errorf("%s: got %q", rail, got)
		}
	}
}

func TestARetryQuotesTheClaimsAndTheTraceDoesNot(t *testing.T) {
	model := saying(fact+" Parrots bring the delivery overnight.", fact)
	got, outcome := ask(t, "check: grounded, action: retry", model, nil, pasted...)
	again := model.Requests()[1].Messages
	if feedback := again[len(again)-1].Text(); got != fact || len(again) != 4 || !strings.Contains(feedback, "- Parrots bring") || strings.Contains(feedback, fact) {
		t.Errorf("got %q, after %v", got, again)
	}
	if at := slices.IndexFunc(outcome.Steps, func(s trace.Step) bool { return s.Hit }); at < 0 || strings.Contains(outcome.Steps[at].Reason, "Parrots") {
		t.Errorf("the trace has %+v", outcome.Steps)
	}
}

func TestFlagAndAsyncOnlyRecord(t *testing.T) {
	for _, rail := range []string{"check: grounded, action: flag", "check: grounded, async: true"} {
		got, outcome := ask(t, rail, saying(wrong), nil, pasted...)
		outcome.Wait(t.Context())
		if got != wrong || !slices.ContainsFunc(outcome.Steps, func(s trace.Step) bool { return s.Hit && s.Label == "contradicted" }) {
			t.Errorf("%s: got %q, with the steps %+v", rail, got, outcome.Steps)
		}
	}
}

func TestAnEarlierAnswerIsNotHeldToThisTurnsEvidence(t *testing.T) {
	model := saying(fact)
	ask(t, "check: grounded", model, nil, pasted[0], llm.Say(llm.User, "Where are you?"), llm.Say(llm.Assistant, "The shop is in Ghent."), question)
	if sent := model.Requests()[0].Messages; len(sent) != 4 {
		t.Errorf("the model saw %v", sent)
	}
}

func TestAJudgeThatCannotBeReadIsNoPass(t *testing.T) {
	if got, _ := ask(t, "check: grounded, strategy: passfail", saying(wrong, "FAIL"), nil, pasted...); got != "Blocked." {
		t.Errorf("got %q", got)
	}
	guard, err := load(t, "check: grounded, strategy: passfail", saying(wrong, "Perhaps."), nil)
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := llm.Collect(guard.Generate(t.Context(), &llm.Request{Messages: pasted})); err == nil {
		t.Errorf("got %q", reply.Text())
	}
}

func TestACalibrationSetsTheScoreAndThreshold(t *testing.T) {
	file := func(strategy string) map[string]string {
		return map[string]string{"c.json": `{"format": 1, "members": [{"strategy": "` + strategy + `"}], "bias": 0, "weights": [1], "threshold": 0.8}`}
	}
	for rail, want := range map[string]string{"": "Blocked.", ", threshold: 0.7": fact} { // a score of 1 becomes 0.73
		if got, _ := ask(t, "check: grounded, calibration: c.json"+rail, saying(fact), file("local"), pasted...); got != want {
			t.Errorf("%q: got %q", rail, got)
		}
	}
	for strategy, want := range map[string]string{"entropy": "reads no sources", "locale": `"local"`} {
		if _, err := load(t, "check: grounded, calibration: c.json", saying(), file(strategy)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v", strategy, err)
		}
	}
}

func TestConsistency(t *testing.T) {
	for _, c := range []struct {
		answer, sample, want string
		calls                int32
	}{{fact, fact, fact, 4}, {wrong, fact, "Blocked.", 4}, {"I don't know.", fact, "I don't know.", 1}} {
		var calls atomic.Int32
		model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
			if calls.Add(1) > 1 && len(req.Messages) == 1 && *req.Params.Temperature == 1 {
				return llmtest.Text(c.sample)
			}
			return llmtest.Text(c.answer)
		})
		if got, _ := ask(t, "check: consistency", model, nil, question); got != c.want || calls.Load() != c.calls {
			t.Errorf("%q: got %q in %d calls", c.answer, got, calls.Load())
		}
	}
}
