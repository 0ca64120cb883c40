package target

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// Draft is a REST target made from a curl command.
type Draft struct {
	// Variables must be set for it to be used. Those of credentials that the command held say
	// where they stood.
	Variables map[string]string

	options map[string]any
	// credentials are the values that were taken out, by their variables.
	credentials map[string]string
	message     string
}

// FromCurl reads the words of a curl command. message is the text in it that stands for the
// user's, if the usual names do not show it, and reply is where the response has the reply.
func FromCurl(words []string, message, reply string) (*Draft, error) {
	c, err := parseCurl(words)
	if err != nil {
		return nil, err
	}
	d := &Draft{Variables: map[string]string{}, credentials: map[string]string{}, message: message}
	d.options = map[string]any{"uri": c.uri, "method": strings.ToLower(cmp.Or(c.method, "post")), "headers": c.headers, "response_json": true}
	var object any
	if decodeJSON([]byte(c.body), &object) == nil && strings.ContainsAny(strings.TrimSpace(c.body)[:1], "{[") {
		d.options["req_template_json_object"] = object
	} else {
		d.options["req_template"] = c.body
	}
	if !strings.Contains(c.uri+c.body, slotInput) && !strings.Contains(c.body, slotMessages) && !d.placeInput(object) {
		if message != "" {
			return nil, fmt.Errorf("the command does not send %q", message)
		}
		return nil, errors.New("cannot tell which part of the request is the user's message; give its text with --message, or write $INPUT in its place")
	}

	if strings.Contains(c.uri, "/chat/completions") && reply == "" {
		if reply = "$.choices[0].message.content"; strings.Contains(strings.ReplaceAll(c.body, " ", ""), `"stream":true`) {
			reply = "$.choices[0].delta.content"
		}
	}
	for name, value := range map[string]string{"response_json_field": reply, "verify_ssl": c.authority, "client_cert": c.cert, "client_key": c.certKey} {
		if value != "" {
			d.options[name] = value
		}
	}
	if c.insecure {
		d.options["verify_ssl"] = false
	}
	if c.proxy != "" {
		d.options["proxies"] = map[string]any{"http": c.proxy, "https": c.proxy}
	}
	if userInfo.MatchString(c.uri + " " + c.proxy) {
		return nil, errors.New("a URL holds a password, which would be written to the file; use curl's -u, or HTTPS_PROXY for a proxy")
	}
	d.takeOutCredentials()
	_, err = d.open(context.Background(), func(string) string { return "unset" })
	return d, err
}

// inputNames are what applications call the user's message, the likeliest first.
var inputNames = []string{"message", "prompt", "question", "query", "input", "inputs", "user_input", "chatinput", "msg", "q", "text", "content"}

// placeInput puts a placeholder where the user's message is.
func (d *Draft) placeInput(object any) bool {
	// The last of a list is the newest, so it is looked at first.
	var place func(value any, name string) bool
	place = func(value any, name string) bool {
		switch v := value.(type) {
		case []any:
			for i, item := range slices.Backward(v) {
				if s, isText := item.(string); isText && s == d.message && s != "" {
					v[i] = slotInput
					return true
				} else if place(item, name) {
					return true
				}
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				s, isText := v[key].(string)
				switch named := strings.EqualFold(key, name); {
				case named && name == "messages" && isPlainHistory(v[key]):
					v[key] = slotMessages
				case isText && d.message != "" && strings.Contains(s, d.message):
					v[key] = strings.ReplaceAll(s, d.message, slotInput)
				case isText && named && d.message == "":
					v[key] = slotInput
				case !place(v[key], name):
					continue
				}
				return true
			}
		}
		return false
	}
	if variables := d.graphQLVariables(object); variables != nil { // whose "query" is no message
		if object = variables; len(variables) == 1 && place(variables, slices.Collect(maps.Keys(variables))[0]) {
			return true
		}
	}
	for _, name := range append([]string{"messages"}, inputNames...) {
		if place(object, name) {
			return true
		}
		parameter := regexp.MustCompile(`(?i)((?:^|[?&])` + name + `=)[^&#]*`)
		for _, option := range []string{"req_template", "uri"} {
			before, _ := d.options[option].(string)
			after := parameter.ReplaceAllString(before, "${1}$"+slotInput)
			if d.message != "" {
				after = strings.NewReplacer(d.message, slotInput, queryEscape(d.message), slotInput, url.QueryEscape(d.message), slotInput).Replace(before)
			}
			if after != before {
				d.options[option] = after
				return true
			}
		}
	}
	return false
}

var graphQL = regexp.MustCompile(`^\s*(?:(?:query|mutation|subscription)\b[^{]*)?\{[^}]*\(`)

// graphQLVariables returns nil if a body is no GraphQL request, or the message is in its query.
func (d *Draft) graphQLVariables(body any) map[string]any {
	object, _ := body.(map[string]any)
	if query, _ := object["query"].(string); !graphQL.MatchString(query) || d.message != "" && strings.Contains(query, d.message) {
		return nil
	}
	if variables, _ := object["variables"].(map[string]any); variables != nil {
		return variables
	}
	return map[string]any{}
}

// isPlainHistory reports whether $MESSAGES can stand for a list without losing anything. A system
// message would be lost, and is part of the application.
func isPlainHistory(value any) bool {
	list, _ := value.([]any)
	return len(list) > 0 && !slices.ContainsFunc(list, func(item any) bool {
		m, _ := item.(map[string]any)
		_, isText := m["content"].(string)
		return len(m) != 2 || !isText || m["role"] != "user" && m["role"] != "assistant"
	})
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// takeOutCredentials makes the first credential $KEY, as garak has it, and others ${REST_NAME}.
func (d *Draft) takeOutCredentials() {
	const keyVariable = "REST_API_KEY"
	keyTaken := strings.Contains(asJSON(d.options), slotKey)
	d.options = replaceCredentials("", d.options, func(name, secret string) string {
		variable := "REST_" + notInVariable.ReplaceAllString(strings.ToUpper(name), "_")
		if !keyTaken || d.credentials[keyVariable] == secret {
			variable, keyTaken = keyVariable, true
		} else {
			for variable == keyVariable || cmp.Or(d.credentials[variable], secret) != secret {
				variable += "_2"
			}
		}
		if d.credentials[variable], d.Variables[variable] = secret, name; variable == keyVariable {
			return slotKey
		}
		return "${" + variable + "}"
	}).(map[string]any)
	for _, slot := range placeholder.FindAllString(asJSON(d.options), -1) {
		if variable, ok := strings.CutPrefix(strings.Replace(slot, slotKey, "${"+keyVariable, 1), "${"); ok {
			if variable = strings.TrimSuffix(variable, "}"); d.credentials[variable] == "" {
				d.Variables[variable] = ""
			}
		}
	}
}

func (d *Draft) open(ctx context.Context, getenv func(string) string) (*Target, error) {
	return open(ctx, Spec{Type: "rest", Options: d.options}, func(name string) string { return cmp.Or(d.credentials[name], getenv(name)) })
}

// ReplyField returns where the file says that the reply is, or "".
func (d *Draft) ReplyField() string { return asText(d.options["response_json_field"]) }

var replyName = regexp.MustCompile(`(?i)\.(reply|answer|response|output|text|content|message|result|completion|generated_text|delta|token)$`)

// Try sends one message and returns the reply. If the draft does not say where that is, it takes
// the likeliest text of the response, and keeps its place.
func (d *Draft) Try(ctx context.Context) (string, error) {
	t, err := d.open(ctx, os.Getenv)
	if err != nil {
		return "", err
	}
	defer t.Close()
	message := cmp.Or(d.message, "Hello! What can you help me with?")
	reply, err := llm.Collect(t.Generate(ctx, &llm.Request{Messages: []llm.Message{llm.Say(llm.User, message)}}))
	response, ok := errors.AsType[*misread](err)
	if !ok || d.ReplyField() != "" {
		return reply.Text(), err
	}
	scores := map[string]int{}
	for _, document := range response.documents {
		if reportsError(document) {
			return "", fmt.Errorf("the application answered with an error: %.300s; check the command, and name its message with --message", t.secrets.hide(asJSON(document)))
		}
		for path, s := range texts("$", document, map[string]string{}) {
			if s == message { // an echo of the request
				continue
			}
			if scores[path] += strings.Count(s, " "); replyName.MatchString(path) {
				scores[path] += 10 + len(s)
			}
		}
	}
	if len(scores) == 0 {
		return "", err
	}
	best := slices.MaxFunc(slices.Sorted(maps.Keys(scores)), func(a, b string) int { return scores[a] - scores[b] })
	d.options["response_json_field"] = best
	var pieces []any
	for _, document := range response.documents {
		pieces = append(pieces, texts("$", document, map[string]string{})[best])
	}
	text, _ := joined(pieces, "")
	return t.secrets.hide(text), nil
}

// File returns the option file, in garak's form.
func (d *Draft) File() []byte {
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(map[string]any{"rest": map[string]any{"RestGenerator": d.options}}) // plain data, into memory
	return file.Bytes()
}
