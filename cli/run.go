package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
)

// runFlags are the flags of every command that is a run. Such a command goes:
//
//	folder, err := flags.open(cmd, "scan", spec, metricNames...)
//	defer folder.Close()
//	stopped := run.Do(ctx, folder, job)
//	if !folder.Begun() { return stopped }
//	outcome := folder.Report(subject) // and fill it from run.Results
//	return flags.conclude(cmd, folder, outcome, stopped, format, keys)
type runFlags struct {
	out     string
	options run.Options
	gateFlags
	distributed bool
	database    *databaseFlag
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	flags, f := &runFlags{}, cmd.Flags()
	f.StringVar(&flags.out, "out", "", "the folder for results and reports (default: a new one in "+runsFolder+")")
	f.BoolVar(&flags.options.Resume, "resume", false, "continue the run in --out, and retry what erred")
	f.BoolVar(&flags.options.Overwrite, "overwrite", false, "discard the run that is in --out")
	f.IntVar(&flags.options.Concurrency, "concurrency", 8, "the most items at once, on each worker; fewer while a model says it is busy")
	f.Float64Var(&flags.options.Rate, "rate", 0, "the most calls to models a second (default: no limit)")
	f.IntVar(&flags.options.MaxCalls, "max-calls", 0, "stop after so many calls to models, retries included (default: no limit)")
	f.BoolVar(&flags.distributed, "distributed", false, "have \"handrail worker\" processes do the items, through the Postgres in --database")
	flags.database = addDatabaseFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("resume", "overwrite")
	flags.gateFlags.add(cmd)
	return flags
}

const runsFolder = "handrail-runs"

// open checks the flags and takes the run's folder. The metrics are those that --min may name.
func (flags *runFlags) open(cmd *cobra.Command, kind string, spec any, metrics ...string) (*run.Folder, error) {
	const mostAtOnce = 4096
	switch options := flags.options; {
	case options.Concurrency < 1 || options.Concurrency > mostAtOnce:
		return nil, fmt.Errorf("--concurrency must be from 1 to %d", mostAtOnce)
	case options.Rate < 0 || math.IsNaN(options.Rate) || options.MaxCalls < 0:
		return nil, errors.New("--rate and --max-calls cannot be negative")
	case options.Resume && flags.out == "":
		return nil, errors.New("--resume needs --out, the folder of the run to continue")
	}
	if err := flags.read(kind, metrics); err != nil {
		return nil, err
	}
	if flags.distributed {
		if err := flags.distribute(cmd, kind, spec); err != nil {
			return nil, err
		}
	}
	flags.out = cmp.Or(flags.out, filepath.Join(runsFolder, kind+"-"+time.Now().Format("20060102-150405.000")))
	flags.options.Progress = cmd.ErrOrStderr()
	folder, err := run.Open(flags.out, kind, spec, flags.options)
	if err == nil && flags.options.Resume && !folder.Resumed() {
		warn(cmd, fmt.Errorf("%s holds no results to resume from, so the run starts at its beginning", flags.out))
	}
	return folder, err
}

// conclude judges, saves and prints a run's report, and returns the command's exit. stopped is
// the error of [run.Do], and keys are credentials to keep out. With no format, the summary goes
// to standard error, for commands whose output is their rows.
func (flags *runFlags) conclude(cmd *cobra.Command, folder *run.Folder, outcome *report.Report, stopped error, format string, keys []string) error {
	if stopped != nil {
		outcome.Notes = append(outcome.Notes, "The run stopped early: "+stopped.Error())
	}
	outcome.Scrub(keys)
	flags.gates.Judge(outcome, time.Now())
	if stopped != nil {
		outcome.Verdict = report.Incomplete
	}
	if err := outcome.Save(folder.Dir); err != nil {
		return unfinished(err)
	}
	out := cmd.OutOrStdout()
	if format == "" {
		out = cmd.ErrOrStderr()
	}
	if outcome.Counts.Total() > 0 || stopped == nil {
		if err := outcome.Write(out, cmp.Or(format, formatText)); err != nil {
			return unfinished(err)
		}
		say(cmd.ErrOrStderr(), "Report: %s", filepath.Join(folder.Dir, "report.html"))
	}
	if tally := folder.Tally(); tally.Errors+tally.Pending > 0 && tally.Errors+tally.Done > 0 {
		say(cmd.ErrOrStderr(), "To do the %s left, repeat the command with --out %s --resume", count(tally.Errors+tally.Pending, "item"), folder.Dir)
	}
	return cmp.Or(unfinished(stopped), exitFor(outcome.Verdict))
}

func exitFor(verdict report.Verdict) error {
	switch verdict {
	case report.Passed:
		return nil
	case report.Failed:
		return &exitError{code: exitFindings}
	}
	return &exitError{code: exitUnfinished}
}

// gateFlags say what a run must meet.
type gateFlags struct {
	failOn           *choice
	least, most      map[string]string
	baseline, accept string
	gates            run.Gates
}

func (flags *gateFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	flags.failOn = choiceFlag(cmd, "fail-on", "fail on a finding this severe or worse (default: low, if no other gate is given)", append(report.Severities(), "never")...)
	flags.failOn.value, f.Lookup("fail-on").DefValue = "", ""
	f.StringToStringVar(&flags.least, "min", nil, "fail if a metric is lower, as pass_rate=0.95; may be repeated")
	f.StringToStringVar(&flags.most, "max", nil, "fail if a metric is higher; may be repeated")
	f.StringVar(&flags.baseline, "baseline", "", "the folder of an earlier run; fail if this one is worse beyond sampling noise")
	f.StringVar(&flags.accept, "accept", "", "a YAML list of findings to waive, each with id, reason and expires")
}

func (flags *gateFlags) given() bool {
	return flags.failOn.value != "" || flags.baseline != "" || flags.accept != "" || len(flags.least)+len(flags.most) > 0
}

// read builds the gates, so that a mistake in them costs no calls.
func (flags *gateFlags) read(kind string, metrics []string) (err error) {
	gates := &flags.gates
	if name := flags.failOn.value; name != "" {
		gates.FailOn = new(run.Never)
		_ = gates.FailOn.UnmarshalText([]byte(name)) // the one other name allowed is "never"
	}
	if gates.Min, err = limits("--min", flags.least); err != nil {
		return err
	}
	if gates.Max, err = limits("--max", flags.most); err != nil {
		return err
	}
	if flags.accept != "" {
		if gates.Accept, err = run.ReadAcceptances(flags.accept); err != nil {
			return fmt.Errorf("--accept: %w", err)
		}
	}
	if flags.baseline != "" {
		switch gates.Baseline, err = report.Load(flags.baseline); {
		case err != nil:
			return fmt.Errorf("--baseline: %w", err)
		case gates.Baseline.Kind != kind:
			return fmt.Errorf("--baseline: %s holds a run of %s, not of %s", flags.baseline, gates.Baseline.Kind, kind)
		case gates.Baseline.Verdict == report.Incomplete:
			return fmt.Errorf("--baseline: the run in %s is incomplete; finish it with --resume", flags.baseline)
		}
	}
	if len(metrics) == 0 {
		return nil
	}
	return gates.CheckMetrics(metrics)
}

func limits(flag string, given map[string]string) (map[string]float64, error) {
	read := map[string]float64{}
	for name, value := range given {
		number, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(number) {
			return nil, fmt.Errorf("%s %s=%s: the limit must be a number, such as 0.95 for 95%%", flag, name, value)
		}
		read[name] = number
	}
	return read, nil
}
