package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
)

func newRAG(options Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rag",
		Short: "Search documents, make a test set from them, and find where an application fails it",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRAGSearch(), newRAGGenerate(), newRAGEval(options))
	return cmd
}

// checkerFlags choose what checks claims: a judge, or else a local model.
type checkerFlags struct {
	judge, judgeOptions string
	nli                 models.Source
}

func addCheckerFlags(cmd *cobra.Command, judgeUsage string) *checkerFlags {
	flags, f := &checkerFlags{}, cmd.Flags()
	f.StringVar(&flags.judge, "judge", "", judgeUsage)
	f.StringVar(&flags.judgeOptions, "judge-options", "", "its options, as JSON or a file")
	f.StringVar(&flags.nli.Model, "nli-model", "", "the local model that checks claims: a Hugging Face name or a folder (default: "+grounding.DefaultModel+")")
	f.StringVar(&flags.nli.Endpoint, "nli-endpoint", "", "the base URL of a Text Embeddings Inference server that runs it")
	return flags
}

// claimChecker is the strategy that RAG's commands use. It runs on either judge or nli.
type claimChecker struct {
	grounding.Strategy
	judge llm.Model
	nli   *grounding.NLI
	name  string
}

func (w *workshop) checker(judge *target.Spec, source models.Source) (claimChecker, error) {
	if judge != nil {
		opened, err := w.opened.open(w.cmd, judge)
		if err != nil {
			return claimChecker{}, fmt.Errorf("--judge: %w", err)
		}
		return claimChecker{grounding.Statements{Judge: grounding.Judge{Model: opened}}, opened, nil, opened.String()}, nil
	}
	nli, err := grounding.LoadNLI(w.cmd.Context(), w.library, "", source)
	if err != nil {
		return claimChecker{}, fmt.Errorf("the NLI model: %w", err)
	}
	return claimChecker{Strategy: grounding.Local{NLI: nli}, nli: nli, name: "the local model " + grounding.ModelName(source)}, nil
}
