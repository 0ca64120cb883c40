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
	// A field's form may hold fields of its own, as in {:.{}f}.
	braceField = regexp.MustCompile(`\{\{|\}\}|\{[^{}:]*:(?:[^{}]|\{\w*\})*\}|\{[^{}]*\}`)
	innerField = regexp.MustCompile(`\{\w*\}`)
	fieldStep  = regexp.MustCompile(`[^.\[\]]+`)
)

// formatBraces is the method format. A field only picks from the arguments, so the text may be anyone's.
func formatBraces(c call) any {
	next, size := int64(0), len(c.text())
	pick := func(name string) (value any) {
		if name == "" || name[0] == '.' || name[0] == '[' {
			name, next = fmt.Sprint(next, name), next+1
		}
		for i, step := range fieldStep.FindAllString(name, -1) {
			var key any = step
			if at, notNumber := strconv.ParseInt(step, 10, 64); notNumber == nil {
				key = at
			}
			if _, byName := key.(string); i == 0 && byName {
				value = c.named
			} else if i == 0 {
				value = c.args
			}
			value = index(value, key)
		}
		return value
	}
	return braceField.ReplaceAllStringFunc(c.text(), func(field string) string {
		if field[0] == field[1] {
			return field[:1]
		}
		name, spec, _ := strings.Cut(field[1:len(field)-1], ":")
		name, conversion, _ := strings.Cut(name, "!")
		value := pick(name)
		spec = innerField.ReplaceAllStringFunc(spec, func(inner string) string { return Text(pick(strings.Trim(inner, "{}"))) })
		if conversion == "r" {
			value = repr(value)
		}
		rest, form := cutForm(":" + spec)
		if rest != "" {
			fail("a field's format is not one that Python has")
		}
		text := form.write(value)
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
			field, form := cutForm(field)
			inner := (&exprParser{tokens: scan(field), depth: p.depth, read: p.read, field: p.field, doom: p.doom}).whole()
			value = func(v Vars) any { return form.write(inner(v)) }
		}
		result, from = binary("+", binary("+", result, constant(source[from:at[0]])), value), at[1]
	}
	return binary("+", result, constant(source[from:]))
}
