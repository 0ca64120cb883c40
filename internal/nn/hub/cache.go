package hub

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Whatever a user or a hub says must match one of these before it becomes part of a path.
var (
	segmentPattern = regexp.MustCompile(`^\w([\w.+-]{0,126}\w)?$`)
	commitPattern  = regexp.MustCompile(`^[0-9a-f]{40}$`)
	hashPattern    = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

const folderPrefix = "models--"

// repository is one model's place in the cache.
type repository struct{ name, dir string }

func parseName(cache, full string) (repo repository, revision string, err error) {
	name, revision, pinned := strings.Cut(full, "@")
	if !pinned {
		revision = "main"
	}
	valid := strings.Count(name, "/") <= 1 && !strings.Contains(name, "--")
	for segment := range strings.SplitSeq(name+"/"+revision, "/") {
		valid = valid && segmentPattern.MatchString(segment)
	}
	if !valid {
		return repo, "", errors.New("this is neither a folder nor a hub name such as owner/model or owner/model@revision")
	}
	return repository{name, filepath.Join(cache, folderPrefix+strings.ReplaceAll(name, "/", "--"))}, revision, nil
}

func (r repository) snapshot(commit string) string { return filepath.Join(r.dir, "snapshots", commit) }
func (r repository) ref(revision string) string    { return filepath.Join(r.dir, "refs", revision) }
func (r repository) blob(hash string) string       { return filepath.Join(r.dir, "blobs", hash) }

// absence is the marker that says that the hub has no such file.
func (r repository) absence(commit, file string) string {
	return filepath.Join(r.dir, ".no_exist", commit, file)
}

func (r repository) lock(key string) string {
	return filepath.Join(filepath.Dir(r.dir), ".locks", filepath.Base(r.dir), key+".lock")
}

// commit returns what a revision stood for when it was cached.
func (r repository) commit(revision string) (string, bool) {
	if commitPattern.MatchString(revision) {
		return revision, true
	}
	stored, err := os.ReadFile(r.ref(revision))
	commit := strings.TrimSpace(string(stored))
	return commit, err == nil && commitPattern.MatchString(commit)
}

// inspect returns why a snapshot cannot be used, if it cannot. It is settled if each file that it
// lacks is known to be absent from the hub too.
func (r repository) inspect(commit string, needs checkpoint) (settled bool, err error) {
	settled = true
	err = needs.gather(r.snapshot(commit), func(file string) (bool, error) {
		present := isFile(filepath.Join(r.snapshot(commit), file))
		settled = settled && (present || isFile(r.absence(commit, file)))
		return present, nil
	})
	return settled, err
}

// link makes a blob appear as a file of a snapshot.
func (r repository) link(commit, file, hash string) error {
	path := filepath.Join(r.snapshot(commit), file)
	target, err := filepath.Rel(filepath.Dir(path), r.blob(hash))
	if err != nil {
		return err
	}
	return replace(path, func(temporary string) error {
		if os.Symlink(target, temporary) == nil {
			return nil
		}
		return os.Rename(r.blob(hash), temporary) // what Python does where links are not allowed
	})
}

func writeFile(path, content string) error {
	return replace(path, func(temporary string) error { return os.WriteFile(temporary, []byte(content), 0o666) })
}

// replace has create make a file beside path, and renames it, so that no reader sees half of it.
func replace(path string, create func(temporary string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temporary := path + "." + rand.Text()
	defer os.Remove(temporary)
	if err := create(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Cached is one revision of a model in the cache.
type Cached struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
	// Refs are the branches and tags that stand for this commit, such as "main".
	Refs  []string `json:"refs"`
	Dir   string   `json:"dir"`
	Bytes int64    `json:"bytes"`
	// Problem says why the model cannot be used as it is, and is empty if it can.
	Problem string `json:"problem,omitempty"`
}

// List returns what the cache holds, by name, whoever put it there.
func (c *Client) List() ([]Cached, error) {
	folders, err := os.ReadDir(c.Cache)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the model cache: %w", err)
	}
	var all []Cached
	for _, folder := range folders {
		if name, ok := strings.CutPrefix(folder.Name(), folderPrefix); ok {
			repo := repository{strings.ReplaceAll(name, "--", "/"), filepath.Join(c.Cache, folder.Name())}
			all = append(all, repo.list(checkpoint{weights: true, accept: c.Accept})...)
		}
	}
	return all, nil
}

func (r repository) list(needs checkpoint) (all []Cached) {
	refs := map[string][]string{}
	for revision := range fileSizes(r.ref("")) {
		if commit, ok := r.commit(revision); ok {
			refs[commit] = append(refs[commit], revision)
		}
	}
	snapshots, _ := os.ReadDir(r.snapshot("")) // there are none until a first file has arrived
	for _, snapshot := range snapshots {
		commit := snapshot.Name()
		if !commitPattern.MatchString(commit) {
			continue
		}
		cached := Cached{Name: r.name, Commit: commit, Refs: refs[commit], Dir: r.snapshot(commit)}
		for _, size := range fileSizes(cached.Dir) {
			cached.Bytes += size
		}
		if settled, err := r.inspect(commit, needs); err != nil && settled {
			cached.Problem = err.Error()
		} else if err != nil {
			cached.Problem = "some files are missing; `handrail models pull` fetches them"
		}
		all = append(all, cached)
	}
	return all
}

// fileSizes yields, in order, the readable files under a folder, following links to files.
func fileSizes(dir string) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		root := os.DirFS(dir)
		_ = fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, _ error) error {
			if info, err := fs.Stat(root, name); err == nil && info.Mode().IsRegular() && !yield(name, info.Size()) {
				return fs.SkipAll
			}
			return nil
		})
	}
}
