package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/store"
)

// traceFlags choose stored traces.
type traceFlags struct {
	filter       store.Filter
	since, until moment
	limit        int
}

func (flags *traceFlags) add(cmd *cobra.Command, limit int) {
	cmd.Flags().StringVar(&flags.filter.Config, "config-id", "", "only the traces of the config with this id")
	cmd.Flags().IntVar(&flags.limit, "limit", limit, "the most traces to take, newest first")
	addTimeRange(cmd, &flags.since, &flags.until)
}

// read returns the chosen traces from before the given time.
func (flags *traceFlags) read(cmd *cobra.Command, database *databaseFlag, before time.Time) (found []replay.Conversation, err error) {
	if flags.filter.From, flags.filter.To = flags.since.Time, flags.until.Time; flags.until.IsZero() {
		flags.filter.To = before
	}
	if flags.limit < 1 {
		return nil, errors.New("--limit must be at least 1")
	}
	if err := database.mustExist(cmd, nil); err != nil {
		return nil, err
	}
	err = database.run(func(cmd *cobra.Command, _ []string, s *store.Store) (err error) {
		found, err = replay.FromTraces(cmd.Context(), s, flags.filter, flags.limit)
		return unfinished(err)
	})(cmd, nil)
	switch {
	case err == nil && len(found) == 0:
		err = errors.New(`no stored trace fits; "handrail traces" lists those there are`)
	case len(found) == flags.limit:
		warn(cmd, fmt.Errorf("only the newest %s taken; --limit takes more", count(flags.limit, "trace")))
	}
	return found, err
}

type replayFlags struct {
	spec    replay.Spec
	input   string
	columns map[string]string
	traces  traceFlags
	run     *runFlags
	format  *choice
}

func newReplay(options Options) *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay --config NEW",
		Short: "Show what a changed config would have done to past traffic",
		Long: `Run a config's rails on stored traces or a table of conversations, and report what comes out differently.

The answers are those given at the time, so no model is asked, except by rails that judge with one.
Rows have "text" or "messages", and may have "id", "answer", "system" and "context".

The exit code is 1 if anything differs, unless other gates are given, and 3 if over 5% could not be compared.`,
		Example: `  handrail replay --config guardrails-new --since 24h
  handrail replay --config guardrails-new --against guardrails --input chats.jsonl
  handrail replay --config guardrails-new --input questions.csv --max newly_blocked_rate=0.01`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runReplay(cmd, options, &flags) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.spec.Config, "config", "", "the new config")
	f.StringVar(&flags.spec.Against, "against", "", "the old config (default: what each trace says happened, or no guard for a table)")
	f.StringVar(&flags.spec.Upstream, "upstream", "", "the main model's base URL, for rails that ask it")
	f.StringVar(&flags.input, "input", "", "a table of conversations, in place of the stored traces")
	f.StringToStringVar(&flags.columns, "columns", nil, "the table's own names for columns, as text=prompt")
	flags.traces.add(cmd, 10_000)
	flags.run, flags.format = addRunFlags(cmd), formatFlag(cmd)
	_ = cmd.MarkFlagRequired("config") // the flag exists
	for _, name := range []string{"config-id", "limit", "since", "until"} {
		cmd.MarkFlagsMutuallyExclusive("input", name)
	}
	return cmd
}

func openReplayer(cmd *cobra.Command, options Options, spec replay.Spec) (r replay.Replayer, release func(), err error) {
	builder, err := newBatchBuilder(cmd, options)
	if err != nil {
		return r, nil, err
	}
	builder.Upstream, builder.Lenient = spec.Upstream, true
	if r.New, err = loadApp(cmd, builder, spec.Config); err != nil {
		return r, nil, err
	}
	release = func() {
		if _ = r.New.Close(); r.Old != nil { // their work is done
			_ = r.Old.Close()
		}
	}
	if spec.Against != "" {
		if r.Old, err = loadApp(cmd, builder, spec.Against); err != nil {
			release()
			return r, nil, fmt.Errorf("--against: %w", err)
		}
	}
	return r, release, nil
}

func rebuildReplay(cmd *cobra.Command, options Options, order run.Order) (run.Worker, error) {
	var spec replay.Spec
	if err := order.Decode(&spec, nil); err != nil {
		return run.Worker{}, err
	}
	replayer, release, err := openReplayer(cmd, options, spec)
	return run.NewWorker(replayer.Do, release), err
}

func runReplay(cmd *cobra.Command, options Options, flags *replayFlags) error {
	replayer, release, err := openReplayer(cmd, options, flags.spec)
	if err != nil {
		return err
	}
	defer release()
	folder, err := flags.run.open(cmd, replay.Kind, flags.spec, replay.Metrics()...)
	if err != nil {
		return err
	}
	defer folder.Close()

	warned := map[string]bool{} // the table is read twice
	job := run.Job[replay.Conversation, replay.Result]{Do: replayer.Do, Items: replay.FromTable(flags.input, flags.columns, func(err error) {
		if !warned[err.Error()] {
			warned[err.Error()] = true
			warn(cmd, err)
		}
	})}
	job.Files = []string{flags.spec.Config, flags.spec.Against}
	for _, app := range []*assemble.App{replayer.New, replayer.Old} {
		if app != nil {
			job.Files = append(job.Files, run.Existing(app.Config.Files())...)
		}
	}
	if flags.input == "" {
		traces, err := flags.traces.read(cmd, flags.run.database, folder.Started) // so that resuming finds the same ones
		if err != nil {
			return err
		}
		job.Items = run.Slice(traces)
	}
	stopped := run.Do(cmd.Context(), folder, job)
	if !folder.Begun() {
		return stopped
	}

	out, format, listed := bufio.NewWriter(cmd.OutOrStdout()), formatText, 0
	visit := func(result replay.Result) error { return listDifference(out, result, &listed) }
	if flags.format.value == formatJSONL {
		format, visit = "", func(result replay.Result) error { return writeJSONLine(out, result) }
	}
	outcome, err := replay.Report(folder, flags.spec, visit)
	if err = errors.Join(err, out.Flush()); err != nil {
		return unfinished(err)
	}
	return flags.run.conclude(cmd, folder, outcome, stopped, format, nil)
}

// listDifference prints the first few differences.
func listDifference(w io.Writer, result replay.Result, listed *int) error {
	const most = 20
	if !result.Change.Differs() {
		return nil
	}
	switch *listed++; {
	case *listed <= most:
		say(w, "%s: %s", strings.Trim(string(result.ID), `"`), result.Shift())
		for _, turn := range result.Turns {
			say(w, "  %s: %.120q", turn.Role, turn.Text)
		}
	case *listed == most+1:
		say(w, "and more, which --format jsonl lists")
	}
	return nil
}
