// Package score is the job of "handrail score": it reads a table of answers, scores each with a
// strategy of package grounding, and reports the claims that lack support.
package score

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/verdict"
)

// Kind is the kind of run.
const Kind = "score"

// Columns are those of a table of answers. The aliases are the names that RAGAS, DeepEval and the
// published sets use.
func Columns(needsContext bool) []dataset.Column {
	return []dataset.Column{
		{Name: "answer", Aliases: []string{"response", "actual_output", "summary", "output"}},
		{Name: "context", Optional: !needsContext, Aliases: []string{
			"contexts", "retrieved_contexts", "retrieval_context", "passages", "passage", "knowledge", "article", "documents", "document", "source",
		}},
		{Name: "question", Optional: true, Aliases: []string{"user_input", "query", "input"}},
		{Name: "samples", Optional: true},
		{Name: "logprobs", Optional: true},
	}
}

// Item is a row of the table.
type Item struct {
	ID    json.RawMessage `json:"id"`
	Input grounding.Input `json:"input"`
	// Fault says why the row cannot be scored.
	Fault string `json:"fault,omitempty"`
}

// Items turns rows that have the [Columns] into items.
func Items(rows iter.Seq2[dataset.Row, error]) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for row, err := range rows {
			item := Item{ID: row.ID}
			if err == nil {
				var fault error
				if item.Input, fault = ReadInput(row, "answer"); fault != nil {
					item.Fault = fault.Error()
				}
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// ReadInput reads a row that has the [Columns], the first of which is named answer.
func ReadInput(row dataset.Row, answer string) (in grounding.Input, err error) {
	var errs [4]error
	in.Answer, errs[0] = row.Text(answer)
	in.Question, errs[1] = row.Text("question")
	in.Context, errs[2] = row.List("context")
	in.Samples, errs[3] = row.List("samples")
	if err := cmp.Or(errs[:]...); err != nil {
		return grounding.Input{}, err
	}
	if logProbs := row.Raw("logprobs"); row.Has("logprobs") {
		if inField, err := row.Text("logprobs"); err == nil {
			logProbs = []byte(inField)
		}
		if in.LogProbs, err = grounding.ReadLogProbs(logProbs); err != nil {
			return grounding.Input{}, row.Errorf("%w", err)
		}
	}
	return in, nil
}

// Status is how a row came out.
type Status string

// The statuses.
const (
	Supported   Status = "supported"
	Unsupported Status = "unsupported"
	NoClaims    Status = "no_claims"
	Unjudged    Status = "unjudged"
	Failed      Status = "error"
)

// Row is a line of the command's output.
type Row struct {
	ID json.RawMessage `json:"id"`
	// Score is nil if the row has no verdict.
	Score   *float64           `json:"score"`
	Status  Status             `json:"status"`
	Claims  []Claim            `json:"claims"`
	Reason  string             `json:"reason,omitempty"`
	Details map[string]float64 `json:"details,omitempty"`
	// FreshAnswer is the answer that was scored, if it is not the row's.
	FreshAnswer string `json:"fresh_answer,omitempty"`
	Error       string `json:"error,omitempty"`
}

// Claim has its place in the answer, in code points, if it has one.
type Claim struct {
	grounding.Claim
	Start *int `json:"start,omitempty"`
	End   *int `json:"end,omitempty"`
}

// Result is what the run stores of a row.
type Result struct {
	Row
	Question string         `json:"question,omitempty"`
	Answer   string         `json:"answer,omitempty"`
	Cost     grounding.Cost `json:"cost"`
}

// Scorer scores items.
type Scorer struct {
	Strategy  grounding.Strategy
	Threshold float64
	// Focus says that the answers are summaries, whose question picks the claims to check.
	Focus bool
}

// Do scores one item. A row with no verdict comes with an error, so that resuming tries it again.
func (s Scorer) Do(ctx context.Context, item Item) (Result, error) {
	result := Result{Row: Row{ID: item.ID, Status: Failed, Claims: []Claim{}}}
	if item.Fault != "" {
		return result, errors.New(item.Fault)
	}
	in := item.Input
	in.Focus = s.Focus
	scored, err := s.Strategy.Score(ctx, in)
	if result.Cost = scored.Cost; err != nil {
		if errors.Is(err, verdict.ErrUnreadable) {
			result.Status = Unjudged
		}
		return result, err
	}
	result.Score, result.Reason, result.Details, result.FreshAnswer = &scored.Score, scored.Reason, scored.Details, scored.Answer
	result.Question, result.Answer = in.Question, cmp.Or(scored.Answer, in.Answer)
	result.Claims = placed(result.Answer, scored.Claims)
	switch {
	case scored.NoClaims:
		result.Status = NoClaims
	case scored.Score >= s.Threshold:
		result.Status = Supported
	default:
		result.Status = Unsupported
	}
	return result, nil
}

func placed(answer string, claims []grounding.Claim) []Claim {
	all := make([]Claim, len(claims))
	at, points := 0, 0
	for i, claim := range claims {
		all[i].Claim = claim
		if span := claim.Span; span.End > span.Start {
			if span.Start < at { // a judge may list claims in any order
				at, points = 0, 0
			}
			at, points = span.Start, points+utf8.RuneCountInString(answer[at:span.Start])
			all[i].Start, all[i].End = new(points), new(points+utf8.RuneCountInString(answer[span.Start:span.End]))
		}
	}
	return all
}
