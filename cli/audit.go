package cli

import (
	"bufio"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/store"
)

func newAudit() *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "Read the record of blocks and edits", RunE: refuseBareGroup}
	var since, until moment
	database := addDatabaseFlag(cmd)
	export := &cobra.Command{
		Use:     "export",
		Short:   "Print audit records as JSON Lines, oldest first",
		Example: "  handrail audit export --since 7d > audit.jsonl",
		Args:    cobra.NoArgs,
		PreRunE: database.mustExist,
		RunE: database.run(func(cmd *cobra.Command, _ []string, s *store.Store) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			for record, err := range s.Audit(cmd.Context(), since.Time, until.Time) {
				if err == nil {
					err = writeJSONLine(out, record)
				}
				if err != nil {
					return unfinished(err)
				}
			}
			return unfinished(out.Flush())
		}),
	}
	addTimeRange(export, &since, &until)
	choiceFlag(export, "format", "how to print results", formatJSONL)
	cmd.AddCommand(export)
	return cmd
}

func addTimeRange(cmd *cobra.Command, since, until *moment) {
	cmd.Flags().Var(since, "since", "leave out what is older: how long ago, a date in UTC, or an RFC 3339 time")
	cmd.Flags().Var(until, "until", "leave out what is this new or newer")
}
