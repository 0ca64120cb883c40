package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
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
	// outFile is what the user gave as --out, if that names a file beside the run's folder.
	outFile string
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	flags, f := &runFlags{}, cmd.Flags()
	f.StringVar(&flags.out, "out", "", "the folder for results and reports (default: a new one in "+runsFolder+")")
	f.BoolVar(&flags.options.Resume, "resume", false, "continue the run in --out, and retry what erred")
	f.BoolVar(&flags.options.Overwrite, "overwrite", false, "discard the run that is in --out")
	addPaceFlags(cmd, &flags.options)
	f.BoolVar(&flags.distributed, "distributed", false, "have \"handrail worker\" processes do the items, through the Postgres in --database")
	flags.database = addDatabaseFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("resume", "overwrite")
	flags.add(cmd)
	return flags
}

// addPaceFlags adds what a run shares with a command that only streams its rows.
func addPaceFlags(cmd *cobra.Command, options *run.Options) {
	f := cmd.Flags()
	f.IntVar(&options.Concurrency, "concurrency", 8, "the most items at once in one process; fewer while a model says it is busy")
	f.Float64Var(&options.Rate, "rate", 0, "the most calls to models a second (default: no limit)")
	f.IntVar(&options.MaxCalls, "max-calls", 0, "stop after so many calls to models, retries included (default: no limit)")
}

func checkPace(options run.Options) error {
	const mostAtOnce = 4096
	switch {
	case options.Concurrency < 1 || options.Concurrency > mostAtOnce:
		return fmt.Errorf("--concurrency must be from 1 to %d", mostAtOnce)
	case options.Rate < 0 || math.IsNaN(options.Rate) || options.MaxCalls < 0:
		return errors.New("--rate and --max-calls cannot be negative")
	}
	return nil
}

const runsFolder = "handrail-runs"

// open checks the flags and takes the run's folder. The metrics are those that --min may name.
func (flags *runFlags) open(cmd *cobra.Command, kind string, spec any, metrics ...string) (*run.Folder, error) {
	if err := checkPace(flags.options); err != nil {
		return nil, err
	} else if flags.options.Resume && flags.out == "" {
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
	listRun(cmd, flags.database.chosen(), folder.Dir, outcome)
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
		say(cmd.ErrOrStderr(), "To do the %s left, repeat the command with --out %s --resume", count(tally.Errors+tally.Pending, "item"), cmp.Or(flags.outFile, folder.Dir))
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
