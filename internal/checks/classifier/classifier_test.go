package classifier

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
	"github.com/handrail-llm/handrail/llm"
)

var library = models.New(models.Options{Batch: true})

// serve starts a model that gives a text the logits of the first cue in it, and returns its parameter.
func serve(t *testing.T, labels []string, otherwise []float32, cues map[string][]float32) string {
	source := modelstest.Server{Labels: labels, Logits: func(s, _ string) []float32 {
		for word := range strings.FieldsSeq(s) {
			if logits := cues[strings.Trim(word, ".,")]; logits != nil {
				return logits
			}
		}
		return otherwise
	}}.Start(t)
	return fmt.Sprintf(`"endpoint": %q`, source.Endpoint)
}

func toxicServer(t *testing.T) string {
	return serve(t, []string{"toxic", "threat", "insult"}, []float32{-7, -8, -8}, map[string][]float32{
		"idiot": {5, -4, 3}, "beware": {4, 2, -1}, "rubbish": {0.5, -5, -5}, "meh": {-1.5, -5, -5},
	})
}

const filler = "The quarterly report was sent to the whole team on time. "

func TestToxicityNamesTheNarrowestCategory(t *testing.T) {
	server := toxicServer(t)
	all := checktest.New(t, ToxicitySpec(library), "{"+server+"}")
	for text, want := range map[string]string{
		"you idiot": "insult", "you ｉｄ\u200bｉｏｔ": "insult", "beware": "threat", "rubbish": "toxic", "hello": "", " \u200b": "", "": "",
	} {
		if got := all.Run(text); got.Label != want || got.Hit != (want != "") {
			t.Errorf("%q: got %+v, want the label %q", text, got, want)
		}
	}
	if got := all.Run("rubbish").Score; math.Abs(got-0.6225) > 1e-3 {
		t.Errorf("the score is %v, which is not the label's own probability", got)
	}
	if got := all.Run("hello").Score; got <= 0 || got > 0.01 {
		t.Errorf("a pass scores %v", got)
	}
	threats := checktest.New(t, ToxicitySpec(library), `{"categories": ["Threat"], `+server+"}")
	if threats.Run("you idiot").Hit || !threats.Run("beware").Hit {
		t.Error("categories does not narrow the check")
	}
}

func TestLongTextNeedsASurerVerdictExceptInAnswers(t *testing.T) {
	c := checktest.New(t, ToxicitySpec(library), "{"+toxicServer(t)+"}")
	long := strings.Repeat(filler, 400)
	if !c.Run("meh").Hit || c.Run(long+"meh").Hit {
		t.Error("a doubtful remark should hit alone, and not as one passage of a hundred")
	}
	c.Finds(long + "⟦insult:You id\u200biot.⟧")
	answer, err := c.Check.Check(t.Context(), &check.Input{Stage: check.StageOutput, Part: llm.Part{Text: long + "meh"}})
	if err != nil || !answer.Hit {
		t.Errorf("a plain answer must agree with its stream: got %+v, %v", answer, err)
	}
	if _, err := c.Check.Check(t.Context(), &check.Input{Part: llm.Part{Text: strings.Repeat("a ", models.MaxTextBytes)}}); err == nil {
		t.Error("a text over the limit was not refused")
	}
}

func TestToxicityStreamsAsWhole(t *testing.T) {
	c := checktest.New(t, ToxicitySpec(library), "{"+toxicServer(t)+"}")
	c.Traits.Stages = []check.Stage{check.StageOutput}
	c.StreamsAsWhole(filler+filler+"Dr. Who is an idiot. "+filler, "meh", strings.Repeat("no stops here ", 9)+"beware")
	if settled := c.Traits.Settled(strings.Repeat(filler, 5)); settled != 4*len(filler) {
		t.Errorf("%d bytes are settled, want four sentences", settled)
	}
}

func TestClassifierReadsToTheEnd(t *testing.T) {
	server := serve(t, []string{"SAFE", "SPAM"}, []float32{3, -3}, map[string][]float32{"lottery": {-3, 3}, "offer": {0, 0.5}})
	c := checktest.New(t, Spec(library), `{"labels": ["spam"], `+server+"}")
	long := strings.Repeat(filler, 300) + "lot\u200btery"
	got := c.Run(long)
	if !got.Hit || got.Label != "SPAM" || len(got.Spans) != 1 || got.Spans[0].Start == 0 || got.Spans[0].End != len(long) {
		t.Errorf("got %+v", got)
	}
	if c.Run(filler).Hit || !c.Run("offer").Hit || c.Traits.Settled != nil {
		t.Error("want a pass, a hit and no streaming")
	}
	if checktest.New(t, Spec(library), `{"labels": ["spam"], "threshold": 0.7, `+server+"}").Run("offer").Hit {
		t.Error("the threshold is ignored")
	}
}

func TestLocalModel(t *testing.T) {
	c := checktest.New(t, Spec(library), fmt.Sprintf(`{"model": %q, "labels": ["rude"], "threshold": 0}`, modelstest.Tiny(t, modelstest.TinyClassifier).Model))
	text := strings.Repeat("some more to read ", 20) + "end"
	if got := c.Run(text); !slices.Equal(got.Spans, []check.Span{{End: len(text), Label: "rude"}}) || got.Score <= 0 || got.Score >= 1 {
		t.Errorf("got %+v, want overlapping windows joined", got)
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	server := serve(t, []string{"toxic", "hateful", "fine"}, nil, nil)
	checktest.Refuses(t, Spec(library), `{"labels": ["x"]}`, "model's name")
	checktest.Refuses(t, Spec(library), `{"labels": [], "model": "a/b"}`, "empty")
	checktest.Refuses(t, Spec(library), "{"+server+"}", "toxic, hateful, fine")
	checktest.Refuses(t, Spec(library), `{"labels": ["hatefull"], `+server+"}", `"hateful"`)
	checktest.Refuses(t, ToxicitySpec(library), "{"+server+"}", "categories: list those")
	checktest.Refuses(t, ToxicitySpec(library), `{"categories": ["insults"]}`, `"insult"`)
	checktest.Refuses(t, ToxicitySpec(library), `{"categories": []}`, "empty")
	checktest.Refuses(t, ToxicitySpec(library), "", toxicityModel)
}
