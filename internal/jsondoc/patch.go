package jsondoc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is JSON that is already encoded.
type Raw = jsontext.Value

// Patch collects edits to one document. The zero value is ready to use.
type Patch struct {
	edits []edit
}

type edit struct {
	at   int32
	with []byte // nil removes the value
	adds bool   // with is a new child of the container
	key  string // the new child's, in an object
}

// Replace puts JSON in place of a value, if it is there. Edits inside that value are forgotten.
func (p *Patch) Replace(v Value, with []byte) {
	if v.doc != nil {
		p.edits = append(p.edits, edit{at: v.at, with: with})
	}
}

// Remove takes a member or an item out of its container, if it is there.
func (p *Patch) Remove(v Value) { p.Replace(v, nil) }

// Append adds an item to the end of an array.
func (p *Patch) Append(array Value, with []byte) {
	if array.Kind() == Array {
		p.edits = append(p.edits, edit{at: array.at, with: with, adds: true})
	}
}

// Set gives an object a member, in place of any that it has or was given under that key.
func (p *Patch) Set(object Value, key string, with []byte) {
	if object.Kind() != Object {
		return
	}
	for member := range object.Children() {
		if string(member.key()) == key {
			p.Replace(member, with)
			return
		}
	}
	p.edits = append(p.edits, edit{at: object.at, with: with, adds: true, key: key})
}

// Apply returns v with the edits that lie within it. If there are none, that is v's own bytes.
func (p *Patch) Apply(v Value) []byte {
	if len(p.edits) == 0 || v.doc == nil {
		return v.Raw()
	}
	slices.SortStableFunc(p.edits, func(a, b edit) int { return cmp.Compare(a.at, b.at) })
	edits, size := within(p.edits, v), len(v.Raw())
	if len(edits) == 0 {
		return v.Raw()
	}
	for _, e := range edits {
		if e.adds {
			size += len(e.key) + len(e.with) + len(`,"":`)
		}
	}
	return write(make([]byte, 0, size+size/8+64), v, edits)
}

// within returns the edits to v and to what it holds.
func within(edits []edit, v Value) []edit {
	search := func(e edit, at int32) int { return cmp.Compare(e.at, at) }
	first, _ := slices.BinarySearchFunc(edits, v.at, search)
	last, _ := slices.BinarySearchFunc(edits, v.node().next, search)
	return edits[first:last]
}

// replacement returns the last edit that replaces or removes v itself.
func replacement(edits []edit, v Value) (last *edit) {
	for i := 0; i < len(edits) && edits[i].at == v.at; i++ {
		if !edits[i].adds {
			last = &edits[i]
		}
	}
	return last
}

func write(out []byte, v Value, edits []edit) []byte {
	source, n := v.doc.source, v.node()
	if len(edits) == 0 {
		return append(out, source[n.start:n.end]...)
	}
	if e := replacement(edits, v); e != nil {
		return append(out, e.with...)
	}
	out = append(out, source[n.start])
	opened := len(out)
	separate := func() {
		if len(out) > opened {
			out = append(out, ',')
		}
	}
	for child := range v.Children() {
		inner := within(edits, child)
		if e := replacement(inner, child); e != nil && e.with == nil {
			continue
		}
		separate()
		if start, end := child.KeyRange(); end > 0 {
			out = append(append(out, source[start:end]...), ':')
		}
		out = write(out, child, inner)
	}
	own := 0
	for own < len(edits) && edits[own].at == v.at {
		own++
	}
	for i, e := range edits[:own] {
		if v.Kind() == Array {
			separate()
			out = append(out, e.with...)
		} else if !slices.ContainsFunc(edits[i+1:own], func(later edit) bool { return later.key == e.key }) {
			separate()
			out = append(append(append(out, Quote(e.key)...), ':'), e.with...)
		}
	}
	return append(out, source[n.end-1])
}

// Quote encodes a string. Broken Unicode becomes U+FFFD.
func Quote(s string) []byte {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(s)+len(s)/16+2), s)
	return quoted
}

// Encode marshals a value that the program built, with map keys in order. Text may be anything,
// but a [Raw] inside must be valid: Encode panics on a value that JSON cannot hold.
func Encode(v any) []byte {
	encoded, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		panic(fmt.Sprintf("jsondoc: %v", err))
	}
	return encoded
}
