package schema

import (
	"errors"
	"slices"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	baseSteps    = 100_000
	stepsPerByte = 20
	// maxHops is how many subschemas may apply to one value, each through the one before.
	maxHops = 64
)

// validate returns what is wrong with a value of size bytes, or "". The name is the value's in
// that text. An error means that the schema gave no verdict.
func (c *compiled) validate(value any, size int, name string) (fault string, err error) {
	if c.err != nil {
		return "", c.err
	}
	defer func() {
		cause := recover()
		if raised, _ := cause.(error); errors.Is(raised, errSlowPattern) {
			err = errSlowPattern
		} else if cause != nil {
			panic(cause)
		}
	}()
	m := meter{steps: baseSteps + stepsPerByte*size}
	if m.visit(c.root, value, 0); m.err != nil {
		return "", m.err
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](c.root.Validate(value)); ok {
		return explain(invalid, name), nil
	}
	return "", nil
}

// meter walks every branch that the validator could take, and counts the work. The validator
// cannot be stopped once it starts, and a small schema can give it an exponential amount.
type meter struct {
	steps       int
	backtracked time.Duration
	err         error
}

func (m *meter) visit(s *jsonschema.Schema, value any, hops int) {
	if s == nil || m.err != nil {
		return
	}
	switch m.steps -= 1 + breadth(s, value)/16; {
	case m.steps < 0:
		m.err = errors.New("applying it takes too much work; nest fewer anyOf, oneOf and allOf")
	case hops > maxHops:
		m.err = errors.New("its references go round in a circle, or form too long a chain")
	case s.DynamicRef != nil && s.DynamicRef.Anchor != "", s.RecursiveRef != nil && s.RecursiveRef.RecursiveAnchor:
		m.err = errors.New("dynamic references are not supported; use $ref")
	}
	if s.DynamicRef != nil {
		m.visit(s.DynamicRef.Ref, value, hops+1)
	}
	for _, group := range [][]*jsonschema.Schema{{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
		for _, sub := range group {
			m.visit(sub, value, hops+1)
		}
	}
	if m.err != nil {
		return
	}
	switch value := value.(type) {
	case string:
		if s.Pattern != nil {
			m.match(s.Pattern, value)
		}
	case []any:
		m.visitArray(s, value)
	case map[string]any:
		m.visitObject(s, value, hops)
	}
}

func (m *meter) visitArray(s *jsonschema.Schema, items []any) {
	tuple, _ := s.Items.([]*jsonschema.Schema)
	tuple = slices.Concat(tuple, s.PrefixItems)
	for i, item := range items {
		if i < len(tuple) {
			m.visit(tuple[i], item, 0)
		}
		for _, sub := range []*jsonschema.Schema{schemaIn(s.Items), schemaIn(s.AdditionalItems), s.Items2020, s.Contains, s.UnevaluatedItems} {
			m.visit(sub, item, 0)
		}
	}
}

func (m *meter) visitObject(s *jsonschema.Schema, members map[string]any, hops int) {
	for key, member := range members {
		if declared := s.Properties[key]; declared != nil {
			m.visit(declared, member, 0)
		} else {
			m.visit(schemaIn(s.AdditionalProperties), member, 0)
			m.visit(s.UnevaluatedProperties, member, 0)
		}
		for re, sub := range s.PatternProperties {
			if m.err != nil {
				return
			}
			m.match(re, key)
			m.visit(sub, member, 0)
		}
		if s.PropertyNames != nil {
			m.visit(s.PropertyNames, key, 0)
		}
		m.visit(s.DependentSchemas[key], members, hops+1)
		m.visit(schemaIn(s.Dependencies[key]), members, hops+1)
	}
}

// match charges for a pattern. One that backtracks can only be timed.
func (m *meter) match(re jsonschema.Regexp, s string) {
	p, ok := re.(*pattern)
	if !ok {
		return
	}
	if p.linear != nil {
		if m.steps -= len(s) * p.size / 1024; m.steps < 0 {
			m.err = errors.New("one of its patterns is too large for so long a text")
		}
		return
	}
	began := time.Now()
	p.MatchString(s)
	if m.backtracked += time.Since(began); m.backtracked > backtrackTime {
		m.err = errSlowPattern
	}
}

// breadth counts the comparisons that a schema makes itself, apart from its subschemas.
func breadth(s *jsonschema.Schema, value any) int {
	n := len(s.Required) + len(s.Dependencies) + len(s.DependentRequired) + len(s.DependentSchemas)
	if s.Enum != nil {
		n += len(s.Enum.Values)
	}
	switch value := value.(type) {
	case string:
		n += len(value) / 16
	case []any:
		n += len(value)
	case map[string]any:
		n += len(value)
	}
	if s.UniqueItems {
		n += 4 * countValues(value)
	}
	return n
}

func countValues(value any) int {
	n := 1
	switch value := value.(type) {
	case string:
		n += len(value) / 64
	case []any:
		for _, item := range value {
			n += countValues(item)
		}
	case map[string]any:
		for _, member := range value {
			n += countValues(member)
		}
	}
	return n
}

func schemaIn(keyword any) *jsonschema.Schema {
	s, _ := keyword.(*jsonschema.Schema)
	return s
}
