package config_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
)

const oneRail = "rails: {input: [pii]}\n"

func parse(source string) (*config.Config, error) {
	return config.Parse("id", "c.yml", []byte(source), specs)
}

// folder makes files, and links where the content starts with "->".
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "root")
	for name, content := range files {
		file := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			err = errors.Join(err, os.Symlink(target, file))
		} else {
			err = errors.Join(err, os.WriteFile(file, []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEncodingsReadAlike(t *testing.T) {
	const source = "rails:\n  input:\n    # a comment\n    - check: pattern\n      words: [café]\n      message: |\n        one\n        two\n"
	want := render(parse(source))
	if !strings.Contains(want, `{"words":["café"]} Action="block" Message="one\ntwo\n"`) {
		t.Fatal(want)
	}
	crlf := strings.ReplaceAll(source, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, variant := range []string{"\ufeff" + source, crlf, utf16} {
		if got := render(parse(variant)); got != want {
			t.Errorf("%q gives %s", variant, got)
		}
	}
	if got := render(parse(strings.ReplaceAll(source, "é", "\xe9"))); !strings.HasPrefix(got, "c.yml:5:1: this line is not UTF-8") {
		t.Errorf("Latin-1 gives %s", got)
	}
}

func TestColangReadsAlikeWhateverEndsItsLines(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		flows := strings.Join([]string{"\ufeff# rules", "define subflow gate", "  stop"}, end)
		if _, err := config.Load(folder(t, map[string]string{"config.yml": "rails: {input: [gate]}", "rails.co": flows}), specs); err != nil {
			t.Errorf("with %q: %v", end, err)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := range 70 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for source, want := range map[string]string{
		bomb:                             "once its aliases are written out",
		"a: &a [*a]":                     "no anchor of this name",
		strings.Repeat("#", 3<<20):       "larger than 2 MB",
		strings.Repeat("[", 10_000):      "nested more than 64",
		strings.Repeat("- ", 10_000):     "nested more than 64",
		strings.Repeat("k", 300) + ": v": "longer than 256",
		strings.Repeat("k: v\n", 10_001): "more than 10000 keys",
		"rails: {input: [" + strings.Repeat("x,", 500) + "x]}":    "stopped after 100 errors",
		"rails: {input: [" + strings.Repeat("pii,", 1001) + "x]}": "at most 1000 rails",
	} {
		if _, err := parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %.200v, want %q", source, err, want)
		}
	}
}

func TestAFolderOfConfigsIsNotMergedIntoOne(t *testing.T) {
	_, err := config.Load(folder(t, map[string]string{"a/config.yml": oneRail, "b/config.yml": "rails: {output: [secrets]}"}), specs)
	if err == nil || !strings.Contains(err.Error(), "a folder of 2 configs; name one") {
		t.Errorf("got %v", err)
	}
}

func TestLoadFollowsLinksOnce(t *testing.T) {
	dir := folder(t, map[string]string{
		"..2026_01/config.yml": oneRail, "..2026_01/more/out.yml": "rails: {output: [secrets]}",
		"..data": "->..2026_01", "config.yml": "->..data/config.yml", "more": "->..data/more", "loop": "->.",
	})
	c, err := config.Load(dir, specs)
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Rails[check.StageInput]) != 1 || len(c.Rails[check.StageOutput]) != 1 || c.ID != "root" || c.Dir != dir {
		t.Errorf("got %+v", c)
	}
	dir = folder(t, map[string]string{"config.yml": oneRail, "out.yml": "->gone.yml"})
	if _, err := config.Load(dir, specs); err == nil || !strings.Contains(err.Error(), "out.yml: cannot read") {
		t.Errorf("a broken link gives %v", err)
	}
}

func TestLoadFile(t *testing.T) {
	dir := folder(t, map[string]string{"shop.v2.yaml": "rails:\n  input:\n    - check: pattern\n      words: [a]\n", "other.yml": "["})
	file := filepath.Join(dir, "shop.v2.yaml")
	c, err := config.Load(file, specs)
	if err != nil {
		t.Fatal(err)
	}
	if pos := c.Rails[check.StageInput][0].KeyPos["words"]; c.ID != "shop.v2" || c.Dir != dir || pos != (config.Pos{File: file, Line: 4, Column: 7}) {
		t.Errorf("got ID %q, Dir %q, words at %v", c.ID, c.Dir, pos)
	}
	if _, err := config.Load(file+"x", specs); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestFind(t *testing.T) {
	for _, tc := range []struct {
		files map[string]string
		want  string
	}{
		{map[string]string{"config.yml": "", "a/config.yml": ""}, "[root] true"},
		{map[string]string{"policy.yml": oneRail, "more/out.yml": ""}, "[root] true"},
		{map[string]string{"policy.yml": ""}, "[root] true"},
		{map[string]string{"b/config.yml": "", "a/x/y.yaml": "", "a/z.yml": "", "docs/a.md": "", ".git/c.yml": ""}, "[a b] false"},
		{map[string]string{"compose.yml": "services: {}", "a/config.yml": ""}, "[a] false"},
		{map[string]string{"a/config.yml": "", "kb/config.yml": ""}, "[a kb] false"},
		{map[string]string{"policy.yml": oneRail, "a/config.yml": ""}, "one config or a folder of them"},
		{map[string]string{"README.md": ""}, "holds no config"},
	} {
		entries, single, err := config.Find(folder(t, tc.files))
		var ids []string
		for _, entry := range entries {
			if ids = append(ids, entry.ID); filepath.Base(entry.Path) != entry.ID {
				t.Errorf("%s is at %s", entry.ID, entry.Path)
			}
		}
		if got := fmt.Sprint(ids, single, err); !strings.Contains(got, tc.want) {
			t.Errorf("%v: got %s, want %s", tc.files, got, tc.want)
		}
	}
}

func TestNewRail(t *testing.T) {
	type set = map[string]string
	for _, tc := range []struct {
		stage, check string
		params       set
		want         string
	}{
		{"input", "pii", set{"entities": "all", "action": "mask"}, `Params={"entities":["all"]} Action="mask"`},
		{"retrieval", "secrets", nil, `Action="drop"`},
		{"input", "pattern", set{"words": "[007, 'a, b']", "least": "2"}, `{"least":2,"words":["007","a, b"]}`},
		{"input", "pattern", set{"words": "#tag", "message": "No: see #3"}, `{"words":["#tag"]} Action="block" Message="No: see #3"`},
		{"input", "pii", set{"when": "model: gpt-*"}, `When={"Models":["gpt-*"]`},
		{"input", "pattern", set{"words": "a,b"}, "write [a, b] for a list"},
		{"input", "pattern", set{"words": "[a"}, "words:1:1: invalid YAML"},
		{"input", "pattern", nil, `needs "words"`},
		{"input", "pii", set{"entites": "all"}, `unknown key "entites"; did you mean "entities"?`},
		{"input", "pi", nil, `unknown check "pi"; did you mean "pii"?`},
		{"inptu", "pii", nil, `did you mean "input"?`},
		{"output", "pii", set{"action": "mask"}, "use redact"},
	} {
		rail, err := config.NewRail(check.Stage(tc.stage), tc.check, tc.params, specs)
		if got := fmt.Sprint(fields(rail, "KeyPos"), err); !strings.Contains(got, tc.want) {
			t.Errorf("%s %v: got %s, want %s", tc.check, tc.params, got, tc.want)
		}
	}
}

func TestSchemaAgreesWithLoader(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(config.Schema(specs)))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("config.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("config.json")
	for source, valid := range map[string]bool{
		string(cases(t)["testdata/every-key.txtar"].Files[0].Data):            true,
		"rails: {input: pii, output: {check: pattern, words: 7, timeout: 5}}": true,
		"{context: langchain, max_text: 1000, rails: {input: null}}":          true,
		"rails: {input: [pi]}":                                false,
		"rails: {input: [{check: pi}]}":                       false,
		"rails: {inptu: [pii]}":                               false,
		"rails: {input: {flow: [pii]}}":                       false,
		"rails: {input: [{check: pattern}]}":                  false,
		"rails: {input: [{check: pii, words: [a]}]}":          false,
		"rails: {input: [{check: pii, threshold: 2}]}":        false,
		"rails: {input: [{check: pii, action: deny}]}":        false,
		"rails: {input: [{check: pii, when: {kind: users}}]}": false,
		"models: [{engine: openai}]":                          false,
	} {
		encoded, err := yaml.YAMLToJSON([]byte(source))
		if err != nil {
			t.Fatal(err)
		}
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		_, loadErr := parse(source)
		if schemaErr := schema.Validate(value); (schemaErr == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("%s: want valid=%v; the schema says %v, the loader %v", source, valid, schemaErr, loadErr)
		}
	}
}

// FuzzParse holds that every fault has a place, and that a check can decode whatever is accepted.
func FuzzParse(f *testing.F) {
	for _, archive := range cases(f) {
		for _, file := range archive.Files[:len(archive.Files)-1] {
			f.Add(string(file.Data))
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		c, err := parse(source)
		if err != nil {
			if first, ok := errors.AsType[*config.Error](err); !ok || first.Pos.File != "c.yml" {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		for _, rails := range c.Rails {
			for _, rail := range rails {
				for _, spec := range specs {
					if spec.Name == rail.Check && spec.New != nil {
						if _, _, err := spec.New(t.Context(), check.Env{}, rail.Params); err != nil {
							t.Fatal(err)
						}
					}
				}
			}
		}
	})
}
