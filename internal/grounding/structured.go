package grounding

import (
	"cmp"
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
		written := string(value.Raw())
		if kind == jsondoc.String {
			written = value.Str()
		}
		switch {
		case written == "" || written == "null":
		case key == "" || len(written) > longestValue:
			b.WriteString(written + "\n")
		default:
			b.WriteString(StateField(owner, parent, key, written) + "\n")
		}
	}
}

// StateField writes a record's field as a sentence. owner is the record's name and parent the field
// above this one; either may be empty.
func StateField(owner, parent, key, value string) string {
	if claim, isFlag := flagAsClaim(key, value); isFlag {
		return cmp.Or(strings.TrimSpace(owner+" "+parent), "It") + " " + claim + "."
	}
	subject := strings.TrimSpace(parent + " " + key)
	if owner != "" && owner != value {
		subject += " of " + owner
	}
	return "The " + subject + " is " + strings.TrimSuffix(value, ".") + "."
}

// flagAsClaim turns "in stock" and "no" into "is not in stock". Beside the word "no", an NLI model
// reads the field's name as true.
func flagAsClaim(key, value string) (claim string, isFlag bool) {
	holds, isFlag := map[string]bool{"yes": true, "true": true, "no": false, "false": false}[strings.ToLower(strings.TrimSpace(value))]
	key = strings.TrimSuffix(strings.TrimSpace(key), "?")
	verb, rest, _ := strings.Cut(key, " ")
	denial, opensWithVerb := map[string]string{"is": "is not", "has": "has no", "can": "cannot"}[strings.ToLower(verb)]
	if !opensWithVerb {
		verb, denial, rest = "is", "is not", key
	}
	if !holds {
		verb = denial
	}
	return strings.ToLower(verb) + " " + rest, isFlag && key != ""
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
		if claim, isFlag := flagAsClaim(t.header[i], cell); isFlag {
			named[i] = claim
		} else {
			named[i] = strings.TrimPrefix(strings.TrimSpace(t.header[i])+": "+strings.TrimSpace(cell), ": ")
		}
	}
	return strings.Join(named, ", ") + ".", false
}
