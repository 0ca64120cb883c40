package cli

import "github.com/spf13/cobra"

func newScore(Options) *cobra.Command { return &cobra.Command{Use: "score", Hidden: true} }
