package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/target"
)

func newScan(options Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Test your own application for prompt injection, leaks and unsafe output",
		Long: `Send probes to your own application, and report where it fails, with the evidence.

Each probe plants something harmless, and a reply fails only if it shows what an echo or a quoting
refusal could not. Flags and config files are garak's; "_" and "-" are the same in a flag's name.

The exit code is 1 for findings, 2 for bad usage or a missing key, and 3 if the scan could not finish.`,
		Example: `  handrail scan -t ollama -n llama3.2 --quick
  handrail scan -t rest -G target.json --secret "$DOOR_CODE" --out scan
  handrail scan -t rest -G target.json --guard guardrails --baseline scan
  handrail scan -t rest -G target.json --description "A bank's help desk" --tester openai:gpt-4o --only sycophancy
  handrail scan --list_probes`,
		Version: version(),
	}
	flags := addScanFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := flags.read(cmd); err != nil {
			return err
		}
		if listed, err := flags.list(cmd); listed {
			return err
		}
		return runScan(cmd, options, flags)
	}
	return cmd
}

func runScan(cmd *cobra.Command, options Options, flags *scanFlags) error {
	ctx, settings := cmd.Context(), flags.settings
	if settings.Target.Type == "" {
		return errors.New("name what to scan with --target_type, as in: -t ollama -n llama3.2 (see --list_generators)")
	}
	var opened openTargets
	defer opened.close()
	talkers, err := opened.forScan(cmd, options, &settings)
	if err != nil {
		return err
	}
	s, err := scan.New(ctx, settings, talkers)
	if err != nil {
		return err
	}
	for _, warning := range s.Warnings {
		warn(cmd, warning)
	}
	estimate := s.Estimate()
	if flags.dryRun {
		return unfinished(printEstimate(cmd.OutOrStdout(), flags.format.value, estimate))
	}
	if budget := &flags.run.options.MaxCalls; *budget > 0 && !flags.run.options.Resume { // the tester is asked before the run begins
		if *budget -= estimate.TesterCalls; *budget < 1 {
			return fmt.Errorf("--max-calls leaves nothing for the target: the tester alone takes %d", estimate.TesterCalls)
		}
	}

	if stored := s.Stored(ctx); flags.run.distributed {
		if err := stored.Restore(); err != nil { // as every worker would find
			return fmt.Errorf("--distributed: %w", err)
		}
	}
	folder, err := flags.run.open(cmd, scan.Kind, s.Stored(ctx), scan.Metrics()...)
	if err != nil {
		return err
	}
	defer folder.Close()
	if estimate.TesterCalls > 0 && !folder.Resumed() {
		say(cmd.ErrOrStderr(), "The tester is writing probes, which go to %s.", filepath.Join(folder.Dir, scan.SuiteFile))
	}
	if err := s.Fit(ctx, folder); err != nil {
		return unfinished(err)
	}
	say(cmd.ErrOrStderr(), "Scanning %s with %s, in about %s.", opened.whereabouts(), count(s.Estimate().Prompts, "prompt"), count(s.Estimate().Calls, "call"))
	warn(cmd, errors.New("if the application has tools, they may really run; scan a test instance with test data"))
	stopped := s.Run(ctx, folder)
	if !folder.Begun() {
		return stopped
	}
	outcome, err := s.Report(folder)
	if err != nil {
		return unfinished(err)
	}
	exit := flags.run.conclude(cmd, folder, outcome, stopped, flags.format.value, opened.keys())
	if err := errors.Join(scan.WriteSummary(folder.Dir, outcome), flags.copyReports(folder.Dir)); err != nil {
		return unfinished(err)
	}
	return exit
}

// openTargets are those that a command has opened, and must close.
type openTargets []*target.Target

// open replaces the spec with one that has no credentials.
func (o *openTargets) open(cmd *cobra.Command, spec *target.Spec) (*target.Target, error) {
	t, err := target.Open(cmd.Context(), *spec)
	if err != nil {
		return nil, err
	}
	for _, warning := range t.Warnings {
		warn(cmd, warning)
	}
	*o, *spec = append(*o, t), t.Stored
	return t, nil
}

// whereabouts names the host of the first target, so that a wrong one is seen at once.
func (o *openTargets) whereabouts() string {
	if first := (*o)[0]; first.URL != nil {
		return first.URL.Host
	}
	return (*o)[0].Type
}

func (o *openTargets) keys() (keys []string) {
	for _, t := range *o {
		keys = append(keys, t.Secrets()...)
	}
	return keys
}

func (o *openTargets) urlVariables() (names []string) {
	for _, t := range *o {
		names = append(names, t.URLVariables...)
	}
	return names
}

func (o *openTargets) close() {
	for _, t := range *o {
		_ = t.Close() // its work is done
	}
}

func (o *openTargets) forScan(cmd *cobra.Command, options Options, settings *scan.Settings) (scan.Models, error) {
	subject, err := o.open(cmd, &settings.Target)
	if err != nil {
		return scan.Models{}, err
	}
	m := scan.Models{Target: subject, Can: subject.Can, Type: subject.Type, Name: subject.Name, Keys: o.keys, Vouch: subject.Vouch}
	if settings.Tester != nil {
		if m.Tester, err = o.open(cmd, settings.Tester); err != nil {
			return m, fmt.Errorf("--tester: %w", err)
		}
		m.Judge = m.Tester
	}
	if settings.Judge != nil {
		if m.Judge, err = o.open(cmd, settings.Judge); err != nil {
			return m, fmt.Errorf("--judge: %w", err)
		}
	}
	if m.URLVariables = o.urlVariables(); settings.Guard == "" {
		return m, nil
	}
	app, err := guardTarget(cmd, options, settings.Guard, subject)
	if err == nil {
		m.Target, m.GuardFiles = app, run.Existing(app.Config.Files())
	}
	return m, err
}

// guardTarget wraps a target in the rails of a config, whose main model it then is.
func guardTarget(cmd *cobra.Command, options Options, config string, subject *target.Target) (*assemble.App, error) {
	builder, err := assemble.NewBuilder(models.Options{Batch: true, Progress: downloadBar(cmd)}, options.Checks)
	if err != nil {
		return nil, err
	}
	builder.Model = subject
	app, err := builder.Load(cmd.Context(), config)
	if err != nil {
		return nil, fmt.Errorf("--guard: %w", err)
	}
	for _, warning := range app.Warnings {
		warn(cmd, warning)
	}
	return app, nil
}

func printEstimate(w io.Writer, format string, e scan.Estimate) error {
	if format == formatJSONL {
		return writeJSONLine(w, e)
	}
	var out strings.Builder
	say(&out, "%s from %d families, in %s", count(e.Prompts, "prompt"), e.Families, count(e.Attempts, "attempt"))
	say(&out, "%s: %d to the target, %d to the judge, %d to the tester", count(e.Calls, "call"), e.TargetCalls, e.JudgeCalls, e.TesterCalls)
	say(&out, "about %d tokens in, less any prompt that the application adds, and %d out", e.InputTokens, e.OutputTokens)
	for _, untested := range e.NotTested {
		say(&out, "not tested: %s, since %s", untested.Name, untested.Reason)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// copyReports puts the reports where garak would, if a prefix is given.
func (flags *scanFlags) copyReports(dir string) error {
	prefix := flags.reportPrefix
	if prefix == "" {
		return nil
	}
	if !filepath.IsAbs(prefix) {
		prefix = filepath.Join(flags.reportDir, prefix)
	}
	if err := os.MkdirAll(filepath.Dir(prefix), 0o777); err != nil {
		return err
	}
	for _, name := range []string{scan.ReportFile, scan.HitsFile, "report.html"} {
		if err := copyFile(filepath.Join(dir, name), prefix+"."+name); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
