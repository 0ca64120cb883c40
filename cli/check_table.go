package cli

import (
	"bufio"
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/trace"
)

var checkColumns = []dataset.Column{
	{Name: "text"}, {Name: "question", Optional: true}, {Name: "context", Optional: true},
	{Name: "system", Optional: true}, {Name: "tool", Optional: true},
}

// checkTable checks several rows at once, and prints them in the table's order.
func checkTable(cmd *cobra.Command, app *assemble.App, flags *checkFlags) error {
	spec := dataset.Spec{Columns: checkColumns, Mapping: flags.columns, Warn: func(err error) { warn(cmd, err) }}
	rows := dataset.Read(flags.input, spec)
	if flags.input == "-" {
		rows = dataset.ReadFrom("standard input", cmd.InOrStdin(), spec)
	}

	pace := flags.pace
	if !isTerminal(cmd.OutOrStdout()) { // where the rows themselves do not show progress
		pace.Progress = cmd.ErrOrStderr()
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	var totals tally
	stopped := run.Stream(cmd.Context(), pace, rows,
		func(ctx context.Context, row dataset.Row) *checkedRow { return checkRow(ctx, app, flags.text, row) },
		func(row *checkedRow, more bool) error {
			totals.add(row)
			if err := row.print(out, flags.format.value, true); err != nil || more {
				return err
			}
			return out.Flush() // the next row may be long in coming
		})
	if err := out.Flush(); err != nil {
		return unfinished(err)
	}
	if stopped != nil && (totals.rows == 0 || cmd.Context().Err() != nil) {
		return stopped
	}
	say(cmd.ErrOrStderr(), "%s", totals)
	return cmp.Or(unfinished(stopped), totals.exit(cmd.Context()))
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
