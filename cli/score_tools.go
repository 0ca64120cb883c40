package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/target"
)

// strategySpec is a way to score answers, as a run stores it.
type strategySpec struct {
	// Strategy is empty if Calibration names the strategies.
	Strategy    string                 `json:"strategy,omitempty"`
	Calibration *grounding.Calibration `json:"calibration,omitempty"`
	Threshold   float64                `json:"threshold"`
	NLI         models.Source          `json:"nli,omitzero"`
	Judge       *target.Spec           `json:"judge,omitempty"`
	Target      *target.Spec           `json:"target,omitempty"`
	Window      int                    `json:"window"`
	Samples     int                    `json:"samples"`
	Balance     grounding.Balance      `json:"weights"`
}

// strategyFlags are the flags that score and metaeval share.
type strategyFlags struct {
	strategies, models, judges          []string
	judgeOptions, target, targetOptions string
	calibration, endpoint               string
	precision                           *choice
	threshold                           float64
	window, samples                     int
	weights                             []float64
}

// addStrategyFlags adds the flags. more ends the help of those that metaeval can repeat.
func addStrategyFlags(cmd *cobra.Command, more string) *strategyFlags {
	flags, f := &strategyFlags{}, cmd.Flags()
	f.StringSliceVar(&flags.strategies, "strategy", nil, "local (the default), claims, statements, grade, passfail, consistency, entropy, overlap or length"+more)
	_ = cmd.RegisterFlagCompletionFunc("strategy", cobra.FixedCompletions(grounding.Names(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	f.StringVar(&flags.calibration, "calibration", "", `a calibration or ensemble that "metaeval --save" wrote`)
	f.Float64Var(&flags.threshold, "threshold", 0, "the least score that passes (default: the strategy's own)")
	f.StringArrayVar(&flags.models, "model", nil, "the NLI model: a Hugging Face name or a folder (default: "+grounding.DefaultModel+")"+more)
	f.StringVar(&flags.endpoint, "model-endpoint", "", "the base URL of a Text Embeddings Inference server that runs the NLI model")
	flags.precision = choiceFlag(cmd, "precision", "the NLI model's number format", "fastest", string(nn.Int8), string(nn.Float32))
	f.StringArrayVar(&flags.judges, "judge", nil, "the LLM that judges, as TYPE:NAME"+more)
	f.StringVar(&flags.judgeOptions, "judge-options", "", "its options, as JSON or a file")
	f.IntVar(&flags.window, "window", grounding.DefaultWindow, "the most bytes of context in one call to the judge")
	f.Float64SliceVar(&flags.weights, "weights", nil, "for claims: the weights of entailment, contradiction and reliability (default: 1,1,0)")
	f.Lookup("weights").DefValue = ""
	f.StringVar(&flags.target, "target", "", "for consistency and entropy: the LLM that answers again, as TYPE:NAME")
	f.StringVar(&flags.targetOptions, "target-options", "", "its options, as JSON or a file")
	f.IntVar(&flags.samples, "samples", grounding.DefaultSamples, "for consistency: how many answers to draw")
	cmd.MarkFlagsMutuallyExclusive("model", "model-endpoint")
	return flags
}

// shared reads the flags that are the same for every strategy.
func (flags *strategyFlags) shared() (spec strategySpec, err error) {
	spec = strategySpec{Window: flags.window, Samples: flags.samples, Balance: grounding.DefaultBalance}
	switch {
	case !(0 <= flags.threshold && flags.threshold <= 1):
		return spec, errors.New("--threshold must be from 0 to 1")
	case flags.window < grounding.LeastWindow:
		return spec, fmt.Errorf("--window must be at least %d", grounding.LeastWindow)
	case flags.samples < 1 || flags.samples > grounding.MostSamples:
		return spec, fmt.Errorf("--samples must be from 1 to %d", grounding.MostSamples)
	}
	if w := flags.weights; w != nil {
		if len(w) != 3 || !(min(w[0], w[1], w[2]) >= 0) || w[0]+w[1]+w[2] == 0 || math.IsInf(w[0]+w[1]+w[2], 0) {
			return spec, errors.New("--weights takes three numbers, none negative and not all zero, as 1,1,0")
		}
		spec.Balance = grounding.Balance{Entailment: w[0], Contradiction: w[1], Reliability: w[2]}
	}
	spec.Target, err = helperSpec("--target", flags.target, flags.targetOptions)
	return spec, err
}

// specs returns each strategy that the flags name, once with each model of the sort that it uses.
func (flags *strategyFlags) specs(cmd *cobra.Command) (specs []strategySpec, err error) {
	shared, err := flags.shared()
	if err != nil {
		return nil, err
	}
	var chosen []strategySpec
	for _, shared.Strategy = range flags.strategies {
		chosen = append(chosen, shared)
	}
	if shared.Strategy = ""; flags.calibration != "" {
		if shared.Calibration, err = grounding.ReadCalibration(flags.calibration); err != nil {
			return nil, fmt.Errorf("--calibration: %w", err)
		}
		chosen = append(chosen, shared)
	} else if chosen == nil {
		shared.Strategy = grounding.Names()[0]
		chosen = append(chosen, shared)
	}
	judged := false
	for _, spec := range chosen {
		kind, err := spec.kind()
		if err != nil {
			return nil, fmt.Errorf("--strategy: %w", err)
		}
		if spec.Threshold = kind.Threshold; cmd.Flags().Changed("threshold") {
			spec.Threshold = flags.threshold
		}
		variants, err := flags.withModels(spec, kind)
		if err != nil {
			return nil, err
		}
		specs, judged = append(specs, variants...), judged || kind.UsesJudge
	}
	if len(flags.judges) > 0 && !judged {
		return nil, errors.New("--judge would not be asked; add --strategy claims, statements, grade or passfail")
	}
	return specs, nil
}

func (flags *strategyFlags) withModels(spec strategySpec, kind grounding.Kind) (variants []strategySpec, err error) {
	checkpoints, judges := []string{""}, []string{""}
	if kind.UsesNLI {
		if spec.NLI.Endpoint = flags.endpoint; flags.precision.value != "fastest" {
			spec.NLI.Precision = nn.Precision(flags.precision.value)
		}
		if len(flags.models) > 0 {
			checkpoints = flags.models
		}
	}
	if kind.UsesJudge {
		if judges = flags.judges; len(judges) == 0 || judges[0] == "" {
			return nil, fmt.Errorf("the strategy %s needs an LLM; name one, as in --judge openai:gpt-4o-mini", kind.Name)
		}
	}
	for _, spec.NLI.Model = range checkpoints {
		for _, judge := range judges {
			if kind.UsesJudge {
				if spec.Judge, err = helperSpec("--judge", judge, flags.judgeOptions); err != nil {
					return nil, err
				}
			}
			variants = append(variants, spec)
		}
	}
	return variants, nil
}

func (spec *strategySpec) kind() (grounding.Kind, error) {
	if spec.Calibration != nil {
		return spec.Calibration.Kind()
	}
	return grounding.KindNamed(spec.Strategy)
}

// workshop opens the models that strategies are built from.
type workshop struct {
	cmd     *cobra.Command
	library *models.Library
	opened  openTargets
	// configFiles are those that its configs read.
	configFiles []string
}

func newWorkshop(cmd *cobra.Command) *workshop {
	return &workshop{cmd: cmd, library: models.New(models.Options{Batch: true, Progress: downloadBar(cmd)})}
}

func (w *workshop) close() {
	w.opened.close()
	_ = w.library.Close() // it only read
}

// builtStrategy is a strategy with the name of the model that it runs on, if any.
type builtStrategy struct {
	grounding.Strategy
	kind  grounding.Kind
	model string
}

// build adds what the spec names to the tools, and takes the credentials out of the spec.
func (w *workshop) build(spec *strategySpec, tools grounding.Tools) (built builtStrategy, err error) {
	if built.kind, err = spec.kind(); err != nil {
		return built, err
	}
	tools.Balance, tools.Samples = spec.Balance, spec.Samples
	nli, judge := grounding.ModelName(spec.NLI), ""
	if spec.Judge != nil {
		opened, err := w.opened.open(w.cmd, spec.Judge)
		if err != nil {
			return built, fmt.Errorf("--judge: %w", err)
		}
		tools.Judge, judge = grounding.Judge{Model: opened, Window: spec.Window}, cmp.Or(opened.Name, opened.Type)
	}
	if spec.Target != nil {
		spec.Target = new(*spec.Target) // strategies share the one that still has its credentials
		if tools.Answerer, err = w.opened.open(w.cmd, spec.Target); err != nil {
			return built, fmt.Errorf("--target: %w", err)
		}
	}
	if built.kind.UsesNLI {
		if tools.NLI, err = grounding.LoadNLI(w.cmd.Context(), w.library, "", spec.NLI); err != nil {
			return built, fmt.Errorf("the NLI model: %w", err)
		}
	}
	if spec.Calibration != nil {
		if err := spec.Calibration.Mismatch(nli, judge); err != nil {
			warn(w.cmd, err)
		}
	}
	built.Strategy, built.model = built.kind.New(tools), built.kind.Model(nli, judge)
	return built, nil
}

// embedder returns the model with which a question focuses a summary.
func (w *workshop) embedder(source models.Source) (models.Embedder, error) {
	return kb.Options{Embedding: source}.Embedder(w.cmd.Context(), w.library)
}
