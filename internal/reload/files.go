package reload

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
)

// snapshot is the state of some files, by path. One that is missing is left out.
type snapshot map[string]fs.FileInfo

func (s snapshot) add(paths []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			s[path] = info
		}
	}
}

func (s snapshot) equal(other snapshot) bool {
	return maps.EqualFunc(s, other, func(a, b fs.FileInfo) bool {
		return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
	})
}

// emptiedSince names a file that has lost all that it held, if there is one.
func (s snapshot) emptiedSince(before snapshot) string {
	for path, info := range s {
		if was := before[path]; was != nil && was.Size() > 0 && info.Size() == 0 {
			return path
		}
	}
	return ""
}

func (l *Loader) look() snapshot {
	s := l.lookAtConfigs()
	s.add(l.named)
	return s
}

func (l *Loader) lookAtConfigs() snapshot {
	s := snapshot{}
	if l.Path != "" {
		files, _ := config.Files(l.Path) // a folder that cannot be listed looks changed, and loading it says why
		s.add(files)
	}
	return s
}

// lookForNamed is look for configs that may have changed, and so may name other files. Which of a
// check's parameters are files is its own affair, so every string that could be a path is taken for one.
func (l *Loader) lookForNamed() (snapshot, []string) {
	s := l.lookAtConfigs()
	if l.Path == "" {
		return s, nil
	}
	var named []string
	entries, _, _ := config.Find(l.Path) // loading reports these faults
	for _, entry := range entries {
		cfg, err := l.Builder.Read(entry.Path)
		if err != nil {
			continue
		}
		named = append(named, cfg.PluginFiles...)
		for _, rail := range slices.Concat(slices.Collect(maps.Values(cfg.Rails))...) {
			// A plugin may write to a file that it is given, which must not reload it each time.
			if slices.ContainsFunc(cfg.Checks, func(spec check.Spec) bool { return spec.Name == rail.Check }) {
				continue
			}
			var params any
			_ = json.Unmarshal(rail.Params, &params)
			named = appendPaths(named, params, check.Env{Dir: cfg.Dir})
		}
	}
	s.add(named)
	return s, named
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

// forgetMissing stops looking for the strings that were not files. While a config is broken they
// are kept, since a missing file may be the cause.
func (l *Loader) forgetMissing() {
	l.named = slices.DeleteFunc(l.named, func(path string) bool { return l.tried[path] == nil })
}
