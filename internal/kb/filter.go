package kb

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail-llm/handrail/internal/kb/document"
	"github.com/handrail-llm/handrail/internal/text"
)

// Filter narrows a search to chunks in which each field fits one of its patterns. In a pattern *
// stands for any text, and letter case does not count. A list fits if one of its items does.
type Filter map[string][]string

// ownFields are what every chunk has. A document's metadata of the same name wins.
var ownFields = map[string]func(*Chunk) string{
	"document": func(c *Chunk) string { return c.Document },
	"path":     func(c *Chunk) string { return c.Path },
	"title":    func(c *Chunk) string { return c.Title },
	"page":     func(c *Chunk) string { return strconv.Itoa(c.Page) },
	"type":     func(c *Chunk) string { return strings.TrimPrefix(path.Ext(c.Path), ".") },
}

func fieldsOf(chunks []Chunk) map[string]bool {
	fields := map[string]bool{}
	for name := range ownFields {
		fields[name] = true
	}
	for i := range chunks {
		for name := range chunks[i].Meta {
			fields[name] = true
		}
	}
	return fields
}

// Validate refuses a filter on a field that no document has, which would silently find nothing.
func (b *Base) Validate(filter Filter) error { return filter.validate(b.fields) }

func (f Filter) validate(fields map[string]bool) error {
	for name := range f {
		if !fields[strings.ToLower(name)] {
			return fmt.Errorf("no document has the field %q to filter by%s", name, text.Hint(name, slices.Sorted(maps.Keys(fields))))
		}
	}
	return nil
}

// narrow returns the chunks that fit, of which there must be some.
func (f Filter) narrow(chunks []Chunk) ([]Chunk, error) {
	if len(f) == 0 {
		return chunks, nil
	} else if err := f.validate(fieldsOf(chunks)); err != nil {
		return nil, err
	}
	if chunks = slices.DeleteFunc(chunks, func(c Chunk) bool { return !f.admits(&c) }); len(chunks) == 0 {
		return nil, errors.New("no document fits the filter")
	}
	return chunks, nil
}

func (f Filter) admits(c *Chunk) bool {
	for name, patterns := range f {
		name = strings.ToLower(name)
		value, has := c.Meta[name]
		if own := ownFields[name]; !has && own != nil {
			value, has = own(c), true
		}
		if !has || !slices.ContainsFunc(patterns, func(pattern string) bool { return fits(strings.ToLower(pattern), strings.ToLower(value)) }) {
			return false
		}
	}
	return true
}

func fits(pattern, value string) bool {
	for item := range strings.SplitSeq(value, document.ListSeparator) {
		if text.Glob(pattern, item) {
			return true
		}
	}
	return text.Glob(pattern, value)
}
