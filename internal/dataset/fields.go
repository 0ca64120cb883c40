package dataset

import "strings"

// Field is one of a row's columns, whether or not the [Spec] names it.
type Field struct {
	// Name is the table's own. A value inside an object is named as "outer.inner".
	Name string
	// Values has one text, or one for each item of a list.
	Values []string
}

// Fields returns the columns that have a value, in the table's order. It needs [Spec.AllFields].
func (r Row) Fields() []Field { return r.fields }

// maxFieldDepth is how far into objects and lists values are looked for. Deeper ones stay JSON.
const maxFieldDepth = 4

func appendJSONField(fields []Field, name, source string, depth int) []Field {
	if !isContainer(source) || depth == maxFieldDepth {
		value, isScalar := scalarText(source)
		if isContainer(source) {
			value = source
		} else if !isScalar {
			return fields
		}
		if last := len(fields) - 1; last >= 0 && fields[last].Name == name {
			fields[last].Values = append(fields[last].Values, value)
			return fields
		}
		return append(fields, Field{name, []string{value}})
	}
	inner, _ := members(source) // it has been parsed before
	for _, m := range inner {
		path := name
		if source[0] == '{' {
			path = strings.TrimPrefix(name+"."+m.name, ".")
		}
		fields = appendJSONField(fields, path, m.source, depth+1)
	}
	return fields
}

func csvFields(header, cells []field) (fields []Field) {
	for i, c := range cells[:min(len(cells), len(header))] {
		if !c.empty() {
			fields = append(fields, Field{strings.TrimSpace(header[i].text), []string{strings.TrimSpace(c.text)}})
		}
	}
	return fields
}
