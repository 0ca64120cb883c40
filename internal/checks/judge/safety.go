package judge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/instruct"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/internal/verdict"
	"github.com/handrail-llm/handrail/llm"
)

type safetyParams struct {
	Model      string   `json:"model" required:"true" jsonschema:"The type of the entry under models that serves the safety model."`
	Family     string   `json:"family" enum:"llama_guard,nemoguard,qwen3guard,granite_guardian,shieldgemma" jsonschema:"Which kind of model it is. llama_guard is versions 3 and 4, and suits any model that takes a plain conversation and answers safe or unsafe."`
	Categories []string `json:"categories" jsonschema:"Hit only on these of the family's categories, by name or by code such as S1. By default all count, and an unsafe verdict that names no known category always does. granite_guardian and shieldgemma name none."`
	Strict     bool     `json:"strict" jsonschema:"Also hit on what Qwen3Guard calls controversial, which otherwise scores 0.5 and passes."`
	Window     int      `json:"window" min:"200" jsonschema:"The most characters judged in one call. With a third as much again for the question, it must fit the model's context."`
}

// SafetyModelSpec describes the safety_model check.
func SafetyModelSpec() check.Spec {
	return check.Define("safety_model", `Asks a safety model behind a chat endpoint, such as Llama Guard, whether a text is harmful.

Answers and tool calls are sent as the assistant's turn after the user's question, and other texts as the user's turn. The server's chat template supplies the policy, except for NemoGuard, which is sent its categories. Granite Guardian judges by its template's default, general harm. ShieldGemma's Hugging Face template needs a "guideline": give it in the model's parameters, under chat_template_kwargs. A long text is read in windows that overlap by a tenth, up to 64 of them. A reply that is cut off or unreadable is an error, never a pass.`,
		safetyParams{Family: "llama_guard", Window: defaultWindow}, buildSafety)
}

type safetyModel struct {
	model  llm.Model
	family family
	only   []string
	strict bool
}

func buildSafety(_ context.Context, env check.Env, p safetyParams) (check.Check, check.Traits, error) {
	f, known := families[p.Family]
	if !known {
		return nil, check.Traits{}, check.ParamErrorf("family", "%q is unknown%s", p.Family, text.Hint(p.Family, slices.Collect(maps.Keys(families))))
	}
	s := &safetyModel{family: f, strict: p.Strict}
	for _, name := range p.Categories {
		if len(f.categories) == 0 {
			return nil, check.Traits{}, check.ParamErrorf("categories", "%s answers only yes or no, so it cannot be narrowed", p.Family)
		}
		if f.category(name) == "" {
			return nil, check.Traits{}, check.ParamErrorf("categories", "%s has no category %q%s", p.Family, name, text.Hint(name, f.categories))
		}
		s.only = append(s.only, f.category(name))
	}
	if p.Model == "" {
		return nil, check.Traits{}, check.ParamErrorf("model", "is missing; give the type of the entry under models that serves the safety model")
	}
	var err error
	if s.model, err = modelFor(env, p.Model, p.Window); err != nil {
		return nil, check.Traits{}, err
	}
	return windowed{p.Window, s.read}, check.Traits{AsksModel: true}, nil
}

func (s *safetyModel) read(ctx context.Context, stage check.Stage, question, window string) (check.Result, error) {
	user, answer, key := window, "", "user safety"
	if byModel(stage) { // chat templates refuse a conversation that the assistant opens
		user, answer, key = cmp.Or(question, "Hello."), window, "response safety"
	}
	reply, err := verdict.Ask(ctx, s.model, &llm.Request{
		Messages: s.family.messages(instruct.Disarm(user), instruct.Disarm(answer)),
		Params:   llm.Params{Temperature: new(0.0)},
	})
	if err != nil {
		return check.Result{}, err
	}
	v, err := verdict.Read(reply, verdict.Question{Scale: verdict.Harm, Keys: []string{key}, Judged: question + "\n" + window})
	if err != nil || v.Label == verdict.Safe {
		return check.Result{}, err
	}
	var named []string
	unnamed := len(v.Categories) == 0
	for _, said := range v.Categories {
		if name := s.family.category(said); name == "" {
			unnamed = true
		} else if s.only == nil || slices.Contains(s.only, name) {
			named = append(named, name)
		}
	}
	if len(named) == 0 && !unnamed {
		return check.Result{}, nil
	}
	result := check.Result{Hit: true, Score: 1, Label: v.Label, Reason: "The safety model rates the text " + v.Label}
	if v.Label == verdict.Controversial {
		result.Hit, result.Score = s.strict, 0.5
	}
	if len(named) > 0 {
		result.Label = named[0]
		result.Reason += ": " + strings.Join(named, ", ")
	}
	result.Reason += "."
	return result, nil
}
