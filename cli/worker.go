package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/fleet"
	"github.com/handrail-llm/handrail/internal/programs"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/target"
)

func newWorker(options Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the items of runs that were started with --distributed",
		Long: `Do the items of runs that were started with --distributed, on this machine or any other.

A worker rebuilds each run from its stored settings, and reads keys from its own environment. It
trusts the database: whoever can write there chooses where those keys are sent.

On Ctrl-C or SIGTERM it finishes the items in hand, gives the rest back, and exits with 0.`,
		Example: `  handrail worker --database postgres://handrail@db/handrail
  handrail score answers.jsonl --database postgres://handrail@db/handrail --distributed`,
		Args: cobra.NoArgs,
	}
	database, f := addDatabaseFlag(cmd), cmd.Flags()
	cmd.PersistentFlags().Lookup("database").Usage = "the postgres:// URL that runs are started with (default: " + databaseVariable + ")"
	var settings fleet.Worker
	allowCode := f.Bool("allow-code", false, "run the commands, Python functions and plugins that runs name")
	f.IntVar(&settings.Runs, "runs", 4, "the most runs to take part in at once")
	f.IntVar(&settings.Concurrency, "concurrency", 0, "the most items of one run at once (default: as the run asks)")
	f.DurationVar(&settings.Grace, "grace", 20*time.Second, "how long the items in hand may take after a signal to stop")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if settings.Runs < 1 || settings.Concurrency < 0 || settings.Grace < 0 {
			return errors.New("--runs must be at least 1, and --concurrency and --grace cannot be negative")
		}
		if !*allowCode {
			programs.Forbid(errors.New("this worker runs no command, function or plugin; start it with --allow-code"))
		}
		workers, err := fleet.Open(cmd.Context(), database.chosen(), version())
		if err != nil {
			return err
		}
		defer workers.Close()
		settings.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		settings.Rebuild = func(ctx context.Context, order run.Order) (run.Worker, error) {
			rebuild, known := jobKinds()[order.Kind]
			if !known {
				return run.Worker{}, fmt.Errorf("it knows no run of the kind %q; give it the same version of handrail", order.Kind)
			}
			forRun := &cobra.Command{}
			forRun.SetContext(ctx)
			forRun.SetErr(cmd.ErrOrStderr())
			return rebuild(forRun, options, order)
		}
		workers.Work(cmd.Context(), settings)
		return nil
	}
	return cmd
}

// distribute has workers do the run. The database stays open until the process ends.
func (flags *runFlags) distribute(cmd *cobra.Command, kind string, spec any) error {
	if jobKinds()[kind] == nil {
		return fmt.Errorf("workers cannot do \"%s\"; leave out --distributed", cmd.CommandPath())
	}
	if stored, err := json.Marshal(spec); err != nil {
		return err
	} else if bytes.Contains(stored, []byte(target.Hidden)) {
		return errors.New("a credential is written out in a target's name or options, and none is stored for workers; " +
			"put it in a variable that they have too, and name that with key_env_var or as ${NAME}")
	}
	workers, err := fleet.Open(cmd.Context(), flags.database.chosen(), version())
	if err != nil {
		return fmt.Errorf("--distributed: %w", err)
	}
	flags.options.Workers = workers
	return nil
}
