package assemble

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"net"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
)

const mainType = "main"

// UpstreamKeyVariable names the variable that holds the main model's key, whatever its engine.
const UpstreamKeyVariable = "HANDRAIL_UPSTREAM_KEY"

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
	// Target is set if the engine is not a provider's API. The client then only says where it is.
	Target *target.Target
}

// Generate implements [llm.Model]. In a run, the call counts against its rate and budget.
func (c *Connection) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	if c.Target != nil {
		return c.Target.Generate(ctx, req)
	}
	return run.Generate(ctx, c.Client, req)
}

// Get fetches a route that takes no body. It returns nil if the engine has no routes.
func (c *Connection) Get(ctx context.Context, req *llm.Request) (*llm.Chunk, error) {
	if c.Target != nil {
		return nil, nil
	}
	return c.Client.Get(ctx, req)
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
		configured = append(slices.Clone(configured), config.Model{Type: mainType, Engine: os.Getenv("MAIN_MODEL_ENGINE")})
	}
	byType := map[string]llm.Model{}
	var faults []error
	for _, model := range configured {
		if model.Type == mainType && b.Model != nil {
			byType[mainType] = b.Model
			continue
		}
		if embedsLocally(model) {
			continue
		}
		upstream, err := b.connect(model, cfg.Dir, app)
		if byType[model.Type], faults = completing(model, upstream), append(faults, err); model.Type == mainType {
			app.Upstream = upstream
		}
		if b.StandIn != nil {
			byType[model.Type] = b.StandIn(model.Type, byType[model.Type])
		}
	}
	return byType, errors.Join(faults...)
}

func (b *Builder) connect(model config.Model, dir string, app *App) (*Upstream, error) {
	engines := []string{model.Engine}
	if model.Engine == "" {
		engines = []string{"openai", "anthropic"}
	}
	if model.KeyVariable != "" && os.Getenv(model.KeyVariable) == "" {
		missing := model.Pos.Errorf("the key of the %s model is to be in %s, which is not set", model.Type, model.KeyVariable)
		if !b.Lenient {
			return nil, missing
		}
		app.Warnings = append(app.Warnings, missing)
	}
	upstream := &Upstream{Name: model.Name}
	for _, engine := range engines {
		kind, err := target.Engine(engine)
		if err != nil {
			return nil, model.Pos.Errorf("%w", err)
		}
		var connection *Connection
		if kind.API != nil {
			connection, err = b.connection(model, kind)
		} else {
			connection, err = b.openTarget(model, kind, dir, app)
		}
		if err != nil {
			return nil, err
		}
		upstream.Connections = append(upstream.Connections, connection)
	}
	return upstream, nil
}

// clientSettings are LangChain's, which NeMo Guardrails folders give among a model's parameters.
// Providers refuse a request that has them.
var clientSettings = []string{"max_retries", "streaming", "stream_usage", "disable_streaming", "verbose", "cache"}

// bodyDefaults returns the parameters that go into requests. With no address chosen, one that holds
// a URL was meant to be that, and prompts would go to the provider's usual one.
func bodyDefaults(model config.Model, hasAddress bool) (map[string]any, error) {
	defaults := maps.Clone(model.Parameters)
	for key, value := range model.Parameters {
		address, _ := value.(string)
		switch {
		case slices.Contains(model.ForBody, key):
		case slices.Contains(clientSettings, key):
			delete(defaults, key)
		case !hasAddress && (strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")):
			return nil, model.Pos.Errorf("%s would be sent in the body of requests; write base_url if it is the model's address, or else move it under extra_body", key)
		}
	}
	return defaults, nil
}

// setting is a value, with the name by which the user knows it.
type setting struct{ source, value string }

// variable returns the first of the environment's variables that is set.
func variable(names ...string) setting {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			return setting{name, value}
		}
	}
	return setting{}
}

func firstSet(settings ...setting) setting {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.value != "" }); i >= 0 {
		return settings[i]
	}
	return setting{}
}

func (b *Builder) connection(model config.Model, kind target.Kind) (*Connection, error) {
	var flag, nemo, shared setting
	if model.Type == mainType {
		flag, nemo, shared = setting{"--upstream", b.Upstream}, variable("MAIN_MODEL_BASE_URL"), variable(UpstreamKeyVariable)
	}
	chosen := firstSet(flag, setting{"base_url", model.BaseURL}, nemo, variable(kind.API.URLVariables...))
	if chosen.value == "" && kind.API.URL == "" {
		return nil, model.Pos.Errorf("the %s engine has no usual address; give the model's parameters a base_url", model.Engine)
	}
	base, err := kind.API.Base(cmp.Or(chosen.value, kind.API.URL))
	if err != nil {
		return nil, model.Pos.Errorf("%s %w", chosen.source, err)
	}

	usual := variable(kind.KeyVariables...)
	// OPENAI_API_KEY is often set for other reasons, and must not go to a stranger by accident.
	if usualURL, _ := provider.ParseURL(kind.API.URL); model.Engine == "" && !slices.Contains(kind.API.URLVariables, chosen.source) &&
		base.Host != usualURL.Host && !IsLoopback(base.Hostname()) {
		usual = setting{}
	}
	key := firstSet(variable(model.KeyVariable), setting{"api_key", model.Key}, shared, usual)
	endpoint := provider.Endpoint{
		Family: kind.API.Family, BaseURL: base, Key: key.value, Headers: model.Headers, APIVersion: model.APIVersion, Deployment: model.Deployment,
	}
	defaults, err := bodyDefaults(model, chosen.value != "")
	if err != nil {
		return nil, err
	}
	client := &provider.Client{Endpoint: endpoint, Model: model.Name, Defaults: defaults, Timeout: cmp.Or(model.Timeout, b.Timeout)}
	return &Connection{Client: client, Chosen: chosen.value != "" || model.Engine != "", KeySource: key.source}, nil
}

// openTarget connects a model that is not a provider's API. Its parameters are the target's options.
func (b *Builder) openTarget(model config.Model, kind target.Kind, dir string, app *App) (*Connection, error) {
	options := map[string]any{"max_retries": 0} // callers' SDKs retry
	maps.Copy(options, model.Parameters)
	address := model.BaseURL
	if model.Type == mainType {
		address = cmp.Or(b.Upstream, address)
	}
	for name, value := range map[string]string{"uri": address, "api_key": model.Key, "key_env_var": model.KeyVariable} {
		if value != "" {
			options[name] = value
		}
	}
	if model.Headers != nil {
		options["headers"] = model.Headers
	}
	if model.Timeout > 0 {
		options["request_timeout"] = model.Timeout.Seconds()
	}
	opened, err := target.Open(context.Background(), target.Spec{Type: kind.Type, Name: model.Name, Options: options, Dir: dir})
	if err != nil && b.Lenient && errors.Is(err, target.ErrNoKey) {
		opened, err = target.Failing(kind, err), nil
	}
	if err != nil {
		return nil, model.Pos.Errorf("%w", err)
	}
	for _, warning := range opened.Warnings {
		app.Warnings = append(app.Warnings, model.Pos.Errorf("%w", warning))
	}
	place := cmp.Or(opened.URL, &url.URL{Scheme: kind.Module(), Host: opened.Name})
	client := &provider.Client{Endpoint: provider.Endpoint{BaseURL: place}, Model: model.Name}
	connection := &Connection{Client: client, Chosen: true, KeySource: "its own options, if it has one", Target: opened}
	runtime.AddCleanup(connection, func(t *target.Target) { go t.Close() }, opened) //nolint:errcheck // a reload has dropped its config
	return connection, nil
}

// IsLoopback reports whether a host name or address stands for this machine alone.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
