package cli

import "github.com/spf13/cobra"

func newMetaeval(Options) *cobra.Command { return &cobra.Command{Use: "metaeval", Hidden: true} }
