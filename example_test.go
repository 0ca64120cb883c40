package handrail_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

// The default policy hides a card number from the model, and puts it back in the answer.
func Example() {
	ctx := context.Background()
	model := llmtest.Echo() // in a real program: openai.New or anthropic.New
	guard, err := handrail.Load(ctx, "", handrail.Options{Model: model, MaskKey: []byte("example")})
	if err != nil {
		log.Fatal(err)
	}

	outcome := trace.New()
	request := &llm.Request{Messages: []llm.Message{llm.Say(llm.User, "My card is 4111 1111 1111 1111.")}}
	reply, err := llm.Collect(guard.Generate(trace.Into(ctx, outcome), request))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the model saw:", model.Requests()[0].Messages[0].Text())
	fmt.Println("the user got: ", reply.Text())
	fmt.Println(outcome.Status, "by", outcome.Rail)
	// Output:
	// the model saw: My card is <CREDIT_CARD_53b0>.
	// the user got:  My card is 4111 1111 1111 1111.
	// modified by pii
}

// A stream shows only checked text.
func ExampleGuard_Generate() {
	ctx := context.Background()
	const config = `
rails:
  output:
    - check: pattern
      words: [Project Kestrel]
      label: codename
      action: redact
`
	model := llmtest.New(llmtest.Text("We will launch project kestrel in May."))
	guard, err := handrail.Parse(ctx, config, handrail.Options{Model: model})
	if err != nil {
		log.Fatal(err)
	}
	request := &llm.Request{Stream: true, Messages: []llm.Message{llm.Say(llm.User, "What is new?")}}
	for chunk, err := range guard.Generate(ctx, request) {
		if err != nil {
			log.Fatal(err)
		}
		for _, delta := range chunk.Deltas {
			fmt.Print(delta.Part.Text)
		}
	}
	// Output: We will launch <CODENAME> in May.
}

func ExampleGuard_Check() {
	ctx := context.Background()
	guard, err := handrail.Parse(ctx, "rails: {input: [{check: pii, action: redact}]}", handrail.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := guard.Check(ctx, check.StageInput, "Write to ann@example.com today.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Status, report.Findings[0].Spans)
	fmt.Println(report.Text)
	// Output:
	// modified [{9 24 EMAIL_ADDRESS}]
	// Write to <EMAIL_ADDRESS> today.
}

// A check of your own declares its parameters as a struct, and configs can then name it.
func ExampleOptions_checks() {
	type params struct {
		Max int `json:"max" min:"0" jsonschema:"How many exclamation marks are allowed."`
	}
	calm := check.Define("calm", "Hits on too many exclamation marks.", params{Max: 3},
		func(_ context.Context, _ check.Env, p params) (check.Check, check.Traits, error) {
			return check.Func(func(_ context.Context, in *check.Input) (check.Result, error) {
				return check.Result{Hit: strings.Count(in.Part.Text, "!") > p.Max}, nil
			}), check.Traits{Pure: true}, nil
		})

	ctx := context.Background()
	guard, err := handrail.Parse(ctx, "rails: {input: [{check: calm, max: 1, message: Take a breath.}]}", handrail.Options{Checks: []check.Spec{calm}})
	if err != nil {
		log.Fatal(err)
	}
	report, err := guard.Check(ctx, check.StageInput, "Now!!")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Status, report.Text)
	// Output: blocked Take a breath.
}
