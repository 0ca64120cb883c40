package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/store"
)

// listRun puts a run's outline where the console finds it. The run is whole without that, so a
// failure is only a warning.
func listRun(cmd *cobra.Command, database, dir string, outcome *report.Report) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), 10*time.Second)
	defer cancel()
	if err := storeOutline(ctx, database, dir, outcome); err != nil {
		warn(cmd, fmt.Errorf("the console will not list this run: %w", err))
	}
}

func storeOutline(ctx context.Context, database, dir string, outcome *report.Report) (err error) {
	entry := store.Run{ID: outcome.RunID, Started: outcome.Started}
	if entry.Folder, err = filepath.Abs(dir); err != nil {
		return err
	}
	if entry.Outline, err = json.Marshal(outcome.Outline()); err != nil {
		return err
	}
	s, err := store.Open(ctx, database)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.SetRun(ctx, entry)
}
