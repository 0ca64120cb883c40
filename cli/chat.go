package cli

import "github.com/spf13/cobra"

func newChat(Options) *cobra.Command { return &cobra.Command{Use: "chat", Hidden: true} }
