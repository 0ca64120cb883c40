package colang

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind int

const (
	tokenEnd tokenKind = iota
	tokenValue
	tokenVariable
	// tokenWord is a name, a keyword or an operator.
	tokenWord
)

type token struct {
	kind  tokenKind
	text  string
	value any
}

func (t token) quoted() bool {
	_, isText := t.value.(string)
	return isText
}

var (
	numberToken = regexp.MustCompile(`^(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	wordToken   = regexp.MustCompile(`^(\$?[\pL_][\pL\d_]*|\*\*|//|[=!<>]=|[-+*/%<>=()\[\]{},.:])`)
	constants   = map[string]any{"True": true, "False": false, "None": nil, "true": true, "false": false, "null": nil}
)

func scan(source string) (tokens []token) {
	for rest := strings.TrimSpace(source); rest != ""; rest = strings.TrimSpace(rest) {
		if len(tokens) == maxTokens {
			fail("an expression can have at most %d parts", maxTokens)
		}
		var t token
		if rest[0] == '"' || rest[0] == '\'' {
			t = scanString(rest)
		} else if t.text = numberToken.FindString(rest); t.text != "" {
			t.kind, t.value = tokenValue, numberValue(t.text)
		} else if t.text = wordToken.FindString(rest); t.text == "" {
			r, _ := utf8.DecodeRuneInString(rest)
			fail("%q has no meaning in an expression", r)
		} else if value, ok := constants[t.text]; ok {
			t.kind, t.value = tokenValue, value
		} else if t.kind = tokenWord; t.text[0] == '$' {
			t.kind = tokenVariable
		}
		tokens, rest = append(tokens, t), rest[len(t.text):]
	}
	return append(tokens, token{text: "the end of the line"})
}

func numberValue(text string) any {
	digits := strings.ReplaceAll(text, "_", "")
	if !strings.ContainsAny(digits, ".eE") {
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || digits[0] == '0' && len(digits) > 1 {
			fail("%.40s is too large, or starts with 0; put it in quotes if it is text", text)
		}
		return n
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		fail("the number %.40s is too large", text)
	}
	return f
}

func scanString(source string) token {
	var value strings.Builder
	for rest := source[1:]; rest != ""; {
		switch {
		case rest[0] == source[0]:
			return token{tokenValue, source[:len(source)-len(rest)+1], value.String()}
		case strings.HasPrefix(rest, `\'`), strings.HasPrefix(rest, `\"`):
			value.WriteByte(rest[1])
			rest = rest[2:]
		default:
			r, _, tail, err := strconv.UnquoteChar(rest, 0)
			if err != nil { // Python keeps an unknown escape, as in "\d"
				r, tail = '\\', rest[1:]
			}
			value.WriteRune(r)
			rest = tail
		}
	}
	fail("this text has no closing %c", source[0])
	return token{}
}
