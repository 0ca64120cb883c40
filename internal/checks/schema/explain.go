package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

const mostListed = 8

// explain says where a value is wrong and what belongs there. The library's own messages quote
// the value, which a reason must not.
func explain(invalid *jsonschema.ValidationError, name string) string {
	return list(faults(invalid, name), "; ")
}

// faults returns them sorted, since the validator finds them in no fixed order.
func faults(e *jsonschema.ValidationError, name string) []string {
	var found []string
	switch e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			found = append(found, faults(cause, name)...)
		}
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range e.Causes {
			found = append(found, fmt.Sprintf("%.200s", list(faults(cause, name), " and ")))
		}
		if found = slices.Compact(found); len(found) > 1 {
			found = []string{"either " + list(found, ", or ")}
		}
	}
	if len(found) == 0 {
		for _, key := range e.InstanceLocation {
			name += "/" + showName(key)
		}
		return []string{name + " " + demand(e.ErrorKind)}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func demand(fault jsonschema.ErrorKind) string {
	switch k := fault.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Required:
		return "must have " + showNames(k.Missing)
	case *kind.DependentRequired:
		return fmt.Sprintf("must have %s along with %s", showNames(k.Missing), showName(k.Prop))
	case *kind.AdditionalProperties:
		return "must not have " + showNames(k.Properties)
	case *kind.Enum:
		return "must be one of " + showValues(k.Want)
	case *kind.Const:
		return "must be " + showValues([]any{k.Want})
	case *kind.Minimum:
		return "must be at least " + showNumber(k.Want)
	case *kind.Maximum:
		return "must be at most " + showNumber(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be above " + showNumber(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be below " + showNumber(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + showNumber(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items", k.Want)
	case *kind.Pattern:
		return fmt.Sprintf("must match the pattern %.200s", k.Want)
	case *kind.Format:
		return "must be a valid " + k.Want
	case *kind.UniqueItems:
		return "must not repeat an item"
	case *kind.OneOf:
		return "must fit only one of the schema's alternatives"
	case *kind.FalseSchema, *kind.Not:
		return "is not allowed"
	case *kind.PropertyNames:
		return "has a key that is not allowed"
	}
	if path := fault.KeywordPath(); len(path) > 0 {
		return "must satisfy the schema's " + path[0]
	}
	return "must satisfy the schema"
}

// identifier matches what looks like a programmer's name or an index, and not like an address,
// an account number or a credential. Keys and a schema's constants can be any of those.
var identifier = regexp.MustCompile(`^(?:[A-Za-z_$][A-Za-z_.-]{0,47}\d{0,2}|\d{1,4})$`)

// phrase matches a schema's constants that are a few words or a small number, such as "in progress",
// "us-east-1" and "-0.5". A model that is asked again needs to be told them.
var phrase = regexp.MustCompile(`^-?(?:(?:\pL{1,20}|\pL{0,12}\d{1,4}\pL{0,8})[ _./+-]{1,2})?(?:\pL{1,20}[ _./+-]{1,2}){0,4}(?:\pL{1,20}|\pL{0,12}\d{1,2}\pL{0,8})$`)

func showName(name string) string {
	if identifier.MatchString(name) {
		return name
	}
	return "(not shown)"
}

func showNames(names []string) string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = showName(name)
	}
	slices.Sort(shown)
	return list(shown, ", ")
}

func showValues(values []any) string {
	shown := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case nil:
			shown[i] = "null"
		case string, bool, json.Number:
			if shown[i] = fmt.Sprint(value); !phrase.MatchString(shown[i]) {
				shown[i] = showName(shown[i])
			}
		default:
			shown[i] = showName("")
		}
	}
	return list(slices.Compact(shown), ", ")
}

func showNumber(n *big.Rat) string {
	f, _ := n.Float64()
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func list(items []string, separator string) string {
	if len(items) > mostListed {
		return fmt.Sprintf("%s (and %d more)", strings.Join(items[:mostListed], separator), len(items)-mostListed)
	}
	return strings.Join(items, separator)
}
