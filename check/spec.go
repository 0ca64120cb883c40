package check

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/handrail-llm/handrail/llm"
)

// Spec is a check's entry in a catalogue. Validation, help, the config's schema and the
// reference page all come from it.
type Spec struct {
	// Name is what a rail's "check" key says. Doc's first sentence is the summary.
	Name, Doc string
	// Params is the JSON Schema of the rail's other keys.
	Params json.RawMessage
	// New builds the check from those keys.
	New func(context.Context, Env, json.RawMessage) (Check, Traits, error)
}

// Env is what a check can use of its config.
type Env struct {
	// Dir is the config's folder.
	Dir string
	// Model returns the config's model of the given type. "main" is the model being guarded,
	// called with the current caller's model name and key. Calls must use the context given to
	// [Check.Check]: it keeps masked values masked, and puts the call in the trace.
	Model func(modelType string) (llm.Model, error)
	// Log is the operator's. Credentials are taken out of what is written to it.
	Log *slog.Logger
}

// Path resolves a file name given in the config.
func (e Env) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.Dir, name)
}

// ParamError blames one parameter, so that the config's error can point at its line.
type ParamError struct {
	Key string
	Err error
}

// ParamErrorf returns a [ParamError].
func ParamErrorf(key, format string, args ...any) error {
	return &ParamError{Key: key, Err: fmt.Errorf(format, args...)}
}

func (e *ParamError) Error() string { return e.Key + ": " + e.Err.Error() }

func (e *ParamError) Unwrap() error { return e.Err }

// Define makes a [Spec] whose parameters are the fields of the struct P. Beside its json tag, a
// field may have these:
//
//	jsonschema:"what it does"   the description
//	enum:"a,b"                  the values allowed, for a string or a list of them
//	min:"0" max:"1"             the bounds of a number
//	required:"true"             the key must be given
//
// Define panics if P cannot be described in JSON Schema, which is a mistake in the program.
func Define[P any](name, doc string, defaults P, build func(context.Context, Env, P) (Check, Traits, error)) Spec {
	schema, err := jsonschema.For[P](nil)
	if err != nil {
		panic(fmt.Sprintf("check %s: %v", name, err))
	}
	applyTags(schema, reflect.ValueOf(defaults))
	encodedDefaults := mustMarshal(defaults)
	return Spec{
		Name: name, Doc: doc, Params: mustMarshal(schema),
		New: func(ctx context.Context, env Env, given json.RawMessage) (Check, Traits, error) {
			var params P // decoded afresh, so that rails share no slice or map
			for _, layer := range []json.RawMessage{encodedDefaults, given} {
				if len(layer) == 0 {
					continue
				}
				decoder := json.NewDecoder(bytes.NewReader(layer))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(&params); err != nil {
					return nil, Traits{}, fmt.Errorf("parameters of %s: %w", name, err)
				}
			}
			return build(ctx, env, params)
		},
	}
}

// applyTags adds to a struct's schema what the library does not read: defaults and our own tags.
func applyTags(schema *jsonschema.Schema, defaults reflect.Value) {
	switch t := defaults.Type(); t.Kind() {
	case reflect.Pointer:
		applyTags(schema, reflect.Zero(t.Elem()))
	case reflect.Slice:
		if schema.Items != nil {
			applyTags(schema.Items, reflect.Zero(t.Elem()))
		}
	case reflect.Map:
		if schema.AdditionalProperties != nil {
			applyTags(schema.AdditionalProperties, reflect.Zero(t.Elem()))
		}
	case reflect.Struct:
		schema.Required = nil
		for _, field := range reflect.VisibleFields(t) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			property := schema.Properties[key]
			if property == nil {
				continue
			}
			value := defaults.FieldByIndex(field.Index)
			if !value.IsZero() {
				property.Default = mustMarshal(value.Interface())
			}
			if field.Tag.Get("required") == "true" {
				schema.Required = append(schema.Required, key)
			}
			constrain(property, field.Tag)
			applyTags(property, value)
		}
	}
}

func constrain(schema *jsonschema.Schema, tag reflect.StructTag) {
	if schema.Items != nil {
		schema = schema.Items
	}
	if values := tag.Get("enum"); values != "" {
		for value := range strings.SplitSeq(values, ",") {
			schema.Enum = append(schema.Enum, value)
		}
	}
	if bound, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil {
		schema.Minimum = &bound
	}
	if bound, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil {
		schema.Maximum = &bound
	}
}

func mustMarshal(v any) json.RawMessage {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("check parameters: %v", err))
	}
	return encoded
}
