package examples_test

import (
	"path/filepath"
	"testing"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/cases"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// passCases runs the cases of each example, as "handrail test" does.
func passCases(t *testing.T, library models.Options, examples ...string) {
	builder, err := assemble.NewBuilder(library, nil)
	if err != nil {
		t.Fatal(err)
	}
	builder.StandIn = cases.StandIn(false)
	for _, example := range examples {
		file, err := cases.Load(filepath.Join(example, example+".test.yml"), "")
		if err != nil {
			t.Fatal(err)
		}
		app, err := builder.Load(t.Context(), file.Config)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range file.Cases {
			t.Run(example+"/"+c.Name, func(t *testing.T) {
				if result := c.Run(t.Context(), app); result.Outcome != cases.Passed {
					t.Errorf("%s: %q\n%v", result.Outcome, result.Reasons, result.Turns)
				}
			})
		}
	}
}

func TestTheFailuresThatNeedNoLocalModel(t *testing.T) {
	passCases(t, models.Options{Offline: true}, "jailbreak", "hallucination", "data-leakage")
}
