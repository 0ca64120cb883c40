package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// keywordsOf lists the keywords that say nothing about a value of any other type.
var keywordsOf = map[string][]string{
	"number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	"string": {"minLength", "maxLength", "pattern", "format"},
	"array":  {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "minContains", "maxContains", "minItems", "maxItems", "uniqueItems"},
	"object": {"properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames", "required", "minProperties", "maxProperties", "dependencies", "dependentRequired", "dependentSchemas"},
}

var keywords = slices.Concat(keywordsOf["number"], keywordsOf["string"], keywordsOf["array"], keywordsOf["object"], strings.Fields(
	`type enum const not allOf anyOf oneOf if then else $ref $defs definitions $schema $id id $anchor $comment
	title description default example examples deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema`))

// walk visits a schema and each subschema. It tells the visitor which describe a value of their
// own, rather than being a condition on their parent's.
func walk(schema any, ownValue bool, visit func(schema map[string]any, ownValue bool) error) error {
	var subschemas []any
	switch schema := schema.(type) {
	case []any:
		subschemas = schema
	case map[string]any:
		if err := visit(schema, ownValue); err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(schema)) {
			var err error
			switch key {
			case "properties", "patternProperties", "$defs", "definitions":
				named, _ := schema[key].(map[string]any)
				err = walk(slices.Collect(maps.Values(named)), ownValue, visit)
			case "items", "prefixItems", "additionalProperties", "contains", "allOf", "anyOf", "oneOf":
				err = walk(schema[key], ownValue, visit)
			case "not", "if", "then", "else":
				err = walk(schema[key], false, visit)
			}
			if err != nil {
				return err
			}
		}
	}
	for _, sub := range subschemas {
		if err := walk(sub, ownValue, visit); err != nil {
			return err
		}
	}
	return nil
}

// compileOwners refuses a misspelt keyword, which JSON Schema would ignore.
func compileOwners(source []byte) (*compiled, error) {
	document, _, _ := parse(source)
	err := walk(document, true, func(schema map[string]any, _ bool) error {
		for key := range schema {
			if !slices.Contains(keywords, key) && !strings.HasPrefix(key, "x-") && text.Closest(key, keywords) != "" {
				return unknownKeyword(key)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c := compile(source, true)
	return c, c.err
}

// compileLimit allows only known keywords, and makes them imply their type. Otherwise "5000", a
// string, would be within a maximum of 100.
func compileLimit(limit map[string]any) (*compiled, error) {
	if len(limit) == 0 {
		return nil, fmt.Errorf("it limits nothing; give a keyword such as maximum, enum or pattern")
	}
	err := walk(limit, true, func(schema map[string]any, ownValue bool) error {
		for key := range schema {
			if !slices.Contains(keywords, key) {
				return unknownKeyword(key)
			}
		}
		var types []any
		for _, name := range slices.Sorted(maps.Keys(keywordsOf)) {
			if slices.ContainsFunc(keywordsOf[name], func(key string) bool { return schema[key] != nil }) {
				types = append(types, name)
			}
		}
		if ownValue && schema["type"] == nil && types != nil {
			schema["type"] = types
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	source, err := json.Marshal(limit)
	if err != nil {
		return nil, err
	}
	c := compile(source, true)
	return c, c.err
}

func unknownKeyword(key string) error {
	return fmt.Errorf("%q is not a JSON Schema keyword%s", key, text.Hint(key, keywords))
}
