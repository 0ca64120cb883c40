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
// parameter or plugin is therefore closed until someone has thought about it.

// reach is what is known of a check.
type reach struct {
	// selfContained says that, given only data, the check loads and starts nothing. It may call
	// the config's own models, as the playground does.
	selfContained bool
	// data are the parameters whose text is never taken for the name of anything on the server.
	data []string
	// table is a parameter that names a file if it is text, and is data if it is a mapping.
	table string
	// loaders are the entries of a list of data, in any letter case, that make the check load a model.
	loaders map[string][]string
}

var reaches = map[string]reach{
	"pattern":       {selfContained: true, data: []string{"words", "regex", "label"}},
	"secrets":       {selfContained: true, data: []string{"allow"}},
	"injection":     {selfContained: true},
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
	"classifier":    {data: []string{"labels"}},
	"topic":         {data: []string{"allow", "deny"}, table: "examples"},
	"pii": {
		selfContained: true, data: []string{"entities", "recognizers", "allow"},
		loaders: map[string][]string{"entities": {"all", "PERSON", "LOCATION", "ORGANIZATION"}},
	},
}

// vetReach returns an error if a rail could reach anything that the config's own rails do not. If
// it reaches nothing at all, it is cheap to build.
func vetReach(rail config.Rail, app *assemble.App) (cheap bool, err error) {
	known, isPlugin := pluginReach(rail.Check, app)
	if !isPlugin {
		known = reaches[rail.Check]
	}
	wanted, err := known.names(rail.Params)
	if err != nil {
		return false, err
	}
	if _, inline := wanted[known.table].(map[string]any); inline && known.table != "" {
		known.data = append(slices.Clone(known.data), known.table)
		delete(wanted, known.table)
	}
	if len(wanted) == 0 && (known.selfContained || isPlugin) {
		return known.selfContained, nil
	}
	for _, served := range app.Rails {
		// All must come from one rail, or one rail's key could be sent to another's endpoint.
		if configured, err := known.names(served.Params); served.Check == rail.Check && err == nil && reflect.DeepEqual(wanted, configured) {
			return false, nil
		}
	}
	const cure = "add the YAML there first, or try it with handrail check"
	if len(wanted) == 0 {
		return false, fmt.Errorf("%s may download a model or run code on the server, so the console tests it only as a rail of the config %q sets it up; %s",
			rail.Check, app.Config.ID, cure)
	}
	return false, fmt.Errorf("%s could reach the server's files, environment or network, or download a model, "+
		"so the console tests only what a rail of the config %q has; %s",
		strings.Join(slices.Sorted(maps.Keys(wanted)), ", "), app.Config.ID, cure)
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

// names returns the parameters that could name something. A list that asks for a model is just true.
func (r reach) names(params json.RawMessage) (map[string]any, error) {
	var given map[string]any
	err := json.Unmarshal(params, &given)
	names := map[string]any{}
	for key, value := range given {
		switch value := value.(type) {
		case bool, float64:
			continue
		case []any:
			for _, loader := range r.loaders[key] {
				if slices.ContainsFunc(value, func(entry any) bool { return strings.EqualFold(fmt.Sprint(entry), loader) }) {
					names[key] = true
				}
			}
		}
		if !slices.Contains(r.data, key) {
			names[key] = value
		}
	}
	return names, err
}
