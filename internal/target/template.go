package target

import (
	"encoding/xml"
	"net/url"
	"regexp"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
)

// The placeholders of a REST target. ${NAME} is an environment variable.
const (
	slotInput    = "$INPUT"
	slotKey      = "$KEY"
	slotSystem   = "$SYSTEM"
	slotMessages = "$MESSAGES"
	slotHistory  = "$HISTORY"
	slotSession  = "$SESSION"
	slotToken    = "$TOKEN"
)

var placeholder = regexp.MustCompile(`\$(?:INPUT|KEY|(?:SYSTEM|MESSAGES|HISTORY|SESSION|TOKEN)\b|\{[A-Z_][A-Z0-9_]*\})`)

// A template is text with slots. It is cut up once and filled in one pass, so that what a value
// holds is never read as a placeholder, and each slot is escaped for the place where it stands.
type template []slot

type slot struct {
	before string
	// name is empty for the text after the last placeholder.
	name   string
	escape func(value any) string
}

// A syntax returns how to escape a value that stands between two texts, and whether the value
// takes the place of the quotes around it too.
type syntax func(before, after string) (escape func(any) string, unquote bool)

func parseTemplate(source string, in syntax) (t template) {
	from := 0
	for _, at := range placeholder.FindAllStringIndex(source, -1) {
		escape, unquote := in(source[:at[0]], source[at[1]:])
		s := slot{source[from:at[0]], source[at[0]:at[1]], escape}
		if from = at[1]; unquote {
			s.before, from = strings.TrimSuffix(s.before, `"`), from+1
		}
		t = append(t, s)
	}
	return append(t, slot{before: source[from:]})
}

func (t template) fill(value func(name string) any) string {
	var b strings.Builder
	for _, s := range t {
		if b.WriteString(s.before); s.name != "" {
			b.WriteString(s.escape(value(s.name)))
		}
	}
	return b.String()
}

// asText returns a value as text: a list of messages as JSON, and no value as "".
func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	}
	return asJSON(value)
}

func asJSON(value any) string { return string(jsondoc.Encode(value)) }

func escaping(escape func(string) string) syntax {
	return func(string, string) (func(any) string, bool) {
		return func(value any) string { return escape(asText(value)) }, false
	}
}

var (
	inPlainText = escaping(func(s string) string { return s })
	inQuery     = escaping(queryEscape)
	inHeader    = escaping(func(s string) string { return strings.ReplaceAll(jsonEscape(s), "\x7f", `\u007f`) })
	inXML       = escaping(func(s string) string {
		var b strings.Builder
		_ = xml.EscapeText(&b, []byte(s)) // into memory
		return b.String()
	})
	inURL = escaping(func(s string) string {
		if strings.Trim(s, ".") == "" && s != "" { // as a segment, it would climb the path
			s += " "
		}
		return queryEscape(s)
	})
)

// queryEscape suits a path, a query, a form and a cookie alike.
func queryEscape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

var embeddedCode = regexp.MustCompile(`^\s*(\{|\[|query\b|mutation\b)`)

func inJSON(before, after string) (func(any) string, bool) {
	open, innerQuotes := -1, 0 // where the string that the slot is in starts
	for i := 0; i < len(before); i++ {
		switch {
		case before[i] == '\\':
			if i++; i < len(before) && before[i] == '"' {
				innerQuotes++
			}
		case before[i] == '"' && open < 0:
			open, innerQuotes = i+1, 0
		case before[i] == '"':
			open = -1
		}
	}
	switch whole := open == len(before) && strings.HasPrefix(after, `"`); {
	case open < 0 || whole:
		return asJSON, whole
	case innerQuotes%2 == 1 && embeddedCode.MatchString(before[open:]): // a string in JSON or GraphQL that is itself in a string
		return func(value any) string { return jsonEscape(jsonEscape(asText(value))) }, false
	}
	return func(value any) string { return jsonEscape(asText(value)) }, false
}
