//go:build integration

package examples_test

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

func TestTheFailuresThatNeedALocalModel(t *testing.T) {
	passCases(t, models.Options{Batch: true}, "off-topic", "toxicity")
}
