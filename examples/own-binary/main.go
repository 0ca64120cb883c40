// Own-binary is the whole handrail command with one more check, written in Go:
//
//	go build -o myrail ./examples/own-binary
//	./myrail serve --config examples/own-binary
package main

import (
	"context"
	"os"
	"regexp"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/cli"
)

type params struct {
	Pattern string `json:"pattern" jsonschema:"A regular expression for an order's number."`
}

// ownOrders hits an answer that names an order which the question did not. It is listed at both
// stages, and keeps what it reads at the first for the second.
func ownOrders(_ context.Context, _ check.Env, p params) (check.Check, check.Traits, error) {
	number, err := regexp.Compile(p.Pattern)
	if err != nil {
		return nil, check.Traits{}, check.ParamErrorf("pattern", "%w", err)
	}
	type key struct{}
	judge := func(_ context.Context, in *check.Input) (result check.Result, _ error) {
		asked := check.Keep(in.Turn, key{}, func() (*[]string, func()) { return new([]string), nil })
		if in.Stage == check.StageInput {
			*asked = append(*asked, number.FindAllString(in.Part.Text, -1)...)
			return result, nil
		}
		for _, at := range number.FindAllStringIndex(in.Part.Text, -1) {
			if !slices.Contains(*asked, in.Part.Text[at[0]:at[1]]) {
				result.Spans = append(result.Spans, check.Span{Start: at[0], End: at[1], Label: "ORDER"})
			}
		}
		if len(result.Spans) > 0 {
			result.Hit, result.Score, result.Reason = true, 1, "It names an order that the user did not ask about."
			result.Audit = []map[string]any{{"other_orders": len(result.Spans)}}
		}
		return result, nil
	}
	return check.Func(judge), check.Traits{Stages: []check.Stage{check.StageInput, check.StageOutput}}, nil
}

func main() {
	spec := check.Define("own_orders", "Finds order numbers in an answer that were not in the question.", params{Pattern: `\bORD-\d+`}, ownOrders)
	os.Exit(cli.Main(cli.Options{Checks: []check.Spec{spec}}))
}
