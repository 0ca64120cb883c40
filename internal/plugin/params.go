package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/bridge"
)

// param is a parameter as a manifest declares it.
type param struct {
	Name, Type, Label, Description string
	DefaultValue                   any
	Mandatory                      bool
	VisibilityCondition            string
	SelectChoices                  []struct{ Value any }
	// SubParams are the keys of each item of a list, or those of a preset's parameter set.
	SubParams              params
	ParameterSetID         string
	MinI, MaxI, MinD, MaxD *float64
	// PlainData is Handrail's own. It says that the text names no file, address or the like.
	PlainData bool

	// key is the name under which a rail gives it.
	key     string
	visible *condition
}

type params []*param

// prepare checks the declarations, and works out what they leave unsaid.
func (p *Plugin) prepare(all params, reserved []string) error {
	keys := map[string]string{}
	for i, each := range all {
		if each == nil || each.Name == "" && !strings.EqualFold(each.Type, "SEPARATOR") {
			return fmt.Errorf("parameter %d has no name", i+1)
		}
		each.Type = strings.ToUpper(each.Type)
		if each.key = each.Name; slices.Contains(reserved, each.Name) {
			each.key = "param_" + each.Name
		}
		keys[each.Name] = each.key
	}
	for _, each := range all {
		each.visible = parseCondition(each.VisibilityCondition, keys)
		if each.Type == "BOOLEAN" && each.DefaultValue == nil {
			each.DefaultValue = false
		}
		var err error
		if each.DefaultValue, err = each.coerce(each.DefaultValue); err != nil {
			return fmt.Errorf("the default of %s %w", each.Name, err)
		}
		if each.ParameterSetID != "" && len(reserved) > 0 { // a set that named itself would never end
			var set struct{ Params params }
			if err := p.readJSON(&set, "parameter-sets", each.ParameterSetID, "parameter-set.json"); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			each.SubParams = set.Params
		}
		if err := p.prepare(each.SubParams, nil); err != nil {
			return fmt.Errorf("in %s, %w", each.Name, err)
		}
	}
	return nil
}

// coerce gives a value its parameter's type. Manifests write defaults as text, and Python would
// find "false" true.
func (p *param) coerce(value any) (any, error) {
	text := fmt.Sprint(value)
	if value == nil || text == "" && p.Type != "STRING" && p.Type != "TEXTAREA" {
		return nil, nil
	}
	switch p.Type {
	case "BOOLEAN":
		if yes, err := strconv.ParseBool(text); err == nil {
			return yes, nil
		}
		return nil, errors.New("must be true or false")
	case "INT":
		if whole, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64); err == nil {
			return whole, nil
		}
		return nil, errors.New("must be a whole number")
	case "DOUBLE":
		var number float64
		if json.Unmarshal([]byte(text), &number) != nil {
			return nil, errors.New("must be a number")
		}
		if !strings.ContainsAny(text, ".eE") {
			text += ".0"
		}
		return json.Number(text), nil
	case "DATE":
		if _, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))]); err != nil {
			return nil, errors.New("must be a date, such as 2031-05-17")
		}
	case "STRING", "TEXTAREA", "PASSWORD":
		return text, nil
	}
	return value, nil
}

func (all params) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, p := range all {
		if p.Type == "SEPARATOR" || s.Properties[p.key] != nil {
			continue
		}
		property := p.form()
		property.Title, property.Description = p.Label, cmp.Or(p.Description, p.Label)
		if p.Type == "LLM" {
			property.Description = strings.TrimSpace(property.Description + " (The type of an entry under models, such as main.)")
		}
		if p.DefaultValue != nil {
			property.Default, _ = json.Marshal(p.DefaultValue) // it was read from JSON
		}
		if property.Extra = map[string]any{}; p.visible != nil {
			property.Extra["x-visible"] = p.visible
		}
		// The console lets a quick test give such a parameter any value.
		if p.PlainData || p.Type == "LLM" || len(p.SelectChoices) > 0 && (p.Type == "SELECT" || p.Type == "MULTISELECT") {
			property.Extra["x-data"] = true
		}
		if p.Mandatory && p.DefaultValue == nil && p.VisibilityCondition == "" {
			s.Required = append(s.Required, p.key)
		}
		s.Properties[p.key], s.PropertyOrder = property, append(s.PropertyOrder, p.key)
	}
	return s
}

// form returns the schema of a parameter's value. A type that only Dataiku can fill in takes anything.
func (p *param) form() *jsonschema.Schema {
	list := func(item *jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "array", Items: item}
	}
	item := &jsonschema.Schema{}
	for _, choice := range p.SelectChoices {
		item.Enum = append(item.Enum, choice.Value)
	}
	if len(p.SubParams) > 0 {
		item = p.SubParams.schema()
	}
	switch p.Type {
	case "STRING", "TEXTAREA", "LLM":
		return &jsonschema.Schema{Type: "string"}
	case "PASSWORD", "DATE":
		return &jsonschema.Schema{Type: "string", Format: strings.ToLower(p.Type)}
	case "INT":
		return &jsonschema.Schema{Type: "integer", Minimum: p.MinI, Maximum: p.MaxI}
	case "DOUBLE":
		return &jsonschema.Schema{Type: "number", Minimum: p.MinD, Maximum: p.MaxD}
	case "BOOLEAN":
		return &jsonschema.Schema{Type: "boolean"}
	case "STRINGS":
		return list(&jsonschema.Schema{Type: "string"})
	case "DOUBLES":
		return list(&jsonschema.Schema{Type: "number"})
	case "MULTISELECT", "OBJECT_LIST", "PRESETS", "ARRAY", "KEY_VALUE_LIST":
		return list(item)
	}
	return item
}

// resolve returns the config that Python gets: what was given, typed, over the defaults.
func (all params) resolve(given map[string]any, models bridge.Models) (map[string]any, error) {
	byKey, config := map[string]any{}, map[string]any{}
	maps.Copy(config, given)
	for _, p := range all {
		delete(config, p.key)
		value, err := p.resolve(given[p.key], models)
		if err != nil {
			return nil, &check.ParamError{Key: p.key, Err: err}
		}
		if value != nil {
			byKey[p.key], config[p.Name] = value, value
		}
	}
	for _, p := range all {
		shown := p.VisibilityCondition == "" || p.visible != nil && p.visible.holds(byKey)
		if value := byKey[p.key]; p.Mandatory && shown && p.Type != "SEPARATOR" && (value == nil || value == "") {
			return nil, check.ParamErrorf(p.key, "must be given")
		}
		if id, _ := byKey[p.key].(string); p.Type == "LLM" && shown && id != "" {
			if _, _, err := models.Find(id); err != nil {
				return nil, &check.ParamError{Key: p.key, Err: err}
			}
		}
	}
	return config, nil
}

func (p *param) resolve(given any, models bridge.Models) (value any, err error) {
	if given == nil {
		given = p.DefaultValue
	}
	if len(p.SubParams) == 0 {
		return p.coerce(given)
	}
	switch given := given.(type) {
	case map[string]any:
		return p.SubParams.resolve(given, models)
	case []any:
		items := make([]any, len(given))
		for i, item := range given {
			if items[i], err = p.resolve(item, models); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	return given, nil
}
