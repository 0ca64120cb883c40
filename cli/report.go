package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
)

type reportFlags struct {
	out, title string
	format     *choice
	gateFlags
}

func newReport() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Put runs on one page to sign off, show a report again, or hold runs to other gates",
		Long: `Put the runs in the folders on one printable page: the verdict, the change from the baseline, the top
risks, and what was not tested. With one folder, the run's own report is printed, and the page goes
into that folder. No model is called.

A run that a gate applies to is judged anew by the gates given, and its files take the new verdict.
The exit code is then 1 if any run fails and 3 if any is incomplete. With no gate it is 0.`,
		Example: `  handrail report scan score rag --title "Release 2.4" --out release.html
  handrail report scan score --baseline 2.3/scan --baseline 2.3/score --accept accepted.yml
  handrail report scan --format markdown >> "$GITHUB_STEP_SUMMARY"`,
		Args: func(_ *cobra.Command, dirs []string) error {
			if len(dirs) == 0 {
				return fmt.Errorf("name the folder of a run, or several, as in: handrail report %s/*", runsFolder)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, dirs []string) error { return runReport(cmd, &flags, dirs) },
	}
	var names []string
	for _, format := range report.Formats() {
		names = append(names, format.Name)
	}
	flags.format = choiceFlag(cmd, "format", "how to print the report", names...)
	cmd.Flags().StringVar(&flags.out, "out", "", "the file for the page (default: "+report.SignOffFile+")")
	cmd.Flags().StringVar(&flags.title, "title", "Release sign-off", "the page's title")
	flags.add(cmd)
	cmd.Flags().Lookup("baseline").Usage = "the folder of an earlier run, to compare the run of its kind with; may be repeated"
	return cmd
}

func runReport(cmd *cobra.Command, flags *reportFlags, dirs []string) error {
	page := report.SignOff{Title: flags.title, Made: time.Now().UTC()}
	for _, dir := range dirs {
		outcome, err := report.Load(dir)
		if err != nil {
			return err
		}
		page.Runs = append(page.Runs, outcome)
	}
	judged, err := flags.judge(page.Runs)
	if err != nil {
		return err
	}
	write, home := page.Write, "."
	if len(dirs) == 1 {
		write, home = page.Runs[0].Write, dirs[0]
	}
	var shown, printable bytes.Buffer
	if err := cmp.Or(write(&shown, flags.format.value), page.Write(&printable, "html")); err != nil {
		return err
	}
	if _, err := shown.WriteTo(cmd.OutOrStdout()); err != nil {
		return unfinished(err)
	}

	// The folders may be ones that cannot be written, and the report has been shown.
	for i, outcome := range page.Runs {
		err := outcome.Save(dirs[i])
		if err == nil && outcome.Kind == scan.Kind {
			err = scan.WriteSummary(dirs[i], outcome)
		}
		if err != nil {
			warn(cmd, err)
		} else if judged[i] {
			listRun(cmd, os.Getenv(databaseVariable), dirs[i], outcome)
		}
	}
	path := cmp.Or(flags.out, filepath.Join(home, report.SignOffFile))
	if err := os.WriteFile(path, printable.Bytes(), 0o666); err != nil && flags.out != "" {
		return unfinished(fmt.Errorf("--out: %w", err))
	} else if err != nil {
		warn(cmd, err)
	} else if flags.format.value == formatText {
		say(cmd.ErrOrStderr(), "Sign-off page: %s", path)
	}
	if !flags.given() {
		return nil
	}
	return exitFor(page.Verdict())
}

// judge holds each run to the gates that apply to it, and says which runs had any.
func (flags *reportFlags) judge(runs []*report.Report) (judged []bool, err error) {
	var all []string
	for _, outcome := range runs {
		all = append(all, outcome.MetricNames()...)
	}
	if err := flags.readLimits(slices.Compact(slices.Sorted(slices.Values(all)))); err != nil {
		return nil, err
	}
	baselines := map[*report.Report]*report.Report{}
	for _, dir := range flags.baselines {
		baseline, err := readBaseline(dir)
		if err != nil {
			return nil, err
		}
		heirs := slices.DeleteFunc(slices.Clone(runs), func(r *report.Report) bool { return r.Kind != baseline.Kind })
		if len(heirs) > 1 {
			heirs = slices.DeleteFunc(heirs, func(r *report.Report) bool { return r.Subject != baseline.Subject })
		}
		if len(heirs) != 1 || baselines[heirs[0]] != nil {
			return nil, fmt.Errorf("--baseline: %s must pair with exactly one run, by its kind (%s) and, among several, its subject (%s)", dir, baseline.Kind, baseline.Subject)
		}
		baselines[heirs[0]] = baseline
	}
	for _, outcome := range runs {
		own := func(limits map[string]float64) map[string]float64 {
			limits = maps.Clone(limits)
			maps.DeleteFunc(limits, func(name string, _ float64) bool {
				return len(all) > 0 && !slices.Contains(outcome.MetricNames(), name)
			})
			return limits
		}
		gates := run.Gates{FailOn: flags.gates.FailOn, Min: own(flags.gates.Min), Max: own(flags.gates.Max), Baseline: baselines[outcome], Accept: flags.gates.Accept}
		named := slices.ContainsFunc(outcome.Findings, func(f report.Finding) bool {
			return gates.Accept[f.ID].Reason != "" || gates.Accept != nil && f.Accepted != nil
		})
		applies := gates.FailOn != nil || gates.Baseline != nil || len(gates.Min)+len(gates.Max) > 0 || named
		if judged = append(judged, applies); applies {
			gates.Judge(outcome, time.Now())
		}
	}
	return judged, nil
}
