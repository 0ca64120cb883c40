package cli

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/dataset"
)

// storedTable is a table that can be read more than once, as a run's items must be.
type storedTable struct {
	name, path string
}

// rereadable keeps what comes through a pipe in a temporary file, which release removes.
func rereadable(cmd *cobra.Command, path string) (table storedTable, release func(), err error) {
	table = storedTable{path, path}
	from := cmd.InOrStdin()
	if path == "-" {
		table.name = "standard input"
	} else if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() || info.IsDir() {
		return table, func() {}, nil //nolint:nilerr // reading it says why it cannot be read
	} else {
		pipe, err := os.Open(path)
		if err != nil {
			return table, nil, err
		}
		defer pipe.Close()
		from = pipe
	}
	copied, err := os.CreateTemp("", "handrail-table-")
	if err != nil {
		return table, nil, err
	}
	table.path, release = copied.Name(), func() { _ = os.Remove(copied.Name()) }
	_, err = io.Copy(copied, from)
	if err = errors.Join(err, copied.Close()); err != nil {
		release()
		return table, nil, fmt.Errorf("reading %s: %w", table.name, err)
	}
	return table, release, nil
}

func (t storedTable) rows(spec dataset.Spec) iter.Seq2[dataset.Row, error] {
	return func(yield func(dataset.Row, error) bool) {
		rows := dataset.Read(t.path, spec)
		if t.path != t.name {
			file, err := os.Open(t.path)
			if err != nil {
				yield(dataset.Row{}, err)
				return
			}
			defer file.Close()
			rows = dataset.ReadFrom(t.name, file, spec)
		}
		rows(yield)
	}
}

// warnOnce is for a table that is read more than once.
func warnOnce(cmd *cobra.Command) func(error) {
	given := map[string]bool{}
	return func(err error) {
		if !given[err.Error()] {
			given[err.Error()] = true
			warn(cmd, err)
		}
	}
}
