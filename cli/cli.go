// Package cli is the handrail command. Call [Main] from a program of your own to build a binary
// that has your checks beside the built-in ones.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// Options extend the command.
type Options struct {
	// Checks are your own, which configs can then name.
	Checks []check.Spec
	// Actions are what configs' Colang flows can execute.
	Actions []action.Action
}

// The exit codes, which are the same for every command.
const (
	exitClean       = 0
	exitFindings    = 1
	exitUsage       = 2
	exitUnfinished  = 3
	exitInterrupted = 130
)

// exitError chooses the exit code. Any other error is taken for bad usage or a bad config.
type exitError struct {
	code int
	// cause is nil if all has been said already.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func unfinished(cause error) error {
	if cause == nil {
		return nil
	}
	return &exitError{exitUnfinished, cause}
}

// Main runs the command named by the process's arguments, and returns its exit code.
func Main(options Options) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once

	err := newRoot(options).ExecuteContext(ctx)
	if err == nil {
		return exitClean
	}
	code := exitUsage
	if chosen, ok := errors.AsType[*exitError](err); ok {
		code, err = chosen.code, chosen.cause
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		code, err = exitInterrupted, errors.New("interrupted")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "handrail:", text.ForTerminal(err.Error()))
	}
	return code
}

func newRoot(options Options) *cobra.Command {
	root := &cobra.Command{
		Use:   "handrail",
		Short: "Guard an LLM application, and prove that the guard works",
		Example: `  handrail serve --upstream http://localhost:11434/v1
  handrail check "my card is 4111 1111 1111 1111"
  handrail init`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,

		PersistentPreRunE: refuseEmptyFlags,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
	})
	root.AddCommand(
		newServe(options),
		newCheck(options),
		newChat(options),
		newTest(options),
		newScan(options),
		newHarden(options),
		newReplay(options),
		newScore(options),
		newMetaeval(options),
		newRAG(options),
		newWorker(options),
		newInit(options),
		newReport(),
		newLint(options),
		newCatalogue(options),
		newModels(options),
		newKeys(),
		newTraces(),
		newAudit(),
	)
	return root
}

// refuseEmptyFlags catches a shell variable that is not set, where going without would guard less.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) error {
	for _, name := range []string{"config", "guard", "tls-cert", "tls-key"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && slices.Contains([]string{"", "[]"}, flag.Value.String()) {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

// release is set by the linker in a release's binaries.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
