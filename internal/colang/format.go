package colang

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var percentField = regexp.MustCompile(`%(?:\((\w+)\))?([-+ 0]*\d{0,3}(?:\.\d{1,2})?)(.?)`)

// Percent formats text as Python's % does. A list supplies one value for each field.
func Percent(format string, values any) (text string, err error) {
	defer catch(&Pos{}, &err)
	return percent(format, values), nil
}

func percent(format string, values any) string {
	items, several := values.([]any)
	if fields := strings.Count(format, "%") - 2*strings.Count(format, "%%"); !several || fields == 1 && len(items) != 1 {
		items = []any{values}
	}
	size := len(format)
	return percentField.ReplaceAllStringFunc(format, func(field string) string {
		match := percentField.FindStringSubmatch(field)
		var value any
		switch {
		case match[3] == "%":
			return "%"
		case match[1] != "":
			value = index(values, match[1])
		case len(items) == 0:
			fail("there are more %% fields than values")
		default:
			value, items = items[0], items[1:]
		}
		text := formatted(value, match[2], match[3])
		size += len(text)
		allow(float64(size))
		return text
	})
}

func formatted(value any, flags, verb string) string {
	n, numeric := number(Simple(value))
	switch {
	case verb == "s":
		return fmt.Sprintf("%"+flags+"s", Text(value))
	case verb == "r":
		return fmt.Sprintf("%"+flags+"s", repr(value))
	case numeric && (verb == "f" || verb == "e"):
		return fmt.Sprintf("%"+flags+verb, n)
	case numeric && (verb == "d" || verb == "i" || verb == "x"):
		exact, ok := whole(Simple(value))
		if !ok {
			exact = int64(n)
		}
		return fmt.Sprintf("%"+flags+strings.Replace(verb, "i", "d", 1), exact)
	}
	fail("cannot write %s in this format; use s, r, d, x, f or e, with a value of that kind", typeName(value))
	return ""
}

var (
	braceField = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}`)
	fieldForm  = regexp.MustCompile(`:(0?\d{0,3}(?:\.\d{1,2})?)([sdxfe])$`)
)

func cutForm(field string) (name, flags, verb string) {
	if form := fieldForm.FindStringSubmatch(field); form != nil {
		return strings.TrimSuffix(field, form[0]), form[1], form[2]
	}
	return field, "", "s"
}

// formatBraces is the method format. A field only picks an argument, so the text may be anyone's.
func formatBraces(c call) any {
	next, size := 0, len(c.text())
	return braceField.ReplaceAllStringFunc(c.text(), func(field string) string {
		if field[0] == field[1] {
			return field[:1]
		}
		name, flags, verb := cutForm(field[1 : len(field)-1])
		var value any
		if at, notNumber := strconv.ParseInt(name, 10, 64); notNumber == nil {
			value = index(c.args, at)
		} else if name != "" {
			value = index(c.named, name)
		} else {
			value, next = index(c.args, int64(next)), next+1
		}
		text := formatted(value, flags, verb)
		size += len(text)
		allow(float64(size))
		return text
	})
}

// interpolation compiles the text of an f-string, as in f"{$price:.2f} euros".
func (p *exprParser) interpolation(source string) expr {
	result, from := constant(""), 0
	for _, at := range braceField.FindAllStringIndex(source, maxTokens) {
		field, value := source[at[0]+1:at[1]-1], constant(source[at[0]:at[0]+1])
		if source[at[0]] != source[at[0]+1] {
			field, flags, verb := cutForm(field)
			inner := (&exprParser{tokens: scan(field), depth: p.depth, read: p.read, doom: p.doom}).whole()
			value = func(v Vars) any { return formatted(inner(v), flags, verb) }
		}
		result, from = binary("+", binary("+", result, constant(source[from:at[0]])), value), at[1]
	}
	return binary("+", result, constant(source[from:]))
}
