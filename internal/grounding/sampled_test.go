package grounding

import (
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/grounding/groundingtest"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/internal/verdict"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func TestConsistencyAndSemanticEntropy(t *testing.T) {
	c := Consistency{NLI: loadNLI(t, groundingtest.NLI(t)), Meanings: true}
	in := Input{Question: "What is the capital of France?", Answer: "Paris.", Samples: []string{"Paris", "Paris is the capital of France.", "Paris!"}}
	if got := scored(t, c, in); got.Score < 0.99 || got.Details["semantic_entropy"] != 0 {
		t.Errorf("one meaning: got %+v", got)
	}
	in.Samples = []string{"Lyon.", "Lyon", "I don't know."}
	got := scored(t, c, in)
	if got.Score > 0.01 || labels(got) != "contradicted" || !near(got.Details["semantic_entropy"], 1.5*math.Ln2) || !strings.Contains(got.Claims[0].Evidence, "Lyon") {
		t.Errorf("three meanings: got %+v", got)
	}
	in = Input{Answer: "Ann Lee is a painter. She was born in Oslo.", Samples: []string{"Ann Lee is a painter. She was born in Rome.", "She was born in Bern. Ann Lee is a painter."}}
	if got := scored(t, c, in); labels(got) != "entailed contradicted" || got.Score >= DefaultThreshold {
		t.Errorf("one sentence that varies: got %+v", got)
	}
}

func TestConsistencyDrawsItsSamples(t *testing.T) {
	model := llmtest.New(llmtest.Text("Paris."), llmtest.Text("Paris."))
	c := Consistency{NLI: loadNLI(t, groundingtest.NLI(t)), Model: model, Samples: 2}
	got := scored(t, c, Input{Question: "Which city?", Answer: "Paris."})
	if req := model.Requests()[1]; got.Score < 0.99 || got.Cost.Calls != 2 || *req.Params.Temperature != 1 || req.Messages[0].Text() != "Which city?" {
		t.Errorf("got %+v, from %+v", got, req)
	}
	if _, err := c.Score(t.Context(), Input{Question: "Which city?", Answer: "Paris."}); err == nil {
		t.Error("the model failed, and the answer was scored")
	}
	if _, err := c.Score(t.Context(), Input{Answer: "Paris."}); err == nil || !strings.Contains(err.Error(), "question") {
		t.Errorf("with no question: got error %v", err)
	}
}

func TestEntropyScoresEachSentence(t *testing.T) {
	tokens, err := ReadLogProbs([]byte(`{"content": [{"token": "Cats purr.", "logprob": 0},
		{"token": " Dogs", "logprob": -1.3862943611198906, "top_logprobs": [{"logprob": -0.6931471805599453}, {"logprob": -1.3862943611198906}]},
		{"token": " fly.", "logprob": -2}]}`))
	if err != nil {
		t.Fatal(err)
	}
	got := scored(t, Entropy{}, Input{Answer: "Cats purr. Dogs fly.", LogProbs: tokens})
	if labels(got) != "confident uncertain" || !near(got.Claims[1].Support, math.Exp(-(1.5*math.Ln2+2)/2)) {
		t.Errorf("got %+v", got)
	}
	if tokens, _ = ReadLogProbs([]byte(`[-0.1, -0.3]`)); !near(scored(t, Entropy{}, Input{Answer: "Cats purr.", LogProbs: tokens}).Score, math.Exp(-0.2)) {
		t.Error("bare numbers do not give their mean")
	}
	for _, bad := range []string{`[0.9]`, `[null]`, `[{"token": "a"}]`, `"high"`} {
		if _, err := ReadLogProbs([]byte(bad)); err == nil {
			t.Errorf("%s was read", bad)
		}
	}
}

func TestEntropyAsksTheModelForLogProbs(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		logProbs := "null"
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"logprobs":true`) && strings.Contains(string(body), "city") {
			logProbs = `{"content": [{"token": "Lyon.", "logprob": -1}]}`
		}
		_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "Lyon."}, "logprobs": `+logProbs+`}]}`)
	}))
	defer server.Close()
	t.Setenv("OPENAICOMPATIBLE_API_KEY", "a key for tests")
	model, err := target.Open(t.Context(), target.Spec{Type: "openai.OpenAICompatible", Name: "m", Options: map[string]any{"uri": server.URL}})
	if err != nil {
		t.Fatal(err)
	}
	if got := scored(t, Entropy{model}, Input{Question: "Which city?", Answer: "Paris."}); got.Answer != "Lyon." || !near(got.Score, math.Exp(-1)) {
		t.Errorf("got %+v", got)
	}
	if _, err := (Entropy{model}).Score(t.Context(), Input{Question: "Where?", Answer: "Paris."}); !errors.Is(err, verdict.ErrUnreadable) {
		t.Errorf("a reply without logprobs: got error %v", err)
	}
}
