// Package grounding finds which claims in an answer its sources do not support.
//
// A [Strategy] scores one answer. [Local] needs no LLM: it searches the sources for each
// sentence's evidence, and weighs an NLI model's verdict with how the words match. [Claims],
// [Statements], [Grade] and [PassFail] ask a judge. [Consistency] and [Entropy] need no sources,
// and ask how sure the answering model is. A [Calibration] turns the scores of one strategy or of
// several into the chance that an answer is sound.
package grounding

import (
	"context"
	"net/http"

	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// Strategy scores answers. It is safe for concurrent use. An error that wraps
// verdict.ErrUnreadable means that a judge replied, but not usably.
type Strategy interface {
	Score(context.Context, Input) (Result, error)
}

// Input is an answer with what it should rest on.
type Input struct {
	// Question is optional, and is never evidence.
	Question string
	Answer   string
	// Focus says that the question picks which of a summary's claims to check.
	Focus bool
	// Context holds the passages. With none, no claim is supported.
	Context []string
	// Search has [Retrieving] add to the context, and not only supply one that is lacking.
	Search bool
	// Samples are other answers to the question, which spare [Consistency] from drawing its own.
	Samples []string
	// LogProbs are those of the answer's tokens, which spare [Entropy] from asking a model.
	LogProbs []Token
}

// Token is one token of an answer.
type Token struct {
	Text    string  `json:"token"`
	LogProb float64 `json:"logprob"`
	// Top lists the likeliest tokens at this place, if they are known.
	Top []Token `json:"top_logprobs,omitempty"`
}

// Label says how a claim stands to the sources.
type Label string

// The labels.
const (
	Entailed     Label = "entailed"
	Contradicted Label = "contradicted"
	Neutral      Label = "neutral" // the sources do not say
	Missing      Label = "missing" // the sources say it, and the answer leaves it out
	// [Entropy] reads no sources, and has labels of its own.
	Confident Label = "confident"
	Uncertain Label = "uncertain"
)

// Claim is one thing that an answer asserts.
type Claim struct {
	Text  string `json:"text"`
	Label Label  `json:"label"`
	// Evidence is the text of the sources that bears on the claim most, if any does.
	Evidence string `json:"evidence"`
	// Support runs from 0 to 1.
	Support float64 `json:"support"`
	// Passages are the indexes in the context that the evidence comes from.
	Passages []int `json:"passages,omitempty"`
	// Sources cite the documents of those passages, if they were retrieved.
	Sources []string `json:"sources,omitempty"`
	// Triple is the subject, predicate and object, from [Claims].
	Triple []string `json:"triple,omitempty"`
	// Confirmed says that an outside source supports a neutral claim.
	Confirmed bool `json:"confirmed,omitzero"`
	// Span is the sentence of the answer that makes the claim, in bytes. It is empty if none does.
	Span text.Range `json:"-"`
}

// Unsupported reports whether the answer makes the claim without the sources' backing.
func (c Claim) Unsupported() bool {
	return c.Label == Contradicted || c.Label == Neutral || c.Label == Uncertain
}

// Result is a strategy's verdict on an answer.
type Result struct {
	// Score runs from 0 to 1, which is fully supported.
	Score float64
	// NoClaims says that the answer asserts nothing, as a greeting or a refusal does. Its score is
	// 1, and belongs in no average.
	NoClaims bool
	Claims   []Claim
	// Reason is a judge's own explanation.
	Reason string
	// Answer is set if the claims are those of a fresh answer, in place of the one given.
	Answer string
	// Details are further figures, by name.
	Details map[string]float64
	// Cost is set with an error too.
	Cost Cost
}

// Supported is the share of the answer's claims that are supported, and 1 if it makes none.
func (r Result) Supported() float64 {
	made, unsupported := 0, 0
	for _, claim := range r.Claims {
		if claim.Label != Missing {
			made++
		}
		if claim.Unsupported() {
			unsupported++
		}
	}
	return float64(max(made, 1)-unsupported) / float64(max(made, 1))
}

// Cost is what scoring took.
type Cost struct {
	// Calls and Tokens are an LLM's. Pairs counts the readings by the NLI model.
	Calls  int `json:"calls"`
	Tokens int `json:"tokens"`
	Pairs  int `json:"nli_pairs"`
}

// Add takes in another cost.
func (c *Cost) Add(other Cost) {
	c.Calls, c.Tokens, c.Pairs = c.Calls+other.Calls, c.Tokens+other.Tokens, c.Pairs+other.Pairs
}

func noClaims(cost Cost) Result { return Result{Score: 1, NoClaims: true, Cost: cost} }

// The limits on one input.
const (
	MaxContextBytes = 32 << 20
	MaxAnswerBytes  = 256 << 10
)

func (in Input) fits() error {
	size := 0
	for _, passage := range in.Context {
		size += len(passage)
	}
	switch {
	case size > MaxContextBytes:
		return tooLong("the context has %d bytes, and at most %d are read; split it", size, MaxContextBytes)
	case len(in.Answer) > MaxAnswerBytes:
		return tooLong("the answer has %d bytes, and at most %d are read; split it", len(in.Answer), MaxAnswerBytes)
	case len(in.Question) > MaxAnswerBytes:
		return tooLong("the question has %d bytes, and at most %d are read; pass its documents as context", len(in.Question), MaxAnswerBytes)
	}
	return nil
}

func tooLong(format string, args ...any) error {
	return llm.Errorf(http.StatusBadRequest, "text_too_long", format, args...)
}
