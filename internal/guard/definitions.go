package guard

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// cutRest takes apart what a request holds beside its messages.
func (w *walk) cutRest(req *llm.Request) *cut {
	c := &cut{}
	for i := range req.Fields {
		w.cutPart(c, llm.User, &req.Fields[i])
	}
	for i := range req.Tools {
		tool := &req.Tools[i]
		d := definition{prose: []piece{{text: &tool.Description}}, names: []string{tool.Name}}
		d.readSchema(c, &tool.Schema)
		d.readSchema(c, &tool.ResultSchema)
		c.addDefinition(config.KindToolDefinition, tool.Name, d)
	}
	if req.Params.Format != nil {
		format := *req.Params.Format
		req.Params.Format = &format
		d := definition{names: []string{format.Name}}
		d.readSchema(c, &format.Schema)
		c.addDefinition(config.KindField, "schema", d)
	}
	return c
}

// definition is the text of a tool or an answer's format: prose, which rails may edit, and the
// names on which the caller's code relies.
type definition struct {
	prose []piece
	names []string
}

func (c *cut) addDefinition(kind config.Kind, of string, d definition) {
	if len(d.prose) > 0 {
		s := inputSubject(kind, llm.Part{Kind: llm.Field, Name: of})
		c.passages = append(c.passages, &passage{subject: s, site: siteField, pieces: d.prose})
	}
	c.addNames(kind, of, d.names)
}

func (c *cut) addNames(kind config.Kind, of string, names []string) {
	listed := strings.Join(names, ",\n") // so that no phrase spans two
	c.passages = append(c.passages, &passage{subject: inputSubject(kind, namesPart(of)), site: siteField, pieces: []piece{{text: &listed}}})
}

// namesPart is sealed, since an edited name would name something else.
func namesPart(of string) llm.Part { return llm.Part{Kind: llm.Field, Name: of, Sealed: true} }

// offers reports whether the request defines a tool, whose name has then been read with it.
func (r *run) offers(name string) bool {
	if r.offered == nil {
		r.offered = map[string]bool{}
		for _, tool := range r.received.Tools {
			r.offered[tool.Name] = true
		}
	}
	return r.offered[name]
}

var (
	// schemaWords are JSON Schema's own keywords and types, which are nobody's text.
	schemaWords = wordSet(`$schema $id $ref $defs $anchor $dynamicRef $dynamicAnchor $comment definitions title description default
		examples example deprecated readOnly writeOnly nullable discriminator type enum const format allOf anyOf oneOf not if then else
		properties patternProperties additionalProperties unevaluatedProperties propertyNames propertyOrdering required
		dependencies dependentRequired dependentSchemas minProperties maxProperties items prefixItems additionalItems unevaluatedItems contains
		minContains maxContains minItems maxItems uniqueItems minLength maxLength pattern contentEncoding contentMediaType
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf object array string number integer boolean null
		date date-time time duration email hostname ipv4 ipv6 uri uuid
		http://json-schema.org/draft-07/schema# https://json-schema.org/draft/2020-12/schema`)
	// schemaStructure are the keywords whose strings name or constrain things. Any other holds prose.
	schemaStructure = wordSet(`$schema $id $ref $anchor $dynamicRef $dynamicAnchor discriminator type format propertyOrdering required
		dependencies dependentRequired pattern contentEncoding contentMediaType`)
	// schemaMaps are those whose keys are the owner's names, one of which may be "type".
	schemaMaps = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
	// schemaValues are those that hold data, in which no key is a keyword.
	schemaValues = []string{"enum", "const", "default", "examples", "example"}
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// schemaPlace says what a value of a schema is.
type schemaPlace int

const (
	inSchema schemaPlace = iota
	inMap
	inStructure
	inData
)

func (p schemaPlace) below(key string) schemaPlace {
	switch {
	case p == inMap:
		return inSchema
	case p != inSchema:
		return p
	case schemaStructure[key]:
		return inStructure
	case slices.Contains(schemaMaps, key):
		return inMap
	case slices.Contains(schemaValues, key) || strings.HasPrefix(key, "x-"):
		return inData
	}
	return inSchema
}

// readSchema adds every key and string of a schema, and has the cut write back edits to its prose.
func (d *definition) readSchema(c *cut, schema *json.RawMessage) {
	root, err := jsondoc.ParseAny(*schema)
	if err != nil {
		return // there is none; a broken one is refused when the request is encoded
	}
	var (
		first  = len(d.prose)
		values []jsondoc.Value
		visit  func(jsondoc.Value, schemaPlace)
	)
	visit = func(v jsondoc.Value, at schemaPlace) {
		if v.Kind() == jsondoc.String {
			if s := v.Str(); at != inStructure {
				values, d.prose = append(values, v), append(d.prose, piece{text: &s})
			} else if !schemaWords[s] {
				d.names = append(d.names, s)
			}
		}
		for child := range v.Children() {
			key := child.Key()
			if key != "" && !schemaWords[key] {
				d.names = append(d.names, key)
			}
			visit(child, at.below(key))
		}
	}
	visit(root, inSchema)
	if len(values) == 0 {
		return
	}
	pieces := d.prose[first:]
	c.rejoin = append(c.rejoin, func() {
		var patch jsondoc.Patch
		for i, v := range values {
			if *pieces[i].text != v.Str() {
				patch.Replace(v, jsondoc.Quote(*pieces[i].text))
			}
		}
		*schema = patch.Apply(root)
	})
}
