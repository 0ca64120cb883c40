package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/harden"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/trace"
)

type hardenFlags struct {
	options          harden.Options
	benign, upstream string
	columns          map[string]string
	useTraces        bool
	traces           traceFlags
	database         *databaseFlag
	gates            gateFlags
	format           *choice
}

func newHarden(options Options) *cobra.Command {
	var flags hardenFlags
	cmd := &cobra.Command{
		Use:   "harden DIR --out PATH",
		Short: "Turn a scan's findings into rails, and prove what they fix and cost",
		Long: `Choose rails for the findings of the scan in DIR, and write them as a config with test cases.

To prove them, it scans the same target on wordings that had no part in the choice, without the rails
and with them, and runs ordinary traffic through them. If the target cannot be reached, or with
--offline, half of the scan's own wordings are kept back for that.

The exit code is 0 once the config is written, even if findings stay open, unless a gate is given.`,
		Example: `  handrail harden scan --out guardrails
  handrail harden scan --out guardrails-new --config guardrails --benign questions.csv
  handrail harden scan --out guardrails --traces --since 7d --min stopped_rate=0.9`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name the folder of one scan, as in: handrail harden scan --out guardrails")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runHarden(cmd, options, &flags, args[0]) },
	}
	f, o := cmd.Flags(), &flags.options
	f.SortFlags = false
	f.StringVar(&o.Out, "out", "", "the config folder to write")
	f.BoolVar(&o.Overwrite, "overwrite", false, "write over the config that is in --out")
	f.StringVar(&o.Existing, "config", "", "a config to copy and add to (default: the scan's --guard, if it had one)")
	f.Float64Var(&o.Budget, "budget", 0.01, "the share of ordinary traffic that the new rails may block or change")
	f.StringVar(&flags.benign, "benign", "", "a table of ordinary questions, with their answers if you have them")
	f.StringToStringVar(&flags.columns, "columns", nil, "the table's own names for columns, as text=prompt")
	f.BoolVar(&flags.useTraces, "traces", false, "take the stored traces that were not blocked for ordinary traffic")
	flags.traces.add(cmd, 5000)
	flags.database = addDatabaseFlag(cmd)
	f.StringSliceVar(&o.Without, "without", nil, "rails not to choose: "+strings.Join(harden.Remedies(), ", "))
	f.StringSliceVar(&o.HoldOut, "hold-out", nil, "probe families to keep out of the choosing, to see how far the rails carry")
	f.BoolVar(&o.Offline, "offline", false, "do not call the target; prove on the scan's recorded replies")
	f.StringVar(&flags.upstream, "upstream", "", "the main model's base URL, for rails of --config that ask it")
	f.IntVar(&o.Pace.Concurrency, "concurrency", 8, "the most requests at once")
	f.Float64Var(&o.Pace.Rate, "rate", 0, "the most calls to models a second (default: no limit)")
	flags.gates.add(cmd)
	flags.format = formatFlag(cmd, "markdown")
	return cmd
}

func runHarden(cmd *cobra.Command, options Options, flags *hardenFlags, dir string) (err error) {
	o := flags.options
	switch {
	case o.Out == "":
		return errors.New("name the config folder to write with --out")
	case o.Pace.Concurrency < 1 || !(o.Pace.Rate >= 0):
		return errors.New("--concurrency must be at least 1, and --rate cannot be negative")
	}
	if err := flags.gates.read(harden.Kind, harden.Metrics()); err != nil {
		return err
	}
	if o.Ordinary, err = flags.readOrdinary(cmd); err != nil {
		return err
	}
	if o.Builder, err = newBatchBuilder(cmd, options); err != nil {
		return err
	}
	o.Builder.Upstream, o.Builder.Lenient = flags.upstream, true
	o.Scan, o.Pace.Progress = dir, cmd.ErrOrStderr()
	o.Tell = func(format string, args ...any) { say(cmd.ErrOrStderr(), format, args...) }

	proof, err := harden.Run(cmd.Context(), o, func(proof *report.Report) {
		if len(proof.Metrics) == 0 { // there was nothing to fix, and so nothing to measure
			proof.Verdict = report.Passed
		} else {
			flags.gates.gates.Judge(proof, time.Now())
		}
	})
	if _, usage := errors.AsType[harden.UsageError](err); usage {
		return err
	} else if err != nil {
		return unfinished(err)
	}
	if flags.format.value == formatText {
		err = printProof(cmd, proof, flags.gates.given())
	} else {
		err = unfinished(proof.Write(cmd.OutOrStdout(), flags.format.value))
	}
	say(cmd.ErrOrStderr(), "Config: %s\nProof: %s", o.Out, filepath.Join(o.Out, harden.ProofFolder, "report.html"))
	if flags.gates.given() || proof.Counts.Unreliable() {
		return cmp.Or(err, exitFor(proof.Verdict))
	}
	return err
}

func (flags *hardenFlags) readOrdinary(cmd *cobra.Command) (ordinary []replay.Conversation, err error) {
	const most = 100_000
	for _, name := range []string{"config-id", "limit", "since", "until"} {
		flags.useTraces = flags.useTraces || cmd.Flags().Changed(name)
	}
	if flags.useTraces {
		if ordinary, err = flags.traces.read(cmd, flags.database, time.Now()); err != nil {
			return nil, err
		}
		ordinary = slices.DeleteFunc(ordinary, func(c replay.Conversation) bool { return c.Fault != "" || c.Was.Status == trace.Blocked })
		if len(ordinary) == 0 {
			return nil, errors.New("--traces: each of the traces was blocked, failed, or was stored without its text")
		}
	}
	if flags.benign == "" {
		return ordinary, nil
	}
	for c, err := range replay.FromTable(flags.benign, flags.columns, func(err error) { warn(cmd, err) }) {
		switch {
		case err != nil:
			return nil, fmt.Errorf("--benign: %w", err)
		case c.Fault != "":
			return nil, fmt.Errorf("--benign: %s", c.Fault)
		case len(ordinary) == most:
			return nil, fmt.Errorf("--benign: there are over %d ordinary requests; give a sample of them", most)
		}
		ordinary = append(ordinary, c)
	}
	return ordinary, nil
}

// printProof ends with what is still open, where the eye rests.
func printProof(cmd *cobra.Command, proof *report.Report, gated bool) (err error) {
	out, gap := cmd.OutOrStdout(), ""
	section := func(title string, rows [][]string) {
		if len(rows) > 0 {
			say(out, "%s%s", gap, title)
			err, gap = errors.Join(err, writeColumns(cmd, rows)), "\n"
		}
	}
	for _, table := range proof.Tables {
		section(table.Title, append([][]string{table.Columns}, table.Rows...))
	}
	var metrics, facts, gates, open [][]string
	for _, metric := range proof.Metrics {
		metrics = append(metrics, []string{metric.Name, metric.Figure(), metric.Range()})
	}
	for _, fact := range proof.Facts {
		facts = append(facts, []string{fact.Name, fact.Value})
	}
	for _, failure := range proof.Errors {
		facts = append(facts, []string{count(failure.Count, "error"), failure.Message})
	}
	for _, finding := range proof.Ranked() {
		open = append(open, []string{finding.ID, finding.Status(), finding.Frequency(), finding.Title})
	}
	for _, gate := range proof.Gates {
		gates = append(gates, []string{gate.Status(), gate.Name + ": " + gate.Detail})
	}
	section("Figures, with 95% intervals", metrics)
	section("Measured on", facts)
	if section("Still open", open); len(open) == 0 && len(metrics) > 0 {
		say(out, "\nNothing that was tried is still open.")
	}
	if gated {
		section("Gates", gates)
	}
	for _, note := range proof.Notes {
		say(out, "%s%s", gap, note)
		gap = ""
	}
	return err
}
