package cli

import (
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/report"
)

func newReport() *cobra.Command {
	var gates gateFlags
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Show a run's report again, or hold the run to other gates",
		Long: `Print the report of the run in DIR, and write its report files again. No model is called.

With any gate, the run is judged anew, the files take the new verdict, and the exit code is the
run's: 1 if it fails, 3 if it is incomplete. With none, the exit code is 0.`,
		Example: `  handrail report results
  handrail report results --format markdown >> "$GITHUB_STEP_SUMMARY"
  handrail report results --baseline last-release --accept accepted.yml`,
		Args: cobra.ExactArgs(1),
	}
	var names []string
	for _, format := range report.Formats() {
		names = append(names, format.Name)
	}
	format := choiceFlag(cmd, "format", "how to print the report", names...)
	gates.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		outcome, err := report.Load(args[0])
		if err != nil {
			return err
		}
		var exit error
		if gates.given() {
			var metrics []string
			for _, metric := range outcome.Metrics {
				metrics = append(metrics, metric.Name)
			}
			if err := gates.read(outcome.Kind, metrics); err != nil {
				return err
			}
			gates.gates.Judge(outcome, time.Now())
			exit = exitFor(outcome.Verdict)
		}
		if err := outcome.Write(cmd.OutOrStdout(), format.value); err != nil {
			return unfinished(err)
		}
		if err := outcome.Save(args[0]); err != nil {
			warn(cmd, err) // the folder may be one that cannot be written, and the report has been shown
		} else if format.value == formatText {
			say(cmd.ErrOrStderr(), "Report: %s", filepath.Join(args[0], "report.html"))
		}
		return exit
	}
	return cmd
}
