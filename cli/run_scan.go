package cli

import (
	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
)

func rebuildScan(cmd *cobra.Command, options Options, order run.Order) (worker run.Worker, err error) {
	var settings scan.Settings
	var brief scan.Brief
	if err := order.Decode(&settings, &brief); err != nil {
		return worker, err
	}
	if err := settings.Restore(); err != nil {
		return worker, err
	}
	var opened openTargets
	defer func() {
		if err != nil {
			opened.close()
		}
	}()
	talkers, err := opened.forScan(cmd, options, &settings)
	if err != nil {
		return worker, err
	}
	s, err := scan.New(cmd.Context(), settings, talkers)
	if err != nil {
		return worker, err
	}
	return s.Worker(brief, opened.close)
}
