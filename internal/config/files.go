package config

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
)

// Files lists the files that the config at path, or the folder of them, is made of. It loads none
// of them, so it is cheap enough to tell when one has come or gone.
func Files(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, _, err := Find(path)
	if err != nil || entries[0].Path != path { // kb/ and actions.py are known only from their own config's folder
		entries = append(entries, Entry{Path: path})
	}
	var files []string
	for _, entry := range entries {
		found, err := listFolder(entry.Path)
		if err != nil {
			return nil, err
		}
		files = slices.Concat(files, found.yaml, found.colang, found.documents, found.python, found.modulesIn(entry.Path))
	}
	return files, nil
}

// Files lists those that the config was read from and those that it may name, which need not exist.
// Which of a check's parameters are files is its own affair, so every string that could be a path is
// taken for one. They are relative if the config's own path was.
func (c *Config) Files() []string {
	files, _ := Files(c.path) // it has just been read
	for _, path := range c.PluginFiles {
		if inside, err := filepath.Rel(c.Dir, path); err == nil {
			path = filepath.Join(c.givenDir, inside)
		}
		files = append(files, path)
	}
	for _, rail := range slices.Concat(slices.Collect(maps.Values(c.Rails))...) {
		// A plugin may write to a file that it is given.
		if !slices.ContainsFunc(c.Checks, func(spec check.Spec) bool { return spec.Name == rail.Check }) {
			var params any
			_ = json.Unmarshal(rail.Params, &params)
			files = appendPaths(files, params, check.Env{Dir: c.givenDir})
		}
	}
	return files
}

func appendPaths(paths []string, value any, env check.Env) []string {
	const longestPath = 1024
	switch v := value.(type) {
	case string:
		if len(v) <= longestPath && !strings.Contains(v, "\n") {
			paths = append(paths, env.Path(v))
		}
	case []any:
		for _, item := range v {
			paths = appendPaths(paths, item, env)
		}
	case map[string]any:
		for _, item := range v {
			paths = appendPaths(paths, item, env)
		}
	}
	return paths
}

// modulesIn lists the Python files that a folder's actions can import from beside them.
func (c contents) modulesIn(dir string) (files []string) {
	if len(c.python) > 0 {
		names, _ := fs.Glob(os.DirFS(dir), "*.py") // the pattern is sound
		for _, name := range names {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}
