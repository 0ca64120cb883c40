package cli

import "github.com/spf13/cobra"

func newReplay(Options) *cobra.Command { return &cobra.Command{Use: "replay", Hidden: true} }
