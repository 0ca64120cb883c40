package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/plugin"
)

var pluginKeys = keys[plugin.Options]{
	{"path", aString, "The plugin's folder.", func(o *plugin.Options, v *node) { o.Dir = v.text }},
	{"python", aString, "The interpreter or virtual environment that runs it.", func(o *plugin.Options, v *node) { o.Python = v.text }},
	{"workers", between(1, 256), "The most processes that run it. The default is one for every two processors, up to eight.",
		func(o *plugin.Options, v *node) { o.Workers = int(v.value.(int64)) }},
	{"reuse", aBoolean, "Let an instance serve one request after another, so that a slow set_config runs seldom.",
		func(o *plugin.Options, v *node) { o.Reuse = v.is(true) }},
	{"config", mapOf(&schema{}), "The plugin's own settings, which each guardrail gets as plugin_config.",
		func(o *plugin.Options, v *node) { o.Config = v.fields() }},
}

// pluginsKey sets nothing, since [loader.readPlugins] has been there first.
var pluginsKey = key[loader]{"plugins", listOf(either(aString, strict(pluginKeys.form("path")))),
	"Folders of Python guardrails, each of which becomes a check.", func(*loader, *node) {}}

// readPlugins adds the checks of a file's plugins to the catalogue. Every file comes here before
// any is read, since a rail in one may name a check from another.
func (l *loader) readPlugins(file string, source []byte) {
	if !strings.Contains(string(decode(source)), pluginsKey.name) {
		return
	}
	quiet := newLoader("", "", nil) // faults in the YAML are reported when the file is read
	root := parseYAML(&quiet.faults, file, source)
	if root == nil || root.get(pluginsKey.name) == nil || root.get(pluginsKey.name).null() {
		return
	}
	if entries := quiet.conform(root.get(pluginsKey.name), pluginsKey.form, pluginsKey.name); entries != nil && quiet.failures == 0 {
		for _, entry := range entries.children {
			l.addPlugin(entry)
		}
	}
}

func (l *loader) addPlugin(entry *node) {
	options, env := plugin.Options{Dir: entry.text}, check.Env{Dir: l.config.Dir}
	pluginKeys.apply(&options, entry)
	options.Dir, options.Reserved = absolute(env.Path(options.Dir)), keysOf(railKeys.form())
	if _, err := os.Stat(env.Path(options.Python)); err == nil && options.Python != "" { // or else it is on the PATH
		options.Python = absolute(env.Path(options.Python))
	}
	p, err := plugin.Read(options)
	if err != nil {
		l.errorf(entry.pos, "%v", err)
		return
	}
	l.config.PluginFiles = append(l.config.PluginFiles, p.Files...)
	for _, spec := range p.Checks {
		if choose(spec.Name, l.checkNames()) >= 0 {
			l.errorf(entry.pos, "there is already a check named %q; rename the guardrail's folder", spec.Name)
		}
		l.specs, l.config.Checks = append(slices.Clip(l.specs), spec), append(l.config.Checks, spec)
	}
}

// foreign reports whether a folder's YAML is not the config's: it is a virtual environment, or a
// plugin. A plugin with a config.yml may be one of a folder of configs.
func foreign(root, dir string) bool {
	has := func(dir, name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	isConfig := func(dir string) bool { return has(dir, "config.yml") || has(dir, "config.yaml") }
	return has(dir, "pyvenv.cfg") || has(dir, plugin.GuardrailsFolder) && (isConfig(root) || !isConfig(dir))
}
