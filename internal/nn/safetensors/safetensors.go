// Package safetensors reads floating-point tensors from Hugging Face's safetensors files.
//
// A file is an 8-byte length, a JSON header that gives each tensor's type, shape and place, and the
// data. [Open] reads and checks only headers. Data is read on demand, so a table of which few rows
// are used costs no memory, and a file that shrinks while open gives an error where a memory map
// would give a fault.
package safetensors

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	singleFile = "model.safetensors"
	indexFile  = "model.safetensors.index.json"
)

// Checkpoint is the open weights of one model. It is safe for concurrent use.
type Checkpoint struct {
	files   []*os.File
	tensors map[string]*Tensor
}

// Open opens dir's model.safetensors, or else the shards that its index names.
func Open(dir string) (*Checkpoint, error) {
	names, err := fileNames(dir)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{tensors: map[string]*Tensor{}}
	for _, name := range names {
		if err := c.add(filepath.Join(dir, name)); err != nil {
			c.Close()
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return c, nil
}

func fileNames(dir string) ([]string, error) {
	if _, err := os.Stat(filepath.Join(dir, singleFile)); !errors.Is(err, fs.ErrNotExist) {
		return []string{singleFile}, nil
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	err := ReadJSON(filepath.Join(dir, indexFile), &index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; convert other formats with transformers' save_pretrained", singleFile)
	}
	if err != nil {
		return nil, err
	}
	names := slices.Compact(slices.Sorted(maps.Values(index.Shards)))
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%s: shard %q is outside the model's folder", indexFile, name)
		}
	}
	return names, nil
}

// ReadJSON decodes one of the JSON files that accompany weights, within the same limits as a header.
func ReadJSON(path string, into any) error {
	size, err := regularSize(path)
	if err != nil {
		return err
	}
	if size > maxHeader {
		return fmt.Errorf("%s: %d bytes is over the limit of %d", filepath.Base(path), size, maxHeader)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return nil
}

// regularSize refuses pipes and devices, whose reading might never end.
func regularSize(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a regular file", path)
	}
	return info.Size(), nil
}

func (c *Checkpoint) add(path string) error {
	size, err := regularSize(path)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	c.files = append(c.files, file)
	tensors, err := readHeader(file, size)
	if err != nil {
		return err
	}
	for _, t := range tensors {
		if c.tensors[t.Name] != nil {
			return fmt.Errorf("tensor %q is in another shard too", t.Name)
		}
		t.file = file
		c.tensors[t.Name] = t
	}
	return nil
}

// Tensor returns the tensor of that name, or nil.
func (c *Checkpoint) Tensor(name string) *Tensor { return c.tensors[name] }

// Close closes the files. Later reads fail.
func (c *Checkpoint) Close() error {
	var errs []error
	for _, file := range c.files {
		errs = append(errs, file.Close())
	}
	return errors.Join(errs...)
}
