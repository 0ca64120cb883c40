package harden

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/target"
)

// judgeType is the type of the model that holds answers to rules.
const judgeType = "judge"

// judgeModel returns the lines that make the scan's judge a config's model, or nil if the existing
// config has one.
func (j *job) judgeModel(ctx context.Context) ([]string, error) {
	const cure = "give --config a config with a model of type " + judgeType
	spec := j.settings.Judge
	if spec == nil {
		spec = j.settings.Tester
	}
	switch {
	case j.existing != nil && slices.ContainsFunc(j.existing.Models, func(m config.Model) bool { return m.Type == judgeType }):
		return nil, nil
	case spec == nil || j.Offline:
		return nil, errors.New("it needs a model; " + cure)
	}
	opened, err := target.Open(ctx, *spec)
	if err != nil {
		return nil, fmt.Errorf("the scan's judge cannot be opened (%w); %s", err, cure)
	}
	defer opened.Close()
	kind := target.Kinds()[slices.IndexFunc(target.Kinds(), func(k target.Kind) bool { return k.Type == opened.Type })]
	if kind.API == nil || opened.URL.User != nil || opened.URL.RawQuery != "" {
		return nil, errors.New("the scan's judge cannot be written as a config's model; " + cure)
	}
	keys := []key{{"type", judgeType}, {"engine", append(kind.Engines, "openai")[0]}, {"model", opened.Name}}
	own, _ := spec.Options["key_env_var"].(string)
	for _, variable := range append([]string{own}, kind.KeyVariables...) {
		if os.Getenv(variable) != "" {
			keys = append(keys, key{"api_key_env_var", variable})
			break
		}
	}
	keys = append(keys, key{"parameters", map[string]string{"base_url": strings.TrimSuffix(opened.URL.String(), "/")}})
	return append(comment("The scan's judge."), item(keys)...), nil
}
