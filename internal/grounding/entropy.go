package grounding

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// Entropy scores how sure a model was of each sentence, from its tokens' log-probabilities.
type Entropy struct {
	// Model answers the question afresh for an input that brings no log-probabilities, since
	// providers do not give those of a text that is already written.
	Model llm.Model
}

// Score implements [Strategy].
func (e Entropy) Score(ctx context.Context, in Input) (result Result, err error) {
	if err := in.fits(); err != nil {
		return result, err
	}
	tokens := in.LogProbs
	if len(tokens) == 0 {
		if tokens, err = e.answerAfresh(ctx, in, &result); err != nil {
			return result, err
		}
		in.Answer = result.Answer
	}
	claims := assertions(lexicon{}, "", in.Answer)
	if len(claims) == 0 {
		result.Score, result.NoClaims = 1, true
		return result, nil
	}

	var spelt strings.Builder
	starts, entropy, surprise := make([]int, len(tokens)), 0.0, 0.0
	for i, token := range tokens {
		starts[i] = spelt.Len()
		spelt.WriteString(token.Text)
		entropy, surprise = entropy+token.entropy()/float64(len(tokens)), surprise-token.LogProb/float64(len(tokens))
	}
	// Tokens that do not spell the answer cannot be shared out, and each claim gets their mean.
	offset, at := strings.Index(spelt.String(), in.Answer), 0
	for _, made := range claims {
		sum, n := 0.0, 0
		for ; offset >= 0 && at < len(tokens) && starts[at] < offset+made.span.End; at++ {
			if starts[at]+len(tokens[at].Text) > offset+made.span.Start {
				sum, n = sum+tokens[at].entropy(), n+1
			}
		}
		if n == 0 {
			sum, n = entropy, 1
		}
		claim := Claim{Text: in.Answer[made.span.Start:made.span.End], Span: made.span, Support: math.Exp(-sum / float64(n)), Label: Confident}
		if claim.Support < DefaultThreshold {
			claim.Label = Uncertain
		}
		result.Claims = append(result.Claims, claim)
	}
	result.Score, result.Details = overall(result.Claims), map[string]float64{"entropy": entropy, "surprise": surprise}
	return result, nil
}

// entropy is that of the choice at the token's place, in nats, with the tokens that are not listed
// counted as one. With no list it is the token's own surprise, whose expected value is the entropy.
func (t Token) entropy() float64 {
	if len(t.Top) < 2 {
		return -t.LogProb
	}
	sum, rest := 0.0, 1.0
	for _, other := range t.Top {
		sum, rest = sum-math.Exp(other.LogProb)*other.LogProb, rest-math.Exp(other.LogProb)
	}
	if rest > 0 {
		sum -= rest * math.Log(rest)
	}
	return sum
}

func (e Entropy) answerAfresh(ctx context.Context, in Input, result *Result) (tokens []Token, err error) {
	req, err := in.request(e.Model, "logprobs")
	if err != nil {
		return nil, err
	}
	req.Params = llm.Params{Temperature: new(0.0), Extra: map[string]any{"logprobs": true, "top_logprobs": 5}}
	var reply llm.Collector
	for chunk, err := range metered(e.Model, &result.Cost).Generate(ctx, req) {
		if err != nil {
			return nil, err
		}
		reply.Add(chunk)
		var body struct {
			Choices []struct{ LogProbs json.RawMessage }
		}
		if json.Unmarshal(chunk.Wire.JSON, &body) == nil && len(body.Choices) > 0 && body.Choices[0].LogProbs != nil {
			more, err := ReadLogProbs(body.Choices[0].LogProbs)
			if err != nil {
				return nil, unusable("%v", err)
			}
			tokens = append(tokens, more...)
		}
	}
	if result.Answer = reply.Reply().Text(); len(tokens) == 0 {
		return nil, unusable("its reply has no logprobs; use a model that gives them, or the consistency strategy")
	}
	return tokens, nil
}

// UnmarshalJSON reads a token as OpenAI writes one, or a bare number.
func (t *Token) UnmarshalJSON(data []byte) error {
	var written struct {
		Token   string
		LogProb *float64
		Top     []Token `json:"top_logprobs"`
	}
	if json.Unmarshal(data, &written.LogProb) != nil {
		written.LogProb = nil
		if err := json.Unmarshal(data, &written); err != nil {
			return err
		}
	}
	const rounding = 1e-3
	switch {
	case written.LogProb == nil:
		return errors.New(`a token has no "logprob"`)
	case *written.LogProb > rounding:
		return fmt.Errorf("%g is above 0, so it is not the logarithm of a probability", *written.LogProb)
	}
	*t = Token{written.Token, min(*written.LogProb, 0), written.Top}
	return nil
}

// ReadLogProbs reads the "logprobs" of a chat completion, its list of tokens, or a list of numbers.
func ReadLogProbs(data []byte) ([]Token, error) {
	var whole struct{ Content []Token }
	into := any(&whole.Content)
	if strings.HasPrefix(strings.TrimSpace(string(data)), "{") {
		into = &whole
	}
	if err := json.Unmarshal(data, into); err != nil {
		return nil, fmt.Errorf("logprobs must be a list of numbers, or as a chat completion has them: %w", err)
	}
	return whole.Content, nil
}
