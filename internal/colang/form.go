package colang

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// form is how a field in braces is written, as in {price:>8,.2f}: Python's format specification.
type form struct{ fill, align, sign, alternate, zeros, width, separator, precision, verb string }

var (
	fieldForm = regexp.MustCompile(`:(?:([^'"]?)([<>^=]))?([-+ ]?)(#?)(0?)(\d{0,3})([,_]?)(?:\.(\d{1,2}))?([sbcdnoxXeEfFgG%]?)$`)
	lastGroup = regexp.MustCompile(`^(\d+)(\d{3})`)
)

func cutForm(field string) (name string, f form) {
	if m := fieldForm.FindStringSubmatch(field); m != nil {
		return strings.TrimSuffix(field, m[0]), form{m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9]}
	}
	return field, f
}

func (f form) write(value any) string {
	var lead, text string
	if n, numeric := number(Simple(value)); !numeric || f.verb == "s" || f == (form{}) {
		if f.verb != "" && f.verb != "s" {
			fail("cannot write %s in a format for numbers", typeName(value))
		}
		text, f.align = formatted(value, strings.TrimSuffix("."+f.precision, "."), "s"), cmp.Or(f.align, "<")
	} else {
		if lead, text = f.digits(Simple(value), math.Abs(n)); n < 0 {
			f.sign = "-"
		} else if f.sign == "-" {
			f.sign = ""
		}
		for lead = f.sign + lead; f.separator != "" && lastGroup.MatchString(text); {
			text = lastGroup.ReplaceAllString(text, "${1}"+f.separator+"${2}")
		}
		f.align = cmp.Or(f.align, map[string]string{"0": "=", "": ">"}[f.zeros])
	}
	width, _ := strconv.Atoi(f.width)
	room, fill := max(0, width-utf8.RuneCountInString(lead+text)), cmp.Or(f.fill, f.zeros, " ")
	if f.align == "=" {
		return lead + strings.Repeat(fill, room) + text
	}
	before := map[string]int{">": room, "^": room / 2}[f.align]
	return strings.Repeat(fill, before) + lead + text + strings.Repeat(fill, room-before)
}

// digits writes a number without its sign, and gives apart any prefix such as 0x.
func (f form) digits(value any, size float64) (prefix, text string) {
	exact, isWhole := whole(value)
	if !isWhole {
		exact = int64(size)
	}
	places, _ := strconv.Atoi(cmp.Or(f.precision, "6"))
	verb := strings.ToLower(f.verb)
	switch base := map[string]int{"b": 2, "o": 8, "d": 10, "x": 16}[verb]; {
	case base > 0:
		if text = strconv.FormatInt(exact, base); f.alternate != "" && base != 10 {
			prefix = "0" + f.verb
		}
	case verb == "c":
		text = string(rune(exact))
	case verb == "%":
		text = strconv.FormatFloat(100*size, 'f', places, 64) + "%"
	case verb == "e" || verb == "f" || verb == "g":
		text = strconv.FormatFloat(size, verb[0], places, 64)
	case !isWhole && (verb == "n" || f.precision != ""):
		text = strconv.FormatFloat(size, 'g', places, 64)
	default:
		text = Text(value)
	}
	if verb != f.verb {
		text = strings.ToUpper(text)
	}
	return prefix, strings.TrimPrefix(text, "-")
}
