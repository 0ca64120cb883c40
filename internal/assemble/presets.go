package assemble

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/handrail-llm/handrail/internal/config"
)

//go:embed presets/*.yml
var presetFiles embed.FS

// DefaultPreset is the policy that applies when no config is given.
const DefaultPreset = "default"

// Presets returns the names of the built-in configs.
func Presets() (names []string) {
	entries, _ := fs.ReadDir(presetFiles, "presets") // an embedded folder can always be read
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yml"))
	}
	return names
}

// Preset returns a built-in config's text, or nil.
func Preset(name string) []byte {
	source, _ := presetFiles.ReadFile("presets/" + name + ".yml")
	return source
}

// Read returns the config at path, or the default policy if path is empty.
func (b *Builder) Read(path string) (*config.Config, error) {
	if path == "" {
		return config.Parse(DefaultPreset, "the default policy", Preset(DefaultPreset), b.Specs)
	}
	return config.Load(path, b.Specs)
}
