package pii

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
)

var library = models.New(models.Options{Batch: true})

// withModel adds a small tagger to the parameters.
func withModel(t testing.TB, params string) string {
	source := modelstest.Tagger(t, map[string]string{
		"Ann": "B-PER", "Lee": "I-PER", "Jose": "B-PER", "J": "B-PER", "Paris": "B-LOC", "Acme": "B-ORG", "French": "B-MISC",
		"ATM": "B-ORG", "PERSON": "B-PER",
	})
	return fmt.Sprintf(`{"model": %q, %s}`, source.Model, params)
}

func TestNamesWholeAndStreamed(t *testing.T) {
	samples := []string{
		"⟦PERSON:Ann Lee⟧ of ⟦ORGANIZATION:Acme⟧ is French. She lives in ⟦LOCATION:Paris⟧, near an ATM.",
		"Ask ⟦PERSON:Ａ\u200bnn-Lee⟧, ⟦PERSON:José⟧ or Dr. ⟦PERSON:J. Lee⟧!\nOr write to ⟦EMAIL_ADDRESS:Ann@Acme.com⟧",
		"⟦PERSON:Ann⟧ <PERSON_7f3a> <PERSON> ⟦PERSON:Lee⟧ <⟦PERSON:Ann⟧>",
		"See ⟦URL:https://example.com/a?b=1⟧, or (⟦URL:www.example.org/Ann⟧) on ⟦DATE_TIME:Monday⟧.",
	}
	c := checktest.New(t, Spec(library), withModel(t, `"entities": ["all"]`))
	c.Finds(samples...)
	c.Finds(strings.Repeat("and so on ", 200) + "⟦PERSON:Ann⟧")
	c.StreamsAsWhole(samples...)
	if settled := c.Traits.Settled("We met Ann. She said that Ann "); settled != len("We met Ann. ") {
		t.Errorf("%d bytes are settled, want the first sentence", settled)
	}
	if score := c.Run("Ann").Score; score <= 0.5 || score >= 1 {
		t.Errorf("a name scores %v, want the model's probability", score)
	}
}

func TestOnlyTheNamesAskedFor(t *testing.T) {
	checktest.New(t, Spec(library), withModel(t, `"entities": ["person"], "allow": ["Jose"]`)).Finds("⟦PERSON:Ann⟧ and Jose of Acme in Paris, a@b.com")
	checktest.New(t, Spec(library), withModel(t, `"entities": ["PERSON"], "threshold": 1`)).Finds("Ann")
}

func TestTheModelIsNeededOnlyForNames(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	checktest.New(t, Spec(library), "").Finds("Ann of Acme, www.example.org")
	checktest.Refuses(t, Spec(library), `{"entities": ["PERSON"]}`, "bert-base-NER")
	checktest.Refuses(t, Spec(library), `{"entities": ["all", "PERSONS"]}`, `"PERSON"`)
	checktest.Refuses(t, Spec(library), `{"model": "a/b"}`, "lists none")
	placesOnly := modelstest.Tagger(t, map[string]string{"Paris": "B-LOC"})
	checktest.Refuses(t, Spec(library), fmt.Sprintf(`{"entities": ["all"], "model": %q}`, placesOnly.Model), "no label for PERSON")
}
