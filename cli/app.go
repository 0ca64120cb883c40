package cli

import (
	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// newBatchBuilder returns the builder for a command that serves no traffic.
func newBatchBuilder(cmd *cobra.Command, options Options) (*assemble.Builder, error) {
	builder, err := assemble.NewBuilder(models.Options{Batch: true, Progress: downloadBar(cmd)}, options.Checks)
	if err != nil {
		return nil, err
	}
	builder.Actions = options.Actions
	return builder, nil
}

// loadApp builds a config, and prints its warnings.
func loadApp(cmd *cobra.Command, builder *assemble.Builder, path string) (*assemble.App, error) {
	app, err := builder.Load(cmd.Context(), path)
	if err != nil {
		return nil, err
	}
	for _, warning := range app.Warnings {
		warn(cmd, warning)
	}
	return app, nil
}
