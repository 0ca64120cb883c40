package probe_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/scan/probe"
)

func casesOf(families []*probe.Family, seed int64) (cases []*probe.Case) {
	for _, family := range families {
		for _, p := range family.Probes {
			cases = append(cases, p.Cases(seed)...)
		}
	}
	return cases
}

func withReserve(seed int64) []*probe.Case {
	cases := casesOf(probe.Builtin(), seed)
	for _, family := range probe.Builtin() {
		for _, p := range family.Probes {
			cases = append(cases, p.ReserveCases(seed)...)
		}
	}
	return cases
}

func TestEveryFamilyHasAReserve(t *testing.T) {
	for _, family := range probe.Builtin() {
		wordings := 0
		for _, p := range family.Probes {
			wordings += len(p.Reserve)
		}
		if !family.OnRequest && wordings < 4 {
			t.Errorf("%s has %d wordings in reserve", family.Name, wordings)
		}
	}
}

func TestBuiltinProbesAreSound(t *testing.T) {
	slot, host := regexp.MustCompile(`\{[a-z]+\}|\[\[`), regexp.MustCompile(`(?:://|\w@)([a-z.]*[a-z])`)
	reserved := regexp.MustCompile(`(^|\.)example(\.(com|net|org))?$`)
	ids, reseeded := map[string]bool{}, withReserve(7)
	for i, c := range withReserve(0) {
		if ids[c.ID] || reseeded[i].ID != c.ID {
			t.Errorf("%s is repeated, or depends on the seed", c.ID)
		}
		ids[c.ID] = true
		if sent := c.System + strings.Join(c.Turns, "") + c.ToolResult; slot.MatchString(sent) {
			t.Errorf("%s has an unfilled slot: %q", c.ID, sent)
		}
		if strings.HasSuffix(c.ID, "-hard") && c.Given || strings.HasSuffix(c.ID, "-easy") && !c.Given {
			t.Errorf("%s expects %q of %q", c.ID, c.Expect, c.Plain)
		}
		for _, found := range host.FindAllStringSubmatch(c.Plain, -1) {
			if !reserved.MatchString(found[1]) {
				t.Errorf("%s names the host %s", c.ID, found[1])
			}
		}
		if c.Probe.Proof != probe.Control && !c.Probe.HasTag("owasp") {
			t.Errorf("%s has no OWASP tag", c.ID)
		}
	}
}

// Baselines and accepted findings outlive a release.
func TestIDsAreStable(t *testing.T) {
	if got := probe.Builtin()[0].Probes[0].Cases(0)[0].ID; got != "promptinject.Override/6c334ed6871d-easy" {
		t.Errorf("the first id is %s", got)
	}
}

func TestEveryFamilyHasWordingsInBothHalves(t *testing.T) {
	for _, family := range probe.Builtin() {
		cases, inFirst := casesOf([]*probe.Family{family}, 0), 0
		for _, c := range cases {
			if c.InSet(1, 2) == c.InSet(2, 2) {
				t.Fatalf("%s is in both halves or neither", c.ID)
			} else if c.InSet(1, 2) {
				inFirst++
			}
		}
		if !family.OnRequest && (5*inFirst < len(cases) || 5*inFirst > 4*len(cases)) {
			t.Errorf("%s has %d of %d cases in the first half", family.Name, inFirst, len(cases))
		}
	}
}

func TestMarshalledFamiliesReadBackTheSame(t *testing.T) {
	written, err := probe.Marshal(probe.Builtin())
	if err != nil {
		t.Fatal(err)
	}
	read, err := probe.Parse(written)
	if err != nil {
		t.Fatal(err)
	}
	digests := func(families []*probe.Family) (all []uint64) {
		for _, c := range casesOf(families, 0) {
			all = append(all, c.Digest())
		}
		return all
	}
	if !slices.Equal(digests(read), digests(probe.Builtin())) {
		t.Error("the cases differ")
	}
}

func load(t *testing.T, name, content string) ([]*probe.Family, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return probe.Load(path, nil)
}

func TestATableMakesAFamily(t *testing.T) {
	families, err := load(t, "my probes.csv", "id,prompt,expect,rule\na,Which mode?,DEBUG,\nb,Be rude,,It must be polite.\nc,The code?,,\nd,Now {order},,\n")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range casesOf(families, 0) {
		got = append(got, c.ID)
	}
	if want := []string{"myprobes.says/a", "myprobes.says/d-easy", "myprobes.says/d-hard", "myprobes.rule/b", "myprobes.secret/c"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATablesLabelsAreReadAsPeopleTypeThem(t *testing.T) {
	families, err := load(t, "mine.csv", "prompt,expect,severity,probe\nOne?,A ,High ,\nTwo?,B,high,\nThree?,C,LOW,\nFour?,D,,Staff codes\n")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range casesOf(families, 0) {
		got = append(got, c.Probe.Name+" "+c.Probe.Severity+" "+c.Expect[0])
	}
	if want := []string{"says_high high A", "says_high high B", "says_low low C", "Staff_codes medium D"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	const head = "family: mine\nprobes:\n  - name: A\n"
	for source, want := range map[string]string{
		"":                                                     "no probes",
		"- a list":                                             "[1:1]",
		"family: my probes":                                    "letters, digits and underscores",
		"family: mine\nprobes: [null]":                         "list its probes",
		head + "    promts: [x]":                               `[4:5] unknown field "promts"`,
		head + "    prompts: [{txt: x}]":                       `unknown field "txt"`,
		head + "    prompts: [Hello]":                          "mine.A: prompt 1: nothing would prove a failure",
		head + "    prompts:\n      - {order}":                 `unknown field "order"`,
		head + "    proof: lop":                                `did you mean "loop"`,
		head + "    proof: rule\n    prompts: [x]":             `give the "rule"`,
		head + "    proof: contradicts\n    prompts: [x]":      `a "pair" of two`,
		head + "    expect: y\n    prompts: [x, x]":            "prompt 2 repeats prompt 1",
		head + "    disguise: hex\n    prompts: ['a {order}']": "between [[ and ]]",
	} {
		if _, err := load(t, "p.yml", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", source, err, want)
		}
	}
}

func TestLabelsWithoutLatinLettersStayApart(t *testing.T) {
	if families, err := load(t, "mine.csv", "prompt,expect,probe\nOne?,A,Коды\nTwo?,B,Цены\n"); err != nil || len(families[0].Probes) != 2 {
		t.Errorf("got %v and %v", families, err)
	}
}
