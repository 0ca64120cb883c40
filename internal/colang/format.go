package colang

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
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
	case numeric && (verb == "f" || verb == "e" || verb == "g"):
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
	fieldForm  = regexp.MustCompile(`:(?:([^'"]?)([<>^]))?([-+ ]?)(0?)(\d{0,3})([,_]?)(\.\d{1,2})?([sdxfeg%]?)$`)
	lastGroup  = regexp.MustCompile(`^([-+ ]?\d+)(\d{3})`)
)

// form is how a field in braces is written, as in {price:>8,.2f}.
type form struct{ fill, align, sign, zeros, width, separator, precision, verb string }

func cutForm(field string) (name string, f form) {
	if m := fieldForm.FindStringSubmatch(field); m != nil {
		return strings.TrimSuffix(field, m[0]), form{m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]}
	}
	return field, f
}

func (f form) write(value any) string {
	n, numeric := number(Simple(value))
	flags := strings.TrimPrefix(f.sign, "-")
	if f.zeros != "" {
		flags += f.zeros + f.width
	}
	var text string
	switch flags += f.precision; {
	case f.verb == "%" && numeric:
		text = formatted(100*n, flags, "f") + "%"
	case f.verb == "" && numeric && f.precision != "":
		text = formatted(value, flags, "g")
	case f.verb == "" && numeric && f.sign != "" && f.sign != "-" && n >= 0:
		text = f.sign + Text(value)
	default:
		text = formatted(value, flags, cmp.Or(f.verb, "s"))
	}
	for numeric && f.separator != "" && lastGroup.MatchString(text) {
		text = lastGroup.ReplaceAllString(text, "${1}"+f.separator+"${2}")
	}
	width, _ := strconv.Atoi(f.width)
	room := max(0, width-utf8.RuneCountInString(text))
	before := map[string]int{">": room, "^": room / 2}[f.align]
	if f.align == "" && numeric {
		before = room
	}
	fill := cmp.Or(f.fill, " ")
	return strings.Repeat(fill, before) + text + strings.Repeat(fill, room-before)
}

// formatBraces is the method format. A field only picks an argument, so the text may be anyone's.
func formatBraces(c call) any {
	next, size := 0, len(c.text())
	return braceField.ReplaceAllStringFunc(c.text(), func(field string) string {
		if field[0] == field[1] {
			return field[:1]
		}
		name, form := cutForm(field[1 : len(field)-1])
		var value any
		if at, notNumber := strconv.ParseInt(name, 10, 64); notNumber == nil {
			value = index(c.args, at)
		} else if name != "" {
			value = index(c.named, name)
		} else {
			value, next = index(c.args, int64(next)), next+1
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
			inner := (&exprParser{tokens: scan(field), depth: p.depth, read: p.read, doom: p.doom}).whole()
			value = func(v Vars) any { return form.write(inner(v)) }
		}
		result, from = binary("+", binary("+", result, constant(source[from:at[0]])), value), at[1]
	}
	return binary("+", result, constant(source[from:]))
}
