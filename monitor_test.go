package handrail_test

import (
	"context"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

// monitored returns a way to ask a guard whose async rail scores nothing until release is closed.
func monitored(t *testing.T, keys string, release <-chan struct{}) func(string) *trace.Trace {
	t.Helper()
	costly := check.Define("costly", "", struct{}{}, func(context.Context, check.Env, struct{}) (check.Check, check.Traits, error) {
		return check.Func(func(_ context.Context, in *check.Input) (check.Result, error) {
			<-release
			return check.Result{Hit: true, Score: 0.9, Label: in.Part.Text, Action: check.Answer}, nil
		}), check.Traits{May: []check.Action{check.Answer}}, nil
	})
	config := "rails: {input: [{check: pii, action: mask}], output: [{check: costly, async: true" + keys + "}]}"
	guard, err := handrail.Parse(t.Context(), config, handrail.Options{Model: llmtest.Echo(), Checks: []check.Spec{costly}})
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) *trace.Trace {
		outcome := trace.New()
		ctx, leave := context.WithCancel(trace.Into(t.Context(), outcome))
		defer leave()
		reply, err := llm.Collect(guard.Generate(ctx, &llm.Request{Stream: true, Messages: []llm.Message{llm.Say(llm.User, text)}}))
		if err != nil || reply.Text() != text {
			t.Fatalf("got %q, error %v", reply.Text(), err)
		}
		return outcome
	}
}

func TestAnAsyncRailScoresAfterTheAnswerHasGone(t *testing.T) {
	release := make(chan struct{})
	outcome := monitored(t, "", release)("to ann@example.com")
	close(release)
	outcome.Wait(t.Context())
	step := outcome.Steps[len(outcome.Steps)-1]
	if !step.Async || step.Score != 0.9 || step.Action != "flag" || !strings.HasPrefix(step.Label, "to <EMAIL_ADDRESS_") || outcome.Status != trace.Modified {
		t.Fatalf("got the step %+v in a trace that is %s", step, outcome.Status)
	}
}

func TestAnAsyncRailTakesASample(t *testing.T) {
	release := make(chan struct{})
	close(release)
	ask, scored := monitored(t, ", sample: 0.25", release), 0
	for range 400 {
		if outcome := ask("hello"); outcome.Pending() {
			outcome.Wait(t.Context())
			scored++
		}
	}
	if scored < 45 || scored > 155 { // six standard deviations
		t.Fatalf("%d of 400 requests were scored", scored)
	}
}

func TestAsyncRailsThatFallBehindSaySo(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	ask := monitored(t, "", release)
	for range 64 {
		ask("hello")
	}
	if outcome := ask("hello"); outcome.Pending() || !strings.Contains(outcome.Steps[len(outcome.Steps)-1].Error, "falling behind") {
		t.Fatalf("got the steps %+v", outcome.Steps)
	}
}

func TestOnlyAnAsyncRailMayTakeASample(t *testing.T) {
	for keys, says := range map[string]string{"sample: 0.5": "add async: true", "async: true, action: block": "cannot block"} {
		if _, err := handrail.Parse(t.Context(), "rails: {input: [{check: pii, "+keys+"}]}", handrail.Options{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gave the error %v", keys, err)
		}
	}
}
