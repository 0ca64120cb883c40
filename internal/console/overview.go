package console

import (
	"maps"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/messages"
)

// overview is what every page needs to know of the server. It holds no rail's parameters, since
// those may be secrets.
type overview struct {
	Configs []configInfo `json:"configs"`
	// Broken names the configs that could not be loaded.
	Broken  []string `json:"broken,omitempty"`
	Default string   `json:"default"`
	Shadow  bool     `json:"shadow"`
}

type configInfo struct {
	ID    string     `json:"id"`
	Rails []railInfo `json:"rails"`
	// Model is the main model's name, if the config gives one.
	Model     string         `json:"model"`
	Providers []providerInfo `json:"providers,omitempty"`
}

type railInfo struct {
	Name   string       `json:"name"`
	Check  string       `json:"check"`
	Stage  check.Stage  `json:"stage"`
	Action check.Action `json:"action"`
}

// providerInfo is a place where the main model may be, and the protocol that leads there.
type providerInfo struct {
	Protocol string `json:"protocol"`
	Host     string `json:"host"`
	HasKey   bool   `json:"has_key"`
}

func (c *console) overview(*http.Request) (any, error) {
	configs := c.Configs()
	o := overview{Default: configs.Default, Broken: slices.Sorted(maps.Keys(configs.Broken)), Shadow: c.Builder.Shadow}
	for _, id := range configs.IDs() {
		app := configs.Apps[id]
		info := configInfo{ID: id, Rails: []railInfo{}}
		for _, rail := range app.Rails {
			info.Rails = append(info.Rails, describeRail(rail))
		}
		if app.Upstream != nil {
			info.Model, info.Providers = app.Upstream.Name, providers(app.Upstream)
		}
		o.Configs = append(o.Configs, info)
	}
	return o, nil
}

func describeRail(rail *guard.Rail) railInfo {
	return railInfo{Name: rail.Name, Check: rail.Check, Stage: rail.Stage, Action: rail.Action}
}

func providers(upstream *assemble.Upstream) (all []providerInfo) {
	for _, protocol := range []string{chat.Protocol{}.Name(), messages.Protocol{}.Name()} {
		connection := upstream.For(protocol)
		if host := connection.BaseURL.Host; len(all) == 0 || all[0].Host != host {
			all = append(all, providerInfo{Protocol: protocol, Host: host, HasKey: connection.KeySource != ""})
		}
	}
	return all
}
