// Package schema holds the checks that validate JSON: tool_schema and json_schema.
//
// Callers supply schemas as well as owners, so a schema is untrusted. It can load nothing, and
// the work of compiling and applying it is bounded.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/handrail-llm/handrail/llm"
)

const (
	maxSchemaBytes = 1 << 20
	maxSubschemas  = 10_000
	maxDepth       = 128
	// maxDigits bounds a number's length and its exponent, since numbers are compared exactly.
	maxDigits  = 400
	cacheBytes = 64 << 20
	location   = "handrail:///schema.json"
)

// compiled is a schema that is ready to use, or the reason that it is not.
type compiled struct {
	root   *jsonschema.Schema
	err    error
	memory int // a rough count of bytes
}

// cache holds the schemas that callers sent lately.
type cache struct {
	schemas *otter.Cache[string, *compiled]
}

func newCache() cache {
	return cache{otter.Must(&otter.Options[string, *compiled]{
		MaximumWeight: cacheBytes,
		Weigher:       func(source string, c *compiled) uint32 { return uint32(len(source) + c.memory + 1024) },
	})}
}

func (c cache) get(source json.RawMessage) *compiled {
	schema, ok := c.schemas.GetIfPresent(string(source))
	if !ok {
		schema = compile(source, false)
		c.schemas.Set(string(source), schema)
	}
	return schema
}

// unusable is the error for a caller's schema that gives no verdict.
func unusable(whose string, err error) error {
	return llm.Errorf(http.StatusBadRequest, "invalid_schema", "the schema of %s cannot be used: %w", whose, err)
}

// compile reads a schema as draft 2020-12, or else as draft 7, unless it names its draft.
func compile(source []byte, assertFormat bool) *compiled {
	if len(source) > maxSchemaBytes {
		return &compiled{err: fmt.Errorf("it is over %d KB", maxSchemaBytes>>10)}
	}
	document, containers, fault := parse(source)
	if fault != "" {
		return &compiled{err: errors.New("it " + fault)}
	}
	if containers > maxSubschemas {
		return &compiled{err: fmt.Errorf("it has over %d subschemas", maxSubschemas)}
	}
	var first error
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7} {
		engine := regexEngine{seen: map[string]*pattern{}}
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(draft)
		compiler.UseLoader(noLoader{})
		compiler.UseRegexpEngine(engine.compile)
		if assertFormat {
			compiler.AssertFormat()
		}
		if err := compiler.AddResource(location, document); err != nil {
			return &compiled{err: err}
		}
		root, err := compiler.Compile(location)
		if engine.seen = nil; err == nil {
			return &compiled{root: root, memory: 4*len(source) + 1024*containers + 64*engine.size}
		}
		if first == nil {
			message := strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), location, "")), " ")
			first = fmt.Errorf("%.400s", message)
		}
	}
	return &compiled{err: first}
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to parts of itself; move the target under $defs")
}

// parse decodes one JSON value, and counts the objects and booleans in it, which are what can be
// a schema. If it cannot, fault completes a sentence about the text, and quotes none of it.
func parse(source []byte) (value any, containers int, fault string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(source))
	for started := false; !started || decoder.StackDepth() > 0; started = true {
		token, err := decoder.ReadToken()
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return nil, 0, fmt.Sprintf("gives a key twice in one object, after byte %d", decoder.InputOffset())
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil, 0, "ends before its JSON is complete"
		case err != nil:
			return nil, 0, fmt.Sprintf("is not valid JSON after byte %d", decoder.InputOffset())
		case decoder.StackDepth() > maxDepth:
			return nil, 0, fmt.Sprintf("is nested over %d deep", maxDepth)
		case token.Kind() == '0' && !reasonable(token.String()):
			return nil, 0, fmt.Sprintf("has a number of over %d digits", maxDigits)
		case token.Kind() == '{' || token.Kind() == 't' || token.Kind() == 'f':
			containers++
		}
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, 0, "goes on after its JSON has ended"
	}
	return value, containers, ""
}

func reasonable(number string) bool {
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(number[e+1:]); err != nil || exponent > maxDigits || exponent < -maxDigits {
			return false
		}
	}
	return len(number) <= maxDigits
}
