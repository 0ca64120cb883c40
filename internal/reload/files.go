package reload

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"slices"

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

// emptied lists the files that are blank, and were not at some earlier load.
func (l *Loader) emptied() (files []string) {
	if l.filled == nil {
		l.filled = map[string]bool{}
	}
	for path, info := range l.tried {
		if !isBlank(path, info) {
			l.filled[path] = true
		} else if l.filled[path] {
			files = append(files, path)
		}
	}
	return files
}

func isBlank(path string, info fs.FileInfo) bool {
	const longestBlank = 1 << 10
	if info.Size() > longestBlank {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && len(bytes.TrimSpace(content)) == 0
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

// lookForNamed is look for configs that may have changed, and so may name other files.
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
		named = append(named, cfg.Files()...)
	}
	s.add(named)
	return s, named
}

// forgetMissing stops looking for the strings that were not files. While a config is broken they
// are kept, since a missing file may be the cause.
func (l *Loader) forgetMissing() {
	l.named = slices.DeleteFunc(l.named, func(path string) bool { return l.tried[path] == nil })
}
