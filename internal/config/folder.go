package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxEntries stops a walk that was pointed at a home folder by mistake.
const maxEntries = 100_000

// Entry is a config that [Find] found.
type Entry struct{ ID, Path string }

// Find lists the configs at path, in order of ID. If path is itself a config, single is true: it
// is a file, or a folder that holds config.yml, or one whose own YAML files are the config.
// Otherwise each folder in it that holds YAML is a config.
func Find(path string) (entries []Entry, single bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, false, fileError(path, err)
	}
	itself := []Entry{{idOf(path, info.IsDir()), path}}
	if !info.IsDir() {
		return itself, true, nil
	}
	found, err := listFolder(path)
	if err != nil {
		return nil, false, err
	}
	if found.empty() {
		return nil, false, noConfig(path)
	}
	var loose, nested string // a config's file beside the folders, and a config.yml in one of them
	for _, file := range slices.Concat(found.yaml, found.colang) {
		relative, _ := filepath.Rel(path, file)
		first, rest, inFolder := strings.Cut(filepath.ToSlash(relative), "/")
		switch entry := (Entry{first, filepath.Join(path, first)}); {
		case !inFolder && isMainFile(first):
			return itself, true, nil
		case !inFolder && configures(file):
			loose = file
		case inFolder && !slices.Contains(entries, entry):
			entries = append(entries, entry)
		}
		if isMainFile(rest) {
			nested = file
		}
	}
	switch {
	case loose != "" && nested != "":
		return nil, false, Pos{File: path}.Errorf("it is unclear whether this is one config or a folder of them, since it holds both %s and %s; "+
			"rename the first config.yml to make it one, or move it into a folder of its own", loose, nested)
	case loose != "" || len(entries) == 0:
		return itself, true, nil
	case len(entries) == 1 && entries[0].ID == "config": // NeMo Guardrails names it after the folder above
		return []Entry{{itself[0].ID, entries[0].Path}}, true, nil
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.ID, b.ID) })
	return entries, false, nil
}

// HoldsCases reports whether a file is named as one of "handrail test" is. It is no part of a config.
func HoldsCases(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".test.yml") || strings.HasSuffix(name, ".test.yaml")
}

func isMainFile(name string) bool { return choose(name, []string{"config.yml", "config.yaml"}) >= 0 }

// configures reports whether a file may be part of a config, as a compose.yml is not.
func configures(file string) bool {
	source, err := readFile(file)
	if err != nil {
		return true
	}
	l := newLoader("", "", nil)
	l.read(file, source)
	return l.failures > 0 || len(l.claims)+len(l.config.Context)+len(l.config.Dialog.Prompts) > 0
}

func noConfig(dir string) error {
	return Pos{File: dir}.Errorf("this folder holds no config; add a config.yml, which \"handrail init\" writes")
}

// contents is what a folder holds. As in NeMo Guardrails, its own files come before its folders'.
type contents struct {
	yaml, colang []string
	// documents are the files under kb/, and python those that hold actions.
	documents, python []string
}

func (c contents) empty() bool { return len(c.yaml)+len(c.colang) == 0 }

// configsIn names the folders in root that have a config.yml, unless root has one itself.
func (c contents) configsIn(root string) (ids []string) {
	for _, file := range c.yaml {
		relative, _ := filepath.Rel(root, file)
		if isMainFile(relative) {
			return nil
		}
		if id, rest, _ := strings.Cut(filepath.ToSlash(relative), "/"); isMainFile(rest) {
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids)
}

type walk struct {
	contents
	root    string
	ignored []string
	entries int
}

func listFolder(root string) (contents, error) {
	ignored, err := ignorePatterns(root)
	if err != nil {
		return contents{}, err
	}
	w := &walk{root: root, ignored: ignored}
	err = w.folder("", nil)
	return w.contents, err
}

// folder follows links and skips hidden entries. Kubernetes mounts each file as a link into a
// hidden folder, and so it is read once. above holds the folders on the way here.
func (w *walk) folder(relative string, above []fs.FileInfo) error {
	dir := filepath.Join(w.root, relative)
	self, err := os.Stat(dir)
	if err != nil {
		return fileError(dir, err)
	}
	if slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, self) }) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fileError(dir, err)
	}
	if w.entries += len(entries); w.entries > maxEntries {
		return Pos{File: w.root}.Errorf("this folder holds more than %d files; name the config's own folder", maxEntries)
	}
	var folders []string
	for _, entry := range entries {
		name, file := path.Join(relative, entry.Name()), filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		info, err := os.Stat(file) // a broken link is reported if it is read
		isDir := err == nil && info.IsDir()
		switch ending := strings.ToLower(path.Ext(name)); {
		case w.ignores(name, isDir), isDir && foreign(w.root, file):
		case isDir:
			folders = append(folders, name)
		case strings.HasPrefix(name, "kb/") && !isMainFile(entry.Name()):
			w.documents = append(w.documents, file)
		case HoldsCases(name):
		case ending == ".yml", ending == ".yaml":
			w.yaml = append(w.yaml, file)
		case ending == ".co":
			w.colang = append(w.colang, file)
		case name == "config.py", name == "actions.py", ending == ".py" && strings.HasPrefix(name, "actions/"):
			if err != nil || info.Size() > 0 {
				w.python = append(w.python, file)
			}
		}
	}
	for _, name := range folders {
		if err := w.folder(name, append(above, self)); err != nil {
			return err
		}
	}
	return nil
}

// ignores matches a pattern against a file's name, as NeMo Guardrails does. One with a slash,
// which matches nothing there, is for a path in the folder, or for a folder if it ends with it.
func (w *walk) ignores(relative string, isDir bool) bool {
	return slices.ContainsFunc(w.ignored, func(pattern string) bool {
		pattern, forDir := strings.CutSuffix(pattern, "/")
		name := path.Base(relative)
		if strings.Contains(pattern, "/") {
			pattern, name = strings.TrimPrefix(pattern, "/"), relative
		}
		matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
		return matched && forDir == isDir
	})
}

// ignorePatterns reads the nearest .railsignore in dir or above it.
func ignorePatterns(dir string) ([]string, error) {
	for dir = absolute(dir); ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, ".railsignore")
		if _, err := os.Stat(file); err != nil {
			if dir == filepath.Dir(dir) {
				return nil, nil
			}
			continue
		}
		source, err := readFile(file)
		if err != nil {
			return nil, fileError(file, err)
		}
		var patterns []string
		for line := range strings.Lines(string(decode(source))) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				patterns = append(patterns, line)
			}
		}
		return patterns, nil
	}
}

// readFile reads at most one byte past the limit, which is enough to refuse the file.
func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}

// fileError names the file once, where the system's error would name it again.
func fileError(name string, err error) *Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Pos{File: name}.Errorf("cannot read the config: %w", err)
}

func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}
