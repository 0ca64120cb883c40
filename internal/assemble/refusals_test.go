package assemble_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

func build(t *testing.T, source string) error {
	builder, _ := assemble.NewBuilder(models.Options{}, nil)
	cfg, err := config.Parse("test", "test.yml", []byte(source), builder.Specs)
	if err == nil {
		_, err = builder.Build(t.Context(), cfg)
	}
	return err
}

func TestARailThatCouldNeverRunIsRefused(t *testing.T) {
	for rails, refused := range map[string]bool{
		"input: [{check: injection, when: {tool: web}}]":              true,
		"input: [{check: injection, when: {kind: tool_result}}]":      true,
		"input: [{check: secrets, when: {kind: user, tool: web}}]":    true,
		"output: [{check: secrets, when: {kind: user}}]":              true,
		"output: [{check: links, action: redact, when: {tool: web}}]": true,
		"retrieval: [{check: secrets, when: {tool: web}}]":            true,
		"input: [{check: secrets, when: {tool: web}}]":                false,
		"output: [{check: links, when: {kind: helper}}]":              false,
		"tool_result: [{check: injection, when: {tool: web}}]":        false,
	} {
		err := build(t, "rails: {"+rails+"}")
		if refused && !strings.Contains(fmt.Sprint(err), "would never run") || !refused && err != nil {
			t.Errorf("%s gave %v", rails, err)
		}
	}
}

func TestAnAddressUnderAnUnknownParameterIsRefused(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	if err := build(t, "models: [{type: main, engine: openai, parameters: {endpoint: 'http://127.0.0.1:1/v1'}}]"); !strings.Contains(fmt.Sprint(err), "write base_url") {
		t.Errorf("got %v", err)
	}
}
