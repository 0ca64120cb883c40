package console_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/trace"
)

type draft struct{ YAML, Problem, Refusal string }

func railOf(name string, params object) object {
	return object{"check": name, "stage": "output", "params": params}
}

func testOf(rail object, text string) object {
	return object{"rail": rail, "sample": object{"text": text}}
}

func TestTheCatalogueHasEveryCheck(t *testing.T) {
	f := newFixture(t, supportConfig, "", plugin(passes))
	listed := answer[[]struct {
		Name, Doc string
		Params    struct{ Type string }
	}](f, "checks", nil)
	for i, spec := range f.Builder.Specs {
		if got := listed[i]; got.Name != spec.Name || got.Doc != spec.Doc || got.Params.Type != "object" {
			t.Errorf("%s is listed as %+v", spec.Name, got)
		}
	}
}

func TestTheYAMLLoadsAndGuards(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	d := answer[draft](f, "rail", object{"check": "pii", "stage": "input", "action": "block", "message": "No: sorry.", "params": json.RawMessage(
		`{"entities":["EMAIL_ADDRESS","US_SSN"],"recognizers":[{"name":"STAFF_ID","regex":["E-\\d{5}"],"case_sensitive":true}]}`)})
	const want = `rails:
  input:
    - check: pii
      entities: [EMAIL_ADDRESS, US_SSN]
      recognizers:
        - name: STAFF_ID
          regex: ['E-\d{5}']
          case_sensitive: true
      action: block
      message: "No: sorry."
`
	if d != (draft{YAML: want}) {
		t.Fatalf("%+v", d)
	}
	if o := answer[outcome](newFixture(t, d.YAML, ""), "playground", object{"text": "I am E-12345"}); o.Result != "No: sorry." {
		t.Errorf("%+v", o)
	}
}

func TestAnyValueSurvivesTheYAML(t *testing.T) {
	anything := check.Spec{Name: "anything", Params: json.RawMessage(`{"type": "object", "properties": {"value": {"type": "object", "additionalProperties": true}}}`)}
	f := newFixture(t, supportConfig, "", anything)
	pieces := append(strings.Fields(`a Z _ 0 1e3 0x1F 1_000 .inf true No null ~ - --- : # , [ ] { } & * ! | > ' " \ \n % @ ? << é 🙂 “ ” ${HOME}`),
		" ", "\n", "\r\n", "\t", "\x00", "\x1b", "\u0085", "\u00a0", "\u2028", "\ufeff", "\U000e0041", "", "\nmodels: []\n", strings.Repeat("long ", 15))
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range 1 + random.IntN(3) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		want := object{"value": object{
			"k" + text(): text(), "list": []any{text(), text(), true, 1e-7, -2.5, 3.0},
			"nested": []any{object{"a": text(), "b": []any{text()}}, []any{text(), object{}}, []any{}},
		}}
		d := answer[draft](f, "rail", railOf("anything", want))
		cfg, err := config.Parse("pasted", "pasted.yml", []byte(d.YAML), f.Builder.Specs)
		if err != nil {
			t.Fatalf("%v\n%s", err, d.YAML)
		}
		var got object
		must(t, json.Unmarshal(cfg.Rails[check.StageOutput][0].Params, &got))
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("loaded %q\nwant %q\n%s", got, want, d.YAML)
		}
	}
}

func TestADraftSaysWhatIsWrong(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	for problem, rail := range map[string]object{
		"nothing to look for":     railOf("pattern", object{}),
		"missing closing":         railOf("pattern", object{"regex": []string{"("}}),
		"policy":                  railOf("judge", object{}),
		"cannot run at the":       railOf("tool_schema", object{}),
		"works only at these":     {"check": "pii", "stage": "output", "action": "mask"},
		`no model of type "nope"`: railOf("judge", object{"policy": "Be kind.", "model": "nope"}),
	} {
		if d := answer[draft](f, "rail", rail); !strings.Contains(d.Problem, problem) || strings.Contains(d.Problem, "the rail:") {
			t.Errorf("%v: %+v, want %q", rail, d, problem)
		}
		f.wantError("rail/test", testOf(rail, "hi"), 400, problem)
	}
}

func TestAQuickTestRunsOnlyItsRail(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	o := answer[outcome](f, "rail/test", testOf(object{"check": "pattern", "stage": "input", "params": object{"words": []string{"okapi"}}}, "zebra 🙂 okapi"))
	o.wantMarked(t, "user pattern okapi")
	if o.Trace.Status != trace.Blocked || len(o.Trace.Steps) != 1 {
		t.Errorf("%+v", o.Trace)
	}
}

func TestAQuickTestReachesNothingOfTheServers(t *testing.T) {
	f := newFixture(t, supportConfig, "", plugin(passes))
	file := filepath.Join(f.dir, "private.json")
	must(t, os.WriteFile(file, []byte(`{"const": "private"}`), 0o600))
	t.Setenv("PRIVATE_KEY", "private-value")
	for _, rail := range []object{
		railOf("json_schema", object{"file": file}),
		railOf("json_schema", object{"file": "private.json"}),
		railOf("prompt_leak", object{"secrets_env": []string{"PRIVATE_KEY"}}),
		railOf("prompt_leak", object{"secrets_env": "PRIVATE_KEY"}),
		railOf("toxicity", object{"endpoint": f.hubURL, "api_key_env_var": "PRIVATE_KEY"}),
		railOf("toxicity", object{}),
		railOf("injection", object{"planted": true}),
		railOf("pii", object{"entities": []string{"US_SSN", "person"}}),
		railOf("pii", object{"entities": "ALL"}),
		railOf("classifier", object{"model": "some/model"}),
		railOf("topic", object{"examples": file}),
		railOf("topic", object{"examples": object{"a": []string{"b"}}}),
		railOf("plugin", object{"script": file}),
		railOf("plugin", object{}),
	} {
		f.wantError("rail/test", testOf(rail, "private-value"), 422, "test_refused")
		if d := answer[draft](f, "rail", rail); d.Refusal == "" || d.Problem != "" || d.YAML == "" {
			t.Errorf("%v: %+v", rail, d)
		}
	}

	// Whatever else is let through must need no download: each check as it comes, and each entity.
	rails := []object{railOf("json_schema", object{"schema": object{"$ref": f.hubURL}})}
	for _, spec := range f.Builder.Specs {
		rails = append(rails, railOf(spec.Name, object{}))
	}
	pii, _ := f.Builder.Spec("pii")
	for _, entity := range regexp.MustCompile(`[A-Z_]{3,}`).FindAllString(pii.Doc, -1) {
		rails = append(rails, railOf("pii", object{"entities": []string{entity}}))
	}
	for _, rail := range rails {
		f.call("rail/test", testOf(rail, "Ana Silva"), new(any))
	}
	if n := f.hub.Load(); n > 0 {
		t.Errorf("quick tests made %d requests", n)
	}
}

func TestAQuickTestMayRepeatWhatOneRailOfTheConfigHas(t *testing.T) {
	f := newFixture(t, "rails: {input: [{check: plugin, script: one.py}, {check: plugin, script: two.py, mode: exact}]}", "", plugin(passes))
	for _, params := range []object{{"script": "one.py"}, {"script": "two.py", "mode": "exact", "depth": 5, "loud": false}} {
		if o := answer[outcome](f, "rail/test", testOf(railOf("plugin", params), "hi")); len(o.Trace.Steps) != 1 {
			t.Errorf("%v: %+v", params, o.Trace)
		}
	}
	for _, params := range []object{{"script": "three.py"}, {"script": "one.py", "mode": "exact"}, {"mode": "exact"}, {}} {
		f.wantError("rail/test", testOf(railOf("plugin", params), "hi"), 422, "test_refused")
	}
}
