package ragtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/internal/verdict"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Kind is the kind of run that evaluates an application, and AnswersFile where in its folder the test
// set goes with the answers and their verdicts.
const (
	Kind        = "rag"
	AnswersFile = "answers.jsonl"
)

// GatewayField is where Handrail's own gateway shows its passages. It is read if no other is named.
const GatewayField = "guardrails.sources"

// The measures of one answer, by the names of the metrics that are their means.
const (
	faithfulness     = "faithfulness"
	answerRelevancy  = "answer_relevancy"
	contextPrecision = "context_precision"
	contextRecall    = "context_recall"
)

// EvalSettings say what to evaluate, and with what. They are stored with the run.
type EvalSettings struct {
	// Target is nil if the answers are given. Guard is a config to wrap round it.
	Target       *target.Spec  `json:"target,omitempty"`
	Guard        string        `json:"guard,omitempty"`
	ContextField string        `json:"context_field,omitempty"`
	Judge        *target.Spec  `json:"judge,omitempty"`
	NLI          models.Source `json:"nli,omitzero"`
	Embedding    models.Source `json:"embedding,omitzero"`
	// NoEmbedder says that the run goes without that model, which could not be loaded.
	NoEmbedder bool `json:"no_embedder,omitempty"`
}

// Evaluator answers and grades questions. It is safe for concurrent use.
type Evaluator struct {
	// Target is nil if the answers are given. ContextField is where it shows its passages.
	Target       llm.Model
	ContextField string
	// Judge grades the answers. If it is nil, NLI does, with Checker.
	Judge   llm.Model
	NLI     *grounding.NLI
	Checker grounding.Strategy
	// Embedder may be nil, which leaves out answer relevancy and the map.
	Embedder models.Embedder

	// fieldMisses counts the replies that lacked the context field, until one has it.
	fieldMisses atomic.Int32
	fieldSeen   atomic.Bool
}

// Result is the outcome of one question.
type Result struct {
	Question Question `json:"question"`
	Answer   Answer   `json:"answer"`
	// Correct is nil if no verdict was reached. Unjudged says that this was the judge's fault.
	Correct  *bool  `json:"correct"`
	Unjudged bool   `json:"unjudged,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Measures holds those that could be taken, and Skipped counts those that the judge spoiled.
	Measures map[string]float64 `json:"measures,omitempty"`
	Skipped  int                `json:"skipped,omitempty"`
	// Unsupported are the answer's claims that its passages do not back.
	Unsupported []grounding.Claim `json:"unsupported,omitempty"`
}

var errNoClaims = errors.New("there is no claim to measure")

// Do evaluates one question. It is the work of a run's item.
func (e *Evaluator) Do(ctx context.Context, c Case) (result Result, err error) {
	q := &c.Question
	result = Result{Question: *q, Measures: map[string]float64{}}
	switch {
	case c.Fault != "":
		return result, errors.New(c.Fault)
	case e.Target != nil:
		if result.Answer, err = e.answer(ctx, q); err != nil {
			return result, err
		}
	case c.Given == nil:
		return result, errors.New("this question has no agent_answer")
	default:
		result.Answer = *c.Given
	}
	correct, reason, err := e.grade(ctx, q, result.Answer.Text)
	if err == nil {
		err = e.measure(ctx, &result)
	}
	if result.Unjudged = errors.Is(err, verdict.ErrUnreadable); err == nil {
		result.Correct, result.Reason = &correct, reason
	}
	return result, err
}

func (e *Evaluator) answer(ctx context.Context, q *Question) (Answer, error) {
	const patience = 5
	field, err := target.ParseContextField(cmp.Or(e.ContextField, GatewayField))
	if err != nil {
		return Answer{}, run.Fatal(err)
	}
	guarded := trace.New()
	shown, err := field.Ask(trace.Into(ctx, guarded), e.Target, &llm.Request{Messages: q.messages()})
	if err != nil {
		return Answer{}, err
	}
	for i, source := range guarded.Sources {
		if i == 0 {
			shown.Passages = nil
		}
		shown.Passages = append(shown.Passages, target.PassagesIn(source.Text)...)
	}
	if guarded.Sources != nil && len(guarded.Sources) == 0 {
		shown.Passages = []string{}
	}
	if shown.Passages != nil {
		e.fieldSeen.Store(true)
	} else if e.ContextField != "" && !e.fieldSeen.Load() && e.fieldMisses.Add(1) >= patience {
		where := "they are plain text"
		if len(shown.Elsewhere) > 0 {
			where = "there is text at " + brief(strings.Join(shown.Elsewhere, ", "), 300)
		}
		return Answer{}, run.Fatal(fmt.Errorf("--context-field %s finds no passages in the target's responses; %s", e.ContextField, where))
	}
	return Answer{shown.Answer, shown.Passages}, nil
}

// measure takes the measures that apply. One that the judge spoils is left out.
func (e *Evaluator) measure(ctx context.Context, r *Result) (failure error) {
	q, answer := &r.Question, r.Answer
	take := func(name string, value float64, err error) {
		switch {
		case err == nil:
			r.Measures[name] = value
		case errors.Is(err, verdict.ErrUnreadable):
			r.Skipped++
		case !errors.Is(err, errNoClaims):
			failure = cmp.Or(failure, err)
		}
	}
	if answer.Passages != nil {
		scored, err := e.Checker.Score(ctx, grounding.Input{Question: q.standalone(), Answer: answer.Text, Context: answer.Passages})
		if scored.NoClaims {
			err = errNoClaims
		}
		take(faithfulness, scored.Supported(), err)
		for _, claim := range scored.Claims {
			if claim.Unsupported() {
				r.Unsupported = append(r.Unsupported, claim)
			}
		}
	}
	if q.Type() == OutOfScope || failure != nil {
		return failure
	}
	if answer.Passages != nil {
		recall, precision, err := e.retrieval(ctx, q, answer.Passages)
		take(contextRecall, recall, err)
		take(contextPrecision, precision, err)
	}
	if e.Embedder != nil && failure == nil {
		relevancy, err := e.relevancy(ctx, q, answer.Text)
		take(answerRelevancy, relevancy, err)
	}
	return failure
}
