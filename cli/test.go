package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/cases"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
)

type testFlags struct {
	config, upstream, only, junit, out string
	live, explain                      bool
	concurrency                        int
	format                             *choice
}

func newTest(options Options) *cobra.Command {
	var flags testFlags
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run your own cases against a config",
		Long: `Play conversations through a config, and check what comes of each.

PATH is a file of cases, or a folder to search for *.test.yml (default: --config, or ` + defaultFolder + `).
Models say what a case scripts for them. No real model is called without --live or --upstream.

The exit code is 1 if a case fails, 2 for a fault in the cases or the config, and 3 if a case could not be run.`,
		Example: `  handrail test guardrails
  handrail test cases.yml --config guardrails --junit junit.xml
  handrail test guardrails --live --run refund --explain`,
		RunE: func(cmd *cobra.Command, args []string) error { return runTest(cmd, options, &flags, args) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.config, "config", "", "the config to test (default: the one that each file names, or lies in)")
	f.BoolVar(&flags.live, "live", false, "send the calls that a case does not script to the config's real models")
	f.StringVar(&flags.upstream, "upstream", "", "the main model's base URL; it implies --live")
	f.StringVar(&flags.only, "run", "", "run only the cases whose names match this regular expression")
	f.BoolVar(&flags.explain, "explain", false, "show each rail and model call of a turn that goes wrong")
	f.StringVar(&flags.junit, "junit", "", "write the results to this file as JUnit XML")
	f.StringVar(&flags.out, "out", "", "write the report, in every format, to this folder")
	f.IntVar(&flags.concurrency, "concurrency", 4, "how many cases to run at once with --live")
	flags.format = formatFlag(cmd, "junit", "markdown")
	return cmd
}

// boundCase is a case with the config that it tests.
type boundCase struct {
	*cases.Case
	app *assemble.App
}

func runTest(cmd *cobra.Command, options Options, flags *testFlags, paths []string) error {
	flags.live = flags.live || flags.upstream != ""
	if len(paths) == 0 {
		paths = []string{cmp.Or(flags.config, defaultFolder)}
	}
	files, err := loadCases(paths, flags.config)
	if err != nil {
		return err
	}
	only, err := regexp.Compile("(?i)" + flags.only)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	builder, err := newBatchBuilder(cmd, options)
	if err != nil {
		return err
	}
	builder.Upstream, builder.Lenient, builder.StandIn = flags.upstream, !flags.live, cases.StandIn(flags.live)

	var chosen []boundCase
	set := &assemble.Set{Apps: map[string]*assemble.App{}}
	defer set.Close()
	for _, file := range files {
		for _, c := range file.Cases {
			if !only.MatchString(c.Name) {
				continue
			}
			if set.Apps[file.Config] == nil {
				app, err := loadApp(cmd, builder, file.Config)
				if err != nil {
					return err
				}
				set.Apps[file.Config] = app
			}
			chosen = append(chosen, boundCase{c, set.Apps[file.Config]})
		}
	}
	if len(chosen) == 0 {
		return fmt.Errorf("no case has a name that matches %q", flags.only)
	}

	pace := run.Options{Concurrency: 1}
	if flags.live {
		pace.Concurrency = max(flags.concurrency, 1)
	}
	var results []cases.Result
	began := time.Now()
	err = run.Stream(cmd.Context(), pace, run.Slice(chosen),
		func(ctx context.Context, c boundCase) cases.Result { return c.Run(ctx, c.app) },
		func(result cases.Result, _ bool) error {
			err := flags.print(cmd.OutOrStdout(), result)
			result.Trace, results = nil, append(results, result)
			return err
		})
	if err != nil {
		return unfinished(err)
	}
	outcome := cases.Report(strings.Join(paths, ", "), results)
	outcome.Started, outcome.Finished = began.UTC(), time.Now().UTC()
	outcome.Scrub(nil)
	return cmp.Or(unfinished(flags.conclude(cmd, outcome)), exitFor(outcome.Verdict))
}

func loadCases(paths []string, config string) (files []*cases.File, err error) {
	found, err := cases.Find(paths)
	for _, path := range found {
		file, fault := cases.Load(path, config)
		files, err = append(files, file), errors.Join(err, fault)
	}
	return files, err
}

func (flags *testFlags) print(w io.Writer, result cases.Result) error {
	if flags.format.value == formatJSONL {
		return writeJSONLine(w, result)
	} else if flags.format.value != formatText {
		return nil
	}
	switch result.Outcome {
	case cases.Passed:
		say(w, "ok     %s", result.Name)
	case cases.Skipped:
		say(w, "skip   %s: %s", result.Name, result.Reasons[0])
	default:
		say(w, "%-6s %s (%s:%d)", strings.ToUpper(string(result.Outcome)), result.Name, result.File, result.Line)
		for _, reason := range result.Reasons {
			say(w, "       %s", reason)
		}
		for _, turn := range result.Turns {
			say(w, "       %s: %.300q", turn.Role, turn.Text)
		}
		if flags.explain && result.Trace != nil {
			explain(w, result.Trace, false)
		}
	}
	return nil
}

func (flags *testFlags) conclude(cmd *cobra.Command, outcome *report.Report) error {
	summary := cmd.ErrOrStderr()
	switch flags.format.value {
	case formatText:
		summary = cmd.OutOrStdout()
	case formatJSONL:
	default:
		if err := outcome.Write(cmd.OutOrStdout(), flags.format.value); err != nil {
			return err
		}
	}
	counts := outcome.Counts
	say(summary, "%d passed, %d failed, %d erred, %d skipped", counts.Passed, counts.Failed, counts.Errors, len(outcome.Untested))
	if flags.junit != "" {
		var junit bytes.Buffer
		if err := cmp.Or(outcome.Write(&junit, "junit"), writeNew(flags.junit, junit.Bytes(), true)); err != nil {
			return err
		}
	}
	if flags.out == "" {
		return nil
	}
	return cmp.Or(os.MkdirAll(flags.out, 0o777), outcome.Save(flags.out))
}
