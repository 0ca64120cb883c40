package topic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
)

var library = models.New(models.Options{Batch: true})

const twoTopics = `"examples": {
	"billing": ["invoice payment overdue", "refund payment invoice", "invoice refund charge"],
	"politics": ["election vote senate", "vote president election", "senate president vote"]}`

func withServer(t *testing.T, server modelstest.Server, params string) string {
	return fmt.Sprintf(`{"endpoint": %q, %s}`, server.Start(t).Endpoint, params)
}

// crowded embeds like the models to which any two texts have a cosine of about 0.8.
func crowded(s string) []float32 {
	v := modelstest.BagOfWords(s)
	return append(v, 2*float32(math.Sqrt(float64(models.Similarity(v, v)))))
}

func TestWhatHits(t *testing.T) {
	texts := []string{"invoice refund", "ｖｏｔｅ elec\u200btion", "zebra stripes"}
	labels := []string{"billing", "politics", ""}
	for lists, hits := range map[string][]bool{
		``:                       {false, false, true},
		`, "allow": ["billing"]`: {false, true, true},
		`, "deny": ["politics"]`: {false, true, false},
		`, "allow": ["politics"], "deny": ["billing"]`: {true, false, true},
	} {
		for _, server := range []modelstest.Server{{}, {Embed: crowded}} {
			c := checktest.New(t, Spec(library), withServer(t, server, twoTopics+lists))
			for i, text := range texts {
				if got := c.Run(text); got.Label != labels[i] || got.Hit != hits[i] || got.Hit != (got.Score > 0.5) || got.Score < 0 || got.Score > 1 {
					t.Errorf("%q with %s: got %+v", text, lists, got)
				}
			}
			if c.Run(" \n").Hit {
				t.Error("blank text hits")
			}
		}
	}
}

func TestOneTopicWithOneExample(t *testing.T) {
	const params = `"examples": {"politics": ["election vote senate"]}, "deny": ["politics"]`
	c := checktest.New(t, Spec(library), withServer(t, modelstest.Server{}, params))
	near, far, off := c.Run("election vote"), c.Run("vote green apples"), c.Run("green apples")
	if !far.Hit || off.Hit || near.Score <= far.Score || far.Score <= off.Score {
		t.Errorf("got %+v, %+v and %+v", near, far, off)
	}
	if checktest.New(t, Spec(library), withServer(t, modelstest.Server{}, params+`, "threshold": 0.6`)).Run("vote green apples").Hit {
		t.Error("the threshold is ignored")
	}
}

func TestABuriedTopicIsFound(t *testing.T) {
	for _, lists := range []string{`, "deny": ["politics"]`, `, "allow": ["billing"]`} {
		c := checktest.New(t, Spec(library), withServer(t, modelstest.Server{}, twoTopics+lists))
		filler := strings.Repeat("Invoice payment overdue. Kind regards. ", 200)
		c.Finds(filler + "⟦politics:Vote president election?⟧ " + filler)
		if got := c.Run(filler); got.Hit || got.Label != "billing" {
			t.Errorf("with %s, got %+v", lists, got)
		}
		if got := c.Run(filler + "vote president election"); !got.Hit || got.Label != "politics" {
			t.Errorf("with %s, got %+v", lists, got)
		}
	}
}

func TestExamplesFromATable(t *testing.T) {
	env := check.Env{Dir: t.TempDir()}
	for name, content := range map[string]string{"good.csv": "text,label\nvote senate,politics\nrefund invoice,billing\n", "bad.jsonl": `{"text": "a", "label": "b"}` + "\n" + `{"text": " ", "label": "b"}`} {
		if err := os.WriteFile(filepath.Join(env.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := checktest.NewIn(t, env, Spec(library), withServer(t, modelstest.Server{}, `"examples": "good.csv"`))
	if got := c.Run("refund"); got.Label != "billing" {
		t.Errorf("got %+v", got)
	}
	checktest.Refuses(t, Spec(library), fmt.Sprintf(`{"examples": %q}`, env.Path("bad.jsonl")), "bad.jsonl:2")
}

func TestRegressionSeparatesWhatCentresDoNot(t *testing.T) {
	// The topics differ only on axis 1. Axis 2 is louder, and by chance leans a different way in each.
	random := rand.New(rand.NewPCG(1, 2))
	groups, centres := make([][][]float32, 2), make([][]float32, 2)
	for topic, sign := range []float32{1, -1} {
		for range 21 {
			groups[topic] = append(groups[topic], centre([][]float32{{1, 0.15 * sign, 0.3*sign + float32(random.NormFloat64())}}))
		}
		centres[topic] = centre(groups[topic])
	}
	mistakes := func(weights [][]float32) (count int) {
		for topic, group := range groups {
			for _, v := range group {
				if models.Similarity(v, weights[topic]) <= models.Similarity(v, weights[1-topic]) {
					count++
				}
			}
		}
		return count
	}
	weights, err := regress(t.Context(), groups, centres)
	if err != nil || mistakes(weights) > 0 || mistakes(centres) == 0 {
		t.Errorf("the regression makes %d mistakes and the centres %d; error %v", mistakes(weights), mistakes(centres), err)
	}
	if again, _ := regress(t.Context(), groups, slices.Clone(centres)); !reflect.DeepEqual(again, weights) {
		t.Error("fitting twice gives different weights")
	}
}

func TestRefusalsComeBeforeTheModel(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	for params, want := range map[string]string{
		``:                                  "give a file",
		`"examples": {}`:                    "give a file",
		`"examples": "absent.jsonl"`:        "absent.jsonl",
		`"examples": {"a": []}`:             "no examples",
		`"examples": {"a": ["\u200b"]}`:     "blank",
		twoTopics + `, "deny": ["politcs"]`: `"politics"`,
		twoTopics + `, "allow": []`:         "empty",
		twoTopics + `, "allow": ["billing"], "deny": ["billing"]`: "allowed too",
		twoTopics: "all-MiniLM-L6-v2",
	} {
		checktest.Refuses(t, Spec(library), "{"+params+"}", want)
	}
}
