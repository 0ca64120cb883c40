package cli

import "github.com/spf13/cobra"

func newHarden(Options) *cobra.Command { return &cobra.Command{Use: "harden", Hidden: true} }
