package wire

import (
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
	// place, if set, makes room for text that has no value of its own yet.
	place func(patch *jsondoc.Patch, text string)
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

// Vacant returns a part with no text. If it is given some, place writes that into the document.
func Vacant(kind llm.Kind, place func(patch *jsondoc.Patch, text string)) llm.Part {
	return llm.Part{Kind: kind, Origin: &slot{place: place}}
}

// Edited reports whether a part's text differs from what was decoded.
func Edited(part llm.Part) bool {
	s, ok := part.Origin.(*slot)
	return ok && part.Text != s.text
}

// Gathered returns a part whose text came in several events. The stream's writer must hold those
// events, and pass them on only if the part is not [Edited].
func Gathered(kind llm.Kind, name, text string) llm.Part {
	return llm.Part{Kind: kind, Name: name, Text: text, Origin: &slot{text: text}}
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

// patchPart writes a part's text back if it was edited. It reports false if there is no place
// for the text.
func patchPart(patch *jsondoc.Patch, part *llm.Part) bool {
	s, ok := part.Origin.(*slot)
	switch {
	case !ok:
		return false
	case part.Text == s.text:
	case s.place != nil:
		s.place(patch, part.Text)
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
