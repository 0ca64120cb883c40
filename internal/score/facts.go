package score

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
)

// Facts reads a table as sentences. A row is a subject, a predicate and an object; or a text; or
// else a record, whose first column names what the others describe.
func Facts(path string, warn func(error)) (facts []kb.Chunk, err error) {
	spec := dataset.Spec{AllFields: true, Warn: warn, Columns: []dataset.Column{
		{Name: "subject", Optional: true},
		{Name: "predicate", Optional: true, Aliases: []string{"relation", "property", "attribute"}},
		{Name: "object", Optional: true, Aliases: []string{"value"}},
		{Name: "fact", Optional: true, Aliases: []string{"text"}},
	}}
	for row, err := range dataset.Read(path, spec) {
		if err != nil {
			return nil, err
		}
		if row.Err != nil {
			warn(row.Err)
			continue
		}
		for _, sentence := range factsOf(row) {
			facts = append(facts, kb.Chunk{Text: strings.TrimSuffix(sentence, ".") + ".", Document: filepath.Base(path), Path: filepath.Base(path), Row: row.Number})
		}
	}
	if len(facts) == 0 {
		return nil, fmt.Errorf(`%s holds no facts; give it the columns "subject", "predicate" and "object", or "fact"`, path)
	}
	return facts, nil
}

func factsOf(row dataset.Row) (sentences []string) {
	cell := func(column string) string {
		values, _ := row.List(column) // an object is read as a record
		return strings.Join(values, ", ")
	}
	words := strings.NewReplacer("_", " ", ".", " ").Replace
	if triple := []string{cell("subject"), words(cell("predicate")), cell("object")}; !slices.Contains(triple, "") {
		return []string{strings.Join(triple, " ")}
	}
	if fact := cell("fact"); fact != "" {
		return []string{fact}
	}
	fields := row.Fields()
	if len(fields) > 2 && strings.EqualFold(fields[0].Name, "id") {
		fields[0], fields[1] = fields[1], fields[0]
	}
	for _, field := range fields[min(1, len(fields)):] {
		sentences = append(sentences, grounding.StateField(strings.Join(fields[0].Values, ", "), "", words(field.Name), strings.Join(field.Values, ", ")))
	}
	return sentences
}
