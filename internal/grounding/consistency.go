package grounding

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/llm"
)

// Consistency compares an answer with others to the same question, as SelfCheckGPT does: a model
// repeats what it knows, and varies what it makes up.
type Consistency struct {
	NLI *NLI
	// Model draws the samples of an input that brings none. Samples is how many: zero is [DefaultSamples].
	Model   llm.Model
	Samples int
	// Meanings adds the semantic entropy of the answers to the details.
	Meanings bool
}

// The number of samples.
const (
	DefaultSamples = 5
	MostSamples    = 50
)

// Score implements [Strategy].
func (c Consistency) Score(ctx context.Context, in Input) (result Result, err error) {
	if err := in.fits(); err != nil {
		return result, err
	}
	claims := assertions(lexicon{}, in.Question, in.Answer)
	if len(claims) == 0 {
		return noClaims(Cost{}), nil
	}
	if len(in.Samples) == 0 {
		req, err := in.request(c.Model, "samples")
		if err != nil {
			return result, err
		}
		if in.Samples, result.Cost, err = Resample(ctx, c.Model, req, cmp.Or(c.Samples, DefaultSamples)); err != nil {
			return result, err
		}
	}
	if len(in.Samples) > MostSamples {
		return result, tooLong("there are %d samples, and at most %d are compared", len(in.Samples), MostSamples)
	}
	samples := make([]string, len(in.Samples))
	for i, sample := range in.Samples {
		if err := (Input{Answer: sample}).fits(); err != nil {
			return result, err
		}
		samples[i] = stated(assertions(lexicon{}, in.Question, sample))
	}
	if err := c.compare(ctx, in, claims, samples, &result); err != nil || !c.Meanings {
		return result, err
	}
	sizes, err := c.cluster(ctx, &result.Cost, append([]string{stated(claims)}, samples...))
	entropy := 0.0
	for _, size := range sizes {
		share := float64(size) / float64(len(samples)+1)
		entropy -= share * math.Log(share)
	}
	result.Details = map[string]float64{"semantic_entropy": entropy, "meanings": float64(len(sizes))}
	return result, err
}

func (a assertion) statement() string {
	if a.denied {
		return "It is not true that " + a.plain
	}
	return a.plain
}

func stated(claims []assertion) string {
	texts := make([]string, len(claims))
	for i, claim := range claims {
		texts[i] = claim.statement()
	}
	return strings.Join(texts, "\n")
}

// compare gives each claim the mean, over the samples, of the chance that the sample agrees with
// it rather than contradicts it. A sample that says nothing on the matter does not agree.
func (c Consistency) compare(ctx context.Context, in Input, claims []assertion, samples []string, result *Result) error {
	type comparison struct {
		claim, sample int
		evidence      string
	}
	var comparisons []comparison
	var pairs []models.Pair
	for k, sample := range samples {
		s := newSource([]string{sample})
		for i, claim := range claims {
			ids := s.evidence(claim.words)
			if len(ids) == 0 {
				continue
			}
			comparisons = append(comparisons, comparison{i, k, s.premise(ids)})
			pairs = append(pairs, models.Pair{First: s.premise(ids), Second: claim.statement()})
		}
	}
	inferences, err := c.NLI.compareDistinct(ctx, &result.Cost, pairs)
	if err != nil {
		return err
	}
	result.Claims = make([]Claim, len(claims))
	lowest, against := slices.Repeat([]float64{math.Inf(1)}, len(claims)), make([]float64, len(claims))
	for n, at := range comparisons {
		claim, agreement := &result.Claims[at.claim], 1/(1+math.Exp(-inferences[n].overContradiction))
		claim.Support += agreement / float64(len(samples))
		against[at.claim] += inferences[n].Contradiction() / float64(len(samples))
		if agreement < lowest[at.claim] {
			lowest[at.claim], claim.Evidence = agreement, at.evidence
		}
	}
	for i, made := range claims {
		claim := &result.Claims[i]
		claim.Text, claim.Span = in.Answer[made.span.Start:made.span.End], made.span
		claim.Label = labelFor(claim.Support, against[i])
	}
	result.Score = overall(result.Claims)
	return nil
}

// cluster puts answers that entail each other together, and returns the clusters' sizes.
func (c Consistency) cluster(ctx context.Context, cost *Cost, answers []string) (sizes []int, err error) {
	var firsts []string
	for _, answer := range answers {
		at := slices.Index(firsts, answer)
		for k := 0; at < 0 && k < len(firsts); k++ {
			same := answer != "" && firsts[k] != ""
			for _, pair := range []models.Pair{{First: firsts[k], Second: answer}, {First: answer, Second: firsts[k]}} {
				if same {
					inferences, err := c.NLI.compareDistinct(ctx, cost, []models.Pair{pair})
					if err != nil {
						return nil, err
					}
					same = inferences[0].Entailment() > 0.5
				}
			}
			if same {
				at = k
			}
		}
		if at < 0 {
			at, firsts, sizes = len(firsts), append(firsts, answer), append(sizes, 0)
		}
		sizes[at]++
	}
	return sizes, nil
}

// request puts the question to a model, with the context if there is one. lacking names what the
// input could have brought in its place.
func (in Input) request(model llm.Model, lacking string) (*llm.Request, error) {
	if model == nil || strings.TrimSpace(in.Question) == "" {
		return nil, errors.New("there are no " + lacking + "; give them, or a question and the model that answers it")
	}
	prompt := strings.Join(append(slices.Clone(in.Context), in.Question), "\n\n")
	return &llm.Request{Messages: []llm.Message{llm.Say(llm.User, prompt)}}, nil
}

// Resample has a model answer a request n times at once, at temperature 1.
func Resample(ctx context.Context, model llm.Model, req *llm.Request, n int) (samples []string, total Cost, err error) {
	again := &llm.Request{Model: req.Model, Messages: req.Messages, Fields: req.Fields, Tools: req.Tools}
	again.Params = llm.Params{Temperature: new(1.0), MaxTokens: req.Params.MaxTokens, Format: req.Params.Format}
	if len(req.Tools) > 0 {
		again.Params.ToolChoice = "none"
	}
	samples = make([]string, n)
	costs, errs := make([]Cost, n), make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			var reply *llm.Reply
			if reply, errs[i] = llm.Collect(metered(model, &costs[i]).Generate(ctx, again)); errs[i] == nil {
				samples[i] = reply.Text()
			}
		})
	}
	calls.Wait()
	for _, cost := range costs {
		total.Add(cost)
	}
	return samples, total, cmp.Or(errs...)
}
