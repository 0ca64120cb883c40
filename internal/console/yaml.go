package console

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
)

// railYAML writes a config of one rail, laid out as a person would: keys in the form's order, and
// short lists on one line.
func railYAML(form *railForm, params jsondoc.Value) string {
	lines := []string{"check: " + yamlText(form.Check)}
	if len(slices.Collect(params.Children())) > 0 {
		lines = append(lines, yamlBlock(params)...)
	}
	if form.Action != "" {
		lines = append(lines, "action: "+yamlText(string(form.Action)))
	}
	if form.Message != "" {
		lines = append(lines, "message: "+yamlText(form.Message))
	}
	return "rails:\n  " + string(form.Stage) + ":\n    - " + strings.Join(lines, "\n      ") + "\n"
}

// yamlBlock returns the lines of a list or a mapping that is not empty.
func yamlBlock(v jsondoc.Value) (lines []string) {
	for child := range v.Children() {
		lead := "- "
		if v.Kind() == jsondoc.Object {
			lead = yamlText(child.Key()) + ": "
		}
		if inline, ok := yamlInline(child); ok {
			lines = append(lines, lead+inline)
			continue
		}
		inner := yamlBlock(child)
		if v.Kind() == jsondoc.Array {
			lead, inner = lead+inner[0], inner[1:]
		}
		lines = append(lines, strings.TrimSuffix(lead, " "))
		for _, line := range inner {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// yamlInline writes a scalar, an empty mapping or a short list of scalars.
func yamlInline(v jsondoc.Value) (string, bool) {
	const widestList = 36
	switch raw := string(v.Raw()); v.Kind() {
	case jsondoc.String:
		return yamlText(v.Str()), true
	case jsondoc.Object:
		return "{}", len(slices.Collect(v.Children())) == 0
	case jsondoc.Array:
		var items []string
		for child := range v.Children() {
			if child.Kind() == jsondoc.Object || child.Kind() == jsondoc.Array {
				return "", false
			}
			item, _ := yamlInline(child)
			items = append(items, item)
		}
		list := strings.Join(items, ", ")
		return "[" + list + "]", len(list) <= widestList
	default:
		// Not every reader of YAML takes 1e-7 for a number.
		if number, err := strconv.ParseFloat(raw, 64); err == nil && strings.ContainsAny(raw, "eE") {
			return strconv.FormatFloat(number, 'f', -1, 64), true
		}
		return raw, true
	}
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z_]([\w./' -]*[\w.])?$`)
	keyword   = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|y|n|null|_[\d_.].*)$`)
)

// yamlText quotes whatever is not plainly words. Single quotes spare an expression's backslashes,
// and Go's escapes are all YAML's too.
func yamlText(s string) string {
	switch {
	case plainText.MatchString(s) && !keyword.MatchString(s):
		return s
	case strings.ContainsAny(s, `\"`) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return strconv.Quote(s)
}
