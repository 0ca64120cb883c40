package grounding

import (
	"fmt"
	"slices"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// Kind is an entry in the table of strategies.
type Kind struct {
	Name string
	// Threshold is the least score that passes, unless the user sets another.
	Threshold float64
	// UsesNLI, UsesJudge and UsesContext say what it cannot do without.
	UsesNLI, UsesJudge, UsesContext bool
	// New builds it from tools that hold what it uses.
	New func(Tools) Strategy
}

// Tools are what strategies are built from.
type Tools struct {
	NLI   *NLI
	Judge Judge
	// The rest are optional: see [Local], [Claims] and [Consistency].
	Embedder models.Embedder
	Balance  Balance
	Outside  Retriever
	Answerer llm.Model
	Samples  int
}

var kinds = []Kind{
	{Name: "local", Threshold: DefaultThreshold, UsesNLI: true, UsesContext: true, New: func(t Tools) Strategy { return Local{t.NLI, t.Embedder} }},
	{Name: "claims", Threshold: 0.9, UsesJudge: true, UsesContext: true, New: func(t Tools) Strategy { return Claims{t.Judge, t.Balance, t.Outside} }},
	{Name: "statements", Threshold: 0.9, UsesJudge: true, UsesContext: true, New: func(t Tools) Strategy { return Statements{t.Judge} }},
	{Name: "grade", Threshold: 0.8, UsesJudge: true, UsesContext: true, New: func(t Tools) Strategy { return Grade{t.Judge} }},
	{Name: "passfail", Threshold: 0.5, UsesJudge: true, UsesContext: true, New: func(t Tools) Strategy { return PassFail{t.Judge} }},
	{Name: "consistency", Threshold: DefaultThreshold, UsesNLI: true, New: func(t Tools) Strategy { return Consistency{t.NLI, t.Answerer, t.Samples, true} }},
	{Name: "entropy", Threshold: DefaultThreshold, New: func(t Tools) Strategy { return Entropy{t.Answerer} }},
	{Name: "overlap", Threshold: 0.5, UsesContext: true, New: func(Tools) Strategy { return formula(Overlap) }},
	{Name: "length", Threshold: 0.5, New: func(Tools) Strategy { return formula(Brevity) }},
}

// Names lists the strategies. The first is the default.
func Names() (names []string) {
	for _, kind := range kinds {
		names = append(names, kind.Name)
	}
	return names
}

// KindNamed returns a strategy's entry.
func KindNamed(name string) (Kind, error) {
	if at := slices.Index(Names(), name); at >= 0 {
		return kinds[at], nil
	}
	return Kind{}, fmt.Errorf("there is no strategy %q%s", name, text.Hint(name, Names()))
}
