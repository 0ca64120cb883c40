package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/score"
)

type scoreFlags struct {
	strategy     *strategyFlags
	docs         *docsFlags
	run          *runFlags
	task, format *choice
	facts        string
	columns      map[string]string
}

// scoreSpec is what a run of score stores, and a worker rebuilds it from.
type scoreSpec struct {
	strategySpec
	Summaries bool       `json:"summaries,omitempty"`
	Docs      kb.Options `json:"docs,omitzero"`
	Facts     string     `json:"facts,omitempty"`
}

func newScore(Options) *cobra.Command {
	var flags scoreFlags
	cmd := &cobra.Command{
		Use:   "score FILE",
		Short: "Find the claims in your answers that their sources do not support",
		Long: `Score each answer in a table from 0 to 1, which is fully supported, and show each claim's evidence.

Rows have "answer" and "context" (a text or a list), and may have "id" and "question". For answers with
no context, give --docs or --facts. A FILE of - is standard input. The default strategy needs no key.

The exit code is 1 if an answer is below the threshold or a gate fails, and 3 if over 5% have no verdict.`,
		Example: `  handrail score answers.jsonl
  handrail score answers.csv --format jsonl --min pass_rate=0.9
  handrail score answers.csv --docs manuals/
  handrail score summaries.csv --task summary --strategy claims --judge openai:gpt-4o-mini`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one table of answers, as in: handrail score answers.jsonl")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runScore(cmd, &flags, args[0]) },
	}
	cmd.Flags().SortFlags = false
	flags.strategy = addStrategyFlags(cmd, "")
	flags.task = choiceFlag(cmd, "task", "what the answers are; a summary's question picks the claims to check", "answer", "summary")
	cmd.Flags().StringToStringVar(&flags.columns, "columns", nil, "the table's own names for columns, as answer=reply")
	cmd.Flags().StringVar(&flags.facts, "facts", "", "a table of facts to match answers against")
	flags.docs, flags.run, flags.format = addDocsFlags(cmd), addRunFlags(cmd), formatFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("docs", "facts")
	return cmd
}

func (flags *scoreFlags) spec(cmd *cobra.Command) (spec scoreSpec, err error) {
	chosen := flags.strategy
	if chosen.calibration != "" && len(chosen.strategies) > 0 {
		return spec, errors.New("a calibration names its own strategies; leave out --strategy")
	}
	specs, err := chosen.specs(cmd)
	if err != nil {
		return spec, err
	}
	if len(specs) > 1 {
		return spec, errors.New(`give one strategy and one model; "handrail metaeval" compares several, and saves an ensemble for --calibration`)
	}
	spec = scoreSpec{strategySpec: specs[0], Summaries: flags.task.value == "summary", Facts: flags.facts}
	if spec.Balance.Reliability > 0 && !flags.docs.given() && flags.facts == "" {
		return spec, errors.New("--weights gives reliability a weight, which needs an outside source: add --docs or --facts")
	}
	return spec, flags.docs.with(cmd, func(options kb.Options) error {
		if flags.docs.given() {
			spec.Docs = options
		} else if spec.Summaries {
			spec.Docs.Embedding = options.Embedding
		}
		return nil
	})
}

func runScore(cmd *cobra.Command, flags *scoreFlags, path string) error {
	spec, err := flags.spec(cmd)
	if err != nil {
		return err
	}
	table, release, err := rereadable(cmd, path)
	if err != nil {
		return err
	}
	defer release()
	items := score.Items(table.rows(dataset.Spec{Columns: spec.columns(), Mapping: flags.columns, Warn: warnOnce(cmd)}))
	for _, err := range items { // a table that cannot be read costs no download
		if err != nil {
			return withAlternative(err)
		}
		break
	}

	shop := newWorkshop(cmd)
	defer shop.close()
	scorer, built, err := spec.open(shop, func() (*kb.Base, error) { return flags.docs.open(cmd, shop.library) })
	if err != nil {
		return err
	}
	folder, err := flags.run.open(cmd, score.Kind, spec, score.Metrics()...)
	if err != nil {
		return err
	}
	defer folder.Close()
	files := slices.DeleteFunc(append(slices.Clone(spec.Docs.Paths), spec.Facts), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	stopped := run.Do(cmd.Context(), folder, run.Job[score.Item, score.Result]{Items: items, Do: scorer.Do, Files: files, Variables: shop.opened.urlVariables()})
	if !folder.Begun() {
		return stopped
	}

	summary := score.Summary{Report: folder.Report(table.name), Threshold: spec.Threshold}
	summary.Report.Facts = []report.Fact{{Name: "Strategy", Value: built.kind.Name}}
	if built.model != "" {
		summary.Report.Facts = append(summary.Report.Facts, report.Fact{Name: "Model", Value: built.model})
	}
	if spec.Calibration != nil {
		summary.Labelled = &spec.Calibration.Scores
	}
	if err := printScores(cmd.OutOrStdout(), flags.format.value, folder, &summary); err != nil {
		return unfinished(err)
	}
	summary.Finish()
	return flags.run.conclude(cmd, folder, summary.Report, stopped, "", shop.opened.keys())
}

// withAlternative adds to the error about a missing column what could stand in for it.
func withAlternative(err error) error {
	for column, instead := range map[string]string{"context": "--docs or --facts", "samples": "--target", "logprobs": "--target"} {
		if strings.Contains(err.Error(), "--columns "+column+"=") {
			return fmt.Errorf("%w; without it, give %s", err, instead)
		}
	}
	return err
}

// columns requires whatever the strategy has no other way to get.
func (spec *scoreSpec) columns() []dataset.Column {
	kind, _ := spec.kind() // it has been checked
	columns := score.Columns(kind.UsesContext && len(spec.Docs.Paths) == 0 && spec.Facts == "")
	if needed := map[string]string{"consistency": "samples", "entropy": "logprobs"}[spec.Strategy]; needed != "" && spec.Target == nil {
		columns[slices.IndexFunc(columns, func(c dataset.Column) bool { return c.Name == needed })].Optional = false
	}
	return columns
}

func (spec *scoreSpec) open(shop *workshop, openDocs func() (*kb.Base, error)) (scorer score.Scorer, built builtStrategy, err error) {
	var base *kb.Base
	var tools grounding.Tools
	if len(spec.Docs.Paths) > 0 {
		base, err = openDocs()
	} else if spec.Facts != "" {
		var facts []kb.Chunk
		if facts, err = score.Facts(spec.Facts, func(err error) { warn(shop.cmd, err) }); err == nil {
			base, err = kb.New(shop.cmd.Context(), facts, kb.Models{})
		}
	}
	if kind, _ := spec.kind(); err == nil && spec.Summaries && kind.UsesNLI && kind.UsesContext {
		tools.Embedder, err = shop.embedder(spec.Docs.Embedding)
	}
	if err != nil {
		return scorer, built, err
	}
	if base != nil && spec.Balance.Reliability > 0 {
		tools.Outside = grounding.Searching(base)
	}
	built, err = shop.build(&spec.strategySpec, tools)
	scorer = score.Scorer{Strategy: built.Strategy, Threshold: spec.Threshold, Focus: spec.Summaries}
	if base != nil {
		scorer.Strategy = grounding.Retrieving{Strategy: built.Strategy, Retriever: grounding.Searching(base)}
	}
	return scorer, built, err
}

func rebuildScore(cmd *cobra.Command, _ Options, order run.Order) (run.Worker, error) {
	var spec scoreSpec
	if err := order.Decode(&spec, nil); err != nil {
		return run.Worker{}, err
	}
	shop := newWorkshop(cmd)
	scorer, _, err := spec.open(shop, func() (*kb.Base, error) { return kb.Open(cmd.Context(), shop.library, spec.Docs) })
	if err != nil {
		shop.close()
		return run.Worker{}, err
	}
	return run.NewWorker(scorer.Do, shop.close), nil
}

// printScores prints each row, and adds it to the summary.
func printScores(w io.Writer, format string, folder *run.Folder, summary *score.Summary) error {
	out := bufio.NewWriter(w)
	for record, err := range run.Results[score.Result](folder) {
		if err != nil {
			return err
		}
		result := record.Result
		result.Error = record.Error
		summary.Add(result)
		if format == formatJSONL {
			err = writeJSONLine(out, result.Row)
		} else {
			err = printScore(out, result.Row)
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func printScore(w io.Writer, row score.Row) error {
	var out bytes.Buffer
	switch {
	case row.Score == nil:
		say(&out, "row %s: %s: %s", row.ID, row.Status, row.Error)
	case row.Status == score.NoClaims:
		say(&out, "row %s: no claims", row.ID)
	default:
		say(&out, "row %s: %s, %.2f", row.ID, row.Status, *row.Score)
	}
	if row.Reason != "" && row.Status == score.Unsupported {
		say(&out, "  %s", row.Reason)
	}
	for _, claim := range row.Claims {
		if claim.Unsupported() {
			say(&out, "  %-12s  %s", claim.Label, claim.Text)
			if claim.Evidence != "" {
				say(&out, "  %-12s  %s", "  evidence", claim.Evidence)
			}
		}
	}
	_, err := out.WriteTo(w)
	return err
}
