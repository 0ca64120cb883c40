package assemble

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"net"
	"os"
	"slices"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

const mainType = "main"

// UpstreamKeyVariable names the variable that holds the main model's key, whatever its engine.
const UpstreamKeyVariable = "HANDRAIL_UPSTREAM_KEY"

// engine is a kind of provider, with the variables that its own SDK reads.
type engine struct {
	family                   provider.Family
	url                      string
	urlVariable, keyVariable string
}

var (
	openAI    = engine{provider.OpenAI, provider.OpenAIURL, "OPENAI_BASE_URL", "OPENAI_API_KEY"}
	anthropic = engine{provider.Anthropic, provider.AnthropicURL, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"}
	azure     = engine{provider.Azure, "", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"}
	nim       = engine{provider.OpenAI, "https://integrate.api.nvidia.com/v1", "NVIDIA_BASE_URL", "NVIDIA_API_KEY"}

	engines = map[string]engine{
		"openai": openAI, "anthropic": anthropic, "azure": azure, "azure_openai": azure, "nim": nim, "nvidia_ai_endpoints": nim,
		"ollama":    {url: "http://localhost:11434/v1"},
		"llama_cpp": {url: "http://localhost:8080/v1"},
		"vllm":      {keyVariable: "VLLM_API_KEY"}, "vllm_openai": {keyVariable: "VLLM_API_KEY"},
	}
)

// Upstream is a configured model. With no engine named it has two connections, and each request
// takes the one that speaks its protocol.
type Upstream struct {
	// Name is the model for requests that name none.
	Name        string
	Connections []*Connection
}

// Connection is a client, with where its settings came from.
type Connection struct {
	*provider.Client
	// Chosen says that the user gave the URL.
	Chosen bool
	// KeySource names the variable or setting that the key came from. It is empty if callers'
	// keys are passed on.
	KeySource string
}

// For returns the connection that a request of the given protocol takes.
func (u *Upstream) For(protocol string) *Connection {
	if provider.FamilyOf(protocol) == provider.Anthropic {
		return u.Connections[len(u.Connections)-1]
	}
	return u.Connections[0]
}

// Generate implements [llm.Model].
func (u *Upstream) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return u.For(req.Wire.Protocol).Generate(ctx, req)
}

// connectAll returns the config's chat models by type. There is always a main one.
func (b *Builder) connectAll(cfg *config.Config, app *App) (map[string]llm.Model, error) {
	configured := cfg.Models
	if !slices.ContainsFunc(configured, func(m config.Model) bool { return m.Type == mainType }) {
		configured = append(slices.Clone(configured), config.Model{Type: mainType})
	}
	byType := map[string]llm.Model{}
	var faults []error
	for _, model := range configured {
		if model.Type == mainType && b.Model != nil {
			byType[mainType] = b.Model
			continue
		}
		upstream, err := b.connect(model, app)
		if byType[model.Type], faults = upstream, append(faults, err); model.Type == mainType {
			app.Upstream = upstream
		}
	}
	return byType, errors.Join(faults...)
}

func (b *Builder) connect(model config.Model, app *App) (*Upstream, error) {
	kinds := []engine{openAI, anthropic}
	if model.Engine != "" {
		kind, known := engines[model.Engine]
		if !known {
			return nil, model.Pos.Errorf("unknown engine %q (for any compatible server, use openai with a base_url)%s",
				model.Engine, text.Hint(model.Engine, slices.Collect(maps.Keys(engines))))
		}
		kinds = []engine{kind}
	}
	if model.KeyVariable != "" && os.Getenv(model.KeyVariable) == "" {
		missing := model.Pos.Errorf("the key of the %s model is to be in %s, which is not set", model.Type, model.KeyVariable)
		if !b.Lenient {
			return nil, missing
		}
		app.Warnings = append(app.Warnings, missing)
	}
	upstream := &Upstream{Name: model.Name}
	for _, kind := range kinds {
		connection, err := b.connection(model, kind)
		if err != nil {
			return nil, err
		}
		upstream.Connections = append(upstream.Connections, connection)
	}
	return upstream, nil
}

// setting is a value, with the name by which the user knows it.
type setting struct{ source, value string }

func variable(name string) setting { return setting{name, os.Getenv(name)} }

func firstSet(settings ...setting) setting {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.value != "" }); i >= 0 {
		return settings[i]
	}
	return setting{}
}

func (b *Builder) connection(model config.Model, kind engine) (*Connection, error) {
	var flag, nemo, shared setting
	if model.Type == mainType {
		flag, nemo, shared = setting{"--upstream", b.Upstream}, variable("MAIN_MODEL_BASE_URL"), variable(UpstreamKeyVariable)
	}
	chosen := firstSet(flag, setting{"base_url", model.BaseURL}, nemo, variable(kind.urlVariable))
	if chosen.value == "" && kind.url == "" {
		return nil, model.Pos.Errorf("the %s engine has no usual address; give the model's parameters a base_url", model.Engine)
	}
	base, err := provider.ParseURL(cmp.Or(chosen.value, kind.url))
	if err != nil {
		return nil, model.Pos.Errorf("%s %w", chosen.source, err)
	}
	if model.Engine == "ollama" && base.Path == "" { // as Ollama's own clients are given it
		base.Path = "/v1"
	}

	usual := variable(kind.keyVariable)
	// OPENAI_API_KEY is often set for other reasons, and must not go to a stranger by accident.
	if usualURL, _ := provider.ParseURL(kind.url); model.Engine == "" && chosen.source != kind.urlVariable &&
		base.Host != usualURL.Host && !IsLoopback(base.Hostname()) {
		usual = setting{}
	}
	key := firstSet(variable(model.KeyVariable), setting{"api_key", model.Key}, shared, usual)
	endpoint := provider.Endpoint{
		Family: kind.family, BaseURL: base, Key: key.value, Headers: model.Headers, APIVersion: model.APIVersion, Deployment: model.Deployment,
	}
	client := &provider.Client{Endpoint: endpoint, Model: model.Name, Defaults: model.Parameters, Timeout: cmp.Or(model.Timeout, b.Timeout)}
	return &Connection{Client: client, Chosen: chosen.value != "" || model.Engine != "", KeySource: key.source}, nil
}

// IsLoopback reports whether a host name or address stands for this machine alone.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
