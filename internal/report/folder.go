package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// outcomeFile holds the report itself, which the others are rendered from.
const outcomeFile = "outcome.json"

// SignOffFile is where a [SignOff] goes, unless another file is named.
const SignOffFile = "sign-off.html"

// format numbers the layout of outcomeFile. Every earlier one must stay readable.
const format = 1

type stored struct {
	Format int `json:"format"`
	*Report
}

// Save writes the report into a run's folder, as data and in each format that has a file.
func (r *Report) Save(dir string) error {
	content, err := json.MarshalIndent(stored{format, r}, "", "  ")
	if err != nil {
		return err
	}
	if err := WriteFile(filepath.Join(dir, outcomeFile), append(content, '\n')); err != nil {
		return err
	}
	for _, f := range Formats() {
		var page bytes.Buffer
		if f.File == "" {
			continue
		}
		if err := f.Write(&page, r); err != nil {
			return err
		}
		if err := WriteFile(filepath.Join(dir, f.File), page.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// Load reads the report that was saved in a folder.
func Load(dir string) (*Report, error) {
	path := filepath.Join(dir, outcomeFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; name the folder of a run, and if that run was killed, finish it with --resume", dir, outcomeFile)
	} else if err != nil {
		return nil, err
	}
	read := stored{Report: &Report{}}
	err = json.Unmarshal(content, &read)
	switch {
	case read.Format > format:
		return nil, fmt.Errorf("%s was written by a later version of handrail (format %d); upgrade to open it", path, read.Format)
	case err != nil || read.Format < 1:
		return nil, fmt.Errorf("%s is damaged; repeat its command with --resume to write it again", path)
	}
	return read.Report, nil
}

// Remove deletes what [Report.Save] wrote.
func Remove(dir string) error {
	for _, f := range append(Formats(), Format{File: outcomeFile}, Format{File: SignOffFile}) {
		if f.File == "" {
			continue
		}
		if err := os.Remove(filepath.Join(dir, f.File)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// WriteFile replaces a file in one step, so that a reader never finds half of it.
func WriteFile(path string, content []byte) error {
	draft := path + ".tmp"
	if err := os.WriteFile(draft, content, 0o666); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
