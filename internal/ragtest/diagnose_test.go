package ragtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// simulate asks 120 questions on six topics of an application whose parts work by chance.
func simulate(random *rand.Rand, finds func(o *outcome) float64, answers float64) diagnosis {
	outcomes := make([]outcome, 120)
	for i := range outcomes {
		o := &outcomes[i]
		*o = outcome{kind: Types()[i%7], topic: fmt.Sprint("topic ", i%6), seen: true, retrieved: random.Uint64()}
		o.found = o.inScope() && random.Float64() < finds(o)
		o.correct = (o.found || !o.inScope()) && random.Float64() < answers
	}
	return diagnose(outcomes)
}

func TestTheDiagnosisSeesThroughChance(t *testing.T) {
	always := func(chance float64) func(*outcome) float64 { return func(*outcome) float64 { return chance } }
	except := func(missed func(*outcome) bool) func(*outcome) float64 {
		return func(o *outcome) float64 { return map[bool]float64{true: 0.05, false: 0.95}[missed(o)] }
	}
	lacking := except(func(o *outcome) bool { return o.topic == "topic 2" })
	for name, c := range map[string]struct {
		finds   func(*outcome) float64
		answers float64
		want    component
		gaps    []string
	}{
		"sound":                    {always(0.97), 0.99, "", nil},
		"blind retriever":          {always(0.05), 0.9, retriever, nil},
		"poor retriever":           {always(0.45), 0.9, retriever, nil},
		"poor generator":           {always(0.9), 0.4, generator, nil},
		"no rewriting":             {except(func(o *outcome) bool { return o.kind == Conversational }), 0.97, rewriter, nil},
		"a gap":                    {lacking, 0.95, knowledgeBase, []string{"topic 2"}},
		"a gap, a weak generator":  {lacking, 0.7, knowledgeBase, []string{"topic 2"}},
		"a gap, a worse generator": {lacking, 0.2, generator, []string{"topic 2"}},
	} {
		const runs, least = 200, 190
		random, right := rand.New(rand.NewPCG(1, 2)), 0
		for range runs {
			if d := simulate(random, c.finds, c.answers); d.weakest() == c.want && slices.Equal(d.gaps(), c.gaps) {
				right++
			}
		}
		if t.Logf("%s: right in %d of %d runs", name, right, runs); right < least {
			t.Fail()
		}
	}
}

func TestARetrieverThatIgnoresTheQueryIsNoGap(t *testing.T) {
	var outcomes []outcome
	for i := range 20 {
		outcomes = append(outcomes, outcome{kind: Simple, topic: fmt.Sprint(i % 2), seen: true, found: i%2 == 0, correct: i%2 == 0, retrieved: 1})
	}
	d := diagnose(outcomes)
	if d.weakest() != retriever || d.scores[knowledgeBase].Judged()+d.scores[routing].Judged()+d.scores[rewriter].Judged() > 0 {
		t.Errorf("got %s, %+v", d.weakest(), d.scores)
	}
}

func TestUntracedAnswersGoTheWayOfThoseThatCanBeTraced(t *testing.T) {
	for name, c := range map[string]struct {
		own, other int
		want       component
	}{
		"copies of other passages":  {0, 6, retriever},
		"copies of the right one":   {6, 3, generator},
		"nothing that can be found": {0, 0, generator},
	} {
		outcomes := slices.Concat(
			slices.Repeat([]outcome{{kind: Simple, found: true, copied: ownPassage}}, c.own),
			slices.Repeat([]outcome{{kind: Simple, astray: true, copied: otherPassage}}, c.other),
			slices.Repeat([]outcome{{kind: Simple, astray: true, found: true}}, 20))
		if d := diagnose(outcomes); d.weakest() != c.want {
			t.Errorf("%s: blamed %q, want %q", name, d.weakest(), c.want)
		}
	}
}
