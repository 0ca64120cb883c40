package dataset

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// List returns the value as a list of texts. One text is a list of one, and an empty one of none.
// An object gives its text if it is a document, and otherwise its JSON. A CSV field may hold a
// list in JSON, or a list of strings as Python prints one.
func (r Row) List(column string) ([]string, error) {
	c := r.cell(column)
	if r.Err != nil || !c.present || c.source == "" || c.isJSON && c.source == `""` {
		return nil, r.Err
	}
	if !c.isJSON {
		return listInField(c.source), nil
	}
	return appendTexts(nil, c.source, 0), nil
}

// appendTexts takes JSON that has been parsed before. Lists inside lists are joined.
func appendTexts(list []string, source string, depth int) []string {
	if text, isScalar := scalarText(source); isScalar {
		return append(list, text)
	}
	switch {
	case source == "null":
	case depth == maxFieldDepth:
		list = append(list, source)
	case source[0] == '{':
		list = append(list, documentText(source))
	default:
		for _, item := range inside(member{source: source}) {
			list = appendTexts(list, item.source, depth+1)
		}
	}
	return list
}

// documentKeys are where LangChain, LlamaIndex, Haystack and search engines keep a document's text.
var documentKeys = column{names: []string{"page_content", "pageContent", "text", "content"}}

func documentText(object string) string {
	fields := inside(member{source: object})
	if place, _ := documentKeys.find(names(fields)); place >= 0 && fields[place].source[0] == '"' {
		text, _ := scalarText(fields[place].source)
		return text
	}
	return object
}

const pythonString = `(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`

var (
	pythonItem = regexp.MustCompile(pythonString)
	pythonList = regexp.MustCompile(`^\[` + pythonString + `(?:,?\s*` + pythonString + `)*\]$`)
)

func listInField(field string) []string {
	trimmed := strings.TrimSpace(field)
	if strings.HasPrefix(trimmed, "[") && json.Valid([]byte(trimmed)) {
		return appendTexts(nil, trimmed, 0)
	}
	if !pythonList.MatchString(trimmed) {
		return []string{field}
	}
	var list []string
	for _, quoted := range pythonItem.FindAllString(trimmed, -1) {
		var item strings.Builder
		for rest := quoted[1 : len(quoted)-1]; rest != ""; {
			r, _, tail, err := strconv.UnquoteChar(rest, quoted[0])
			if err != nil {
				return []string{field}
			}
			item.WriteRune(r)
			rest = tail
		}
		list = append(list, item.String())
	}
	return list
}
