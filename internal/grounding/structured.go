package grounding

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/jsondoc"
)

// spellOut turns a passage that is JSON, as a tool's result often is, into a sentence for each
// value, which an NLI model can read. Any other passage is returned as it is.
func spellOut(passage string) string {
	trimmed := strings.TrimSpace(passage)
	if !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "[") {
		return passage
	}
	value, err := jsondoc.ParseAny([]byte(trimmed))
	if err != nil {
		return passage
	}
	var b strings.Builder
	spell(&b, value, "", "", "")
	return b.String()
}

// spell writes a value under its key. parent is the key above that, and owner the name that the
// nearest object gives itself.
func spell(b *strings.Builder, value jsondoc.Value, owner, parent, key string) {
	const longestValue = 80
	switch kind := value.Kind(); kind {
	case jsondoc.Object:
		for _, naming := range []string{"name", "title"} {
			if name := value.Get(naming); name.Kind() == jsondoc.String && len(name.Str()) <= longestValue {
				owner = name.Str()
				break
			}
		}
		for child := range value.Children() {
			spell(b, child, owner, key, keyWords(child.Key()))
		}
	case jsondoc.Array:
		for child := range value.Children() {
			spell(b, child, owner, parent, key)
		}
	default:
		written, subject := string(value.Raw()), strings.TrimSpace(parent+" "+key)
		if kind == jsondoc.String {
			written = value.Str()
		}
		if owner != "" && owner != written {
			subject += " of " + owner
		}
		switch {
		case written == "" || written == "null":
		case key == "" || len(written) > longestValue:
			b.WriteString(written + "\n")
		default:
			b.WriteString("The " + subject + " is " + strings.TrimSuffix(written, ".") + ".\n")
		}
	}
}

// keyWords turns delivery_date and deliveryDate into words. A key too long to be a name gives none.
func keyWords(key string) string {
	const longestKey = 80
	if len(key) > longestKey {
		return ""
	}
	var b strings.Builder
	last := ' '
	for _, r := range key {
		if r == '_' {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		last = r
	}
	return b.String()
}

// markdownTable follows a text line by line, and gives each cell of a table its column's name.
type markdownTable struct{ header, last []string }

var tableRule = regexp.MustCompile(`^\|?(?: *:?-+:? *\|)+(?: *:?-+:?)?$`)

// read returns a row as a sentence, and any other line as it is. It reports the rule under a
// header, which shows what the line before was.
func (t *markdownTable) read(line string) (sentence string, isRule bool) {
	if tableRule.MatchString(line) {
		t.header, t.last = t.last, nil
		return "", t.header != nil
	}
	const longestHeader = 400 // it is repeated in each row
	if t.last = nil; !strings.Contains(line, "|") {
		return line, false
	}
	cells := strings.Split(strings.Trim(line, "|"), "|")
	if len(line) <= longestHeader {
		t.last = cells
	}
	if len(cells) != len(t.header) {
		return line, false
	}
	named := make([]string, len(cells))
	for i, cell := range cells {
		named[i] = strings.TrimPrefix(strings.TrimSpace(t.header[i])+": "+strings.TrimSpace(cell), ": ")
	}
	return strings.Join(named, ", ") + ".", false
}
