package run

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckMachine returns an error unless this machine has the run's files and variables as they were where it began.
func (t Terms) CheckMachine() error {
	for name, sum := range t.Variables {
		if digestOfVariable(name) != sum {
			return fmt.Errorf("its %s differs from the one where the run began, so it would call another model; set them alike", name)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(t.Digests)) {
		if sum, err := digest(path); err != nil {
			return fmt.Errorf("it needs a copy of %s: %w", path, err)
		} else if sum != t.Digests[path] {
			return fmt.Errorf("its copy of %s differs from the one where the run began; copy that over", path)
		}
	}
	return nil
}

// digestOfVariable is too short to give away a password in an address.
func digestOfVariable(name string) string {
	return fmt.Sprintf("%.2x", sha256.Sum256([]byte(strings.TrimRight(os.Getenv(name), "/"))))
}

// Existing returns the paths that are regular files.
func Existing(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

func digests(paths []string) (sums map[string]string, err error) {
	sums = map[string]string{}
	for _, path := range paths {
		if path == "" {
			continue
		}
		if sums[path], err = digest(path); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

// digest sums up a file, or a folder less what differs from machine to machine: hidden files,
// Python's caches, and the folders of runs.
func digest(path string) (string, error) {
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		local := name != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__")
		if entry.IsDir() {
			if _, err := os.Stat(filepath.Join(name, lockFile)); local || err == nil {
				return fs.SkipDir
			}
			return nil
		}
		info, err := os.Stat(name) // through any link, as Kubernetes mounts files
		if local || err != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // what cannot be read is missed when it is needed
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprintf(sum, "%s\x00%d\x00", filepath.ToSlash(strings.TrimPrefix(name, root)), info.Size())
		_, err = io.Copy(sum, file)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
