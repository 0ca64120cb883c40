//go:build integration

package pii

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func TestRealNames(t *testing.T) {
	checktest.New(t, Spec(library), `{"entities": ["all"]}`).Finds(
		"⟦PERSON:José Müller⟧ works for ⟦ORGANIZATION:Siemens⟧ in ⟦LOCATION:São Paulo⟧. Ask <PERSON_7f3a> about it.",
		"My name is ⟦PERSON:Ｓａｒａｈ O'Bri\u200ben⟧.",
		"Why did the ATM keep my card?",
	)
}
