package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
)

// NewRail makes a rail from a command line. params holds the rail's other keys. A value is YAML
// where that matters: a list, a mapping or quoted text. Any other is taken as it stands, so a
// colon or a # needs no quoting.
func NewRail(stage check.Stage, checkName string, params map[string]string, specs []check.Spec) (Rail, error) {
	l := newLoader("", "", specs)
	stageName := l.conform(&node{text: string(stage)}, oneOf(check.Stages()...), "the stage")
	n := &node{shape: mapping, children: []*node{{key: "check", text: checkName}}}
	form := railKeys.form()
	if spec, ok := l.specFor(n); ok {
		own, _ := paramsForm(spec) // reported with the rail
		form = railForm(own)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value := &node{text: params[name], quoted: params[name] == ""}
		property := form.Properties[name]
		if opensYAML(value.text) || property != nil && typeFor(property, value) == "object" {
			value = parseYAML(&l.faults, name, []byte(value.text))
		}
		if name == "check" {
			l.errorf(Pos{}, "check is not a parameter: the rail's check is %s", checkName)
		} else if value != nil {
			value.key = name
			n.children = append(n.children, value)
		}
	}
	if stageName == nil {
		return Rail{}, l.err()
	}
	rail, _ := l.rail(check.Stage(stageName.text), n)
	l.errors = append(l.errors, l.warnings...) // a rail has no place for warnings
	if err := l.err(); err != nil {
		return Rail{}, err
	}
	return rail, nil
}

// opensYAML tells YAML's lists, mappings and quoted text from an expression such as [a-z]+.
func opensYAML(s string) bool {
	return strings.IndexAny(s, `[{"'`) == 0 && (s[0] != '[' || !strings.Contains(s, "]") || strings.HasSuffix(s, "]"))
}
