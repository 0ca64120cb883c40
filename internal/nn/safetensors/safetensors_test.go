package safetensors

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func encode(header string, data ...byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}

// one is a file with a single tensor, named a.
func one(dtype, shape, offsets string, data ...byte) []byte {
	return encode(`{"a":{"dtype":"`+dtype+`","shape":`+shape+`,"data_offsets":`+offsets+`}}`, data...)
}

var sample = encode(`{"__metadata__":{"format":"pt"},
	"single":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},
	"half":{"dtype":"F16","shape":[1,3],"data_offsets":[8,14]},
	"brain":{"dtype":"BF16","shape":[2],"data_offsets":[14,18]},
	"ids":{"dtype":"I8","shape":[1],"data_offsets":[18,19]}}`,
	0, 0, 0x80, 0x3f, 0, 0, 0x20, 0xc0, 0, 0x3c, 0, 0xc1, 1, 0, 0x80, 0x3f, 0x20, 0xc0, 7)

type files map[string][]byte

func (f files) open(t *testing.T) (c *Checkpoint, dir string, err error) {
	t.Helper()
	dir = t.TempDir()
	for name, data := range f {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if c, err = Open(dir); err == nil {
		t.Cleanup(func() { c.Close() })
	}
	return c, dir, err
}

func assertError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestReadsEachTypeAcrossShards(t *testing.T) {
	long := make([]float32, 5000) // more than one buffer
	for i := range long {
		long[i] = float32(i)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, long)
	c, _, err := files{
		indexFile: []byte(`{"weight_map":{"single":"1","half":"1","a":"2"}}`),
		"1":       sample,
		"2":       one("F32", "[5000]", "[0,20000]", data...),
	}.open(t)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]float32{"single": {1, -2.5}, "half": {1, -2.5, 0x1p-24}, "brain": {1, -2.5}, "a": long} {
		for first := range 2 {
			got := make([]float32, len(want)-first)
			if err := c.Tensor(name).Read(got, first); err != nil || !slices.Equal(got, want[first:]) {
				t.Errorf("%s from %d: got %v, error %v", name, first, got, err)
			}
		}
	}
	assertError(t, c.Tensor("ids").Read(make([]float32, 1), 0), `has type "I8"`)
	assertError(t, c.Tensor("single").Read(make([]float32, 2), 1), "has 2 elements")
}

func TestBadFilesAreRefused(t *testing.T) {
	four := make([]byte, 4)
	for want, f := range map[string]files{
		"there is no model.safetensors": {"pytorch_model.bin": nil},
		"it has no header":              {singleFile: nil},
		"Git LFS pointer":               {singleFile: []byte("version https://git-lfs.github.com/spec/v1\n")},
		"inside its header":             {singleFile: sample[:30]},
		"cut short by 1 bytes":          {singleFile: sample[:len(sample)-1]},
		"not a JSON object":             {singleFile: encode("[]")},
		"badly described":               {singleFile: one("F32", `"x"`, "[0,4]", four...)},
		"has the offsets [-4 0]":        {singleFile: one("F32", "[1]", "[-4,0]", four...)},
		"has the offsets [4 0]":         {singleFile: one("F32", "[1]", "[4,0]", four...)},
		"its shape [2] needs 8":         {singleFile: one("F32", "[2]", "[0,4]", four...)},
		"impossible shape [-1 -1]":      {singleFile: one("F32", "[-1,-1]", "[0,4]", four...)},
		"impossible shape [1073741824":  {singleFile: one("F32", "[1073741824,1073741824,16]", "[0,0]")},
		"overlap":                       {singleFile: bytes.Replace(sample, []byte("[8,14]"), []byte("[7,13]"), 1)},
		"outside the model's folder":    {indexFile: []byte(`{"weight_map":{"a":"../x"}}`)},
		"not a regular file":            {indexFile: []byte(`{"weight_map":{"a":"."}}`)},
		"absent":                        {indexFile: []byte(`{"weight_map":{"a":"absent"}}`)},
		"in another shard too":          {indexFile: []byte(`{"weight_map":{"a":"1","b":"2"}}`), "1": sample, "2": sample},
	} {
		_, _, err := f.open(t)
		assertError(t, err, want)
	}
}

func TestDamageFoundOnReading(t *testing.T) {
	c, dir, err := files{singleFile: one("F16", "[2]", "[0,4]", 0, 0x7c, 1, 0x7e)}.open(t)
	if err != nil {
		t.Fatal(err)
	}
	to := make([]float32, 1)
	assertError(t, c.Tensor("a").Read(to, 0), "infinity or NaN")
	assertError(t, c.Tensor("a").Read(to, 1), "infinity or NaN")
	if err := os.Truncate(filepath.Join(dir, singleFile), 8); err != nil {
		t.Fatal(err)
	}
	assertError(t, c.Tensor("a").Read(to, 0), "EOF")
}

func FuzzHeader(f *testing.F) {
	f.Add(sample)
	f.Add(one("F32", "[0,9223372036854775807]", "[0,0]"))
	f.Fuzz(func(t *testing.T, file []byte) {
		tensors, err := readHeader(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			return
		}
		end := int64(lengthBytes)
		for _, tensor := range tensors {
			if tensor.start < end || tensor.end < tensor.start || tensor.end > int64(len(file)) {
				t.Fatalf("accepted %+v after byte %d of %d", tensor, end, len(file))
			}
			end = tensor.end
			size := float64(elementSizes[tensor.dtype])
			for _, n := range tensor.Shape {
				size *= float64(n)
			}
			if tensor.Readable() == nil && size != float64(tensor.end-tensor.start) {
				t.Fatalf("accepted %+v, whose shape is not its size", tensor)
			}
		}
	})
}
