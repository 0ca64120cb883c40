package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/trace"
)

var checkColumns = []dataset.Column{
	{Name: "text"}, {Name: "question", Optional: true}, {Name: "context", Optional: true},
	{Name: "system", Optional: true}, {Name: "tool", Optional: true},
}

// checkTable checks several rows at once, and prints them in the table's order.
func checkTable(cmd *cobra.Command, app *assemble.App, flags *checkFlags) error {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	spec := dataset.Spec{Columns: checkColumns, Mapping: flags.columns, Warn: func(err error) { warn(cmd, err) }}
	rows := dataset.Read(flags.input, spec)
	if flags.input == "-" {
		rows = dataset.ReadFrom("standard input", cmd.InOrStdin(), spec)
	}

	pending := make(chan chan *checkedRow, max(flags.concurrency, 1)-1)
	var unread error
	go func() {
		defer close(pending)
		unread = startRows(ctx, rows, pending, func(row dataset.Row) *checkedRow { return checkRow(ctx, app, flags.text, row) })
	}()

	out := bufio.NewWriter(cmd.OutOrStdout())
	var totals tally
	for {
		if len(pending) == 0 { // the next row may be long in coming
			if err := out.Flush(); err != nil {
				return unfinished(err)
			}
		}
		var next chan *checkedRow
		select {
		case next = <-pending:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), out.Flush())
		}
		if next == nil {
			break
		}
		if row := <-next; ctx.Err() == nil {
			totals.add(row)
			_ = row.print(out, flags.format.value, true) // the writer keeps its error for Flush
		}
	}
	if err := out.Flush(); err != nil {
		return unfinished(err)
	}
	if totals.rows == 0 && unread != nil {
		return unread
	}
	say(cmd.ErrOrStderr(), "%s", totals)
	return cmp.Or(unfinished(unread), totals.exit(cmd.Context()))
}

func startRows(ctx context.Context, rows iter.Seq2[dataset.Row, error], pending chan<- chan *checkedRow, work func(dataset.Row) *checkedRow) error {
	for row, err := range rows {
		if err != nil {
			return err
		}
		done := make(chan *checkedRow, 1)
		select {
		case pending <- done:
			go func() { done <- work(row) }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func checkRow(ctx context.Context, app *assemble.App, text guard.Text, row dataset.Row) *checkedRow {
	var err error
	for column, into := range map[string]*string{"text": &text.Text, "question": &text.Question, "system": &text.System, "tool": &text.Tool} {
		value, fault := row.Text(column)
		*into, err = cmp.Or(value, *into), cmp.Or(err, fault)
	}
	if err == nil {
		text.Context, err = row.List("context")
	}
	if err != nil {
		return newCheckedRow(row.ID, &guard.Report{Status: trace.Failed, Err: err})
	}
	return newCheckedRow(row.ID, app.ExamineText(ctx, text))
}
