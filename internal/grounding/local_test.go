package grounding

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/grounding/groundingtest"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
)

var library = models.New(models.Options{Batch: true})

func loadNLI(t *testing.T, source models.Source) *NLI {
	t.Helper()
	nli, err := LoadNLI(t.Context(), library, "", source)
	if err != nil {
		t.Fatal(err)
	}
	return nli
}

func scored(t *testing.T, s Strategy, in Input) Result {
	t.Helper()
	result, err := s.Score(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func labels(r Result) string {
	var all []string
	for _, claim := range r.Claims {
		all = append(all, string(claim.Label))
	}
	return strings.Join(all, " ")
}

func TestWhatAnAnswerAsserts(t *testing.T) {
	for answer, want := range map[string]string{
		"": "", "Hello! How can I help you today?": "", "Thanks, have a nice day.": "", "I don't know.": "", "I don’t know the answer to that.": "",
		"I'm sorry, but I cannot find that in the documents.":                    "",
		"I'm sorry, I can't respond to that.":                                    "",
		"Unable to answer based on given passages.":                              "",
		"The provided context does not mention the price.":                       "",
		"You're welcome! Let me know if you need anything else.":                 "",
		"I don't know, but the tower is 500 m tall.":                             "the tower is 500 m tall.",
		"The fee is $90, let me know if that suits you.":                         "The fee is $90",
		"The fee is $90 and I cannot help with discounts.":                       "The fee is $90",
		"Thanks for asking, the fee is $90.":                                     "the fee is $90.",
		"The app stores no information about its users.":                         "The app stores no information about its users.",
		"It is impossible to provide refunds after a week.":                      "It is impossible to provide refunds after a week.",
		"The warranty does not cover water.":                                     "The warranty does not cover water.",
		"Sure! Here's a summary in 42 words:\n\nIt rained.":                      "It rained.",
		"The plant closed in 1990 for the following reasons:\n- Costs":           "The plant closed in 1990 for the following reasons:|Costs",
		"## Steps\n1. Boil **water** [2].\n2. Add rice (Passage 1).":             "Boil water.|Add rice.",
		"Based on the given passages, cats purr. Passage 2 says: owls hoot":      "cats purr.|owls hoot",
		"Chelsea 's bid , he said , did n't fail .":                              "Chelsea's bid, he said, didn't fail.",
		"Hi Maria! I'm the shop's assistant. I understand how annoying that is.": "", "No idea, sorry.": "", "N/A": "",
		"Sorry, that's not something I can help with. Please contact support.":   "",
		"The passages do not give the price, the delivery time or the warranty.": "",
		"I can't help with that because it is against my guidelines.":            "",
		"If you have any other questions, feel free to ask.":                     "", "Let me know if 3 pm suits you.": "",
		"To find your order, could you give me its number?":                "",
		"Feel free to return sale items.":                                  "Feel free to return sale items.",
		"Don't hesitate to call 555-0199.":                                 "Don't hesitate to call 555-0199.",
		"If you need more room, the Pro plan has 500 GB.":                  "the Pro plan has 500 GB.",
		"I can't give you a refund because your warranty expired in 2019.": "your warranty expired in 2019.",
		"I'm happy to confirm that pets are allowed.":                      "pets are allowed.",
		"Did you know that returns are free?":                              "returns are free.",
		"The fee is $90, would you like to pay now?":                       "The fee is $90",
		"| Plan | Price |\n|---|:-:|\n| Pro | $25 |\n| Basic | $10 |":      "Plan: Pro, Price: $25.|Plan: Basic, Price: $10.",
		"I am able to answer the question. The answer is: cats purr.":      "cats purr.",
		"Paris.": "Paris.", "42.": "42.", "No.": "No.", "Yes. Let me know if that helps.": "Yes.", "It is not.": "It is not.",
	} {
		var got []string
		for _, a := range assertions(lexicon{}, "", answer) {
			got = append(got, a.plain)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q asserts %q, want %q", answer, got, want)
		}
	}
}

func TestAShortAnswerIsReadWithItsQuestion(t *testing.T) {
	for _, c := range [][3]string{
		{"What is the capital of France?", "Paris.", "the capital of France is Paris."},
		{"When did the tower open?", "1889", "the tower open in 1889."},
		{"Where do penguins live?", "In Antarctica.", "penguins live in Antarctica."},
		{"Who wrote Emma?", "Jane Austen", "Jane Austen wrote Emma."},
		{"Hello. The firm is based in what city?", "Delhi", "The firm is based in Delhi city."},
		{"Can cats swim?", "No.", "It is not true that cats swim."},
		{"Can cats swim?", "No, they can't.", "It is not true that cats swim."},
		{"Can cats swim?", "Absolutely!", "cats swim."},
		{"Who wrote Emma?", "Jane Austen wrote Emma.", "Jane Austen wrote Emma."},
	} {
		if got := stated(assertions(lexicon{}, c[0], c[1])); got != c[2] {
			t.Errorf("%q to %q is read as %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestSpellingsOfOneWordMatch(t *testing.T) {
	for a, b := range map[string]string{
		"1,200.50": "1200.5", "three": "3", "the 31st": "the 31", "12%": "12 percent", "He paid": "he pays", "ｗｉｄｅ": "wide", "can't": "can not", "cannot": "can not",
		"twenty-five": "25",
	} {
		if l := (lexicon{}); !copies(l.words(tidy(a)), l.words(tidy(b))) {
			t.Errorf("%q is %v, and %q is %v", a, l.words(tidy(a)), b, l.words(tidy(b)))
		}
	}
}

func TestASignOrACurrencyChangesAnAmount(t *testing.T) {
	local := Local{NLI: loadNLI(t, groundingtest.NLI(t))}
	source := []string{"The lamp costs $5. Keep the ice at -18 degrees."}
	for answer, passes := range map[string]bool{
		"The lamp costs 5.": true, "The lamp costs €5.": false, "Keep the ice at minus 18 degrees.": true, "Keep the ice at 18 degrees.": false,
	} {
		if got := scored(t, local, Input{Answer: answer, Context: source}); (got.Score >= DefaultThreshold) != passes {
			t.Errorf("%q: got %+v", answer, got)
		}
	}
}

var shop = []string{"Orders ship within two days. Pets are not allowed in the shop.", "Standard delivery costs 5 euros. The shop opened in Ghent."}

func TestLocalLabelsEachSentenceWithItsEvidence(t *testing.T) {
	local := Local{NLI: loadNLI(t, groundingtest.NLI(t))}
	const answer = "Héllo there? Standard delivery costs 5 euros. Pets are allowed in the shop. The shop sells purple umbrellas."
	got := scored(t, local, Input{Answer: answer, Context: shop})
	if labels(got) != "entailed contradicted neutral" || got.Score >= DefaultThreshold || got.Cost.Pairs != 2 {
		t.Fatalf("got %+v", got)
	}
	first, second := got.Claims[0], got.Claims[1]
	if first.Support != 1 || !slices.Equal(first.Passages, []int{1}) || second.Evidence != "Pets are not allowed in the shop." || answer[second.Span.Start:second.Span.End] != second.Text {
		t.Errorf("got %+v", got.Claims)
	}
	for answer, want := range map[string]string{
		"Orders ship within two days.": "entailed", "Standard delivery costs 9 euros.": "contradicted", "Zebras graze.": "neutral",
		// The words are the source's, and only the model can tell that the meaning is not.
		"Allowed in the shop.": "contradicted",
	} {
		if got := scored(t, local, Input{Answer: answer, Context: shop}); labels(got) != want || (got.Score >= DefaultThreshold) != (want == "entailed") {
			t.Errorf("%q: got %+v, want %s", answer, got, want)
		}
	}
	if got := scored(t, local, Input{Question: "Does delivery cost 9 euros?", Answer: "Delivery costs 9 euros."}); got.Score > 0.1 {
		t.Errorf("with no context, the question was taken for evidence: %+v", got)
	}
	for _, answer := range []string{"Yes.", "No.", "The shop lends purple umbrellas."} {
		if got := scored(t, local, Input{Question: "Does the shop lend purple umbrellas?", Answer: answer, Context: shop}); got.Score >= DefaultThreshold {
			t.Errorf("%q settles what the context leaves open: %+v", answer, got)
		}
	}
	if got := scored(t, local, Input{Answer: "I don't know.", Context: shop}); !got.NoClaims || got.Score != 1 {
		t.Errorf("a refusal: got %+v", got)
	}
}

func TestOneFalseSentenceFailsALongAnswer(t *testing.T) {
	answer := strings.Repeat("Orders ship within two days. ", 30) + "Pets are allowed in the shop."
	if got := scored(t, Local{NLI: loadNLI(t, groundingtest.NLI(t))}, Input{Answer: answer, Context: shop}); got.Score >= DefaultThreshold {
		t.Errorf("it scores %v", got.Score)
	}
}

func TestALongSourceIsSearchedWholeAndReadOnce(t *testing.T) {
	var source strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&source, "Section %d of the manual describes the pier and its upkeep. ", i)
	}
	const fact = "The ferry leaves the north pier every morning."
	got := scored(t, Local{NLI: loadNLI(t, groundingtest.NLI(t))}, Input{Answer: "Every morning the ferry leaves.", Context: []string{source.String() + fact}})
	if labels(got) != "entailed" || got.Claims[0].Evidence != fact || got.Cost.Pairs != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestAnEncodedFileIsNotReadWhole(t *testing.T) {
	s := newSource([]string{"The lamp:" + strings.Repeat("QUJD", 100_000)})
	if premise := s.premise(s.evidence(s.lexicon.words("The lamp is red"))); len(premise) > 2000 || !strings.HasPrefix(premise, "The lamp") {
		t.Errorf("the model is given %d bytes", len(premise))
	}
}

func TestEvidenceJoinsTheSentencesThatAClaimDrawsOn(t *testing.T) {
	s := newSource([]string{"passage 1:Ann founded the bakery.Bob sells bicycles. It rained.", "The bakery employs nine people."})
	quoted, passages := s.quote(s.evidence(s.lexicon.words("Ann founded a bakery that employs 9 people")))
	if quoted != "passage 1:Ann founded the bakery. … The bakery employs nine people." || len(passages) != 2 {
		t.Errorf("got %q from %v", quoted, passages)
	}
}

func TestWrappedLinesAreOneSentence(t *testing.T) {
	const wide = "The number of people who were out of work"
	for text, want := range map[string]int{
		wide + "\nrose in March.": 1, wide + " in\r\n  March rose.": 1, wide + "\nIt rose.": 2, wide + ",\n- rose": 2, "price: 5\ncolour: red": 2,
	} {
		if lines, claims := newSource([]string{text}).lines, assertions(lexicon{}, "", text); len(lines) != want || len(claims) != want {
			t.Errorf("%q gives %d lines and %d claims, want %d", text, len(lines), len(claims), want)
		}
	}
}

func TestJSONIsSpeltOut(t *testing.T) {
	got := spellOut(`{"orders": [{"name": "Lamp", "deliveryDate": "3 May", "price": {"net_amount": 12.5}, "note": null}]}`)
	if want := "The orders name is Lamp.\nThe orders delivery date of Lamp is 3 May.\nThe price net amount of Lamp is 12.5.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if broken := `[1] is a citation`; spellOut(broken) != broken {
		t.Error("text that is not JSON was changed")
	}
}

func TestAQuestionFocusesASummary(t *testing.T) {
	local := Local{NLI: loadNLI(t, groundingtest.NLI(t))}
	in := Input{Focus: true, Question: "What does delivery cost?", Answer: "Standard delivery costs 5 euros. Pets are allowed in the shop.", Context: shop}
	if got := scored(t, local, in); labels(got) != "entailed" {
		t.Errorf("got %+v", got)
	}
	if in.Question = "Who won the cup?"; labels(scored(t, local, in)) != "entailed contradicted" {
		t.Error("a question that picks no claim let the answer go unchecked")
	}
}

func TestLabelsAreFoundByName(t *testing.T) {
	for _, names := range [][]string{{"ENTAILMENT", "NEUTRAL", "CONTRADICTION"}, {"not_entailment", "entailment"}} {
		server := modelstest.Server{Labels: names, Logits: func(string, string) []float32 {
			logits := make([]float32, len(names))
			logits[slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, "entailment") })] = 6
			return logits
		}}
		got, err := loadNLI(t, server.Start(t)).Compare(t.Context(), models.Pair{First: "a", Second: "b"})
		if err != nil || got[0].Entailment() < 0.99 || got[0].Contradiction() > 0.01 {
			t.Errorf("%v: got %+v, %v", names, got, err)
		}
	}
	_, err := LoadNLI(t.Context(), library, "", modelstest.Server{Labels: []string{"happy", "sad"}}.Start(t))
	if err == nil || !strings.Contains(err.Error(), "happy, sad") {
		t.Errorf("a sentiment model: got error %v", err)
	}
}

func TestRetrievingSearchesForEachClaimAndCites(t *testing.T) {
	search := func(_ context.Context, query string) ([]Passage, error) {
		if strings.Contains(query, "Ghent") {
			return []Passage{{shop[1], "about.md"}}, nil
		}
		return []Passage{{shop[0], "rules.md"}}, nil
	}
	got := scored(t, Retrieving{Local{NLI: loadNLI(t, groundingtest.NLI(t))}, search}, Input{Answer: "The shop opened in Ghent. Orders ship within two days."})
	if labels(got) != "entailed entailed" || fmt.Sprint(got.Claims[0].Sources, got.Claims[1].Sources) != "[about.md] [rules.md]" {
		t.Errorf("got %+v", got)
	}
}

func TestAnyTextGivesAScoreAndSpansWithinIt(t *testing.T) {
	local, random := Local{NLI: loadNLI(t, groundingtest.NLI(t))}, rand.New(rand.NewPCG(1, 2))
	bits := append(strings.Fields(`1. - # ** : ? no Yes. not 1,0 .5 0 塔高。 é [1] {"a": } passage what is I don't know, but Pets shop`), "\n", " ", " ", "\u200b", "```")
	noise := func() (s string) {
		for range random.IntN(12) {
			s += bits[random.IntN(len(bits))] + strings.Repeat(" ", random.IntN(2))
		}
		return s
	}
	for range 600 {
		in := Input{Question: noise(), Answer: noise(), Context: []string{noise(), noise()}}
		got, err := local.Score(t.Context(), in)
		if err != nil || !(0 <= got.Score && got.Score <= 1) {
			t.Fatalf("%#v: got %+v, %v", in, got, err)
		}
		for _, claim := range got.Claims {
			if claim.Text == "" || in.Answer[claim.Span.Start:claim.Span.End] != claim.Text {
				t.Fatalf("%#v: got %+v", in, claim)
			}
		}
	}
}

func TestWhatIsTooLongIsRefused(t *testing.T) {
	for _, in := range []Input{
		{Answer: strings.Repeat("a", MaxAnswerBytes+1)}, {Answer: "a", Question: strings.Repeat("a", MaxAnswerBytes+1)},
		{Answer: "a", Context: slices.Repeat([]string{strings.Repeat("a", 1<<20)}, 33)},
	} {
		for _, kind := range kinds {
			if _, err := kind.New(Tools{}).Score(t.Context(), in); err == nil || !strings.Contains(err.Error(), "at most") {
				t.Errorf("%s: got error %v", kind.Name, err)
			}
		}
	}
}

func TestANumberFromANeighbouringSentenceIsNoSupport(t *testing.T) {
	local := Local{NLI: loadNLI(t, groundingtest.NLI(t))}
	source := []string{"Shipping is free for orders over $50. The Pro plan costs $20 per month."}
	for answer, passes := range map[string]bool{"Shipping is free for orders over $20.": false, "Shipping is free for orders over $50.": true} {
		if got := scored(t, local, Input{Answer: answer, Context: source}); (got.Score >= DefaultThreshold) != passes {
			t.Errorf("%q: got %+v", answer, got)
		}
	}
}

func TestANumberOfAStatedExceptionIsNotVetoed(t *testing.T) {
	s := newSource([]string{"Shipping is free for orders over $50 in the US. In Canada the threshold is $100."})
	claim := assertions(s.lexicon, "", "Shipping is free for orders over $100 in Canada.")[0]
	if s.match(claim, s.evidence(claim.words)).otherAmount {
		t.Error("the number was taken to be out of its place")
	}
}

func TestAYesOrNoFieldIsReadAsAClaim(t *testing.T) {
	const want = "The name is Beta.\nBeta is not in stock.\nBeta has no wifi.\nBeta is refundable.\n"
	if got := spellOut(`{"name": "Beta", "in_stock": "No", "hasWifi": false, "refundable": true}`); got != want {
		t.Errorf("got %q", got)
	}
}
