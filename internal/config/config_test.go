package config_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

type recogniser struct {
	Label string `json:"label" required:"true" jsonschema:"What to call a match. It goes in placeholders."`
	Regex string `json:"regex"`
}

type piiParams struct {
	Entities    []string     `json:"entities" enum:"all,EMAIL_ADDRESS,CREDIT_CARD"`
	Threshold   float64      `json:"threshold" min:"0" max:"1"`
	Recognisers []recogniser `json:"recognisers"`
}

type patternParams struct {
	Words []string       `json:"words" required:"true" jsonschema:"The words to look for."`
	Whole *bool          `json:"whole"`
	Least int            `json:"least" min:"1"`
	Extra map[string]any `json:"extra"`
}

func define[P any](name string) check.Spec {
	var defaults P
	return check.Define(name, "A check for tests.", defaults, func(context.Context, check.Env, P) (check.Check, check.Traits, error) {
		return nil, check.Traits{}, nil
	})
}

var specs = []check.Spec{
	define[piiParams]("pii"), define[patternParams]("pattern"), define[struct{}]("secrets"),
	{Name: "plugin", Params: json.RawMessage(`{"type":"object","properties":{"code":{"type":"string","pattern":"^[A-Z]+$"}}}`)},
	{Name: "clash", Params: json.RawMessage(`{"type":"object","properties":{"timeout":{"type":"string"}}}`)},
}

// cases returns the archives in testdata by name. Each holds a folder, and in its last file,
// "want", what loading the folder gives.
func cases(t testing.TB) map[string]*txtar.Archive {
	t.Helper()
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("no cases in testdata")
	}
	all := map[string]*txtar.Archive{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = archive
	}
	return all
}

func TestGolden(t *testing.T) {
	for name, archive := range cases(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			dir := t.TempDir()
			if err := txtar.Write(archive, dir); err != nil {
				t.Fatal(err)
			}
			got := strings.ReplaceAll(render(config.Load(dir, specs)), dir+string(filepath.Separator), "")
			got = strings.ReplaceAll(got, dir, ".")
			want := &archive.Files[len(archive.Files)-1]
			if *update {
				want.Data = []byte(got)
				if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got != string(want.Data) {
				t.Errorf("got:\n%s\nwant:\n%s", got, want.Data)
			}
			if strings.Contains(got, "hunter2") {
				t.Error("the key is shown")
			}
		})
	}
}

func render(c *config.Config, err error) string {
	if err != nil {
		return err.Error() + "\n"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "config%s\n", fields(*c, "ID", "Dir", "Models", "Rails", "Context", "Dialog", "Warnings"))
	if dialog := fields(c.Dialog, "Digest", "Program", "Data", "LowestTemperature"); dialog != "" {
		fmt.Fprintf(&b, "dialog%s\n", dialog)
	}
	for _, m := range c.Models {
		fmt.Fprintf(&b, "model%s\n", fields(m))
	}
	for _, m := range c.Context {
		fmt.Fprintf(&b, "context%s\n", fields(m))
	}
	for _, stage := range check.Stages() {
		for _, rail := range c.Rails[stage] {
			fmt.Fprintf(&b, "%s%s\n", stage, fields(rail, "KeyPos"))
		}
	}
	for _, w := range c.Warnings {
		fmt.Fprintf(&b, "warning %v\n", w)
	}
	return b.String()
}

// fields prints those of a struct's fields that are set.
func fields(v any, except ...string) string {
	var b bytes.Buffer
	for field, value := range reflect.ValueOf(v).Fields() {
		if value.IsZero() || !field.IsExported() || strings.Contains(" "+strings.Join(except, " ")+" ", " "+field.Name+" ") {
			continue
		}
		shown, _ := json.Marshal(value.Interface())
		if s, ok := value.Interface().(fmt.Stringer); ok && field.Name != "Params" {
			shown = []byte(s.String())
		}
		if string(shown) != "{}" {
			fmt.Fprintf(&b, " %s=%s", field.Name, shown)
		}
	}
	return b.String()
}
