package cli

import "github.com/spf13/cobra"

func newRAG(Options) *cobra.Command { return &cobra.Command{Use: "rag", Hidden: true} }
