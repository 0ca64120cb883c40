package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
)

const (
	lengthBytes = 8
	maxHeader   = 16 << 20 // enough for 100,000 tensors
)

// readHeader returns the tensors of a file of the given size. They lie within it and do not overlap,
// so the file's size bounds the memory that reading them takes.
func readHeader(r io.ReaderAt, size int64) ([]*Tensor, error) {
	var prefix [lengthBytes]byte
	if _, err := r.ReadAt(prefix[:], 0); err != nil {
		return nil, damaged("it has no header: %w", err)
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > maxHeader {
		return nil, damaged("it does not start with a safetensors header (a Git LFS pointer, or another format?)")
	}
	dataStart := lengthBytes + int64(length)
	if dataStart > size {
		return nil, damaged("it is cut short inside its header")
	}
	header := make([]byte, length)
	if _, err := r.ReadAt(header, lengthBytes); err != nil {
		return nil, damaged("its header cannot be read: %w", err)
	}
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(header, &entries); err != nil {
		return nil, damaged("its header is not a JSON object: %w", err)
	}
	delete(entries, "__metadata__")

	tensors := make([]*Tensor, 0, len(entries))
	for name, entry := range entries {
		t, err := parseTensor(name, entry, dataStart, size)
		if err != nil {
			return nil, damaged("tensor %q %w", name, err)
		}
		tensors = append(tensors, t)
	}
	slices.SortFunc(tensors, func(a, b *Tensor) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	for i := 1; i < len(tensors); i++ {
		if tensors[i].start < tensors[i-1].end {
			return nil, damaged("tensors %q and %q overlap", tensors[i-1].Name, tensors[i].Name)
		}
	}
	return tensors, nil
}

func parseTensor(name string, raw json.RawMessage, dataStart, size int64) (*Tensor, error) {
	var entry struct {
		Type    string  `json:"dtype"`
		Shape   []int   `json:"shape"`
		Offsets []int64 `json:"data_offsets"`
	}
	if err := json.Unmarshal(raw, &entry); err != nil {
		return nil, fmt.Errorf("is badly described: %w", err)
	}
	if len(entry.Offsets) != 2 || entry.Offsets[0] < 0 || entry.Offsets[0] > entry.Offsets[1] {
		return nil, fmt.Errorf("has the offsets %v", entry.Offsets)
	}
	if missing := entry.Offsets[1] - (size - dataStart); missing > 0 {
		return nil, fmt.Errorf("is cut short by %d bytes", missing)
	}
	t := &Tensor{Name: name, Shape: entry.Shape, dtype: entry.Type, start: dataStart + entry.Offsets[0], end: dataStart + entry.Offsets[1]}
	// Tensors of other types, such as position ids, are an error only if they are read.
	if size, ok := elementSizes[t.dtype]; ok {
		bytes := int64(size)
		for _, n := range t.Shape {
			if n < 0 || n > 0 && bytes > math.MaxInt/int64(n) {
				return nil, fmt.Errorf("has the impossible shape %v", t.Shape)
			}
			bytes *= int64(n)
		}
		if bytes != t.end-t.start {
			return nil, fmt.Errorf("has %d bytes, but its shape %v needs %d", t.end-t.start, t.Shape, bytes)
		}
	}
	return t, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: %w; delete it and download it again", fmt.Errorf(format, args...))
}
