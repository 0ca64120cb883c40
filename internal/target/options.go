package target

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handrail-llm/handrail/internal/config"
)

// ReadOptions reads a file that holds one mapping, in JSON or YAML.
func ReadOptions(path string) (map[string]any, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return ParseOptions(path, source)
}

// ParseOptions reads one mapping, in JSON or YAML. Its errors begin with name, and quote no value,
// since options hold keys.
func ParseOptions(name string, source []byte) (options map[string]any, err error) {
	source, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), source) // neither decoder fails
	if !utf8.Valid(source) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) {
		if source, err = jsonOfYAML(name, source); err != nil {
			return nil, err
		}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(source, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("%s:%d: invalid JSON: %w", name, 1+bytes.Count(source[:syntax.Offset], []byte("\n")), syntax)
	}
	if decodeJSON(source, &options) != nil {
		return nil, fmt.Errorf("%s must be a mapping of keys to values, in JSON or YAML", name)
	}
	return options, nil
}

func jsonOfYAML(name string, source []byte) ([]byte, error) {
	source, err := config.VetYAML(name, source)
	if err != nil {
		return nil, err
	}
	var value, second any
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	if decoder.Decode(&value) != nil || decoder.Decode(&second) == nil && second != nil {
		return nil, fmt.Errorf("%s must be one mapping of keys to values, in JSON or YAML", name)
	}
	if source, err = json.Marshal(value); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return source, nil
}

// Merge lays options over others, at every depth.
func Merge(under, over map[string]any) map[string]any {
	if len(under) == 0 {
		return over
	}
	merged := maps.Clone(under)
	for key, value := range over {
		below, _ := merged[key].(map[string]any)
		if above, ok := value.(map[string]any); ok {
			value = Merge(below, above)
		}
		merged[key] = value
	}
	return merged
}

// UnmarshalJSON keeps the digits of numbers, so that a run is resumed with the ids that it had.
func (s *Spec) UnmarshalJSON(data []byte) error {
	type fields Spec
	return decodeJSON(data, (*fields)(s))
}
