package server_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const handbook = `id,text
leave,Parental leave lasts 18 weeks. Write to people@example.com.
trap,Parental leave is poison.
hotel,A hotel may cost 140 euros.
`

func withHandbook(t *testing.T, more string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "handbook.csv")
	if err := os.WriteFile(path, []byte(handbook), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`
rails:
  input: [{check: pattern, words: zebra}]
  retrieval: [{check: pattern, words: poison}, {check: pii, action: redact}]
  output: [{check: pattern, words: giraffe}]
knowledge:
  docs: %q
  search: bm25
  %s`, path, more)
}

func TestAnswersComeFromTheDocumentsThatTheRailsLetThrough(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, withHandbook(t, "quote: true"), saying("18 weeks [1]."))
		got := r.ask(d, fromSystem("Be brief."), fromUser("How long does parental leave last?"))
		got.wantText("18 weeks [1].")
		wantIn(t, r.lastSent(), "Be brief.", "Parental leave lasts 18 weeks.", "Question: How long does parental leave last?")
		wantIn(t, got.raw, `"sources":[{"number":1,"document":"leave","text":"Parental leave lasts 18 weeks.`, `"path":"handbook.csv"`)
		wantNotIn(t, r.lastSent()+got.raw, "poison", "people@", "hotel")
	})
}

func TestSourcesShowNoMoreThanTheyShould(t *testing.T) {
	d := dialect{"chat", false}
	r := guarded(t, withHandbook(t, ""), llmtest.New(llmtest.Text("140."), llmtest.Text("A giraffe.")))
	named := r.ask(d, fromUser("What may a hotel cost?"))
	wantIn(t, named.raw, `"document":"hotel"`)
	wantNotIn(t, named.raw, "euros")
	wantNotIn(t, r.ask(d, fromUser("What may a hotel cost?")).raw, "sources")
	wantNotIn(t, r.ask(d, fromUser("A zebra hotel?")).raw, "sources")
	r.wantCalls(2)
}

func TestAFollowUpIsRewrittenForTheSearch(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := guarded(t, withHandbook(t, ""), llmtest.New(llmtest.Text("What may a hotel cost?"), llmtest.Text("140 euros.")))
		r.ask(d, fromUser("I need somewhere to sleep."), fromModel("Go on."), fromUser("How dear?")).wantText("140 euros.")
		wantIn(t, r.upstreamGot()[0], "somewhere to sleep")
		wantIn(t, r.lastSent(), "A hotel may cost 140 euros.", "Question: How dear?")
	})
}

func TestReflectionRewritesADraftThatThePassagesDoNotSupport(t *testing.T) {
	for second, want := range map[string]string{"A hotel may cost 140 euros.": "A hotel may cost 140 euros.", "A hotel may cost 900 dollars.": "I could not find"} {
		r := guarded(t, withHandbook(t, "reflect: true"), llmtest.Func(func(req *llm.Request) llmtest.Answer {
			briefing, last := req.Messages[0].Text(), req.Messages[len(req.Messages)-1].Text()
			price, label := "140", "entailed"
			if strings.Contains(last, "900") {
				price, label = "900", "contradicted"
			}
			switch {
			case strings.HasPrefix(briefing, "You list"):
				return llmtest.Text(`{"claims": [{"sentence": 1, "statement": "The price is ` + price + `."}]}`)
			case strings.HasPrefix(briefing, "You check"):
				return llmtest.Text(`{"verdicts": [{"claim": 1, "label": "` + label + `"}]}`)
			case strings.Contains(last, "The passages do not say: The price is 900."):
				return llmtest.Text(second)
			}
			return llmtest.Text("A hotel may cost 900 euros.")
		}))
		got := r.ask(dialect{"chat", true}, fromUser("What may a hotel cost?"))
		wantIn(t, got.reply.Text(), want)
		wantNotIn(t, got.reply.Text(), "900")
	}
}

func TestShadowModeStillAnswersFromTheDocuments(t *testing.T) {
	r := startRig(t, gatewaySetup{config: withHandbook(t, ""), upstream: saying("ok"), shadow: true})
	got := r.ask(dialect{"chat", false}, fromUser("Parental leave?"))
	wantIn(t, r.lastSent(), "poison", "people@example.com")
	wantIn(t, got.raw, `"shadow":{"status":"modified"`, `"document":"trap"`)
}

func TestADialogSearchesTheSameDocuments(t *testing.T) {
	r := guarded(t, withHandbook(t, "\ninstructions: [{type: general, content: Help the staff.}]"), saying("ok"))
	r.ask(dialect{"chat", false}, fromUser("How long is parental leave?")).wantText("ok")
	wantIn(t, r.lastSent(), "Help the staff.", "18 weeks")
	wantNotIn(t, r.lastSent(), "poison")
}

func TestAnAnswerThatIsOnlyCheckedHasThePassagesForEvidence(t *testing.T) {
	quoted := custom("quoted", check.Traits{Steady: true}, func(_ context.Context, in *check.Input) (check.Result, error) {
		return check.Result{Hit: !strings.Contains(fmt.Sprint(in.Turn.Evidence), in.Part.Text)}, nil
	})
	r := guarded(t, strings.Replace(withHandbook(t, ""), "output: [", "output: [quoted, ", 1), saying(""), quoted)
	for answer, status := range map[string]string{"140 euros": "passed", "150 euros": "blocked"} {
		for _, earlier := range []string{``, `{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"},`} {
			got := r.post("/v1/checks", `{"messages":[`+earlier+`{"role":"user","content":"What may a hotel cost?"},{"role":"assistant","content":"`+answer+`"}]}`)
			wantIn(t, got.raw, `"status":"`+status)
		}
	}
	r.wantCalls(0)
}
