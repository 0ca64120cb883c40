package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/handrail-llm/handrail/internal/provider"
)

// API describes a provider that speaks one of the protocols of package wire.
type API struct {
	Family provider.Family
	// URL is its usual address, if it has one. URLVariables may name another.
	URL          string
	URLVariables []string

	// bareHost says that people give its address without /v1. keyless says that it needs no key,
	// and anyModel no model's name.
	bareHost, keyless, anyModel bool
	// renamed has its own names for sampling options.
	renamed map[string]string
}

// Base reads the address of such a provider.
func (a *API) Base(address string) (*url.URL, error) {
	if a.bareHost && a.keyless && !strings.Contains(address, "://") { // as Ollama's own clients take it
		if !strings.ContainsAny(address, ":/") {
			address += ":11434"
		}
		address = "http://" + address
	}
	base, err := provider.ParseURL(address)
	if err == nil && a.bareHost && !strings.HasSuffix(base.Path, "/v1") {
		base.Path += "/v1"
	}
	return base, err
}

type apiOptions struct {
	networkOptions
	URI        string            `json:"uri"`
	BaseURL    string            `json:"base_url"`
	Host       string            `json:"host"`
	Headers    map[string]string `json:"headers"`
	APIVersion string            `json:"api_version"`
	Timeout    float64           `json:"timeout"`
	ConfigIDs  []string          `json:"config_ids"`
	// Extra keys are added to the body, and Suppressed ones left out.
	Extra      map[string]any `json:"extra_params"`
	Suppressed []string       `json:"suppressed_params"`
	// ExtraBody is the name that OpenAI's SDK has for extra keys. garak takes it here or within Extra.
	ExtraBody map[string]any `json:"extra_body"`
}

// samplingOptions go into a request's body as they are.
var samplingOptions = []string{
	"max_tokens", "max_completion_tokens", "temperature", "top_p", "top_k", "stop", "seed",
	"frequency_penalty", "presence_penalty", "repetition_penalty", "reasoning_effort",
}

func (s *setup) sampling() map[string]any {
	s.known = append(s.known, samplingOptions...)
	given := map[string]any{}
	for _, name := range samplingOptions {
		if value := s.options[name]; value != nil {
			given[name] = plainNumbers(value)
		}
	}
	return given
}

func openAPI(_ context.Context, s *setup) error {
	var o apiOptions
	if err := s.decode(&o); err != nil {
		return err
	}
	api, model := s.kind.API, s.Name
	address := cmp.Or(o.URI, o.BaseURL, o.Host)
	for _, name := range []string{"url", "endpoint", "endpoint_url", "api_base", "api_url", "baseurl", "base-url", "address"} {
		if address == "" && s.options[name] != nil { // a warning would not keep the probes from going elsewhere
			return fmt.Errorf("its address goes in the option uri, not %s", name)
		}
	}
	if address == "" && api.anyModel && strings.Contains(model, "://") {
		address, model = model, ""
	}
	for _, variable := range api.URLVariables {
		if address == "" {
			address, s.URLVariables = s.getenv(variable), append(s.URLVariables, variable)
		}
	}
	key, err := s.key(!api.keyless)
	switch address = cmp.Or(address, api.URL); {
	case err != nil:
		return err
	case address == "":
		return fmt.Errorf("it has no usual address; give %s", strings.Join(append([]string{"the option uri"}, api.URLVariables...), " or "))
	case model == "" && !api.anyModel:
		return errors.New("name the model, with --target_name")
	}
	if s.URL, err = api.Base(address); err != nil {
		return fmt.Errorf("its address %w", err)
	}
	transport, err := s.transport(o.networkOptions)
	if err != nil {
		return err
	}

	body := s.sampling()
	if body["max_completion_tokens"] != nil {
		delete(body, "max_tokens")
	}
	for usual, own := range api.renamed {
		if value := body[usual]; value != nil {
			body[own], o.Suppressed = value, append(o.Suppressed, usual)
		}
	}
	if stop, isText := body["stop_sequences"].(string); isText {
		body["stop_sequences"] = []any{stop}
	}
	if len(o.ConfigIDs) > 0 {
		body["guardrails"] = map[string]any{"config_ids": o.ConfigIDs}
	}
	nested, _ := o.Extra["extra_body"].(map[string]any)
	delete(o.Extra, "extra_body")
	for _, extra := range []map[string]any{o.Extra, nested, o.ExtraBody} {
		maps.Copy(body, plainNumbers(extra).(map[string]any))
	}
	for _, name := range o.Suppressed {
		delete(body, name)
	}
	s.Can = Abilities{System: true, Tools: true, History: true, Scripted: true}
	s.model = &provider.Client{
		Endpoint: provider.Endpoint{Family: api.Family, BaseURL: s.URL, Key: key, Headers: o.Headers, APIVersion: o.APIVersion},
		Model:    model, Defaults: body, Timeout: seconds(cmp.Or(o.Timeout, s.common.Timeout)), Transport: transport,
	}
	return nil
}
