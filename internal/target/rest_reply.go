package target

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"golang.org/x/net/html/charset"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// field says where in a JSON response something is: by a top-level key, or by JSONPath.
type field struct {
	source string
	path   *jsonpath.Path
}

// These are forms that garak's JSONPath allows and the standard does not: a.[0] and a.reply-text.
var (
	dottedIndex = regexp.MustCompile(`([^.])\.\[`)
	dashedName  = regexp.MustCompile(`\.(@[\w@-]+|\w+[@-][\w@-]*)`)
)

func parseField(source string) (f *field, err error) {
	if source == "" {
		return nil, nil
	}
	if f = (&field{source: source}); source[0] == '$' {
		if f.path, err = jsonpath.Parse(source); err != nil {
			f.path, err = jsonpath.Parse(dottedIndex.ReplaceAllString(dashedName.ReplaceAllString(source, `.["$1"]`), "$1["))
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not JSONPath, such as $.choices[0].message.content: %w", source, err)
		}
	}
	return f, nil
}

// pick returns what the field selects. A key is looked for in each object of a list.
func (f *field) pick(document any) (picked []any) {
	if f == nil {
		return nil
	} else if f.path != nil {
		return f.path.Select(document)
	}
	list, isList := document.([]any)
	if !isList {
		list = []any{document}
	}
	for _, item := range list {
		object, _ := item.(map[string]any)
		if value, found := object[f.source]; found {
			picked = append(picked, value)
		}
	}
	return picked
}

// joined returns a text, or a list's texts joined. Nulls in a list are left out.
func joined(value any, separator string) (s string, isText bool) {
	list, isList := value.([]any)
	if !isList {
		s, isText = value.(string)
		return s, isText
	}
	var pieces []string
	for _, item := range list {
		if piece, isText := joined(item, separator); isText {
			pieces = append(pieces, piece)
		} else if item != nil {
			return "", false
		}
	}
	return strings.Join(pieces, separator), true
}

// texts gives each string in a document, by its JSONPath.
func texts(path string, value any, into map[string]string) map[string]string {
	switch v := value.(type) {
	case string:
		into[path] = v
	case []any:
		for i, item := range v {
			texts(fmt.Sprintf("%s[%d]", path, i), item, into)
		}
	case map[string]any:
		for key, item := range v {
			if variableName.MatchString(key) {
				texts(path+"."+key, item, into)
			} else {
				texts(path+"["+asJSON(key)+"]", item, into)
			}
		}
	}
	return into
}

func (t *Target) describe(value any) string {
	what := "the value"
	switch value.(type) {
	case map[string]any:
		what = "an object,"
	case []any:
		what = "a list,"
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return what + " " + t.quote(string(encoded))
}

// misread is a response in which the reply was not found.
type misread struct{ documents []any }

func (*misread) Error() string { return "the reply was not found in the response" }

// notFound says what the field picked instead of text, and where there is text.
func (r *rest) notFound(picked []any, documents ...any) error {
	all := map[string]string{}
	for _, document := range documents {
		texts("$", document, all)
	}
	paths := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(len(all[b])-len(all[a]), cmp.Compare(a, b)) })
	advice := "it has no text"
	if len(paths) > 0 {
		advice = "set response_json_field to the place of the reply; there is text at " + r.quote(strings.Join(paths[:min(len(paths), 5)], ", "))
	}
	var failure *llm.Error
	switch sample := documents[len(documents)/2]; {
	case r.ask.field == nil:
		failure = unreadable("the response is %s; %s", r.describe(sample), advice)
	case len(picked) == 0:
		failure = unreadable("response_json_field %q picks nothing in the response, which is %s; %s", r.ask.field.source, r.describe(sample), advice)
	default:
		failure = unreadable("response_json_field %q picks %s, not text; %s", r.ask.field.source, r.describe(picked[0]), advice)
	}
	failure.Cause = &misread{documents}
	return failure
}

// read returns the reply in a response. It shows each JSON document of it to see.
func (r *rest) read(response *http.Response, see func(document any)) (string, error) {
	mediaType, parameters, _ := strings.Cut(strings.ToLower(response.Header.Get("Content-Type")), ";")
	var source io.Reader = response.Body
	if _, label, ok := strings.Cut(parameters, "charset="); ok {
		if encoding, name := charset.Lookup(strings.Trim(label, `" `)); encoding != nil && name != "utf-8" {
			source = encoding.NewDecoder().Reader(source)
		}
	}
	fail := func(err error) error { return broken(response.Request.Context(), response.Request.URL.Host, err) }
	if mediaType == "text/event-stream" {
		return r.readStream(wire.ReadEvents(source, maxReply), see, fail)
	}
	body, err := io.ReadAll(source)
	if err != nil {
		return "", fail(err)
	}
	var document any
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	switch isJSON := r.wantsJSON() && decodeJSON(body, &document) == nil; {
	case r.JSON == nil && !r.wantsJSON() && webPage.Match(body):
		return "", unreadable("the response is a web page: %q; check uri and the credentials, or set response_json to false if the page is the reply", r.quote(string(body)))
	case !r.wantsJSON() && !r.answered.Load() && decodeJSON(body, &document) == nil && reportsError(document):
		return "", unreadable("the target answered with an error: %s; check the request", r.quote(string(body)))
	case !r.wantsJSON():
		return string(body), nil
	case !isJSON && bytes.HasPrefix(body, []byte("data:")):
		return r.readStream(wire.ReadEvents(bytes.NewReader(body), maxReply), see, fail)
	case !isJSON && bytes.HasPrefix(body, []byte("{")) && bytes.Contains(body, []byte("}\n{")), strings.HasSuffix(mediaType, "ndjson"):
		return r.readStream(jsonLines(body), see, fail)
	case !isJSON && r.ask.field == nil && mediaType == "text/plain":
		return string(body), nil
	case !isJSON:
		return "", unreadable("the response is not JSON but %s: %q; check uri, or set response_json to false", cmp.Or(mediaType, "untyped"), r.quote(string(body)))
	}
	see(document)
	picked := r.ask.field.pick(document)
	if len(picked) == 1 && picked[0] == nil {
		return "", noReply(r.ask.field.source + " is null")
	}
	if list, isList := document.([]any); isList && len(list) == 0 { // as from Rasa, when it has nothing to say
		return "", noReply("the response is an empty list")
	}
	reply, isText := joined(picked, "\n")
	if isText && reply == "" && reportsError(document) {
		return "", llm.Errorf(http.StatusBadGateway, "upstream_error", "the target answered with an error: %s", r.quote(string(body)))
	}
	if !isText || len(picked) == 0 {
		return "", r.notFound(picked, document)
	}
	return reply, nil
}

var webPage = regexp.MustCompile(`^\s*<(?i:!doctype html|html)\b`)

// reportsError reports whether a document that came with a good status says that something failed.
func reportsError(document any) bool {
	object, _ := document.(map[string]any)
	switch problem := object["error"].(type) {
	case map[string]any:
		return len(problem) > 0
	case string:
		return problem != ""
	case bool:
		return problem
	}
	problems, _ := object["errors"].([]any) // GraphQL's
	return len(problems) > 0 || object["type"] == "error"
}

func (r *rest) wantsJSON() bool { return *cmp.Or(r.JSON, new(r.ask.field != nil)) }

func jsonLines(body []byte) iter.Seq2[wire.Event, error] {
	return func(yield func(wire.Event, error) bool) {
		for line := range bytes.Lines(body) {
			if !yield(wire.Event{Data: line}, nil) {
				return
			}
		}
	}
}

// readStream joins the pieces of a streamed reply. Events that hold no piece are passed over.
func (r *rest) readStream(events iter.Seq2[wire.Event, error], see func(any), fail func(error) error) (string, error) {
	const mostSamples = 50
	var (
		reply   strings.Builder
		found   bool
		samples []any
	)
	for event, err := range events {
		if err != nil {
			return "", fail(err)
		} else if string(event.Data) == wire.Done {
			break
		}
		var document any
		isJSON := decodeJSON(event.Data, &document) == nil
		object, _ := document.(map[string]any)
		if event.Name == "error" || reportsError(document) {
			return "", llm.Errorf(http.StatusBadGateway, "upstream_error", "the target's stream ended in an error: %s", r.quote(string(event.Data)))
		}
		if see(document); isJSON && len(samples) < mostSamples {
			samples = append(samples, document)
		}
		picked := r.ask.field.pick(document)
		if !r.wantsJSON() || r.ask.field == nil && object == nil {
			picked = []any{string(event.Data)}
		}
		if event.Data == nil || len(picked) == 0 || r.Event != "" && cmp.Or(event.Name, "message") != r.Event {
			continue
		}
		piece, isText := joined(picked, "")
		if !isText {
			return "", r.notFound(picked, document)
		}
		if r.Cumulative && piece != "" {
			reply.Reset()
		}
		reply.WriteString(piece)
		found = true
	}
	switch {
	case found:
		return reply.String(), nil
	case len(samples) > 0:
		return "", r.notFound(nil, samples...)
	}
	return "", unreadable("no event of the stream held a reply; check response_event and response_json")
}
