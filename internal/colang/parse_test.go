package colang_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/colang"
)

func link(t *testing.T, source string) *colang.Program {
	t.Helper()
	file, err := colang.Parse("rails.co", "rails.co", source)
	if err != nil {
		t.Fatal(err)
	}
	program, _ := colang.Link(file)
	return program
}

var broken = map[string]string{
	"flow main\n  activate x":                                     "1:1: this is Colang 2.x",
	"import core":                                                 "1:1: this is Colang 2.x",
	"defin flow\n  stop":                                          `1:1: expected "define"`,
	"define flwo\n  stop":                                         `1:1: cannot define "flwo"; did you mean "flow"`,
	"define bot hello":                                            `1:1: "hello" has no text`,
	"define bot hello\n  \"never closed":                          "2:3: the \" that opens here is never closed",
	"define bot a\n  \"Hi\".\ndefine bot b\n  \"Bye\"":            "2:3: the \" that opens here is never closed",
	"define flow":                                                 "1:1: expected an indented block",
	"define flow\n  user a\n  exeute b":                           `3:3: unknown statement "exeute"; did you mean "execute"`,
	"define flow\n  user a\n  else\n    stop":                     `3:3: this "else" has no "if"`,
	"define flow\n  user a\n  if $a = 1\n    stop":                `3:3: unexpected "="; write == to compare`,
	"define flow\r\n  user a\r\n\r\n  $a = (1 + \r\n":             "4:3: expected a value",
	"define flow\n  $a = name":                                    "2:3: \"name\" is not a value; write $name",
	"define flow\n  $a = $b.lowre()":                              `did you mean "lower"`,
	"define flow\n  $a.b = 1":                                     "2:3: expected an assignment to a whole variable",
	"define flow\n  execute look(1)":                              "2:3: give each argument a name",
	"define flow\n  priority high":                                "2:3: a priority is a number",
	"define flow\n  goto nowhere":                                 `2:3: this flow has no label "nowhere"`,
	"define flow\n  $a = " + strings.Repeat("(", 100):             "2:3: an expression is nested more than 64 deep",
	"define flow\n  $a = 1" + strings.Repeat(" + 1", 5000):        "2:3: an expression can have at most",
	"define flow one\n  nonsense\n\ndefine flow two\n  nonsense2": "rails.co:5:3: unknown statement",
}

func TestAFaultHasItsPlaceAndCause(t *testing.T) {
	for source, want := range broken {
		if _, err := colang.Parse("rails.co", "rails.co", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", source, err, want)
		}
	}
}

func TestLintFindsWhatIsUndefinedOrUnreachable(t *testing.T) {
	program := link(t, `define user greet
  "hi"
define bot welcome
  "Hello."
define bot forgotten
  "Bye."
define subflow unused
  bot welcome
define subflow listed
  do helpr
define subflow helper
  stop
  bot welcome
define flow
  user gret
  do helper
  bot welcom
define flow meant as a rail
  $ok = execute look(n=int($n))
`)
	faults, warnings, advice := program.Lint([]*colang.Flow{program.Flow("listed")})
	for _, c := range []struct {
		got  []*colang.Error
		want []string
	}{
		{faults, []string{`:10:3: there is no subflow "helpr"; define it; did you mean "helper"?`}},
		{warnings, []string{`:7:1: the subflow "unused" never runs`, ":13:3: this line never runs", `:19:3: each turn that comes here fails: there is no function "int"`, `:18:1: the flow "meant as a rail" waits for nothing`}},
		{advice, []string{`:15:3: the intent "gret" has no examples`, `did you mean "welcome"?`, `:5:1: no flow says the message "forgotten"`}},
	} {
		if len(c.got) != len(c.want) {
			t.Fatalf("got %v, want %q", c.got, c.want)
		}
		for i, want := range c.want {
			if !strings.Contains(c.got[i].Error(), want) {
				t.Errorf("got %v, want %q", c.got[i], want)
			}
		}
	}
}

// play sends an intent, and takes each step that follows. It returns the messages.
func play(m *colang.Machine, intent string) (said []string, err error) {
	for err = m.Send(colang.Event{"type": colang.UserIntent, "intent": intent}); err == nil; {
		var step *colang.Step
		if step, err = m.Next(); step == nil {
			break
		}
		event := colang.Event{"type": step.Name}
		if step.Kind == colang.Say {
			said, event = append(said, step.Name), colang.Event{"type": colang.BotIntent, "intent": step.Name}
		}
		err = m.Done(step, event)
	}
	return said, err
}

// stored returns a machine that continues from another's state, by way of JSON.
func stored(t *testing.T, program *colang.Program, m *colang.Machine) *colang.Machine {
	t.Helper()
	var state colang.State
	encoded, err := json.Marshal(m.State)
	if err == nil {
		err = json.Unmarshal(encoded, &state)
	}
	if err != nil {
		t.Fatal(err)
	}
	return program.Resume(state)
}

const interrupted = `define subflow confirm
  bot ask
  when user yes
    bot done
  else when user no
    bot dropped
define flow
  user order
  $price = 2.0
  do confirm
  if $price is 2.0
    bot thanks
define flow
  user help
  bot helped
`

func TestAStoredStateContinues(t *testing.T) {
	program := link(t, interrupted)
	m := program.Resume(colang.State{})
	for _, turn := range [][2]string{{"order", "[ask]"}, {"help", "[helped]"}, {"yes", "[done thanks]"}, {"yes", "[]"}} {
		if said, err := play(m, turn[0]); err != nil || fmt.Sprint(said) != turn[1] {
			t.Fatalf("%s gave %v, %v; want %s", turn[0], said, err, turn[1])
		}
		m = stored(t, program, m)
	}
}

func TestAnEndlessFlowStopsAtALimit(t *testing.T) {
	for body, want := range map[string]string{
		"while True\n    $n = 1":                          "limit of 200000 statements",
		"while True\n    bot again":                       "limit of 500 events",
		"do again\ndefine subflow again\n  do again":      "more than 64 deep",
		"$s = \"ab\"\n  while True\n    $s = $s + $s":     "larger than 32 MB",
		"$l = []\n  while True\n    $l = [$l]":            "nested more than 64 deep",
		"$s = \"a\" * 1000000\n  while True\n    $t = $s": "limit of 200000 statements",
	} {
		_, err := play(link(t, "define flow\n  user go\n  "+body).Resume(colang.State{}), "go")
		if placed, ok := errors.AsType[*colang.Error](err); !ok || placed.Pos.Line < 3 || !strings.Contains(placed.Message, want) {
			t.Errorf("%q gave %v, want %q", body, err, want)
		}
	}
}

// FuzzParse holds that any text gives placed faults or a program, which can then be linted, run and stored.
func FuzzParse(f *testing.F) {
	f.Add(interrupted)
	f.Add("define parallel extension flow a\n  priority 2\n  user ...\n  # Why.\n  $v = ...\n  $r = execute b(c=$v, d=[1])\n  create event E(k=1)\n  event E\n  bot $r\n")
	for source := range broken {
		f.Add(source[:min(len(source), 200)])
	}
	for source := range expressions {
		f.Add("define flow\n  user order\n  $s = \"héllo\"\n  $v = " + source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		file, err := colang.Parse("f.co", "f.co", source)
		if err != nil {
			if placed, ok := errors.AsType[*colang.Error](err); !ok || placed.Pos.Line < 1 || placed.Pos.Line > strings.Count(source, "\n")+1 {
				t.Fatalf("the fault has no place in the file: %v", err)
			}
			return
		}
		program, _ := colang.Link(file)
		program.Lint(nil)
		m := program.Resume(colang.State{})
		for _, intent := range []string{"order", "help", "yes"} {
			if _, err := play(m, intent); err != nil {
				return
			}
			m = stored(t, program, m)
		}
	})
}
