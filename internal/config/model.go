package config

import (
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A modelEntry is a model being read.
type modelEntry struct {
	Model
	*faults
}

var modelKeys = keys[modelEntry]{
	{"type", aString, "main for the model being guarded, or else the name by which rails ask for it.", func(m *modelEntry, v *node) {
		if m.Type = v.text; strings.EqualFold(v.text, "main") {
			m.Type = "main"
		}
	}},
	{"engine", aString, "The kind of provider, such as openai or anthropic. If absent, it speaks the caller's protocol.",
		func(m *modelEntry, v *node) { m.Engine = strings.ToLower(v.text) }},
	{"model", aString, "The provider's name for the model. For the main model, one named in the request wins.",
		func(m *modelEntry, v *node) { m.Name = v.text }},
	{"api_key_env_var", aString, "The name of the environment variable that holds the API key.", func(m *modelEntry, v *node) {
		if m.KeyVariable = v.text; !variableName.MatchString(v.text) {
			m.errorf(v.pos, "api_key_env_var takes the name of an environment variable, such as OPENAI_API_KEY, without $ and not the key itself")
		}
	}},
	{"mode", oneOf("chat", "text"), "text for a model that has only /completions. The default is chat.",
		func(m *modelEntry, v *node) { m.Completes = v.is("text") }},
	{"parameters", open(parameterKeys.form()), "How to reach the model. Other keys go in the body of requests that do not set them.",
		func(m *modelEntry, v *node) {
			for _, field := range v.children {
				if slices.Contains(guardingKeys, field.key) && field.key != "context" { // Ollama's API has a context
					m.misplaced(field)
				}
				m.checkSpelling(field)
			}
			m.addToBody(parameterKeys.apply(m, v))
		}},
}

// checkSpelling refuses a near miss of a key that says where requests go, or with which key. It would
// be sent in their bodies, to the usual address.
func (m *modelEntry) checkSpelling(field *node) {
	bare := strings.NewReplacer("_", "", "-", "", " ", "")
	for _, name := range []string{"base_url", "api_base", "api_key"} {
		if field.key != name && strings.EqualFold(bare.Replace(field.key), bare.Replace(name)) {
			m.errorf(field.keyPos, "write %s in place of %s, which would be sent in the body of requests", name, field.key)
		}
	}
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// parameterKeys are the keys of "parameters" that are not for a request's body.
var parameterKeys = slices.Concat(
	synonyms(aString, "The address of the provider's API, such as http://localhost:11434/v1.", func(m *modelEntry, v *node) {
		if u, err := url.Parse(v.text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			m.errorf(v.pos, "%s must be a URL that starts with http:// or https://", v.key)
		}
		keepFirst(&m.BaseURL, v.text)
	}, "base_url", "openai_api_base", "api_base", "azure_endpoint"),
	synonyms(aString, "The API key. api_key_env_var keeps it out of the file.", func(m *modelEntry, v *node) {
		if strings.HasPrefix(v.text, "$") {
			m.warnf(v.pos, "variables are not expanded in %s; name the variable in api_key_env_var, beside \"parameters\"", v.key)
		}
		keepFirst(&m.Key, v.text)
	}, "api_key", "openai_api_key", "anthropic_api_key", "nvidia_api_key"),
	synonyms(aString, "The model's name, if the model key is absent.",
		func(m *modelEntry, v *node) { keepFirst(&m.Name, v.text) }, "model_name", "model"),
	synonyms(aString, "Azure's API version.",
		func(m *modelEntry, v *node) { keepFirst(&m.APIVersion, v.text) }, "api_version", "openai_api_version"),
	synonyms(aString, "Azure's deployment.",
		func(m *modelEntry, v *node) { keepFirst(&m.Deployment, v.text) }, "azure_deployment", "deployment_name"),
	synonyms(aDuration, "How long to wait for the model.",
		func(m *modelEntry, v *node) { keepFirst(&m.Timeout, v.value.(time.Duration)) }, "timeout", "request_timeout"),
	synonyms(mapOf(aString), "Headers to send with each request.", func(m *modelEntry, v *node) {
		if m.Headers == nil {
			m.Headers = map[string]string{}
		}
		for _, header := range v.children {
			m.Headers[header.key] = header.text
		}
	}, "headers", "default_headers", "extra_headers"),
	synonyms(mapOf(&schema{}), "More keys for the body of requests.",
		func(m *modelEntry, v *node) {
			m.addToBody(v.fields())
			m.ForBody = append(m.ForBody, slices.Sorted(maps.Keys(v.fields()))...)
		}, "extra_body", "model_kwargs"),
)

func synonyms(form *schema, doc string, set func(*modelEntry, *node), names ...string) keys[modelEntry] {
	var all keys[modelEntry]
	for _, name := range names {
		all = append(all, key[modelEntry]{name, form, doc, set})
	}
	return all
}

func keepFirst[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

func (m *modelEntry) addToBody(fields map[string]any) {
	if m.Parameters == nil && len(fields) > 0 {
		m.Parameters = map[string]any{}
	}
	maps.Copy(m.Parameters, fields)
}

func (l *loader) addModels(models *node) {
	for _, n := range models.children {
		m := modelEntry{Model{Pos: n.pos}, &l.faults}
		modelKeys.apply(&m, n)
		if n.get("type") == nil {
			continue
		}
		if first := l.claims["models."+m.Type]; first != nil && first.pos.File != n.pos.File && reflect.DeepEqual(first.fields(), n.fields()) {
			continue // two of a folder's files say the same
		}
		if m.Type == "" {
			l.errorf(n.pos, "type is empty; write main, or the name by which rails ask for this model")
		} else if first := l.claim("models."+m.Type, n); first != nil && m.Type == "main" {
			l.warnf(n.pos, "this model is not used, since the main one is at %s; keep one", first.pos)
			continue
		} else if first != nil {
			l.errorf(n.pos, "there is already a model of type %q, at %s; give each model its own type", m.Type, first.pos)
		}
		l.config.Models = append(l.config.Models, m.Model)
	}
}
