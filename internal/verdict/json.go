package verdict

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON decodes the one JSON value in a reply that fits T, a struct, map or slice, wherever among
// prose, fences and wrapping objects it stands. An object fits if it has all the required keys.
// Values copied from the judged text are passed over, and two that differ are an error.
func JSON[T any](reply, judged string, required ...string) (T, error) {
	var found, none T
	reply, err := WithoutThinking(reply, judged)
	if err != nil {
		return none, err
	}
	values, _ := splitJSON(reply, "{[")
	if len(values) > maxStatements {
		return none, unreadable("its reply holds too many JSON values")
	}
	judged = phrase(words(judged))
	const wrappers = 3
	fits := 0
	for range wrappers + 1 {
		var inner []string
		for _, value := range values {
			if !jsontext.Value(value).IsValid() {
				return none, unreadable("its JSON gives a key twice")
			}
			var members map[string]json.RawMessage
			isObject := json.Unmarshal([]byte(value), &members) == nil
			var decoded T
			lacksKey := slices.ContainsFunc(required, func(key string) bool { return members[key] == nil || string(members[key]) == "null" })
			if lacksKey || json.Unmarshal([]byte(value), &decoded) != nil {
				for _, member := range members {
					if member[0] == '{' || member[0] == '[' {
						inner = append(inner, string(member))
					}
				}
				continue
			}
			// A list of claims rightly repeats the text that they were taken from.
			if said := words(value); isObject && len(said) > 0 && strings.Contains(judged, phrase(said)) {
				continue
			}
			if fits++; fits > 1 && !reflect.DeepEqual(found, decoded) {
				return none, unreadable("its reply contradicts itself")
			}
			found = decoded
		}
		if values = inner; len(values) > maxStatements {
			return none, unreadable("its reply holds too many JSON values")
		}
	}
	if fits == 0 {
		return none, unreadable("its reply holds no JSON of the form asked for")
	}
	return found, nil
}

// splitJSON returns the outermost JSON values that start with one of the openers, and the rest
// of the reply with a mark in the place of each.
func splitJSON(reply, openers string) (values []string, prose string) {
	var rest strings.Builder
	for {
		start := strings.IndexAny(reply, openers)
		if start < 0 {
			return values, rest.String() + reply
		}
		decoder := newDecoder(reply[start:])
		_, err := decoder.ReadToken()
		for err == nil && decoder.StackDepth() > 0 {
			_, err = decoder.ReadToken()
		}
		end := start + max(1, int(decoder.InputOffset()))
		if err == nil {
			values = append(values, reply[start:end])
			rest.WriteString(reply[:start] + " …\n")
		} else {
			rest.WriteString(reply[:end])
		}
		reply = reply[end:]
	}
}

func newDecoder(s string) *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(s), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// readJSON reads each scalar as the value of the nearest key, so that a key given twice is heard twice.
func (r *reader) readJSON(value string) {
	decoder := newDecoder(value)
	keys := [][]string{nil}
	for {
		container, read := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		top := len(keys) - 1
		switch kind := token.Kind(); {
		case kind == '{' || kind == '[':
			keys = append(keys, keys[top])
		case kind == '}' || kind == ']':
			keys = keys[:top]
		case container == '{' && read%2 == 0:
			keys[top] = words(token.String())
		default:
			r.readField(keys[top], token.String())
		}
	}
}
