package plugin_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/plugin"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const typed = `/* Comments, as Dataiku's editor writes them. */ {
  "meta": {"label": "Typed", "description": "See http://example.com/* for more."}, // another
  "operatesOnQueries": false,
  "operatesOnQueriesBasedOnParameterName": "early", "operatesOnQueriesBasedOnParameterValue": "true",
  "operatesOnResponses": true,
  "params": [
    {"name": "early", "type": "BOOLEAN", "defaultValue": "false"},
    {"type": "SEPARATOR", "label": "More"},
    {"name": "count", "type": "INT", "defaultValue": "3", "maxI": 9},
    {"name": "share", "type": "DOUBLE", "defaultValue": 1},
    {"name": "message", "type": "TEXTAREA"},
    {"name": "mode", "type": "SELECT", "defaultValue": "lax", "selectChoices": [{"value": "lax"}, {"value": "strict"}]},
    {"name": "since", "type": "DATE", "mandatory": true, "visibilityCondition": "model.mode === 'strict' && !(model.count == 0)"},
    {"name": "llm", "type": "LLM"},
    {"name": "account", "type": "PRESET", "parameterSetId": "account"},
    {"name": "rules", "type": "OBJECT_LIST", "subParams": [{"name": "on", "type": "BOOLEAN", "defaultValue": "true"}, {"name": "word", "type": "STRING"}]},
  ]
} // the end`

var echoConfig = process(`if response: response["text"] = json.dumps([self.config, self.plugin_config], sort_keys=True)
else: input["queryGuardrailResponse"] = {"action": "FAIL", "error": {"message": "early"}}`)

var besideTyped = []string{
	"p/parameter-sets/account/parameter-set.json", `{"params": [{"name": "user", "type": "STRING"}, {"name": "port", "type": "INT", "defaultValue": 80}]}`,
	"p/plugin.json", `{"id": "p", "params": [{"name": "region", "type": "STRING", "defaultValue": "north"}]}`,
	"p/python-guardrails/stray.py", "not Python",
	"p/resource/data.yml", "- not a config",
}

func TestParametersArriveTyped(t *testing.T) {
	t.Parallel()
	r := start(t, llmtest.Echo(), typed, echoConfig, `
plugins: [{path: p, config: {team: 7}}]
rails:
  input: [mine]
  output:
    - {check: mine, message: the rail's, param_message: 007, mode: strict, since: 2031-05-17, llm: main, account: {user: ann}, rules: [{word: no}]}
`, besideTyped...)
	r.wants(`[{"account": {"port": 80, "user": "ann"}, "count": 3, "early": false, "llm": "main", "message": "007", "mode": "strict", `+
		`"rules": [{"on": true, "word": "no"}], "share": 1.0, "since": "2031-05-17"}, {"region": "north", "team": 7}]`, "hi")
	if w := r.Warnings(); len(w) != 1 || !strings.Contains(w[0].Error(), "turned off at the input stage") {
		t.Errorf("got the warnings %v", w)
	}
}

func TestAParameterTurnsAStageOn(t *testing.T) {
	t.Parallel()
	start(t, llmtest.Echo(), typed, echoConfig, "rails: {input: [{check: mine, early: true}]}", besideTyped...).wants("early", "hi")
}

func TestTheSchemaNeedsNoPython(t *testing.T) {
	cfg, err := config.Load(folder(t, typed, "", "", besideTyped...), nil)
	if err != nil {
		t.Fatal(err)
	}
	var schema struct{ Properties map[string]json.RawMessage }
	if err := json.Unmarshal(cfg.Checks[0].Params, &schema); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"early": `{"type":"boolean","default":false}`,
		"since": `{"type":"string","format":"date","x-visible":{"all":[{"key":"mode","equals":"strict"},{"not":{"key":"count","equals":"0"}}]}}`,
	} {
		if got := string(schema.Properties[key]); got != want {
			t.Errorf("%s is %s", key, got)
		}
	}
}

func TestFaultsAreFoundAtLoad(t *testing.T) {
	pythontest.Need(t)
	idle := process("pass")
	for want, c := range map[string]struct{ manifest, code, config string }{
		"config.yml:2:39: count must be at most 9":      {typed, idle, "rails: {output: [{check: mine, count: 10}]}"},
		`did you mean "share"`:                          {typed, idle, "rails: {output: [{check: mine, shar: 1}]}"},
		"since: must be given":                          {typed, idle, "rails: {output: [{check: mine, mode: strict}]}"},
		"since: must be a date":                         {typed, idle, "rails: {output: [{check: mine, since: soon}]}"},
		`no model of type "judge"`:                      {typed, idle, "rails: {output: [{check: mine, llm: judge}]}"},
		"cannot run at the retrieval stage":             {bothWays, idle, "rails: {retrieval: [mine]}"},
		"there is no plugin at":                         {bothWays, idle, "plugins: [q]"},
		"already a check named":                         {bothWays, idle, "plugins: [p, p]"},
		"neither a Python interpreter":                  {bothWays, idle, "plugins: [{path: p, python: no/such}]\n" + bothRail},
		"guardrail.json: line 1, column 2":              {"{,}", idle, bothRail},
		"operatesOnQueries must be true or false":       {`{"operatesOnQueries": "yes", "operatesOnResponses": true}`, idle, bothRail},
		"params cannot be a JSON object":                {`{"params": {}}`, idle, bothRail},
		"is not UTF-8":                                  {"{\"meta\": {\"label\": \"caf\xe9\"}}", idle, bothRail},
		"the default of on must be true or false":       {`{"params": [{"name": "on", "type": "boolean", "defaultValue": "no"}]}`, idle, bothRail},
		"operates on nothing":                           {`{"operatesOnQuery": true}`, idle, bothRail},
		"there is no such parameter":                    {`{"operatesOnQueriesBasedOnParameterName": "x"}`, idle, bothRail},
		"one subclass of BaseGuardrail":                 {bothWays, "", bothRail},
		"SyntaxError: invalid syntax at guardrail.py:1": {bothWays, "def (", bothRail},
		"stands in for only a part":                     {bothWays, "import dataiku.core", bothRail},
		"stand-in for dataiku has no Folder":            {bothWays, "import dataiku; dataiku.Folder", bothRail},
		"'absent' at guardrail.py:1; install it":        {bothWays, "import absent", bothRail},
		"KeyError: 'x'":                                 {bothWays, idle + "  def set_config(self, c, p): c['x']", bothRail},
		"exit status 3":                                 {bothWays, "import os; os._exit(3)", bothRail},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := handrail.Load(t.Context(), folder(t, c.manifest, c.code, c.config), handrail.Options{Log: new(pythontest.Log).Logger()})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got the error %v", err)
			}
		})
	}
}

// A manifest is refused, or else gives a schema that the config's loader and the console can read.
func FuzzManifest(f *testing.F) {
	f.Add(typed)
	f.Add(`{"operatesOnQueries": true, "params": [{"name": "a", "type": "DOUBLE", "defaultValue": "1"}, {"name": "b", "visibilityCondition": "!(model.a === '1') || model.a"}]}`)
	dir := f.TempDir()
	manifest := filepath.Join(dir, plugin.GuardrailsFolder, "mine", "guardrail.json")
	f.Fuzz(func(t *testing.T, source string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(manifest), 0o700), os.WriteFile(manifest, []byte(source), 0o600)); err != nil {
			t.Fatal(err)
		}
		if p, err := plugin.Read(plugin.Options{Dir: dir, Reserved: []string{"action"}}); err == nil && !json.Valid(p.Checks[0].Params) {
			t.Errorf("the schema is %q", p.Checks[0].Params)
		}
	})
}
