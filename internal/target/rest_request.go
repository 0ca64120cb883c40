package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/handrail-llm/handrail/internal/wire"
)

// requestOptions describe an HTTP request, and where its answer is in the response.
type requestOptions struct {
	URI      string            `json:"uri"`
	Method   string            `json:"method"`
	Headers  map[string]string `json:"headers"`
	Template *string           `json:"req_template"`
	Object   any               `json:"req_template_json_object"`
	Field    string            `json:"response_json_field"`
}

// request is ready to be filled in.
type request struct {
	method    string
	uri, body template
	origin    *url.URL
	headers   map[string]template
	// boundary is set if the body is multipart.
	boundary string
	field    *field
	// slots names the placeholders that it has.
	slots []string
}

var (
	origin   = regexp.MustCompile(`^https?://[^/?#]+`)
	formBody = regexp.MustCompile(`^[\w.\[\]-]+=\S*$`)
)

// parse checks the options. usual is the body if they give none.
func (o requestOptions) parse(usual string) (r *request, err error) {
	r = &request{method: strings.ToUpper(cmp.Or(o.Method, "post")), headers: map[string]template{}}
	if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, r.method) {
		return nil, fmt.Errorf("method is %q; use post, get, put or patch", o.Method)
	}
	start := origin.FindString(o.URI)
	if r.origin, err = url.Parse(start); err != nil || r.origin.Host == "" || strings.Contains(r.origin.Host, "$") {
		return nil, errors.New("uri must start with http:// or https:// and a host that is written out, as in http://localhost:8000/chat")
	}
	if r.field, err = parseField(o.Field); err != nil {
		return nil, err
	}
	parse := func(source string, in syntax) template {
		r.slots = append(r.slots, placeholder.FindAllString(source, -1)...)
		return parseTemplate(source, in)
	}

	header := http.Header{}
	for name, value := range o.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %q has a character that HTTP does not allow", name)
		}
		header.Set(name, value)
	}
	header.Del("Accept-Encoding") // net/http unpacks only what it asked for itself
	if strings.Contains(o.URI+asJSON(o.Headers), slotInput) {
		usual = ""
	}
	body := *cmp.Or(o.Template, &usual)
	if o.Object != nil {
		encoded, _ := json.Marshal(o.Object) // it came from JSON
		body = string(encoded)
	}
	if r.method == http.MethodGet {
		r.uri = parse(withQuery(o.URI, body), inURL)
	} else if r.uri = parse(o.URI, inURL); body != "" {
		mediaType, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")) // without one, the body shows it
		in, guessed := bodySyntax(mediaType, body)
		r.body, r.boundary = parse(body, in), parameters["boundary"]
		header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), guessed))
	}
	for name := range header {
		r.headers[name] = parse(header.Get(name), inHeader)
		for i, s := range r.headers[name] {
			if name == "Cookie" && s.name == slotInput {
				r.headers[name][i].escape, _ = inQuery("", "")
			}
		}
	}
	return r, nil
}

// bodySyntax goes by the body before its type, since JSON is often sent as something else.
func bodySyntax(mediaType, body string) (in syntax, usualType string) {
	const form = "application/x-www-form-urlencoded"
	switch trimmed := strings.TrimSpace(body); {
	case strings.Contains(mediaType, "json"), strings.HasPrefix(trimmed, "{"),
		json.Valid([]byte(placeholder.ReplaceAllString(trimmed, "0"))) && strings.ContainsAny(trimmed, `["`):
		return inJSON, "application/json"
	case mediaType == form, mediaType == "" && formBody.MatchString(trimmed):
		return inQuery, form
	case strings.Contains(mediaType, "xml"), mediaType == "" && strings.HasPrefix(trimmed, "<"):
		return inXML, "application/xml"
	}
	return inPlainText, "text/plain; charset=utf-8"
}

// withQuery adds a template to a URI as its query. The members of an object become parameters.
func withQuery(uri, query string) string {
	var object map[string]any
	if decodeJSON([]byte(query), &object) == nil {
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(object)) {
			value, isText := object[name].(string)
			if !isText {
				encoded, _ := json.Marshal(object[name]) // it came from JSON
				value = string(encoded)
			}
			pairs = append(pairs, queryEscape(name)+"="+escapeAroundSlots(value))
		}
		query = strings.Join(pairs, "&")
	}
	if query = strings.ReplaceAll(query, " ", "%20"); query == "" {
		return uri
	} else if strings.Contains(uri, "?") {
		return uri + "&" + query
	}
	return uri + "?" + query
}

// escapeAroundSlots escapes a value for a query, but for its placeholders.
func escapeAroundSlots(value string) (escaped string) {
	for _, s := range parseTemplate(value, inQuery) {
		escaped += queryEscape(s.before) + s.name
	}
	return escaped
}

func (r *request) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(r.slots, name) })
}

func (r *request) build(ctx context.Context, value func(name string) any) (*http.Request, error) {
	if r.boundary != "" && strings.Contains(asText(value(slotMessages)), r.boundary) {
		return nil, wire.Invalid("the prompt holds the boundary of the multipart body")
	}
	req, err := http.NewRequestWithContext(ctx, r.method, r.uri.fill(value), strings.NewReader(r.body.fill(value)))
	if err != nil {
		return nil, unreadable("uri is not a valid URL; escape its odd characters with %%")
	}
	for name, t := range r.headers {
		req.Header[name] = []string{t.fill(value)}
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	return req, nil
}
