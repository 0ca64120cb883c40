//go:build integration

package nn_test

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/hub"
)

func TestRealCheckpointsAgreeWithTransformers(t *testing.T) {
	for _, f := range readFixtures(t, "real.json") {
		t.Run(f.Model, func(t *testing.T) {
			dir, err := hub.New().Resolve(t.Context(), f.Model)
			if err != nil {
				t.Fatal(err)
			}
			checkAgreement(t, dir, f, 1e-3, 0.08)
		})
	}
}
