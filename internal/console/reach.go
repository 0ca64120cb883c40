package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
)

// A quick test builds a check from a caller's parameters, and any text among them could name a
// file, an address, an environment variable or a model to download. So text is refused unless it
// is listed here as plain data, or the operator has written the same in the config. A new check,
// parameter or plugin is therefore closed until someone has thought about it. A check's own default
// model stays in the server's memory once loaded, so only the owner of a keyless server may load one.

// reach is what is known of a check.
type reach struct {
	// selfContained says that, given only data, the check loads and starts nothing. It may call
	// the config's own models, as the playground does.
	selfContained bool
	// data are the parameters whose text is never taken for the name of anything on the server.
	data []string
	// table is a parameter that names a file if it is text, and is data if it is a mapping.
	table string
	// loaders are the values of a switch or the entries of a list, in any letter case, that make the
	// check load a model.
	loaders map[string][]string
}

var reaches = map[string]reach{
	"pattern":       {selfContained: true, data: []string{"words", "regex", "label"}},
	"secrets":       {selfContained: true, data: []string{"allow"}},
	"injection":     {selfContained: true, loaders: map[string][]string{"planted": {"true"}}},
	"dictation":     {selfContained: true},
	"repetition":    {selfContained: true},
	"prompt_leak":   {selfContained: true, data: []string{"canary", "secrets"}},
	"links":         {selfContained: true, data: []string{"allow"}},
	"tool_schema":   {selfContained: true, data: []string{"allow", "deny", "limits"}},
	"json_schema":   {selfContained: true, data: []string{"schema"}},
	"judge":         {selfContained: true, data: []string{"policy", "model"}},
	"safety_model":  {selfContained: true, data: []string{"model", "family", "categories"}},
	"length":        {selfContained: true},
	"reading_level": {selfContained: true},
	"instruct":      {selfContained: true, data: []string{"text"}},
	"toxicity":      {data: []string{"categories"}},
	"grounded":      {data: []string{"strategy", "evidence", "no_evidence", "judge"}},
	"consistency":   {data: []string{"answerer"}},
	"relevance":     {data: []string{"method"}},
	"perplexity":    {},
	"classifier":    {data: []string{"labels"}},
	"topic":         {data: []string{"allow", "deny"}, table: "examples"},
	"pii": {
		selfContained: true, data: []string{"entities", "recognizers", "allow"},
		loaders: map[string][]string{"entities": {"all", "PERSON", "LOCATION", "ORGANIZATION"}},
	},
}

// cost is what building a rail takes.
type cost int

const (
	asServed cost = iota // no more than the config's own rails and plugins do
	nothing
	defaultModel
)

// vetReach returns an error if a rail could reach anything that the config's own rails do not.
func vetReach(rail config.Rail, app *assemble.App, mayLoad bool) (cost, error) {
	known, isPlugin := pluginReach(rail.Check, app)
	listed := false
	if !isPlugin {
		known, listed = reaches[rail.Check]
	}
	wanted, loads, err := known.names(rail.Params)
	switch {
	case err != nil, len(wanted) == 0 && isPlugin:
		return asServed, err
	case len(wanted) == 0 && !loads:
		return nothing, nil
	}
	for _, served := range app.Rails {
		// All must come from one rail, or one rail's key could be sent to another's endpoint.
		configured, loaded, err := known.names(served.Params)
		if served.Check == rail.Check && err == nil && reflect.DeepEqual(wanted, configured) && (loaded || !loads) {
			return asServed, nil
		}
	}
	const cure = "add the YAML there first, or try it with handrail check"
	switch {
	case len(wanted) > 0:
		return 0, fmt.Errorf("%s could reach the server's files, environment or network, or download a model, "+
			"so the console tests only what a rail of the config %q has; %s",
			strings.Join(slices.Sorted(maps.Keys(wanted)), ", "), app.Config.ID, cure)
	case listed && mayLoad:
		return defaultModel, nil
	}
	return 0, fmt.Errorf("%s may download a model or run code on the server, so the console tests it only as a rail of the config %q sets it up; %s",
		rail.Check, app.Config.ID, cure)
}

// pluginReach reads what a plugin's own schema marks as data. The config lists the plugin, so its
// code is the operator's to run.
func pluginReach(name string, app *assemble.App) (known reach, isPlugin bool) {
	at := slices.IndexFunc(app.Config.Checks, func(spec check.Spec) bool { return spec.Name == name })
	var schema struct {
		Properties map[string]struct {
			Data bool `json:"x-data"`
		}
	}
	if at < 0 || json.Unmarshal(app.Config.Checks[at].Params, &schema) != nil {
		return known, false
	}
	for key, property := range schema.Properties {
		if property.Data {
			known.data = append(known.data, key)
		}
	}
	return known, true
}

// names returns the parameters that could name something, and whether the check may load a model.
func (r reach) names(params json.RawMessage) (names map[string]any, loads bool, err error) {
	var given map[string]any
	err = json.Unmarshal(params, &given)
	names, loads = map[string]any{}, !r.selfContained
	for key, value := range given {
		entries, isList := value.([]any)
		if !isList {
			entries = []any{value}
		}
		for _, loader := range r.loaders[key] {
			loads = loads || slices.ContainsFunc(entries, func(entry any) bool { return strings.EqualFold(fmt.Sprint(entry), loader) })
		}
		switch value.(type) {
		case bool, float64:
			continue
		case map[string]any:
			if key == r.table {
				continue
			}
		}
		if !slices.Contains(r.data, key) {
			names[key] = value
		}
	}
	return names, loads, err
}
