package cli

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/ragtest"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/target"
)

type ragEval struct {
	options  Options
	settings ragtest.EvalSettings
	checker  *checkerFlags
	run      *runFlags
	format   *choice

	target                          target.Spec
	optionFile, optionText, answers string
	columns, answerColumns          map[string]string
}

func newRAGEval(options Options) *cobra.Command {
	e := ragEval{options: options}
	cmd := &cobra.Command{
		Use:   "eval TESTSET",
		Short: "Put a test set to your application, and find which topics and parts are weak",
		Long: `Put a test set to your application, or grade a file of its answers, and find what fails.

The target is named as for "handrail scan". With --context-field, retrieval is measured on what was
really retrieved. With neither a target nor --answers, the test set's own agent_answer is graded.

The exit code is 1 for wrong answers or a failed gate, and 3 if over 5% have no verdict.`,
		Example: `  handrail rag eval testset.jsonl -t rest -G target.json --context-field sources --out rag
  handrail rag eval testset.jsonl -t ollama -n llama3.2 --guard examples/document-assistant
  handrail rag eval testset.jsonl --answers answers.csv --judge openai:gpt-4o --min correctness=0.8`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`name one test set, which "handrail rag generate" writes`)
			}
			return nil
		},
		RunE: e.evaluate,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.SetNormalizeFunc(scanFlagName)
	f.StringVarP(&e.target.Type, "target_type", "t", "", "what answers, such as rest, openai or ollama")
	f.StringVarP(&e.target.Name, "target_name", "n", "", "the model, URL or command")
	f.StringVarP(&e.optionFile, "generator_option_file", "G", "", "a file of the target's options, in JSON or YAML")
	f.StringVar(&e.optionText, "generator_options", "", "the target's options, as JSON")
	f.StringVar(&e.settings.Guard, "guard", "", "a config whose rails and documents to wrap round the target")
	f.StringVar(&e.answers, "answers", "", `a table with "answer", and maybe "id", "question" and "context", in place of a target`)
	f.StringVar(&e.settings.ContextField, "context-field", "", "where a response or a row shows the retrieved passages: a key, a.b, or JSONPath")
	f.StringToStringVar(&e.columns, "columns", nil, "the test set's own names for columns, as reference_answer=expected")
	f.StringToStringVar(&e.answerColumns, "answer-columns", nil, "the same for --answers, as answer=reply")
	e.checker = addCheckerFlags(cmd, "the model that grades answers, as TYPE:NAME (default: local models)")
	addEmbeddingFlags(cmd, &e.settings.Embedding)
	e.run, e.format = addRunFlags(cmd), formatFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("target_type", "answers")
	return cmd
}

func (e *ragEval) read() (err error) {
	s := &e.settings
	if e.optionFile != "" {
		if e.target.Options, err = target.ReadOptions(e.optionFile); err != nil {
			return fmt.Errorf("--generator_option_file: %w", err)
		}
	}
	if e.optionText != "" {
		options, err := target.ParseOptions("--generator_options", []byte(e.optionText))
		if err != nil {
			return err
		}
		e.target.Options = target.Merge(e.target.Options, options)
	}
	if e.target.Type != "" {
		s.Target = &e.target
	} else if e.target.Name != "" || e.target.Options != nil || s.Guard != "" {
		return errors.New("say what kind of target it is with --target_type, as in: -t rest -G target.json")
	}
	if _, err := target.ParseContextField(s.ContextField); err != nil {
		return fmt.Errorf("--context-field: %w", err)
	}
	s.NLI = e.checker.nli
	s.Judge, err = helperSpec("--judge", e.checker.judge, e.checker.judgeOptions)
	return err
}

// cases reads the input through once, so that a fault in it costs no download.
func (e *ragEval) cases(cmd *cobra.Command, table storedTable) (iter.Seq2[ragtest.Case, error], error) {
	cases := ragtest.ReadTestSet(table.rows, e.columns)
	if e.answers != "" {
		file, release, err := rereadable(cmd, e.answers)
		if err != nil {
			return nil, err
		}
		defer release()
		answers, err := ragtest.ReadAnswers(file.name, file.rows, e.answerColumns, e.settings.ContextField)
		if err != nil {
			return nil, err
		}
		cases = answers.For(cases)
	}
	answered := e.settings.Target != nil || e.answers != ""
	for c, err := range cases {
		if err != nil {
			return nil, err
		}
		answered = answered || c.Given != nil
	}
	if !answered {
		return nil, errors.New("say where the answers come from: a target, as in -t rest -G target.json, or a table with --answers")
	}
	return cases, nil
}

func (e *ragEval) evaluate(cmd *cobra.Command, args []string) error {
	if err := e.read(); err != nil {
		return err
	}
	table, release, err := rereadable(cmd, args[0])
	if err != nil {
		return err
	}
	defer release()
	cases, err := e.cases(cmd, table)
	if err != nil {
		return err
	}
	shop := newWorkshop(cmd)
	defer shop.close()
	evaluator, gradedBy, err := openEvaluator(shop, e.options, &e.settings)
	if err != nil {
		return err
	}
	if evaluator.Embedder, err = shop.embedder(e.settings.Embedding); err != nil {
		if evaluator.Judge == nil || cmd.Context().Err() != nil {
			return err
		}
		warn(cmd, fmt.Errorf("answer relevancy and the topic map are left out: %w", err))
		e.settings.NoEmbedder = true
	}
	folder, err := e.run.open(cmd, ragtest.Kind, e.settings, ragtest.Metrics()...)
	if err != nil {
		return err
	}
	defer folder.Close()
	files := append([]string{e.settings.Guard}, shop.configFiles...)
	stopped := run.Do(cmd.Context(), folder, run.Job[ragtest.Case, ragtest.Result]{Items: cases, Do: evaluator.Do, Files: files, Variables: shop.opened.urlVariables()})
	if !folder.Begun() {
		return stopped
	}

	outcome := folder.Report("the answers in " + table.name)
	if e.settings.Target != nil {
		outcome.Subject = shop.opened[0].String()
	} else if e.answers != "" {
		outcome.Subject = "the answers in " + e.answers
	}
	outcome.Facts = []report.Fact{{Name: "Test set", Value: table.name}, {Name: "Graded by", Value: gradedBy}}
	rows, format := io.Discard, e.format.value
	if format == formatJSONL {
		rows, format = cmd.OutOrStdout(), ""
	}
	if err := evaluator.Report(cmd.Context(), folder, outcome, rows); err != nil {
		return unfinished(err)
	}
	conversational := func(g report.Group) bool { return g.Name == string(ragtest.Conversational) }
	if e.settings.Target != nil && e.settings.Guard == "" && !shop.opened[0].Can.History && slices.ContainsFunc(outcome.Groups, conversational) {
		outcome.Notes = append(outcome.Notes, "The target takes no history, so each conversation was written out as one message. "+
			"If the application has one, give its request a place for it, such as $HISTORY.")
	}
	return e.run.conclude(cmd, folder, outcome, stopped, format, shop.opened.keys())
}

// openEvaluator takes the credentials out of the settings, and says what grades the answers.
// It leaves the embedder to the caller.
func openEvaluator(shop *workshop, options Options, s *ragtest.EvalSettings) (_ *ragtest.Evaluator, gradedBy string, err error) {
	e := &ragtest.Evaluator{ContextField: s.ContextField}
	if s.Target != nil {
		subject, err := shop.opened.open(shop.cmd, s.Target)
		if err != nil {
			return nil, "", err
		}
		if e.Target = subject; s.Guard != "" {
			app, err := guardTarget(shop.cmd, options, s.Guard, subject)
			if err != nil {
				return nil, "", err
			}
			shop.configFiles = run.Existing(app.Config.Files())
			if e.Target = app; app.Config.Knowledge != nil {
				app.Config.Knowledge.Quote = true // the only caller is the evaluation, which needs the passages
			}
		}
	}
	checker, err := shop.checker(s.Judge, s.NLI)
	if err != nil {
		return nil, "", err
	}
	e.Checker, e.Judge, e.NLI = checker, checker.judge, checker.nli
	return e, checker.name, nil
}

func rebuildRAG(cmd *cobra.Command, options Options, order run.Order) (run.Worker, error) {
	var settings ragtest.EvalSettings
	shop := newWorkshop(cmd)
	if err := order.Decode(&settings, nil); err != nil {
		return run.Worker{}, err
	}
	evaluator, _, err := openEvaluator(shop, options, &settings)
	if err == nil && !settings.NoEmbedder {
		evaluator.Embedder, err = shop.embedder(settings.Embedding)
	}
	if err != nil {
		shop.close()
		return run.Worker{}, err
	}
	return run.NewWorker(evaluator.Do, shop.close), nil
}
