package wire

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// requestOrigin is what a request was when it was decoded.
type requestOrigin struct {
	body   jsondoc.Value
	model  string
	stream bool
	params llm.Params
	// schema is where the answer's format was found.
	schema jsondoc.Value
	tools  []*toolOrigin
	// native names the first thing in the request that no other protocol can say.
	native string
}

// ParseBody reads a request's JSON. Its errors are 400s.
func ParseBody(source []byte) (jsondoc.Value, error) {
	body, err := jsondoc.Parse(source)
	if err != nil {
		return body, llm.Errorf(http.StatusBadRequest, "invalid_json", "the request body is not valid JSON: %w", err)
	}
	if body.Kind() != jsondoc.Object {
		return body, Invalid("the request body must be a JSON object")
	}
	return body, nil
}

// Invalid returns the error for a request that cannot be served as it is.
func Invalid(format string, args ...any) *llm.Error {
	return llm.Errorf(http.StatusBadRequest, "invalid_request", format, args...)
}

// ReadRequest decodes a request. Its errors are 400s.
func ReadRequest(p Protocol, body jsondoc.Value) (*llm.Request, error) {
	origin := &requestOrigin{body: body, model: body.Get("model").Str(), stream: body.Get("stream").Bool()}
	req := &llm.Request{
		Model: origin.model, Stream: origin.stream,
		Wire: llm.Wire{Protocol: p.Name(), JSON: body.Raw(), Origin: origin},
	}
	p.ReadRequest(body, req)
	if err := body.Err(); err != nil {
		return nil, Invalid("%w", err)
	}
	origin.params = req.Params
	if format := req.Params.Format; format != nil { // clones of the request share it
		origin.params.Format = new(*format)
	}
	origin.tools = make([]*toolOrigin, len(req.Tools))
	for i, tool := range req.Tools {
		origin.tools[i], _ = tool.Wire.Origin.(*toolOrigin)
	}
	return req, nil
}

// SetFormat notes, for a request being read, that it asks for JSON. The schema may be absent.
func SetFormat(req *llm.Request, name string, schema jsondoc.Value) {
	req.Params.Format = &llm.Format{Name: name, Schema: schema.Raw()}
	req.Wire.Origin.(*requestOrigin).schema = schema
}

// Body returns the JSON that a request was decoded from, if it came by protocol p.
func Body(p Protocol, req *llm.Request) (jsondoc.Value, bool) {
	origin, ok := req.Wire.Origin.(*requestOrigin)
	if !ok || req.Wire.Protocol != p.Name() {
		return jsondoc.Value{}, false
	}
	return origin.body, true
}

// WriteRequest encodes a request, adding each of the defaults that it does not set.
func WriteRequest(p Protocol, req *llm.Request, defaults map[string]any) ([]byte, error) {
	var patch jsondoc.Patch
	origin, _ := req.Wire.Origin.(*requestOrigin)
	if _, own := Body(p, req); own {
		patch.Remove(origin.body.Get(NoteKey))
		for i := range req.Fields {
			patchPart(&patch, &req.Fields[i])
		}
	} else {
		if err := translatable(req); err != nil {
			return nil, err
		}
		empty, _ := jsondoc.Parse([]byte("{}"))
		origin = &requestOrigin{body: empty}
	}
	body := origin.body

	// Defaults go first, so that whatever is set below takes their place.
	if err := setAll(&patch, body, defaults, false); err != nil {
		return nil, err
	}
	if req.Model != origin.model {
		patch.Set(body, "model", jsondoc.Quote(req.Model))
	}
	if req.Stream != origin.stream {
		patch.Set(body, "stream", jsondoc.Encode(req.Stream))
	}
	if err := p.WriteRequest(req, body, &patch); err != nil {
		return nil, err
	}
	if err := patchParams(p, &patch, origin, req.Params); err != nil {
		return nil, err
	}
	if err := setAll(&patch, body, req.Params.Extra, true); err != nil {
		return nil, err
	}
	return patch.Apply(body), nil
}

func setAll(patch *jsondoc.Patch, body jsondoc.Value, members map[string]any, overwrite bool) error {
	if len(members) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !overwrite && body.Get(key).Exists() {
			continue
		}
		encoded, err := json.Marshal(members[key])
		if err != nil {
			return Invalid("the parameter %q cannot be written as JSON: %w", key, err)
		}
		patch.Set(body, key, encoded)
	}
	return nil
}

// patchParams writes the parameters that differ from those decoded, and leaves the caller's
// own spelling of the others.
func patchParams(p Protocol, patch *jsondoc.Patch, origin *requestOrigin, params llm.Params) error {
	params.Extra = nil
	if reflect.DeepEqual(params, origin.params) {
		return nil
	}
	if f := params.Format; f != nil && len(f.Schema) > 0 {
		if !json.Valid(f.Schema) {
			return Invalid("the schema of the answer's format is not valid JSON")
		}
		if origin.schema.Exists() {
			patch.Replace(origin.schema, f.Schema)
			params.Format = origin.params.Format
		}
	}
	before, after := p.Params(origin.params), p.Params(params)
	for key := range before {
		if _, kept := after[key]; !kept {
			patch.Remove(origin.body.Get(key))
		}
	}
	maps.DeleteFunc(after, func(key string, value any) bool { return reflect.DeepEqual(value, before[key]) })
	return setAll(patch, origin.body, after, true)
}

// SetList makes an object's member the given list, unless it is that already.
func SetList(patch *jsondoc.Patch, object jsondoc.Value, key string, items [][]byte) {
	list := object.Get(key)
	same, count := list.Kind() == jsondoc.Array || !list.Exists(), 0
	for old := range list.Children() {
		same = same && count < len(items) && bytes.Equal(old.Raw(), items[count])
		count++
	}
	if !same || count != len(items) {
		patch.Set(object, key, List(items))
	}
}

// List joins encoded values into an array.
func List(items [][]byte) []byte {
	size := len("[]")
	for _, item := range items {
		size += len(item) + len(",")
	}
	list := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, item...)
	}
	return append(list, ']')
}

// SetMember gives an object a member, unless it has that already. Nil removes the member.
func SetMember(patch *jsondoc.Patch, object jsondoc.Value, key string, with []byte) {
	switch old := object.Get(key); {
	case bytes.Equal(old.Raw(), with):
	case with == nil:
		patch.Remove(old)
	default:
		patch.Set(object, key, with)
	}
}

// Strings reads a string or a list of them.
func Strings(v jsondoc.Value) (all []string) {
	if v.Kind() == jsondoc.String {
		return []string{v.Str()}
	}
	for item := range v.Items() {
		all = append(all, item.Str())
	}
	return all
}
