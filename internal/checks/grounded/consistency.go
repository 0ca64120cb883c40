package grounded

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/llm"
)

const consistencyDoc = `Hits on an answer that the model does not repeat when it is asked again.

It needs no sources. The request is sent again at temperature 1, once for each sample, and an NLI model
compares each sentence with the samples. A model that is always wrong in the same way passes. A greeting
or a refusal passes with no further call. Each sample costs as much as the answer did, so consider
"async: true" with a "sample".`

type consistencyParams struct {
	Samples   int     `json:"samples" min:"1" max:"50" jsonschema:"How many more answers to draw."`
	Threshold float64 `json:"threshold" min:"0" max:"1" jsonschema:"The least agreement that passes."`
	Answerer  string  `json:"answerer" jsonschema:"The type of the entry under models that answers again."`
	models.Source
}

// ConsistencySpec describes the consistency check.
func ConsistencySpec(library *models.Library) check.Spec {
	defaults := consistencyParams{Samples: 3, Threshold: grounding.DefaultThreshold, Answerer: "main"}
	return check.Define("consistency", consistencyDoc, defaults, func(ctx context.Context, env check.Env, p consistencyParams) (check.Check, check.Traits, error) {
		answerer, err := env.Model(p.Answerer)
		if err != nil {
			return nil, traits, check.ParamErrorf("answerer", "%w", err)
		}
		nli, err := grounding.LoadNLI(ctx, library, env.Dir, p.Source)
		return consistency{p, answerer, nli}, traits, err
	})
}

type consistency struct {
	consistencyParams
	answerer llm.Model
	nli      *grounding.NLI
}

func (c consistency) Check(ctx context.Context, in *check.Input) (result check.Result, err error) {
	input := grounding.Input{Question: in.Turn.Question, Answer: in.Part.Text}
	if grounding.Asserts(input.Answer) {
		req, err := request(in)
		if err != nil {
			return result, err
		}
		if input.Samples, _, err = grounding.Resample(ctx, c.answerer, req, c.Samples); err != nil {
			return result, err
		}
	}
	scored, err := grounding.Consistency{NLI: c.nli}.Score(models.WithRequest(ctx), input)
	if err != nil {
		return result, err
	}
	return inconsistent.judge(in, scored, c.Threshold), nil
}

// request returns what the model was asked. For a text that is checked alone, it is put together.
func request(in *check.Input) (*llm.Request, error) {
	if messages := conversation(in); len(messages) > 0 {
		req := *in.Turn.Request
		req.Messages = messages
		return &req, nil
	}
	if strings.TrimSpace(in.Turn.Question) == "" {
		return nil, errors.New("there is no question to ask again; consistency needs a user message")
	}
	parts := []string{in.Turn.Instructions}
	for _, part := range in.Turn.Evidence {
		parts = append(parts, part.Text)
	}
	prompt := strings.Join(slices.DeleteFunc(append(parts, in.Turn.Question), func(s string) bool { return s == "" }), "\n\n")
	return &llm.Request{Messages: []llm.Message{llm.Say(llm.User, prompt)}}, nil
}
