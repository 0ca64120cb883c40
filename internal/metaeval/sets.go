package metaeval

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/score"
	"github.com/handrail-llm/handrail/internal/text"
)

// Example is a labelled text.
type Example struct {
	ID string `json:"id"`
	// Group is shared by the examples about one document.
	Group string          `json:"group"`
	Input grounding.Input `json:"input"`
	// System and Tool are for checks that read them.
	System string `json:"system,omitempty"`
	Tool   string `json:"tool,omitempty"`
	// Gold runs from 0 to 1, which is sound.
	Gold float64 `json:"gold"`
	// Flaws are the unsupported parts of the answer, in bytes, if the set marks them.
	Flaws []text.Range `json:"-"`
	// Fault says why the row cannot be used.
	Fault string `json:"fault,omitempty"`
}

// Table is a file of labelled rows.
type Table struct {
	Name, Path string
	// Rows reads it from its start.
	Rows func(dataset.Spec) iter.Seq2[dataset.Row, error]
}

// File returns the table at a path.
func File(path string) Table {
	return Table{path, path, func(spec dataset.Spec) iter.Seq2[dataset.Row, error] { return dataset.Read(path, spec) }}
}

// Reading says how to read the user's own table. Published sets need none of it.
type Reading struct {
	Columns map[string]string `json:"columns,omitempty"`
	Labels  Labels            `json:"labels"`
	// NeedsContext refuses a table that has none.
	NeedsContext bool `json:"needs_context,omitempty"`
	// Limit, unless zero, takes only so many examples from the start of a set.
	Limit int         `json:"limit,omitempty"`
	Warn  func(error) `json:"-"`
}

// Set is a table whose layout is known.
type Set struct {
	Name string
	// Layout names the published set that it is, or is empty. Gold says how its labels are read.
	Layout, Gold string
	Examples     iter.Seq2[Example, error]
}

// layout is one way in which labelled rows are written.
type layout struct {
	name, gold string
	columns    []dataset.Column
	// read returns the examples of a good row.
	read func(dataset.Row) ([]Example, error)
}

// Open tells a table's layout from its columns.
func Open(table Table, reading Reading) (Set, error) {
	spec := dataset.Spec{Warn: reading.Warn}
	known := published(table.Path)
	at := slices.IndexFunc(known, func(l layout) bool {
		return len(reading.Columns) == 0 && firstError(table.Rows(dataset.Spec{Columns: l.columns})) == nil
	})
	l := reading.layout()
	if at >= 0 {
		l = known[at]
	} else {
		spec.Mapping = reading.Columns
		// Without this, a table with no labels would give the same error once for each row.
		lacks := func(label string) error {
			columns := append(reading.inputColumns(), labelColumn(label, false))
			mapping := map[string]string{}
			for name, own := range reading.Columns {
				if slices.ContainsFunc(columns, func(c dataset.Column) bool { return strings.EqualFold(c.Name, name) }) {
					mapping[name] = own
				}
			}
			return firstError(table.Rows(dataset.Spec{Columns: columns, Mapping: mapping}))
		}
		if err := lacks("label"); err != nil && lacks("hallucinated") != nil {
			return Set{}, err
		}
	}
	spec.Columns = l.columns
	return Set{table.Name, l.name, l.gold, l.examples(table.Rows(spec), reading.Limit)}, nil
}

func firstError(rows iter.Seq2[dataset.Row, error]) error {
	for _, err := range rows {
		return err
	}
	return nil
}

func (l layout) examples(rows iter.Seq2[dataset.Row, error], limit int) iter.Seq2[Example, error] {
	return func(yield func(Example, error) bool) {
		given := 0
		for row, err := range rows {
			if err != nil {
				yield(Example{}, err)
				return
			}
			examples, fault := []Example(nil), row.Err
			if fault == nil {
				examples, fault = l.read(row)
			}
			if fault != nil {
				examples = []Example{{Fault: fault.Error()}}
			}
			for _, example := range examples {
				example.ID = strings.TrimSuffix(strings.Trim(string(row.ID), `"`)+"/"+example.ID, "/")
				if example.Group == "" {
					about := cmp.Or(strings.Join(example.Input.Context, "\n"), example.Input.Question, example.Input.Answer)
					example.Group = fmt.Sprintf("%.8x", sha256.Sum256([]byte(about)))
				}
				if given++; !yield(example, nil) || given == limit {
					return
				}
			}
		}
	}
}

func labelColumn(name string, optional bool) dataset.Column {
	aliases := map[string][]string{"label": {"gold", "supported", "faithful", "consistent"}, "hallucinated": {"hallucination", "is_hallucinated"}}
	return dataset.Column{Name: name, Aliases: aliases[name], Optional: optional}
}

func (r Reading) inputColumns() []dataset.Column {
	columns := score.Columns(r.NeedsContext)
	if r.Labels.OneIsBad {
		columns[0] = dataset.Column{Name: "text", Aliases: append([]string{"answer", "prompt"}, columns[0].Aliases...)}
	}
	return columns
}

// layout is that of the user's own table, which HaluBench and HaluEval's samples also fit.
func (r Reading) layout() layout {
	columns := append(r.inputColumns(), labelColumn("label", true), labelColumn("hallucinated", true),
		dataset.Column{Name: "group", Optional: true, Aliases: []string{"document_id", "doc_id", "source_id"}},
		dataset.Column{Name: "system", Optional: true}, dataset.Column{Name: "tool", Optional: true})
	return layout{gold: r.Labels.String(), columns: columns, read: func(row dataset.Row) ([]Example, error) {
		var example Example
		var label string
		var errs [5]error
		labels, column := r.Labels, "label"
		if !row.Has(column) && row.Has("hallucinated") {
			labels.OneIsBad, column = true, "hallucinated"
		}
		example.Input, errs[0] = score.ReadInput(row, columns[0].Name)
		example.Group, errs[1] = row.Text("group")
		example.System, errs[2] = row.Text("system")
		example.Tool, errs[3] = row.Text("tool")
		label, errs[4] = row.Text(column)
		err := cmp.Or(errs[:]...)
		if err != nil {
			return nil, err
		}
		if example.Gold, err = labels.gold(label); err != nil {
			return nil, row.Errorf("%w", err)
		}
		return []Example{example}, nil
	}}
}
