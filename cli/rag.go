package cli

import "github.com/spf13/cobra"

func newRAG(Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rag",
		Short: "Search documents, make a test set from them, and find where an application fails it",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRAGSearch())
	return cmd
}
