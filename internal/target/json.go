package target

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/handrail-llm/handrail/internal/jsondoc"
)

// decodeJSON reads one value. Numbers keep their digits, since ids are often too long for a float.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errors.New("there is more after the first value")
	}
	return nil
}

// plainNumbers returns a decoded value with Go's own numbers in it.
func plainNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return int(whole)
		}
		number, _ := v.Float64() // one out of range is for the provider to refuse
		return number
	case map[string]any:
		for key := range v {
			v[key] = plainNumbers(v[key])
		}
	case []any:
		for i := range v {
			v[i] = plainNumbers(v[i])
		}
	}
	return value
}

// jsonEscape returns text as it stands between the quotes of a JSON string.
func jsonEscape(s string) string {
	quoted := jsondoc.Encode(s)
	return string(quoted[1 : len(quoted)-1])
}
