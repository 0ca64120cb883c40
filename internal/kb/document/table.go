package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/handrail-llm/handrail/internal/dataset"
)

// ListSeparator joins the items of a list in a document's metadata.
const ListSeparator = ", "

var tableColumns = []dataset.Column{
	{Name: "text", Aliases: []string{"page_content", "content", "body", "passage"}, Optional: true},
	{Name: "title", Optional: true},
}

// readTable makes a document of each row.
func (r *reader) readTable(_ context.Context, f *file) error {
	const mostNamed = 5
	spec := dataset.Spec{Columns: tableColumns, Mapping: r.Columns, Warn: r.Warn, AllFields: true}
	bad := 0
	for row, err := range dataset.ReadFrom(f.label, bytes.NewReader(f.data), spec) {
		if whole, ok := errors.AsType[*dataset.Error](err); ok && whole.Line == 0 {
			return whole.Err
		} else if err != nil {
			return err
		}
		if err := r.addRow(f.Document, row); err != nil {
			if bad++; bad <= mostNamed {
				r.leaveOut("a row", err)
			}
		}
	}
	if bad > mostNamed {
		r.Warn(fmt.Errorf("%d more rows of %s are left out", bad-mostNamed, f.label))
	}
	return nil
}

// addRow takes a row's text column for its text. A row with none is spelled out, column by column.
func (r *reader) addRow(d Document, row dataset.Row) error {
	text, err := row.Text("text")
	if err != nil {
		return err
	}
	title, _ := row.Text("title") // a title that is not text is only metadata
	if d.Row, d.Meta = row.Number, map[string]string{}; row.Has("id") {
		d.RowID = row.ID
	}
	var spelled []string
	for _, field := range row.Fields() {
		value := strings.Join(field.Values, ListSeparator)
		if value == "" || value == text {
			continue
		}
		name := strings.ToLower(field.Name)
		if d.Meta[strings.TrimPrefix(name, "metadata.")] = value; name != "id" {
			spelled = append(spelled, field.Name+": "+value)
		}
	}
	if row.Raw("text") == nil {
		text = strings.Join(spelled, "\n")
	}
	d.Parts = []Part{{Title: shorten(title), Text: lineEnds.Replace(text)}}
	if err := r.add(d); err != nil {
		return row.Errorf("%w", err)
	}
	return nil
}
