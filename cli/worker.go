package cli

import "github.com/spf13/cobra"

func newWorker(Options) *cobra.Command { return &cobra.Command{Use: "worker", Hidden: true} }
