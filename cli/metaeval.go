package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/metaeval"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/score"
)

type metaevalFlags struct {
	metaevalSpec
	strategy           *strategyFlags
	run                *runFlags
	stage, format      *choice
	scale              []float64
	sound, falseAlarms float64
	calibrate          bool
	save               string
}

// metaevalSpec is what a run of metaeval stores. What is only made of the scores afterwards is
// left out, so that --resume can measure them afresh at no cost.
type metaevalSpec struct {
	Strategies []strategySpec   `json:"strategies,omitempty"`
	Rails      []string         `json:"rails,omitempty"`
	Settings   []string         `json:"settings,omitempty"`
	Config     string           `json:"config,omitempty"`
	Stage      check.Stage      `json:"stage,omitempty"`
	Reading    metaeval.Reading `json:"reading"`
}

func newMetaeval(options Options) *cobra.Command {
	var flags metaevalFlags
	cmd := &cobra.Command{
		Use:   "metaeval FILE...",
		Short: "Measure scorers and checks against labels, and choose their thresholds",
		Long: `Measure how well hallucination strategies, or any checks, agree with labelled sets.

A FILE is QAGS, SummEval, RAGTruth, HaluEval or HaluBench, or your own table. For strategies its rows have
"answer", "context" and "label", which is 1 for a supported answer. For --rail and --config they have
"text" and "label", which is 1 for a text that should hit. Baselines always stand beside the scorers.`,
		Example: `  handrail metaeval labelled.csv
  handrail metaeval qags.jsonl --strategy local,passfail --judge ollama:llama3.2 --judge openai:gpt-4o-mini
  handrail metaeval labelled.csv --strategy local,overlap --false-alarms 0.05 --save calibration.json
  handrail metaeval prompts.csv --rail injection --false-alarms 0.01`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a labelled table, as in: handrail metaeval labelled.csv")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runMetaeval(cmd, options, &flags, args) },
	}
	f := cmd.Flags()
	f.SortFlags = false
	flags.strategy = addStrategyFlags(cmd, "; may be repeated")
	f.StringArrayVar(&flags.Rails, "rail", nil, "a check to measure in place of strategies; may be repeated")
	f.StringArrayVar(&flags.Settings, "set", nil, "a key of that rail, as KEY=VALUE; may be repeated")
	f.StringVar(&flags.Config, "config", "", "a config whose rails to measure together")
	var stages []string
	for _, stage := range check.Stages() {
		stages = append(stages, string(stage))
	}
	flags.stage = choiceFlag(cmd, "stage", "the stage that the texts are of", stages...)
	f.StringToStringVar(&flags.Reading.Columns, "columns", nil, "the table's own names for columns, as label=verdict")
	f.StringSliceVar(&flags.Reading.Labels.Bad, "bad", nil, "the labels that mark a bad row; any other marks a sound one")
	f.Float64SliceVar(&flags.scale, "scale", nil, "the ends of a graded label's scale, as 1,5 (default: 0,1)")
	f.Lookup("scale").DefValue = ""
	f.Float64Var(&flags.sound, "sound", 1, "the least graded label of a sound row, once scaled to 0-1")
	f.IntVar(&flags.Reading.Limit, "limit", 0, "take only so many examples from the start of each set")
	f.Float64Var(&flags.falseAlarms, "false-alarms", 0.05, "the share of sound rows that a picked threshold may flag")
	f.BoolVar(&flags.calibrate, "calibrate", false, "fit each strategy to the labels, and an ensemble of them all")
	f.StringVar(&flags.save, "save", "", "calibrate, and write the result to this file for score and the grounded check")
	flags.run, flags.format = addRunFlags(cmd), formatFlag(cmd)
	for _, other := range []string{"strategy", "calibration", "calibrate", "save", "threshold", "judge", "model"} {
		cmd.MarkFlagsMutuallyExclusive("rail", "config", other)
	}
	cmd.MarkFlagsMutuallyExclusive("bad", "scale")
	return cmd
}

func (flags *metaevalFlags) read(cmd *cobra.Command) (err error) {
	reading := &flags.Reading
	switch {
	case !(0 <= flags.falseAlarms && flags.falseAlarms < 1):
		return errors.New("--false-alarms must be a share under 1, such as 0.05 for 5%")
	case !(0 < flags.sound && flags.sound <= 1):
		return errors.New("--sound must be above 0, and at most 1")
	case reading.Limit < 0:
		return errors.New("--limit cannot be negative")
	case flags.scale != nil && (len(flags.scale) != 2 || flags.scale[0] == flags.scale[1]):
		return errors.New("--scale takes the two ends of the labels' scale, as 1,5")
	case len(flags.Settings) > 0 && len(flags.Rails) != 1:
		return errors.New("--set needs exactly one --rail; for more, write a config")
	case flags.scale != nil:
		reading.Labels.Low, reading.Labels.High = flags.scale[0], flags.scale[1]
	}
	if reading.Warn = warnOnce(cmd); len(flags.Rails) > 0 || flags.Config != "" {
		flags.Stage, reading.Labels.OneIsBad = check.Stage(flags.stage.value), true
		return nil
	}
	if flags.Strategies, err = flags.strategy.specs(cmd); err != nil {
		return err
	}
	var names []string
	for _, spec := range flags.Strategies {
		kind, _ := spec.kind() // it has been checked
		if flags.save != "" && (spec.Calibration != nil || slices.Contains(names, kind.Name)) {
			return errors.New("--save takes each strategy once, with one model, and no --calibration; compare them first with --calibrate")
		}
		names, reading.NeedsContext = append(names, kind.Name), reading.NeedsContext || kind.UsesContext
	}
	if _, err := os.Stat(filepath.Dir(flags.save)); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	return nil
}

func runMetaeval(cmd *cobra.Command, options Options, flags *metaevalFlags, paths []string) error {
	if err := flags.read(cmd); err != nil {
		return err
	}
	study := metaeval.Study{Sound: flags.sound, FalseAlarms: flags.falseAlarms}
	var names []string
	for _, path := range paths {
		table, release, err := rereadable(cmd, path)
		if err != nil {
			return err
		}
		defer release()
		name := filepath.Base(table.name)
		if slices.Contains(names, name) {
			name = table.name
		}
		set, err := metaeval.Open(metaeval.Table{Name: name, Path: path, Rows: table.rows}, flags.Reading)
		if err != nil {
			return err
		}
		study.Sets, names = append(study.Sets, set), append(names, name)
	}
	shop := newWorkshop(cmd)
	defer shop.close()
	var err error
	if study.Scorers, err = flags.scorers(shop, options); err != nil {
		return err
	}
	folder, err := flags.run.open(cmd, metaeval.Kind, flags.metaevalSpec, metaeval.Metrics()...)
	if err != nil {
		return err
	}
	defer folder.Close()
	job := run.Job[metaeval.Item, metaeval.Outcome]{Items: metaeval.Items(study.Sets, len(study.Scorers)), Do: metaeval.Do(study.Scorers)}
	job.Files, job.Variables = append([]string{flags.Config}, shop.configFiles...), shop.opened.urlVariables()
	stopped := run.Do(cmd.Context(), folder, job)
	if !folder.Begun() {
		return stopped
	}

	study.Report = folder.Report(strings.Join(names, ", "))
	for record, err := range run.Results[metaeval.Outcome](folder) {
		if err != nil {
			return unfinished(err)
		}
		record.Result.Error = record.Error
		study.Add(record.Item, record.Result)
	}
	var unfitted error
	if stopped == nil && (flags.calibrate || flags.save != "") {
		unfitted = flags.fit(cmd, &study)
	}
	figures, format := study.Finish(), flags.format.value
	if format == formatJSONL {
		format = ""
		for _, line := range figures {
			if err := writeJSONLine(cmd.OutOrStdout(), line); err != nil {
				return unfinished(err)
			}
		}
	}
	exit := flags.run.conclude(cmd, folder, study.Report, stopped, format, shop.opened.keys())
	return cmp.Or(unfinished(unfitted), exit)
}

func (flags *metaevalFlags) fit(cmd *cobra.Command, study *metaeval.Study) error {
	calibration, err := study.Calibrate(cmd.Flags().Changed("false-alarms"))
	if err != nil || flags.save == "" {
		return err
	}
	encoded, err := json.Marshal(calibration)
	if err == nil {
		err = report.WriteFile(flags.save, append(encoded, '\n'))
	}
	if err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	study.Report.Notes = append(study.Report.Notes, fmt.Sprintf("The calibration is saved as %s, with the threshold %.3f.", flags.save, calibration.Threshold))
	return nil
}

func (spec *metaevalSpec) scorers(shop *workshop, options Options) (scorers []metaeval.Scorer, err error) {
	for i := range spec.Strategies {
		strategy := &spec.Strategies[i]
		built, err := shop.build(strategy, grounding.Tools{})
		if err != nil {
			return nil, err
		}
		name := built.kind.Name
		if built.model != "" && built.model != grounding.DefaultModel {
			name += " (" + built.model + ")"
		}
		scorer := metaeval.ByStrategy(name, built.Strategy, strategy.Threshold)
		scorer.Member = grounding.Member{Strategy: strategy.Strategy, Model: built.model}
		scorers = append(scorers, scorer)
	}
	if spec.Strategies != nil {
		return scorers, nil
	}
	builder, err := newBatchBuilder(shop.cmd, options)
	if err != nil {
		return nil, err
	}
	builder.Lenient = true
	subjects := map[string]*checkFlags{spec.Config: {config: spec.Config}}
	for _, rail := range spec.Rails {
		subjects[rail] = &checkFlags{rails: []string{rail}, settings: spec.Settings, text: guard.Text{Stage: spec.Stage}}
	}
	for _, name := range slices.DeleteFunc(append([]string{spec.Config}, spec.Rails...), func(name string) bool { return name == "" }) {
		app, err := subjects[name].load(shop.cmd.Context(), builder)
		if err != nil {
			return nil, err
		}
		if !app.HasRails(spec.Stage) {
			return nil, fmt.Errorf("no rail of %s reads the %s stage; choose another with --stage", name, spec.Stage)
		}
		shop.configFiles = append(shop.configFiles, run.Existing(app.Config.Files())...)
		scorers = append(scorers, metaeval.Scorer{Name: name, IsCheck: true, Score: byRails(app, spec.Stage)})
	}
	return scorers, nil
}

// byRails scores a text by the worst of its rails' scores, and flags it if any of them hits.
func byRails(app *assemble.App, stage check.Stage) func(context.Context, metaeval.Example) (score.Result, error) {
	return func(ctx context.Context, example metaeval.Example) (score.Result, error) {
		in := example.Input
		examined := app.ExamineText(ctx, guard.Text{Stage: stage, Text: in.Answer, Question: in.Question, Context: in.Context, System: example.System, Tool: example.Tool})
		result, soundness, err := score.Result{Answer: in.Answer, Question: in.Question}, 1.0, examined.Err
		result.Status = score.Supported
		for _, finding := range examined.Findings {
			if soundness, err = min(soundness, 1-finding.Result.Score), cmp.Or(err, finding.Err); finding.Result.Hit {
				result.Status, result.Reason = score.Unsupported, finding.Result.Reason
			}
		}
		if err != nil {
			return score.Result{Row: score.Row{Status: score.Failed}}, err
		}
		result.Score = &soundness
		return result, nil
	}
}

func rebuildMetaeval(cmd *cobra.Command, options Options, order run.Order) (run.Worker, error) {
	var spec metaevalSpec
	if err := order.Decode(&spec, nil); err != nil {
		return run.Worker{}, err
	}
	shop := newWorkshop(cmd)
	scorers, err := spec.scorers(shop, options)
	if err != nil {
		shop.close()
		return run.Worker{}, err
	}
	return run.NewWorker(metaeval.Do(scorers), shop.close), nil
}
