package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_BINARY") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestTheBinaryHasTheCheck(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "check", "--config", ".", "--stage", "output", "ORD-7 has shipped.")
	cmd.Env = []string{"BE_THE_BINARY=1"}
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "<ORDER> has shipped.") {
		t.Errorf("got %s", out)
	}
}

func TestOnlyThisRequestsOrdersAreNamed(t *testing.T) {
	guard, err := handrail.Load(t.Context(), ".", handrail.Options{
		Model:  llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Text("ORD-1 and ORD-2 have shipped.") }),
		Checks: []check.Spec{check.Define("own_orders", "", params{Pattern: `ORD-\d+`}, ownOrders)},
	})
	if err != nil {
		t.Fatal(err)
	}
	for question, want := range map[string]string{"Where is ORD-1?": "ORD-1 and <ORDER> have shipped.", "And ORD-2?": "<ORDER> and ORD-2 have shipped."} {
		reply, err := llm.Collect(guard.Generate(t.Context(), &llm.Request{Messages: []llm.Message{llm.Say(llm.User, question)}}))
		if err != nil || reply.Text() != want {
			t.Errorf("%s: got %q, error %v", question, reply.Text(), err)
		}
	}
}
