package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/ragtest"
	"github.com/handrail-llm/handrail/internal/report"
)

type ragGenerate struct {
	settings ragtest.GenerateSettings
	docs     *docsFlags
	checker  *checkerFlags
	run      *runFlags
	format   *choice

	types                 []string
	tester, testerOptions string
}

// giskardNames are the names of generate_testset's arguments, and other likely ones.
var giskardNames = map[string]string{"num-questions": "questions", "count": "questions", "agent-description": "description", "model": "tester"}

func newRAGGenerate() *cobra.Command {
	var g ragGenerate
	cmd := &cobra.Command{
		Use:   "generate --docs PATH --tester MODEL",
		Short: "Write a test set of questions from documents",
		Long: `Group documents into topics, and have a model write questions about them with reference answers.

Each reference answer is checked against its passage, and duplicates are replaced. The test set is
testset.jsonl in --out, in Giskard's format; an --out that ends in .jsonl names the file itself.
The exit code is 3 if over 5% of the questions could not be written, and the report says why.`,
		Example: `  handrail rag generate --docs handbook --tester openai:gpt-4o --out testset.jsonl
  handrail rag generate --docs handbook --tester ollama:llama3.2 --questions 35 --language German \
      --description "An assistant for the staff of a hospital"`,
		Args: cobra.NoArgs,
		RunE: g.generate,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		name = strings.ReplaceAll(name, "_", "-")
		return pflag.NormalizedName(cmp.Or(giskardNames[name], name))
	})
	f.StringVar(&g.tester, "tester", "", "the model that writes the questions, as TYPE:NAME")
	f.StringVar(&g.testerOptions, "tester-options", "", "its options, as JSON or a file")
	f.IntVarP(&g.settings.Questions, "questions", "n", 120, "how many questions to write")
	f.StringSliceVar(&g.types, "types", nil, "simple, complex, distracting, situational, double, conversational, out-of-scope (default: all)")
	f.IntVar(&g.settings.Topics, "topics", 0, "how many topics to find (default: as many as the documents show, up to 12)")
	f.StringVar(&g.settings.Description, "description", "", "what the application is for, and who uses it")
	f.StringVar(&g.settings.Language, "language", "", "the language of the questions (default: that of the documents)")
	f.Int64Var(&g.settings.Seed, "seed", 0, "chooses the passages")
	g.checker = addCheckerFlags(cmd, "the model that checks reference answers, as TYPE:NAME (default: a local one, or the tester for a --language other than English)")
	g.docs, g.run, g.format = addChunkFlags(cmd), addRunFlags(cmd), formatFlag(cmd)
	for _, name := range []string{"fail-on", "min", "max", "baseline", "accept", "distributed", "database"} {
		f.Lookup(name).Hidden = true
	}
	_ = cmd.MarkFlagRequired("docs") // the flag exists
	return cmd
}

func (g *ragGenerate) read() (err error) {
	s := &g.settings
	switch {
	case g.tester == "":
		return errors.New("name the model that writes the questions, as in --tester openai:gpt-4o or --tester ollama:llama3.2")
	case s.Questions < 1 || s.Questions > ragtest.MaxQuestions:
		return fmt.Errorf("--questions must be from 1 to %d", ragtest.MaxQuestions)
	case s.Topics < 0 || s.Topics > ragtest.MaxTopics:
		return fmt.Errorf("--topics must be from 1 to %d", ragtest.MaxTopics)
	}
	if s.Types, err = ragtest.ParseTypes(g.types); err != nil {
		return fmt.Errorf("--types: %w", err)
	}
	if s.Tester, err = helperSpec("--tester", g.tester, g.testerOptions); err != nil {
		return err
	}
	s.Judge, err = helperSpec("--judge", g.checker.judge, g.checker.judgeOptions)
	return err
}

func (g *ragGenerate) generate(cmd *cobra.Command, _ []string) error {
	if err := g.read(); err != nil {
		return err
	}
	file := ""
	if stem, isFile := strings.CutSuffix(g.run.out, ".jsonl"); isFile {
		file, g.run.outFile, g.run.out = g.run.out, g.run.out, stem+".run"
		if _, err := os.Stat(file); err == nil && !g.run.options.Resume && !g.run.options.Overwrite {
			return fmt.Errorf("%s exists already; continue it with --resume, replace it with --overwrite, or name another file", file)
		}
	}
	shop := newWorkshop(cmd)
	defer shop.close()
	generator, checkedBy, err := g.open(shop)
	if err != nil {
		return err
	}
	folder, err := g.run.open(cmd, ragtest.GenerateKind, generator.Settings)
	if err != nil {
		return err
	}
	defer folder.Close()
	stopped := generator.Run(cmd.Context(), folder)
	if !folder.Begun() {
		return stopped
	}

	var sources []string
	for _, source := range g.docs.Paths {
		shown, _, _ := strings.Cut(source, "?")
		sources = append(sources, shown)
	}
	outcome := folder.Report(strings.Join(sources, ", "))
	outcome.Facts = []report.Fact{{Name: "Tester", Value: shop.opened[0].String()}, {Name: "Checked by", Value: checkedBy}}
	testSet, err := generator.Conclude(folder, outcome)
	if err != nil {
		return unfinished(err)
	}
	file = cmp.Or(file, filepath.Join(folder.Dir, ragtest.TestSetFile))
	if len(testSet) > 0 {
		if err := report.WriteFile(file, testSet); err != nil {
			return unfinished(err)
		}
		defer say(cmd.ErrOrStderr(), "Test set: %s (%s)", file, count(outcome.Counts.Passed, "question"))
	}
	format := g.format.value
	if format == formatJSONL {
		if _, err := cmd.OutOrStdout().Write(testSet); err != nil {
			return unfinished(err)
		}
		format = ""
	}
	return g.run.conclude(cmd, folder, outcome, stopped, format, shop.opened.keys())
}

// open reads the documents and loads the models. It says too what checks the reference answers.
func (g *ragGenerate) open(shop *workshop) (generator *ragtest.Generator, checkedBy string, err error) {
	cmd, ctx := shop.cmd, shop.cmd.Context()
	generator = &ragtest.Generator{}
	tester, err := shop.opened.open(cmd, g.settings.Tester)
	if err != nil {
		return nil, "", fmt.Errorf("--tester: %w", err)
	}
	corpus := &generator.Corpus
	if err := g.docs.with(cmd, func(options kb.Options) error {
		if corpus.Chunks, err = kb.Read(ctx, options); err != nil {
			return err
		}
		if generator.Embedder, err = options.Embedder(ctx, shop.library); err != nil {
			return err
		}
		return kb.Embed(ctx, generator.Embedder, corpus.Chunks, options, func(vectors ...[]float32) error {
			corpus.Vectors = append(corpus.Vectors, vectors...)
			return nil
		})
	}); err != nil {
		return nil, "", err
	}
	if language := g.settings.Language; g.settings.Judge == nil && language != "" && !ragtest.IsEnglish(language) {
		generator.Checker, checkedBy = grounding.Statements{Judge: grounding.Judge{Model: tester}}, tester.String()
	} else {
		checker, err := shop.checker(g.settings.Judge, g.checker.nli)
		if err != nil {
			return nil, "", err
		}
		generator.Checker, checkedBy = checker, checker.name
	}
	generator.Settings, generator.Tester = g.settings, tester
	return generator, checkedBy, nil
}
