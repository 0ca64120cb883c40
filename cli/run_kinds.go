package cli

import (
	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/metaeval"
	"github.com/handrail-llm/handrail/internal/ragtest"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/score"
)

// A rebuilder makes a job's worker from its order, on a machine that has none of the run's input.
// cmd's context ends when the worker leaves the run.
type rebuilder func(cmd *cobra.Command, options Options, order run.Order) (run.Worker, error)

// jobKinds is the table of the runs that workers can do, by the kind given to [runFlags.open].
func jobKinds() map[string]rebuilder {
	return map[string]rebuilder{
		metaeval.Kind: rebuildMetaeval,
		ragtest.Kind:  rebuildRAG,
		replay.Kind:   rebuildReplay,
		scan.Kind:     rebuildScan,
		score.Kind:    rebuildScore,
	}
}
