package colang

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Vars are a conversation's variables. A value is nil, a bool, an int64, a float64, a string, a
// []any or a map[string]any, and is never changed in place.
type Vars map[string]any

// StandsFor is the key under which a map names the simple value that it counts as, wherever a
// simple value is wanted. So one result can serve both "if not $r" and "if $r.is_blocked".
const StandsFor = "$value"

// Simple returns the value that v stands for, or else v.
func Simple(v any) any {
	if fields, ok := v.(map[string]any); ok {
		if simple, ok := fields[StandsFor]; ok {
			return simple
		}
	}
	return v
}

// True reports whether Python would take a value for true.
func True(v any) bool {
	switch v := Simple(v).(type) {
	case string:
		return v != ""
	case []any:
		return len(v) > 0
	case map[string]any:
		return len(v) > 0
	default:
		n, _ := number(v)
		return n != 0
	}
}

// Text writes a value as Python's str does, but with a map's keys in order.
func Text(v any) string {
	if s, ok := Simple(v).(string); ok {
		return s
	}
	return repr(v)
}

var reprEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func repr(v any) string {
	var items []string
	switch v := Simple(v).(type) {
	case nil:
		return "None"
	case bool:
		return map[bool]string{true: "True", false: "False"}[v]
	case float64:
		return floatText(v)
	case string:
		if v = reprEscapes.Replace(v); strings.Contains(v, "'") && !strings.Contains(v, `"`) {
			return `"` + v + `"`
		}
		return "'" + strings.ReplaceAll(v, "'", `\'`) + "'"
	case []any:
		for _, item := range v {
			items = append(items, repr(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, repr(key)+": "+repr(v[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	default:
		return fmt.Sprint(v)
	}
}

func floatText(f float64) string {
	if size := math.Abs(f); size >= 1e16 || size < 1e-4 && size > 0 {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	if f == math.Trunc(f) {
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func typeName(v any) string {
	switch v.(type) {
	case nil:
		return "None"
	case bool:
		return "a boolean"
	case string:
		return "text"
	case []any:
		return "a list"
	case map[string]any:
		return "a dict"
	}
	return "a number"
}

func whole(v any) (int64, bool) {
	if v == true {
		return 1, true
	}
	n, ok := v.(int64)
	return n, ok || v == false
}

func number(v any) (float64, bool) {
	if n, ok := whole(v); ok {
		return float64(n), true
	}
	f, ok := v.(float64)
	return f, ok
}

func equal(a, b any) bool {
	a, b = Simple(a), Simple(b)
	switch a := a.(type) {
	case nil, string:
		return a == b
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, equal)
	case map[string]any:
		other, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, other, equal)
	}
	_, numeric := number(b)
	return numeric && compare(a, b) == 0
}

// sizeOf adds a value's size to sum. Values share their parts, so a few assignments could
// otherwise build one that takes for ever to write out.
func sizeOf(v any, depth, sum int) int {
	if depth > MaxDepth {
		fail("a value is nested more than %d deep", MaxDepth)
	}
	sum += 16
	switch v := v.(type) {
	case string:
		sum += len(v)
	case []any:
		for _, item := range v {
			sum = sizeOf(item, depth+1, sum)
		}
	case map[string]any:
		for key, item := range v {
			sum = sizeOf(item, depth+1, sum+len(key))
		}
	}
	allow(float64(sum))
	return sum
}

func allow(size float64) {
	if size > MaxValue {
		fail("a value would be larger than %d MB", MaxValue>>20)
	}
}

// Value converts anything that JSON can hold into a value.
func Value(v any) (any, error) {
	encoded, err := json.Marshal(mapLeaves(v, keepFloat))
	if err != nil {
		return nil, err
	}
	return Decode(encoded)
}

// Decode reads JSON as a value. A number with no point or exponent is an int64.
func Decode(source []byte) (v any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return mapLeaves(v, func(leaf any) any {
		n, ok := leaf.(json.Number)
		if !ok {
			return leaf
		}
		if whole, notWhole := n.Int64(); notWhole == nil {
			return whole
		}
		f, outOfRange := n.Float64()
		if outOfRange != nil {
			err = outOfRange
		}
		return f
	}), err
}

// keepFloat stops JSON from writing 2.0 as 2, which would come back as a whole number.
func keepFloat(leaf any) any {
	if f, ok := leaf.(float64); ok {
		return json.Number(floatText(f))
	}
	return leaf
}

func mapLeaves(v any, change func(any) any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapLeaves(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, item := range v {
			fields[key] = mapLeaves(item, change)
		}
		return fields
	}
	return change(v)
}

// MarshalJSON implements [json.Marshaler].
func (v Vars) MarshalJSON() ([]byte, error) {
	return json.Marshal(mapLeaves(map[string]any(v), keepFloat))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Vars) UnmarshalJSON(source []byte) error {
	decoded, err := Decode(source)
	fields, ok := decoded.(map[string]any)
	if err == nil && !ok && decoded != nil {
		return fmt.Errorf("variables must be a JSON object, not %s", typeName(decoded))
	}
	*v = fields
	return err
}
