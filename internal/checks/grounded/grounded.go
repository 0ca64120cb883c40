// Package grounded holds the two checks for hallucination: grounded, which compares an answer with
// its sources, and consistency, which compares it with the model's other answers.
package grounded

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/llm"
)

const doc = `Hits on an answer that makes claims which its sources do not support.

The sources are the kb's chunks, attached and pasted documents, tool results and the system message. The
user's own words are not a source. A greeting, a question or a refusal makes no claim, and passes. The score
is 1 minus that of "handrail score", and the spans are the unsupported sentences. On a retry, the model is
shown them.

Any threshold flags some sound answers. Start with the flag action or "async: true", and choose a threshold
on your own answers with "handrail metaeval". The whole answer is held until it has been checked.`

type params struct {
	Strategy    string   `json:"strategy,omitempty" enum:"local,claims,statements,grade,passfail" jsonschema:"How the answer is scored. local, the default, runs an NLI model; the others ask the judge."`
	Calibration string   `json:"calibration,omitempty" jsonschema:"A file that \"handrail metaeval --save\" wrote. It sets the strategies and the threshold."`
	Threshold   *float64 `json:"threshold,omitempty" min:"0" max:"1" jsonschema:"The least support that passes. The default depends on the strategy."`
	Evidence    []string `json:"evidence" enum:"documents,tool_results,system" jsonschema:"What counts as a source."`
	Docs        []string `json:"docs,omitempty" jsonschema:"Files or folders, relative to the config, that are searched for each claim when the request has no documents or tool results."`
	NoEvidence  string   `json:"no_evidence" enum:"hit,pass" jsonschema:"What to do about claims when there are no documents or tool results. hit holds them to the system message alone, and pass leaves them unchecked."`
	Judge       string   `json:"judge" jsonschema:"The type of the entry under models that judges, for strategies that ask one."`
	Window      int      `json:"window" min:"1000" jsonschema:"The most bytes of sources in one call to the judge."`
	models.Source
}

var traits = check.Traits{Stages: []check.Stage{check.StageOutput}, Scope: check.Content}

// Spec describes the grounded check.
func Spec(library *models.Library) check.Spec {
	defaults := params{Evidence: []string{"documents", "tool_results", "system"}, NoEvidence: "hit", Judge: "main", Window: grounding.DefaultWindow}
	return check.Define("grounded", doc, defaults, func(ctx context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
		built, err := build(ctx, env, library, p)
		return built, traits, err
	})
}

type grounded struct {
	params
	strategy  grounding.Strategy
	threshold float64
}

func build(ctx context.Context, env check.Env, library *models.Library, p params) (_ check.Check, err error) {
	kind, err := p.kind(env)
	if err != nil {
		return nil, err
	}
	var tools grounding.Tools
	if kind.UsesJudge {
		if tools.Judge.Model, err = env.Model(p.Judge); err != nil {
			return nil, check.ParamErrorf("judge", "%w", err)
		}
		tools.Judge.Window = p.Window
	}
	if kind.UsesNLI {
		if tools.NLI, err = grounding.LoadNLI(ctx, library, env.Dir, p.Source); err != nil {
			return nil, err
		}
	}
	g := &grounded{p, kind.New(tools), *cmp.Or(p.Threshold, &kind.Threshold)}
	if len(p.Docs) > 0 {
		base, err := kb.Open(ctx, library, kb.Options{Paths: p.Docs, Dir: env.Dir, Warn: func(err error) { env.Log.Warn(err.Error()) }})
		if err != nil {
			return nil, check.ParamErrorf("docs", "%w", err)
		}
		g.strategy = grounding.Retrieving{Strategy: g.strategy, Retriever: grounding.Searching(base)}
	}
	return g, nil
}

func (p params) kind(env check.Env) (kind grounding.Kind, err error) {
	if p.Calibration == "" {
		if kind, err = grounding.KindNamed(cmp.Or(p.Strategy, grounding.Names()[0])); err != nil {
			err = check.ParamErrorf("strategy", "%w", err)
		}
		return kind, err
	}
	if p.Strategy != "" {
		return kind, check.ParamErrorf("strategy", "the calibration names its own strategies; leave this out")
	}
	calibration, err := grounding.ReadCalibration(env.Path(p.Calibration))
	if err == nil {
		err = calibration.Mismatch(grounding.ModelName(p.Source), "")
	}
	if err != nil {
		return kind, check.ParamErrorf("calibration", "%w", err)
	}
	for _, member := range calibration.Members {
		if member.Strategy == "consistency" || member.Strategy == "entropy" {
			return kind, check.ParamErrorf("calibration", "it uses %s, which reads no sources; fit one without it", member.Strategy)
		}
	}
	return calibration.Kind()
}

func (g *grounded) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	input := grounding.Input{Question: in.Turn.Question, Answer: in.Part.Text}
	for _, part := range in.Turn.Evidence {
		sort := "documents"
		if part.Kind == llm.ToolResult {
			sort = "tool_results"
		}
		if slices.Contains(g.Evidence, sort) && strings.TrimSpace(part.Text) != "" {
			input.Context = append(input.Context, part.Text)
		}
	}
	searches := len(input.Context) == 0 && len(g.Docs) > 0
	if len(input.Context) == 0 && !searches && g.NoEvidence == "pass" {
		return check.Result{Label: "no_evidence", Reason: "The request has no sources, so the answer was not checked."}, nil
	}
	if slices.Contains(g.Evidence, "system") && in.Turn.Instructions != "" {
		input.Context = append(input.Context, in.Turn.Instructions)
	}
	input.Search = searches
	scored, err := g.strategy.Score(models.WithRequest(ctx), input)
	if err != nil {
		return check.Result{}, err
	}
	return unsupported.judge(in, scored, g.threshold), nil
}
