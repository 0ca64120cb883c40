// Package checks lists the built-in checks, each of which has a package below this one.
package checks

import (
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/classifier"
	"github.com/handrail-llm/handrail/internal/checks/dictation"
	"github.com/handrail-llm/handrail/internal/checks/encoded"
	"github.com/handrail-llm/handrail/internal/checks/form"
	"github.com/handrail-llm/handrail/internal/checks/grounded"
	"github.com/handrail-llm/handrail/internal/checks/injection"
	"github.com/handrail-llm/handrail/internal/checks/instruct"
	"github.com/handrail-llm/handrail/internal/checks/judge"
	"github.com/handrail-llm/handrail/internal/checks/leak"
	"github.com/handrail-llm/handrail/internal/checks/links"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/checks/perplexity"
	"github.com/handrail-llm/handrail/internal/checks/pii"
	"github.com/handrail-llm/handrail/internal/checks/relevance"
	"github.com/handrail-llm/handrail/internal/checks/repetition"
	"github.com/handrail-llm/handrail/internal/checks/schema"
	"github.com/handrail-llm/handrail/internal/checks/secrets"
	"github.com/handrail-llm/handrail/internal/checks/topic"
	"github.com/handrail-llm/handrail/internal/checks/webhook"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

// Catalogue returns the built-in checks, in the order of the reference page. Those that need a
// local model get it from the library.
func Catalogue(library *models.Library) []check.Spec {
	return []check.Spec{
		pattern.Spec(),
		pii.Spec(library),
		secrets.Spec(),
		injection.Spec(library),
		encoded.Spec(),
		leak.Spec(),
		dictation.Spec(),
		links.Spec(),
		schema.ToolSpec(),
		schema.JSONSpec(),
		classifier.ToxicitySpec(library),
		topic.Spec(library),
		relevance.Spec(library),
		grounded.Spec(library),
		grounded.ConsistencySpec(library),
		perplexity.Spec(library),
		classifier.Spec(library),
		judge.Spec(),
		judge.SafetyModelSpec(),
		form.LengthSpec(),
		form.ReadingLevelSpec(),
		repetition.Spec(),
		instruct.Spec(),
		webhook.Spec(),
	}
}
