package guard

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/text"
)

// jsonText is the layout of a text that is JSON, or began as JSON and was cut off. Checks read
// it with its escapes decoded, since "\nzebra" is no word until then.
type jsonText struct {
	escapes []text.Edit
	// runs cover what lies inside each string, and each stretch between strings.
	runs []jsonRun
}

type jsonRun struct {
	start, end int
	quoted     bool
}

const jsonSpace = " \t\r\n"

// opensJSON reports whether a text starts as an object or a list of more than numbers does, and
// whether enough of it has come to tell.
func opensJSON(s string) (yes, sure bool) {
	if s = strings.TrimLeft(s, jsonSpace); s != "" && s[0] != '{' && s[0] != '[' {
		return false, true
	}
	if s == "" {
		return false, false
	}
	rest := strings.TrimLeft(s[1:], jsonSpace)
	if rest == "" {
		return false, false
	}
	return rest[0] == '"' || s[0] == '[' && (rest[0] == '{' || rest[0] == '['), true
}

// isJSON is [opensJSON] for a whole text, which may also be a list of numbers or one string.
func isJSON(s string) bool {
	yes, _ := opensJSON(s)
	return yes || s != "" && (s[0] == '[' || s[0] == '"') && json.Valid([]byte(s))
}

func readJSON(raw string) *jsonText {
	j := &jsonText{}
	start, quoted := 0, false
	for at := 0; at < len(raw); at++ {
		if raw[at] == '"' {
			j.runs = append(j.runs, jsonRun{start, at, quoted})
			start, quoted = at+1, !quoted
		} else if raw[at] == '\\' && quoted {
			if r, size := readEscape(raw[at:]); size > 0 {
				j.escapes = append(j.escapes, text.Edit{Start: at, End: at + size, With: string(r)})
				at += size - 1
			}
		}
	}
	j.runs = append(j.runs, jsonRun{start, len(raw), quoted})
	return j
}

// readEscape returns a size of 0 if s does not start with an escape that JSON allows.
func readEscape(s string) (r rune, size int) {
	if len(s) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	unit := func(s string) rune {
		if len(s) >= 6 && strings.HasPrefix(s, `\u`) {
			if n, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	if r = unit(s); r < 0 {
		return 0, 0
	}
	if pair := utf16.DecodeRune(r, unit(s[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return r, 6
}

// unescaped returns a view of the inside of a string.
func unescaped(inside string) view {
	var escapes []text.Edit
	for at := 0; at < len(inside); at++ {
		if inside[at] != '\\' {
			continue
		}
		if r, size := readEscape(inside[at:]); size > 0 {
			escapes = append(escapes, text.Edit{Start: at, End: at + size, With: string(r)})
			at += size - 1
		}
	}
	return editedView(inside, escapes)
}

func escaped(s string) string {
	quoted := jsondoc.Quote(s)
	return string(quoted[1 : len(quoted)-1])
}

// replace cuts each span down to the strings and numbers that it touches, so that no quote or
// bracket is lost. A number becomes a string.
func (j *jsonText) replace(raw string, spans []check.Span, with func(label, value string) string) (edits []text.Edit) {
	if len(spans) == 0 {
		return nil
	}
	valid := json.Valid([]byte(raw))
	runs, done := j.runs, 0
	for _, span := range spans {
		for len(runs) > 0 && runs[0].end <= span.Start {
			runs = runs[1:]
		}
		for _, run := range runs {
			if run.start >= span.End {
				break
			}
			start, end := max(span.Start, run.start, done), min(span.End, run.end)
			switch {
			case start >= end:
			case run.quoted:
				edits = append(edits, text.Edit{Start: start, End: end, With: escaped(with(span.Label, unescaped(raw[start:end]).text))})
			case !valid:
				edits = append(edits, text.Edit{Start: start, End: end, With: with(span.Label, raw[start:end])})
			default:
				for _, bare := range bareValues(raw, start, end) {
					bare.With = `"` + escaped(with(span.Label, raw[bare.Start:bare.End])) + `"`
					edits, done = append(edits, bare), bare.End
				}
			}
		}
	}
	return edits
}

// bareValues returns the whole of each number or literal that a range between strings touches.
func bareValues(raw string, start, end int) (values []text.Edit) {
	bare := func(at int) bool {
		return at >= 0 && at < len(raw) && strings.IndexByte(`{}[],:"`+jsonSpace, raw[at]) < 0
	}
	for at := start; at < end; at++ {
		if !bare(at) {
			continue
		}
		value := text.Edit{Start: at}
		for bare(value.Start - 1) {
			value.Start--
		}
		for bare(at) {
			at++
		}
		value.End = at
		values = append(values, value)
	}
	return values
}

func validObject(s string) bool {
	return strings.HasPrefix(strings.TrimLeft(s, jsonSpace), "{") && json.Valid([]byte(s))
}
