package console_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/handrail-llm/handrail/internal/python/pythontest"
)

// withPlugin serves a config whose plugin, avoid, rejects a question that has a word.
func withPlugin(t *testing.T) *fixture {
	pythontest.Need(t)
	dir := pythontest.Folder(t, "python-guardrails/avoid/guardrail.json", `{"operatesOnQueries": true, "params": [
		{"name": "word", "type": "STRING", "defaultValue": "zebra", "plainData": true},
		{"name": "logged", "type": "BOOLEAN", "defaultValue": "false"},
		{"name": "file", "type": "STRING", "visibilityCondition": "model.logged && model.word != 'none'"}]}`,
		"python-guardrails/avoid/guardrail.py", `from dataiku.llm.guardrails import BaseGuardrail
class Avoid(BaseGuardrail):
    def process(self, input, trace):
        if self.config["word"] in input["completionQuery"]["messages"][-1]["content"]:
            input["queryGuardrailResponse"] = {"action": "FAIL"}
`)
	return newFixture(t, fmt.Sprintf("plugins: [%q]", dir), "")
}

func TestAConfigsPluginsHaveAFormAndAQuickTest(t *testing.T) {
	f := withPlugin(t)
	type listed struct {
		Name    string
		Configs []string
	}
	if all := answer[[]listed](f, "checks", nil); all[len(all)-1].Name != "avoid" || !slices.Equal(all[len(all)-1].Configs, []string{"support"}) {
		t.Errorf("the catalogue is %v", all)
	}
	onInput := railOf("avoid", object{"word": "okapi"})
	onInput["stage"] = "input"
	for text, want := range map[string]string{"an okapi": "blocked", "a zebra": "passed"} {
		if o := answer[outcome](f, "rail/test", testOf(onInput, text)); string(o.Trace.Status) != want {
			t.Errorf("%q was %s", text, o.Trace.Status)
		}
	}
	f.wantError("rail/test", testOf(railOf("avoid", object{"file": "notes.txt"}), "hi"), 422, "test_refused")
	f.wantError("rail/test", testOf(railOf("avoid", object{}), "a zebra"), 400, "turned off at the output stage")
}
