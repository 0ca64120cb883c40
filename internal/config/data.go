package config

import (
	"maps"
	"slices"
)

// keepData adds a file to what flows see as $config. A model's parameters may hold its key.
func (l *loader) keepData(root *node) {
	data := root.fields()
	if models, ok := data["models"].([]any); ok {
		for _, model := range models {
			if fields, ok := model.(map[string]any); ok {
				delete(fields, "parameters")
			}
		}
	}
	l.config.Dialog.Data = merged(l.config.Dialog.Data, data)
}

// defaultData is what flows and actions can read of $config without the files having set it.
func defaultData() map[string]any {
	type fields = map[string]any
	rails := fields{
		"dialog": fields{"single_call": fields{"enabled": false}, "user_messages": fields{"embeddings_only": false}},
		"config": fields{"content_safety": fields{"multilingual": fields{"enabled": false}}, "fact_checking": fields{"fallback_to_self_check": false}},
	}
	for _, stage := range []string{"input", "retrieval", "output", "tool_input", "tool_output"} {
		rails[stage] = fields{"flows": []any{}, "parallel": false}
	}
	rails["output"].(fields)["streaming"] = fields{"enabled": false}
	return fields{
		"rails": rails, "models": []any{}, "prompts": []any{}, "instructions": []any{}, "custom_data": fields{},
		"enable_rails_exceptions": false, "colang_version": "1.0", "lowest_temperature": defaultLowestTemperature,
	}
}

func merged(into, more map[string]any) map[string]any {
	if into == nil {
		return more
	}
	for _, key := range slices.Sorted(maps.Keys(more)) {
		switch value := more[key].(type) {
		case nil:
			if _, known := into[key]; !known {
				into[key] = nil
			}
		case []any:
			earlier, _ := into[key].([]any)
			into[key] = append(slices.Clip(earlier), value...)
		case map[string]any:
			earlier, _ := into[key].(map[string]any)
			into[key] = merged(maps.Clone(earlier), value)
		default:
			into[key] = value
		}
	}
	return into
}
