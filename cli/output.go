package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/text"
)

const (
	formatText  = "text"
	formatJSONL = "jsonl"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("not known%s", text.Hint(value, c.allowed))
	}
	c.value = value
	return nil
}

// choiceFlag adds a flag whose default is the first of the words allowed.
func choiceFlag(cmd *cobra.Command, name, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().Var(c, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return c
}

func formatFlag(cmd *cobra.Command, more ...string) *choice {
	return choiceFlag(cmd, "format", "how to print results", append([]string{formatText, formatJSONL}, more...)...)
}

func writeJSONLine(w io.Writer, v any) error {
	_, err := w.Write(append(jsondoc.Encode(v), '\n'))
	return err
}

// say prints a line for a person. Whatever it quotes cannot steer the terminal.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, text.ForTerminal(fmt.Sprintf(format, args...)))
}

func warn(cmd *cobra.Command, warning error) { say(cmd.ErrOrStderr(), "warning: %v", warning) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
