package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"github.com/handrail-llm/handrail/internal/report"
)

// format numbers the folder's layout. Every earlier one must stay readable.
const format = 1

const (
	manifestFile = "run.json"
	resultsFile  = "results.jsonl"
	lockFile     = "run.lock"
)

// ErrChanged says that a run cannot be resumed, since it is no longer the same job.
var ErrChanged = errors.New("the run cannot be continued")

// Manifest says what a run is.
type Manifest struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	// Spec holds the settings that the job can be rebuilt from. It names key variables, never keys.
	Spec json.RawMessage `json:"spec"`
	// Items counts the items, and Digest sums them up.
	Items   int       `json:"items"`
	Digest  string    `json:"digest"`
	Started time.Time `json:"started"`
	// Stopped is when work on it last ended, whether or not it was complete.
	Stopped time.Time `json:"stopped,omitzero"`
}

// ReadManifest returns the manifest of the run in dir. If there is none, the error is [fs.ErrNotExist].
func ReadManifest(dir string) (Manifest, error) {
	var m Manifest
	path := filepath.Join(dir, manifestFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	err = json.Unmarshal(content, &m)
	switch {
	case m.Format > format:
		return m, fmt.Errorf("%s was written by a later version of handrail (format %d); upgrade to open it", path, m.Format)
	case err != nil || m.Format < 1 || m.Items < 0:
		return m, fmt.Errorf("%s is damaged, or is not the manifest of a run; name another folder", path)
	}
	return m, nil
}

// Folder is a run on disk, which this process alone holds until it is closed.
type Folder struct {
	Manifest
	Dir string

	options Options
	lock    *flock.Flock
	resumed bool
	*journal
}

// Open takes the folder for a run of the given kind, making it if need be. The spec is stored as
// JSON, and a run with another one is not resumed. Nothing is changed in it before [Do].
func Open(dir, kind string, spec any, options Options) (*Folder, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir, options: options, lock: flock.New(filepath.Join(dir, lockFile)), journal: &journal{}}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another process is running in %s; wait for it, or name another folder", dir)
	}
	f.Manifest = Manifest{Format: format, ID: uuid.NewString(), Kind: kind, Spec: encoded, Started: now()}
	if err := f.adopt(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// adopt takes over the run that is in the folder, if there is one and it is wanted.
func (f *Folder) adopt() error {
	if f.options.Overwrite {
		return nil
	}
	stored, err := ReadManifest(f.Dir)
	results, noResults := os.Stat(filepath.Join(f.Dir, resultsFile))
	switch empty := noResults != nil || results.Size() == 0; {
	case errors.Is(err, fs.ErrNotExist) && !empty:
		return fmt.Errorf("%s has a %s that belongs to no run; name another folder, or replace it with --overwrite", f.Dir, resultsFile)
	case errors.Is(err, fs.ErrNotExist), err == nil && empty: // there is nothing to lose
		return nil
	case err != nil:
		return err
	case !f.options.Resume:
		return fmt.Errorf("%s holds a run already; continue it with --resume, replace it with --overwrite, or name another folder", f.Dir)
	case stored.Kind != f.Kind:
		return fmt.Errorf("%w: %s holds a run of %s, not of %s", ErrChanged, f.Dir, stored.Kind, f.Kind)
	}
	var before, after any
	if err := errors.Join(json.Unmarshal(stored.Spec, &before), json.Unmarshal(f.Spec, &after)); err != nil {
		return err
	}
	if changed := differences("", before, after); len(changed) > 0 {
		return fmt.Errorf("%w: it was started with other settings (%s); give those in %s, or name another folder",
			ErrChanged, strings.Join(changed, ", "), filepath.Join(f.Dir, manifestFile))
	}
	f.Manifest, f.resumed = stored, true
	return nil
}

// differences names the members in which two JSON values differ.
func differences(path string, before, after any) (paths []string) {
	a, isObject := before.(map[string]any)
	b, bothObjects := after.(map[string]any)
	if !isObject || !bothObjects {
		if reflect.DeepEqual(before, after) {
			return nil
		}
		return []string{strings.TrimPrefix(path, ".")}
	}
	both := maps.Clone(a)
	maps.Copy(both, b)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		paths = append(paths, differences(path+"."+key, a[key], b[key])...)
	}
	return paths
}

// Resumed reports whether the folder held this run already.
func (f *Folder) Resumed() bool { return f.resumed }

// Begun reports whether [Do] got as far as the first item. If not, there is nothing to report.
func (f *Folder) Begun() bool { return f.file != nil }

func (f *Folder) begin(items int, digest string) error {
	if f.resumed && (f.Items != items || f.Digest != digest) {
		return fmt.Errorf("%w: its items are no longer the same (%d then, %d now), so an input file or handrail itself has changed; name another folder",
			ErrChanged, f.Items, items)
	}
	f.Items, f.Digest = items, digest
	if err := f.open(filepath.Join(f.Dir, resultsFile), items, f.resumed); err != nil {
		return err
	}
	f.resumed = true
	// If this process is killed, an earlier verdict must not be taken for its own.
	return errors.Join(report.Remove(f.Dir), f.writeManifest())
}

func (f *Folder) end() error {
	f.Stopped = now()
	return errors.Join(f.file.Sync(), f.writeManifest())
}

func (f *Folder) writeManifest() error {
	content, err := json.MarshalIndent(f.Manifest, "", "  ")
	if err != nil {
		return err
	}
	return report.WriteFile(filepath.Join(f.Dir, manifestFile), append(content, '\n'))
}

// Report starts the report of the run, for the job to fill in.
func (f *Folder) Report(subject string) *report.Report {
	return &report.Report{
		Kind: f.Kind, Subject: subject, RunID: f.ID, Started: f.Started, Finished: f.Stopped,
		Counts: report.Counts{Pending: f.Tally().Pending},
	}
}

// Close lets other processes have the folder.
func (f *Folder) Close() error { return errors.Join(f.close(), f.lock.Close()) }
