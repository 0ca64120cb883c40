package config

import (
	"os"
	"slices"
)

// Files lists the files that the config at path, or the folder of them, is made of. It reads none
// of them, so it is cheap enough to tell when one has come or gone.
func Files(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	found, err := listFolder(path)
	return slices.Concat(found.yaml, found.colang, found.documents, found.python), err
}
