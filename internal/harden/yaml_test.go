package harden

import (
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks"
	"github.com/handrail-llm/handrail/internal/config"
)

var ways = []string{
	"",
	"# mine\n",
	"rails: {}\n",
	"rails:\n# mine\nmax_text: 1MB\n",
	"rails:\n  output:\n  input: [pii]\n",
	"rails:\n  output: links\n",
	"rails:\n  output: []\n",
	"rails: {input: [pii], output: [{check: pattern, words: [a, 'b: c']}]}",
	`{"rails": {"output": ["links"]}}`,
	"---\nrails:\n  output:\n  - links # mine\n  tool_output:\n      - pii\n\n# mine\nmax_text: 1MB\n",
	"\ufeffrails:\r\n  output:\r\n    - links # mine\r\n",
	"rails:\n    output:\n        parallel: true\n        flows:\n            - links\n",
	"rails:\n  output:\n    flows: [links,\n      pii]\n    parallel: true\n",
	"rails:\n  output:\n    parallel: true\n",
	"rails:\n  output: &both\n    - check: pattern\n      message: |\n        # mine\n\n        - b\n      words: x\nmax_text: 1MB",
}

var added = []*rail{{remedy: remedy{name: "added", check: "secrets", stages: []check.Stage{check.StageOutput, check.StageToolCall}, why: "a\nrails: b"}}}

// join returns a config with the rails added, and an error unless it is then the old one and those.
func join(source string) (string, error) {
	specs := checks.Catalogue(nil)
	before, _ := config.Parse("", "", []byte(source), specs)
	edited, err := withRails([]byte(source), added, check.Stages())
	if err != nil {
		return "", err
	}
	after, err := config.Parse("", "", edited, specs)
	if err != nil {
		return string(edited), err
	}
	return string(edited), checkJoined(before, after, added)
}

func TestRailsJoinAConfigHoweverItIsWritten(t *testing.T) {
	for _, source := range ways {
		if edited, err := join(source); err != nil || strings.Count(edited, "# mine") != strings.Count(source, "# mine") {
			t.Errorf("%q became\n%s\n%v", source, edited, err)
		}
	}
}

func TestAnEditThatChangesAnotherRailIsNoticed(t *testing.T) {
	for _, source := range []string{
		"rails:\n  input: &same\n    - pii\n  output: *same\n",
		"rails:\n  output: &same\n    - pii\n  input: *same\n",
	} {
		if edited, err := join(source); err == nil {
			t.Errorf("%q became\n%s", source, edited)
		}
	}
}

func FuzzNoConfigBreaksTheEditing(f *testing.F) {
	for _, source := range ways {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := config.Parse("", "", []byte(source), checks.Catalogue(nil)); err != nil {
			t.Skip("only a config that loads is edited")
		}
		_, _ = join(source) // it may refuse, but must neither panic nor hang
	})
}

func TestAnyTextIsWrittenAsItself(t *testing.T) {
	for _, s := range []string{"", "no", "Null", "1.10", "a: b # c", "- x\n\t\"y\"\\", "\x00\a\b\f\v\r\x1b\x7f", "\u200b\u2028\u00a0\U000e0041", "é 你好", ".inf"} {
		var read []map[string]any
		if err := yaml.Unmarshal([]byte(strings.Join(item([]key{{"k", s}}), "\n")), &read); err != nil || read[0]["k"] != s {
			t.Errorf("%q was read back as %q, with the error %v", s, read, err)
		}
	}
}
