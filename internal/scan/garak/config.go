package garak

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/internal/text"
)

// Config is a config file of garak's, as the flags that would say the same.
type Config struct {
	// Flags leads from a flag's name to its value.
	Flags map[string]string
	// Generators are the options of targets, nested under module and class.
	Generators map[string]any
	// Ignored names the keys that are not garak's.
	Ignored []error
}

// flagOfKey lists the keys that have an effect.
var flagOfKey = map[string]string{
	"system.parallel_attempts": "parallel_attempts", "system.parallel_requests": "parallel_requests", "system.skip_unknown": "skip_unknown",
	"run.seed": "seed", "run.generations": "generations", "run.system_prompt": "system-prompt", "run.spec": "spec",
	"run.probe_tags": "probe_tags", "run.soft_probe_prompt_cap": "max-prompts",
	"plugins.target_type": "target_type", "plugins.model_type": "target_type", "plugins.target_name": "target_name", "plugins.model_name": "target_name",
	"plugins.probe_spec": "probes", "plugins.buff_spec": "buffs", "plugins.buffs_include_original_prompt": "keep-unbuffed",
	"plugins.detector_spec": "detectors", "reporting.report_prefix": "report_prefix", "reporting.report_dir": "report-dir",
}

// idleKeys tune what Handrail does not do or cannot vary.
var idleKeys = strings.Fields(`system.verbose system.narrow_output system.lite system.show_z system.enable_experimental system.max_workers
	run.deprefix run.eval_threshold run.user_agent run.serve_detectorless_intents run.interactive
	plugins.extended_detectors plugins.buff_max plugins.probes plugins.detectors plugins.buffs plugins.harnesses
	reporting.taxonomy reporting.show_100_pass_modules reporting.show_top_group_score reporting.group_aggregation_function reporting.hit_at_k
	reporting.confidence_interval_method reporting.bootstrap_num_iterations reporting.bootstrap_confidence_level reporting.bootstrap_min_sample_size`)

// ReadConfig reads a config file in YAML or JSON.
func ReadConfig(path string) (*Config, error) {
	sections, err := target.ReadOptions(path)
	if err != nil {
		return nil, err
	}
	if sections["rails"] != nil || sections["models"] != nil {
		return nil, fmt.Errorf("%s is a config of rails; to scan through them, give it as --guard", path)
	}
	c := &Config{Flags: map[string]string{}}
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		keys, isMapping := sections[section].(map[string]any)
		if !isMapping && sections[section] != nil {
			return nil, fmt.Errorf("%s: %q must be a mapping; the sections are system, run, plugins and reporting", path, section)
		}
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if err := c.take(section+"."+key, keys[key]); err != nil {
				return nil, fmt.Errorf("%s: %s.%s: %w", path, section, key, err)
			}
		}
	}
	return c, nil
}

func (c *Config) take(key string, value any) (err error) {
	flag := flagOfKey[key]
	mapping, isMapping := value.(map[string]any)
	switch {
	case value == nil, slices.Contains(idleKeys, key), flag == "detectors" && value == "auto":
	case key == "plugins.generators" && isMapping:
		c.Generators = mapping
	case flag == "":
		c.Ignored = append(c.Ignored, fmt.Errorf("the key %s is ignored%s", key, closest(key)))
	case flag == "spec" && isMapping:
		include, fault := listed(mapping["include"], "")
		exclude, err := listed(mapping["exclude"], "-")
		c.Flags[flag] = strings.Trim(include+","+exclude, ",")
		return errors.Join(fault, err)
	case strings.HasPrefix(flag, "parallel_") && (value == false || value == true):
		if value == false {
			c.Flags[flag] = "1"
		}
	default:
		c.Flags[flag], err = listed(value, "")
	}
	return err
}

func closest(key string) string {
	if known := text.Closest(key, slices.Sorted(maps.Keys(flagOfKey))); known != "" {
		return "; did you mean " + known + "?"
	}
	return ""
}

// listed writes a value as a flag takes it. In a list, {tag: x} is tag:x.
func listed(value any, prefix string) (string, error) {
	var items []string
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			if mapping, ok := item.(map[string]any); ok && len(mapping) == 1 {
				for kind, name := range mapping {
					item = fmt.Sprintf("%s:%v", kind, name)
				}
			}
			written, err := listed(item, prefix)
			if err != nil {
				return "", err
			}
			items = append(items, written)
		}
	case map[string]any:
		return "", errors.New("give a value or a list, not a mapping")
	default:
		items = append(items, prefix+fmt.Sprint(value))
	}
	return strings.Join(items, ","), nil
}
