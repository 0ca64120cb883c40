package wire

import (
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// slot is the origin of a part: the value that holds its text, and what the text was.
type slot struct {
	value jsondoc.Value
	text  string
	// raw says that the text is the value's JSON rather than a string's content.
	raw bool
	// imageURL is set for images. It is a function because the URL may be megabytes long.
	imageURL func() string
}

// Part returns the part whose text is the string v.
func Part(kind llm.Kind, v jsondoc.Value) llm.Part {
	text := v.Str()
	return llm.Part{Kind: kind, Text: text, Origin: &slot{value: v, text: text}}
}

// JSONPart returns the part whose text is the string v or, if v is no string, v's JSON. Tool
// arguments come in both forms.
func JSONPart(kind llm.Kind, v jsondoc.Value) llm.Part {
	if k := v.Kind(); k == jsondoc.String || k == jsondoc.Absent {
		return Part(kind, v)
	}
	text := string(v.Raw())
	return llm.Part{Kind: kind, Text: text, Origin: &slot{value: v, text: text, raw: true}}
}

// Opaque returns a part for something that no check can read.
func Opaque(name string) llm.Part {
	const longest = 40 // the name may be the caller's, and goes into traces
	return llm.Part{Kind: llm.Opaque, Name: name[:min(len(name), longest)], Origin: &slot{}}
}

// Image returns the opaque part for an image, which other protocols can carry by its URL.
func Image(url func() string) llm.Part {
	return llm.Part{Kind: llm.Opaque, Name: "image", Origin: &slot{imageURL: url}}
}

// ImageURL returns the address of a part made by [Image], which may be a data: URL, or "".
func ImageURL(part llm.Part) string {
	if s, ok := part.Origin.(*slot); ok && s.imageURL != nil {
		return s.imageURL()
	}
	return ""
}

// Fields appends a field for each string in v, at any depth, but for the protocols' own
// bookkeeping and for the members of v that are named in skip.
func Fields(parts []llm.Part, v jsondoc.Value, skip ...string) []llm.Part {
	eachText(v, v.Key(), skip, func(name string, s jsondoc.Value) {
		part := Part(llm.Field, s)
		part.Name = name
		parts = append(parts, part)
	})
	return parts
}

// Aside appends a part that stands for the whole of v, unless v is empty. Removing the part
// leaves an empty list or null there.
func Aside(parts []llm.Part, name string, v jsondoc.Value) []llm.Part {
	if v.Empty() {
		return parts
	}
	var text strings.Builder
	text.WriteByte('\n') // so that an aside with no strings is not taken for a removed one
	eachText(v, "", nil, func(_ string, s jsondoc.Value) { text.WriteString(s.Str() + "\n") })
	return append(parts, llm.Part{Kind: llm.Aside, Name: name, Text: text.String(), Origin: &slot{value: v, text: text.String()}})
}

// bookkeeping lists the keys whose strings are not text: editing one would only break the request.
var bookkeeping = []string{
	"type", "id", "role", "status", "call_id", "item_id", "tool_call_id", "tool_use_id", "file_id",
	"signature", "thought_signature", "encrypted_content", "encrypted_index", "media_type", "cache_control",
}

// eachText visits the strings in v, each with the nearest key above it.
func eachText(v jsondoc.Value, name string, skip []string, visit func(string, jsondoc.Value)) {
	if v.Kind() == jsondoc.String && !v.Empty() {
		visit(name, v)
	}
	for child := range v.Children() {
		switch key := child.Key(); {
		case key == "":
			eachText(child, name, nil, visit)
		case !slices.Contains(skip, key) && !slices.Contains(bookkeeping, key):
			eachText(child, key, nil, visit)
		}
	}
}

// FreeFields appends a field for each string in v, whatever its key. It is for objects whose
// keys are the caller's own, such as metadata.
func FreeFields(parts []llm.Part, v jsondoc.Value) []llm.Part {
	if v.Empty() {
		return parts
	}
	part := JSONPart(llm.Field, v)
	part.Name = v.Key()
	return append(parts, part)
}

// patchPart writes a part's text back if it was edited. It reports false if there is no place
// for the text.
func patchPart(patch *jsondoc.Patch, part *llm.Part) bool {
	s, ok := part.Origin.(*slot)
	switch {
	case !ok:
		return false
	case part.Text == s.text:
	case !s.value.Exists():
		return false
	case part.Kind == llm.Aside && s.value.Kind() == jsondoc.Array:
		patch.Replace(s.value, []byte("[]"))
	case part.Kind == llm.Aside:
		patch.Replace(s.value, []byte("null"))
	case s.raw && jsondoc.Raw(part.Text).IsValid():
		patch.Replace(s.value, []byte(part.Text))
	default:
		patch.Replace(s.value, jsondoc.Quote(part.Text))
	}
	return true
}
