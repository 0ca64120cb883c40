// Package topic is the check that keeps a conversation to some topics, or away from them, given a
// few examples of each.
package topic

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/sentence"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Finds a text's topic from a few examples of each, and hits on those that you rule out.

| Given | What hits |
|---|---|
| deny | Those topics. |
| allow | Every other topic, and text that fits none. |
| neither | Text that fits no topic. |

The label is the topic, and is empty when none fits. The score passes 0.5 with a hit. Three examples
of a topic will do, and ten varied ones do better. To stop a false alarm, add texts like it under a
topic that is not ruled out. Where text that fits no topic hits, so do "hello" and "yes, please",
unless you give them a topic.

A text is judged whole, and each of its sentences is also searched for topics that are ruled out. The
more sentences there are, the closer one must be, so that false alarms do not add up. Invisible
characters and wide or look-alike letters make no difference. A streamed answer is held back whole.`

type params struct {
	Examples  json.RawMessage `json:"examples,omitempty" required:"true" jsonschema:"A table with the columns text and label, relative to the config, or a mapping from each topic to a list of texts."`
	Allow     []string        `json:"allow,omitempty" jsonschema:"The only topics that pass."`
	Deny      []string        `json:"deny,omitempty" jsonschema:"Topics that hit."`
	Threshold float64         `json:"threshold,omitempty" min:"0" max:"1" jsonschema:"How close a text must be to fit a topic, where 0 is unrelated text and 1 is the centre of the examples. By default each topic gets its own, from 0.19 for a broad one to 0.38 for a narrow one."`
	models.Source
}

// Spec describes the check.
func Spec(library *models.Library) check.Spec {
	defaults := params{Source: models.Source{Model: "sentence-transformers/all-MiniLM-L6-v2"}}
	spec := check.Define("topic", doc, defaults, func(ctx context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
		return build(ctx, library, env, p)
	})
	spec.Params = withFormsOfExamples(spec.Params)
	return spec
}

// withFormsOfExamples says in the schema what no Go type can: that examples has two forms.
func withFormsOfExamples(encoded json.RawMessage) json.RawMessage {
	var schema jsonschema.Schema
	err := json.Unmarshal(encoded, &schema)
	if err == nil {
		texts := &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}
		schema.Properties["examples"] = &jsonschema.Schema{
			Description: schema.Properties["examples"].Description,
			AnyOf:       []*jsonschema.Schema{{Type: "string"}, {Type: "object", AdditionalProperties: texts}},
		}
		schema.PropertyOrder = []string{"examples", "allow", "deny", "threshold", "model"} // lost in decoding
		encoded, err = json.Marshal(&schema)
	}
	if err != nil {
		panic(fmt.Sprintf("check topic: %v", err))
	}
	return encoded
}

type checker struct {
	embedder models.Embedder
	space    *space
	names    []string
	// ruledOut marks topics that hit, and closed says that text with no topic does.
	ruledOut []bool
	closed   bool
}

func build(ctx context.Context, library *models.Library, env check.Env, p params) (check.Check, check.Traits, error) {
	traits := check.Traits{Pure: true}
	all, err := readExamples(env, p.Examples)
	if err != nil {
		return nil, traits, &check.ParamError{Key: "examples", Err: err}
	}
	c := &checker{names: all.names(), closed: p.Allow != nil || p.Deny == nil}
	if c.ruledOut, err = p.ruledOut(c.names); err != nil {
		return nil, traits, err
	}
	if c.closed {
		traits.Scope = check.Content // a refusal is on no topic
	}
	if c.embedder, err = library.Embedder(ctx, env.Dir, p.Source); err != nil {
		return nil, traits, err
	}
	if c.space, err = learn(ctx, c.embedder, all, p.Threshold); err != nil {
		return nil, traits, fmt.Errorf("learning the topics: %w", err)
	}
	return c, traits, nil
}

func (p params) ruledOut(names []string) ([]bool, error) {
	for _, list := range []struct {
		key    string
		topics []string
	}{{"allow", p.Allow}, {"deny", p.Deny}} {
		if list.topics != nil && len(list.topics) == 0 {
			return nil, check.ParamErrorf(list.key, "the list is empty; name a topic, or leave it out")
		}
		for _, name := range list.topics {
			if !slices.Contains(names, name) {
				return nil, check.ParamErrorf(list.key, "the examples have no topic %q%s", name, text.Hint(name, names))
			}
		}
	}
	out := make([]bool, len(names))
	for i, name := range names {
		allowed, denied := slices.Contains(p.Allow, name), slices.Contains(p.Deny, name)
		if allowed && denied {
			return nil, check.ParamErrorf("deny", "%q is allowed too; remove it from one list", name)
		}
		out[i] = denied || p.Allow != nil && !allowed
	}
	return out, nil
}

// sentences joins fragments such as "Hi." to what follows, and breaks up text that has no stops.
var sentences = sentence.Splitter{Least: 8, Most: 160}

// cautionFor is how much closer than a whole text one of so many sentences must be.
func cautionFor(count int) float64 { return min(0.03*math.Log(float64(count)), 0.15) }

func (c *checker) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	if err := models.Fits(in.Part.Text); err != nil {
		return check.Result{}, err
	}
	whole := plain(in.Part.Text)
	if whole == "" {
		return check.Result{}, nil
	}
	var pieces []text.Range
	if slices.Contains(c.ruledOut, true) {
		if pieces = sentences.Split(in.Part.Text); len(pieces) == 1 {
			pieces = nil
		}
	}
	embeddings, err := c.embedder.Embed(ctx, append(sentence.Folded(in.Part.Text, pieces), whole)...)
	if err != nil {
		return check.Result{}, err
	}
	placed, err := c.space.place(embeddings[len(pieces)], 0)
	if err != nil {
		return check.Result{}, err
	}
	result := c.judge(placed, c.closed)
	wholeHits := result.Hit
	for i, piece := range pieces {
		if placed, err = c.space.place(embeddings[i], cautionFor(len(pieces))); err != nil {
			return check.Result{}, err
		}
		part := c.judge(placed, false)
		if part.Hit && (!result.Hit || result.Label == "" || part.Score > result.Score) {
			result.Hit, result.Label, result.Reason = true, part.Label, part.Reason
		}
		if result.Score = max(result.Score, part.Score); part.Hit && !wholeHits {
			result.Spans = append(result.Spans, check.Span{Start: piece.Start, End: piece.End, Label: part.Label})
		}
	}
	return result, nil
}

// judge gives the verdict on one text or sentence. closed says that it must fit some topic.
func (c *checker) judge(p placing, closed bool) (result check.Result) {
	if p.topic == none && closed {
		return check.Result{Hit: true, Score: 1 - slices.Max(p.fits), Reason: "The text is on none of the allowed topics."}
	}
	own := 0.5
	if p.topic != none {
		own, result.Label = p.fits[p.topic], c.names[p.topic]
		if c.ruledOut[p.topic] {
			result.Hit, result.Score = true, own
			result.Reason = fmt.Sprintf("The text is about %s, which is not allowed.", result.Label)
			return result
		}
	}
	// A pass scores by how near it came to fitting nothing, or to a rival that is ruled out.
	if closed {
		result.Score = 1 - own
	}
	for i, fit := range p.fits {
		if c.ruledOut[i] {
			result.Score = max(result.Score, min(fit/own, 1)/2)
		}
	}
	return result
}
