package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/bridge"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/python"
)

// The flags of a manifest. The last two are Handrail's own.
const (
	onQueries   = "operatesOnQueries"
	onResponses = "operatesOnResponses"
	mayRetry    = "mayRequestRetryOnResponses"
	mayRespond  = "mayRespondDirectlyToQueries"
	onReasoning = "operatesOnReasoning"
	neverEdits  = "neverRewrites"
)

var allFlags = []string{onQueries, onResponses, mayRetry, mayRespond, onReasoning, neverEdits}

// guardrail is one folder of a plugin.
type guardrail struct {
	plugin     *Plugin
	name, path string
	manifest   struct {
		Meta   struct{ Label, Description string }
		Params params
	}
	// keys is the manifest again, for its flags.
	keys         map[string]any
	pluginParams params
}

func (g *guardrail) read() error {
	name := filepath.Join(GuardrailsFolder, g.name, "guardrail.json")
	if err := cmp.Or(g.plugin.readJSON(&g.manifest, name), g.plugin.readJSON(&g.keys, name)); err != nil {
		return err
	}
	if err := cmp.Or(g.plugin.prepare(g.manifest.Params, g.plugin.options.Reserved), g.vetFlags()); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(g.plugin.options.Dir, name), err)
	}
	return nil
}

// vetFlags refuses a manifest whose guardrail could never run, since it would seem to guard.
func (g *guardrail) vetFlags() error {
	runs := false
	for _, flag := range allFlags {
		if value := g.keys[flag]; value != nil && !slices.Contains([]string{"true", "false"}, strings.ToLower(fmt.Sprint(value))) {
			return fmt.Errorf("%s must be true or false", flag)
		}
		name := g.deciding(flag)
		if name != "" && !slices.ContainsFunc(g.manifest.Params, func(p *param) bool { return p.Name == name }) {
			return fmt.Errorf("%sBasedOnParameterName is %q, and there is no such parameter", flag, name)
		}
		runs = runs || (flag == onQueries || flag == onResponses) && (name != "" || g.flag(flag, nil))
	}
	if !runs {
		return fmt.Errorf("the guardrail operates on nothing; set %s or %s to true", onQueries, onResponses)
	}
	return nil
}

// deciding returns the parameter that a flag depends on, if any.
func (g *guardrail) deciding(flag string) string {
	name, _ := g.keys[flag+"BasedOnParameterName"].(string)
	return name
}

func (g *guardrail) flag(flag string, config map[string]any) bool {
	value, wanted := g.keys[flag], any(true)
	if name := g.deciding(flag); name != "" {
		if value = config[name]; g.keys[flag+"BasedOnParameterValue"] != nil {
			wanted = g.keys[flag+"BasedOnParameterValue"]
		}
	}
	return strings.EqualFold(fmt.Sprint(value), fmt.Sprint(wanted))
}

func (g *guardrail) spec() check.Spec {
	meta := g.manifest.Meta
	doc := strings.TrimSuffix(cmp.Or(meta.Label, "A guardrail of the plugin "+filepath.Base(g.plugin.options.Dir)), ".") + "."
	params, _ := json.Marshal(g.manifest.Params.schema()) // it holds only what was read from JSON
	return check.Spec{Name: g.name, Doc: strings.TrimSpace(doc + "\n\n" + meta.Description), Params: params, New: g.build}
}

func (g *guardrail) build(ctx context.Context, env check.Env, keys json.RawMessage) (check.Check, check.Traits, error) {
	var given map[string]any
	if len(keys) > 0 {
		if err := decode(keys, &given); err != nil {
			return nil, check.Traits{}, err
		}
	}
	models := bridge.Models(env.Model)
	config, err := g.manifest.Params.resolve(given, models)
	if err != nil {
		return nil, check.Traits{}, err
	}
	pluginConfig, err := g.pluginParams.resolve(g.plugin.options.Config, models)
	if err != nil {
		return nil, check.Traits{}, fmt.Errorf("the plugin's config: %s", err.Error()) // it is no key of the rail's
	}
	g.plugin.passwords.add(g.manifest.Params, config)
	g.plugin.passwords.add(g.pluginParams, pluginConfig)
	r := &rail{plugin: g.plugin, models: models, flags: map[string]bool{}}
	for _, flag := range allFlags {
		r.flags[flag] = g.flag(flag, config)
	}
	settings, _ := json.Marshal([]any{config, pluginConfig}) // as above
	r.identity = jsondoc.Encode(map[string]string{"name": g.name, "path": g.path, "settings": string(settings)})

	if r.pool, err = g.plugin.acquire(ctx, env); err != nil {
		return nil, check.Traits{}, err
	}
	if err := g.try(ctx, env.Log, r); err != nil {
		g.plugin.release()
		return nil, check.Traits{}, err
	}
	return r, r.traits(), nil
}

// slowSetup is the time in seconds past which making an instance for each request is worth a warning.
const slowSetup = 0.25

// try finds, at load, code that cannot be imported or that refuses its settings.
func (g *guardrail) try(ctx context.Context, log *slog.Logger, r *rail) error {
	if err := r.pool.Prepare(ctx, "import", jsondoc.Encode(g.path)); err != nil {
		return err
	}
	took, err := r.pool.Call(ctx, python.Call{Operation: "configure", Args: r.identity, Quiet: true})
	if seconds, _ := strconv.ParseFloat(string(took), 64); seconds > slowSetup && !g.plugin.options.Reuse {
		log.Warn(`a guardrail's set_config is slow, and runs for each request; add "reuse: true" to its entry under plugins`, "check", g.name, "seconds", math.Round(seconds*100)/100)
	}
	return python.Explain(err)
}
