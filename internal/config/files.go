package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
