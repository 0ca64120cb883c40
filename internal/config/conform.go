package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// conform is the one walk that gives YAML its meaning, for the config's keys and for checks'
// parameters alike. It returns a copy of n in the form that s asks for, less the parts that it
// has reported, or nil if none of n is usable. name is what errors call n.
//
// Errors quote a value only where the schema lists the choices, so they never show an API key.
func (l *loader) conform(n *node, s *schema, name string) *node {
	if s.Ref == railRef {
		return n // its schema depends on its check
	}
	s = branch(s, n)
	out := *n
	out.children = nil
	switch want := typeFor(s, n); {
	case want == "array" && (n.shape == list || s.Items != nil):
		l.conformItems(&out, n, s, name)
	case want == "object" && n.shape == mapping:
		l.conformFields(&out, n, s, name)
	case n.shape != scalar || want == "array" || want == "object":
		l.errorf(n.pos, "%s must be %s, not %s%s", name, describe(s, want), shapeNames[n.shape], quoteCure(n, want))
		return nil
	default:
		value, problem := scalarValue(n, s, want)
		if problem != "" {
			l.errorf(n.pos, "%s %s", name, problem)
			return nil
		}
		if !n.quoted && strings.HasPrefix(n.text, "“") && strings.HasSuffix(n.text, "”") {
			l.warnf(n.pos, `curly quotes are read as part of the text; type straight ones (")`)
		}
		out.value = value
		if canonical, ok := value.(string); ok {
			out.text = canonical
		}
	}
	return &out
}

var shapeNames = map[shape]string{scalar: "a single value", list: "a list", mapping: "a mapping"}

func quoteCure(n *node, want string) string {
	if want == "string" && len(n.children) <= 1 {
		return "; put text with brackets or a colon in quotes"
	}
	return ""
}

// branch picks the alternative that has n's shape. A mapping is one item of a list, rather than
// the mapping that might stand for the list, if it names a check.
func branch(s *schema, n *node) *schema {
	for _, option := range s.AnyOf {
		want := typeFor(option, n)
		if (want == "array") == (n.shape == list) && (want == "object") == (n.shape == mapping) {
			if first := s.AnyOf[0]; first.Items != nil && first.Items.Ref == railRef && (n.get("check") != nil || n.get("flow") != nil && n.get("flow").shape == scalar) {
				break
			}
			return option
		}
	}
	if len(s.AnyOf) > 0 {
		return s.AnyOf[0]
	}
	return s
}

// typeFor returns the JSON type that n is to have, or "" for a scalar that may have any.
func typeFor(s *schema, n *node) string {
	if s.Type != "" {
		return s.Type
	}
	types := slices.DeleteFunc(slices.Clone(s.Types), func(t string) bool { return t == "null" })
	switch {
	case len(types) == 1:
		return types[0]
	case n.shape == list:
		return "array"
	case n.shape == mapping:
		return "object"
	}
	return ""
}

func (l *loader) conformItems(out, n *node, s *schema, name string) {
	each := s.Items
	if each == nil {
		each = &schema{}
	}
	items, key := n.children, name
	if n.shape != list {
		items = []*node{n}
		if n.block && key == "words" && strings.Contains(strings.TrimSpace(n.text), "\n") {
			l.warnf(n.pos, "%s is read as one item of several lines; for a list, remove the | and start each line with a dash", name)
		}
		if n.shape == scalar && !n.quoted && strings.Contains(n.text, ",") && !strings.ContainsAny(n.text, "({[") {
			l.warnf(n.pos, "%s is read as one item with a comma in it; write [a, b] for a list, or put it in quotes", name)
		}
	} else {
		name = "each item of " + name
	}
	out.shape = list
	for _, item := range items {
		if item.block && key == "regex" { // the line break that ends a block is no part of the expression
			item.text = strings.TrimSuffix(item.text, "\n")
		}
		if item.blank() {
			l.errorf(item.pos, "this item is empty; remove it, or put it in quotes if it starts with # or &")
		} else if conformed := l.conform(item, each, name); conformed != nil {
			out.children = append(out.children, conformed)
		}
	}
}

func (l *loader) conformFields(out, n *node, s *schema, name string) {
	for _, field := range n.children {
		property, label := s.Properties[field.key], field.key
		switch {
		case property != nil && field.null():
			continue
		case property != nil:
		case closed(s):
			l.unknownKey(field, s)
			continue
		default:
			property, label = s.AdditionalProperties, "each value of "+name
			if property == nil {
				property = &schema{}
			}
		}
		if conformed := l.conform(field, property, label); conformed != nil {
			out.children = append(out.children, conformed)
		}
	}
	for _, key := range s.Required {
		if field := n.get(key); field == nil || field.null() {
			l.errorf(n.pos, "%s needs %q%s", name, key, explain(s.Properties[key]))
		}
	}
}

// closed reports whether s knows every key that its mapping may have.
func closed(s *schema) bool {
	if s.AdditionalProperties == nil {
		return len(s.Properties) > 0
	}
	return s.AdditionalProperties.Not != nil
}

func keysOf(s *schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

func explain(s *schema) string {
	if s == nil || s.Description == "" {
		return ""
	}
	sentence, _, _ := strings.Cut(s.Description, ". ")
	return " (" + strings.TrimSuffix(sentence, ".") + ")"
}

func describe(s *schema, want string) string {
	switch {
	case len(s.Enum) > 0:
		return "one of " + strings.Join(choices(s), ", ")
	case s.Format == formatDuration:
		return "a time above zero, such as 30s, 2m or a number of seconds"
	case s.Format == formatSize:
		return "a size from 1 byte to 1GB, such as 16MB"
	case want == "object" && closed(s) && len(s.Properties) > 0:
		return "a mapping with keys from: " + strings.Join(keysOf(s), ", ")
	}
	return map[string]string{
		"string": "text", "boolean": "true or false", "integer": "a whole number", "number": "a number",
		"array": "a list", "object": "a mapping", "null": "empty",
	}[want]
}

func choices(s *schema) []string {
	names := make([]string, len(s.Enum))
	for i, value := range s.Enum {
		names[i] = fmt.Sprint(value)
	}
	return names
}

// choose finds name among the known ones, in another letter case if need be, or returns -1.
func choose(name string, known []string) int {
	if i := slices.Index(known, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
}

// scalarValue reads n as the wanted type. A problem finishes a sentence that starts with n's name.
func scalarValue(n *node, s *schema, want string) (value any, problem string) {
	switch {
	case len(s.Enum) > 0:
		known := choices(s)
		if i := choose(n.text, known); i >= 0 {
			return s.Enum[i], ""
		}
		return nil, fmt.Sprintf("cannot be %.60q%s", n.text, text.Hint(n.text, known))
	case s.Format == formatDuration:
		value = parseDuration(n.text)
	case s.Format == formatSize:
		value = parseSize(n.text)
	case want == "string":
		value = n.text
	case want == "boolean":
		if i := choose(n.text, []string{"true", "yes", "on", "false", "no", "off"}); i >= 0 {
			value = i < 3
		}
	case want == "integer", want == "number":
		value = parseNumber(n.text)
		if number, ok := asFloat(value); ok && (s.Minimum != nil && number < *s.Minimum || s.Maximum != nil && number > *s.Maximum) {
			return nil, "must be " + bounds(s)
		}
		if _, whole := value.(int64); !whole && want == "integer" {
			value = nil
		}
	default:
		return n.inferred(), ""
	}
	if value == nil {
		return nil, "must be " + describe(s, want)
	}
	return value, ""
}

func bounds(s *schema) string {
	switch {
	case s.Maximum == nil:
		return fmt.Sprintf("at least %v", *s.Minimum)
	case s.Minimum == nil:
		return fmt.Sprintf("at most %v", *s.Maximum)
	}
	return fmt.Sprintf("from %v to %v", *s.Minimum, *s.Maximum)
}
