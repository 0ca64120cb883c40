package config

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/handrail-llm/handrail/check"
)

type schema = jsonschema.Schema

// railRef stands for a rail, whose keys depend on the catalogue of checks.
const railRef = "#/$defs/rail"

// A key declares one key of a mapping, once: validation, hints and the editors' schema come from
// its form, and set is given only a value that has that form.
type key[T any] struct {
	name string
	form *schema
	doc  string
	set  func(into *T, value *node)
}

// keys declares a mapping that is read into a T.
type keys[T any] []key[T]

func (ks keys[T]) form(required ...string) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}, Required: required}
	for _, k := range ks {
		property := *k.form
		property.Description = k.doc
		s.Properties[k.name] = &property
	}
	return s
}

// apply sets into from a conformed mapping, in the order of declaration, and returns the fields
// that are not declared.
func (ks keys[T]) apply(into *T, n *node) map[string]any {
	rest := n.fields()
	for _, k := range ks {
		if value := n.get(k.name); value != nil {
			k.set(into, value)
			delete(rest, k.name)
		}
	}
	return rest
}

var (
	aString   = &schema{Type: "string"}
	aBoolean  = &schema{Type: "boolean"}
	aDuration = &schema{Type: "string", Format: formatDuration}
	aSize     = &schema{Type: "string", Format: formatSize}
)

func listOf(item *schema) *schema { return &schema{Type: "array", Items: item} }

func mapOf(value *schema) *schema { return &schema{Type: "object", AdditionalProperties: value} }

func either(options ...*schema) *schema { return &schema{AnyOf: options} }

func between(low, high float64) *schema {
	return &schema{Type: "integer", Minimum: &low, Maximum: &high}
}

func oneOf[S ~string](values ...S) *schema {
	s := &schema{Type: "string"}
	for _, value := range values {
		s.Enum = append(s.Enum, string(value))
	}
	return s
}

// strict makes an unknown key of s an error, where it would have been a warning.
func strict(s *schema) *schema {
	s.AdditionalProperties = &schema{Not: &schema{}}
	return s
}

// open lets s have keys of any other name.
func open(s *schema) *schema {
	s.AdditionalProperties = &schema{}
	return s
}

// Schema returns the JSON Schema of a config file whose rails use the given checks, for editors.
// A check whose own schema cannot be read, which [Load] reports, is given no parameters.
func Schema(specs []check.Spec) []byte {
	names := &schema{Description: "A check, with its default parameters and action."}
	full := railKeys.form("check")
	for _, spec := range specs {
		names.Enum = append(names.Enum, spec.Name)
		params, _ := paramsForm(spec)
		named := &schema{Properties: map[string]*schema{"check": {Const: new(any(spec.Name))}}, Required: []string{"check"}}
		own := lenient(railForm(params))
		own.Description = spec.Doc
		for _, k := range railKeys {
			own.Properties[k.name] = &schema{} // described once, for every check
		}
		full.AllOf = append(full.AllOf, &schema{If: named, Then: own})
	}
	full.Properties["check"].Enum = names.Enum

	flow := &schema{Type: "string", Description: "A Colang flow, or one of NeMo Guardrails' built-in rails.", Pattern: " "}
	root := lenient(configKeys.form())
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "Handrail config"
	root.Defs = map[string]*schema{"rail": either(names, lenient(full), flow, lenient(strict(flowKeys.form("flow"))))}
	encoded, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(fmt.Sprintf("config schema: %v", err))
	}
	return append(encoded, '\n')
}

// lenient returns a copy of s that allows the short forms that [loader.conform] reads.
func lenient(s *schema) *schema {
	if s == nil {
		return nil
	}
	out := *s
	out.Items, out.AdditionalProperties, out.AnyOf = lenient(s.Items), lenient(s.AdditionalProperties), nil
	for _, option := range s.AnyOf {
		out.AnyOf = append(out.AnyOf, lenient(option))
	}
	out.Properties = maps.Clone(s.Properties)
	for name, property := range s.Properties {
		out.Properties[name] = lenient(property)
	}
	switch want := typeFor(s, &node{}); {
	case s.Format == formatDuration, s.Format == formatSize:
		out.Type, out.Types, out.Format = "", []string{"string", "number"}, ""
	case want == "string" && s.Enum == nil:
		out.Type, out.Types = "", []string{"string", "number", "boolean"}
	case want == "array" && s.Items != nil:
		out.Type, out.Types, out.Description, out.Default = "", []string{"array", "null"}, "", nil
		return &schema{Description: s.Description, Default: s.Default, AnyOf: []*schema{&out, lenient(s.Items)}}
	}
	return &out
}
