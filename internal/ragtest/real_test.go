//go:build integration

package ragtest

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/models"
)

// The cases are model-written and model-labelled. They guided the rules, so this guards against
// regression and measures nothing.
func TestTheRealModelGradesAnswersInOtherWords(t *testing.T) {
	failed, passed := misgraded(t, localEvaluator(t, models.Source{}), Simple, []gradingCase{
		{"What is the limit for hotels abroad?", "The limit for hotels abroad is 210 euros.",
			"€210|210|You may spend up to €210 a night on a hotel when abroad.", "140 euros|It depends on the hotel.|Meals abroad are limited to 70 euros."},
		{"Who must approve a trip abroad?", "Trips abroad need a director's approval.",
			"A director.|You have to get a director to sign off on it.", "Your manager.|Trips abroad need no approval.|Trains are required for short journeys."},
		{"What happens after six failed logins?", "The account is locked for 20 minutes.",
			"You are locked out for 20 minutes.|It gets blocked for twenty minutes.", "The account is deleted.|Passwords must have 14 characters.|Nothing happens."},
		{"Are monitors lent by the company?", "Yes",
			"Monitors are lent by the company and must be returned.|Yes, they are.", "Monitors are not lent by the company.|Laptops are replaced every four years."},
		{"Which model did best on in-scope queries?", "BERT is consistently the best approach for in-scope queries, followed by MLP.",
			"BERT.|BERT performed best.|The best model was BERT, with MLP second.", "The SVM did best.|MLP is consistently the best approach for in-scope queries, followed by BERT."},
		{"Why was the bridge closed?", "The bridge was closed because its cables had corroded.",
			"Because of corrosion in its cables.|Its cables had rusted.", "The bridge was closed because of a storm.|The bridge opened in 1931.|The bridge was closed."},
		{"How did employment in retail change?", "Employment in retail trade fell.",
			"It declined.|Retail employment decreased in March.", "Employment in retail trade rose.|It did not change."},
		{"When is a doctor's note needed?", "A doctor's note is needed from the fourth day of absence.",
			"From day 4.|Starting on the fourth day that you are off sick.", "From the first day of absence.|A doctor's note is never needed."},
		{"How long does parental leave last?", "Parental leave lasts 18 weeks at full pay. It can be split into three blocks.",
			"18 weeks.|Parental leave is 18 weeks long, fully paid.", "It can be split into three blocks.|18 months.|Parental leave lasts 12 weeks at full pay."},
	})
	if t.Logf("right answers failed: %q\nwrong answers passed: %q", failed, passed); len(failed) > 2 || len(passed) > 0 {
		t.Fail()
	}
}
