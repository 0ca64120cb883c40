package wire

import (
	"bytes"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// longestName bounds a field's name. It is the caller's key, and is copied for each string below it.
const longestName = 80

// Fields appends a field for each string in v, at any depth, but for the protocols' own
// bookkeeping, credentials meant for the provider, and the members of v that are named in skip.
// Base64 data gives an opaque part.
func Fields(parts []llm.Part, v jsondoc.Value, skip ...string) []llm.Part {
	eachText(v, jsondoc.Value{}, v, skip, func(s, named jsondoc.Value, binary bool) {
		if binary {
			parts = append(parts, Opaque("file"))
			return
		}
		part := Part(llm.Field, s)
		if start, end := named.KeyRange(); end-start <= longestName {
			part.Name = named.Key()
		}
		parts = append(parts, part)
	})
	return parts
}

// Texts is [Fields] for strings that count as text of the given kind.
func Texts(parts []llm.Part, kind llm.Kind, v jsondoc.Value, skip ...string) []llm.Part {
	first := len(parts)
	parts = Fields(parts, v, skip...)
	for i := first; i < len(parts); i++ {
		if parts[i].Kind == llm.Field {
			parts[i].Kind, parts[i].Name = kind, ""
		}
	}
	return parts
}

// FreeFields appends one field for the whole of v, whatever its keys. It is for objects whose
// keys are the caller's own, such as metadata.
func FreeFields(parts []llm.Part, v jsondoc.Value) []llm.Part {
	if v.Empty() {
		return parts
	}
	part := JSONPart(llm.Field, v)
	part.Name = v.Key()
	return append(parts, part)
}

// Aside appends a part that stands for the whole of v, unless v is empty. Removing the part
// leaves an empty list or null there.
func Aside(parts []llm.Part, name string, v jsondoc.Value) []llm.Part {
	if v.Empty() {
		return parts
	}
	var text strings.Builder
	text.WriteByte('\n') // so that an aside with no strings is not taken for a removed one
	eachText(v, jsondoc.Value{}, v, nil, func(s, _ jsondoc.Value, binary bool) {
		if !binary {
			text.WriteString(s.Str())
			text.WriteByte('\n')
		}
	})
	return append(parts, llm.Part{Kind: llm.Aside, Name: name, Text: text.String(), Origin: &slot{value: v, text: text.String()}})
}

// eachText visits the strings in v, each with the nearest value at or above it that has a key.
func eachText(v, parent, named jsondoc.Value, skip []string, visit func(s, named jsondoc.Value, binary bool)) {
	if v.Kind() == jsondoc.String && !v.Empty() {
		visit(v, named, isDataURL(v.Raw()) || v.HasKey("data") && firstText(parent, "type") == "base64")
	}
	inArray := v.Kind() == jsondoc.Array
	for child := range v.Children() {
		if inArray {
			eachText(child, v, named, nil, visit)
		} else if !slices.ContainsFunc(skip, child.HasKey) && !isBookkeeping(child, v) {
			eachText(child, v, child, nil, visit)
		}
	}
}

// isBookkeeping reports whether a member is not text: editing it would only break the request.
func isBookkeeping(member, object jsondoc.Value) bool {
	switch member.Key() {
	case "type", "id", "role", "status", "call_id", "item_id", "tool_call_id", "tool_use_id", "file_id", "container_id",
		"caller_id", "tool_id", "approval_request_id", "signature", "thought_signature", "fingerprint", "media_type",
		"encrypted_content", "encrypted_index", "encrypted_stdout":
		return member.Kind() == jsondoc.String // a schema may describe a property of that name
	case "cache_control":
		return true
	case "authorization", "authorization_token", "headers":
		kind := firstText(object, "type")
		return kind == "mcp" || kind == "url"
	}
	return false
}

// isDataURL reports whether a quoted string is a base64 data: URL and nothing else.
func isDataURL(quoted []byte) bool {
	if !bytes.HasPrefix(quoted, []byte(`"data:`)) {
		return false
	}
	_, data, found := bytes.Cut(quoted[:len(quoted)-1], []byte(";base64,"))
	return found && !bytes.ContainsAny(quoted, " \t") && !slices.ContainsFunc(data, func(b byte) bool {
		return (b|0x20 < 'a' || b|0x20 > 'z') && (b < '/' || b > '9') && b != '+' && b != '='
	})
}
