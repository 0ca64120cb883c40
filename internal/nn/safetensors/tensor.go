package safetensors

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"

	"github.com/x448/float16"
)

// Tensor is an array in an open file.
type Tensor struct {
	Name  string
	Shape []int // read only

	dtype      string
	file       *os.File
	start, end int64
}

// elementSizes gives the bytes in an element of each readable type.
var elementSizes = map[string]int{"F32": 4, "F16": 2, "BF16": 2}

// Readable returns an error unless t's type is F32, F16 or BF16.
// The shape of a readable tensor agrees with its size in the file.
func (t *Tensor) Readable() error {
	if _, ok := elementSizes[t.dtype]; !ok {
		return fmt.Errorf("tensor %q has type %q; use a checkpoint in F32, F16 or BF16", t.Name, t.dtype)
	}
	return nil
}

// Read fills to with the elements from first on, in row-major order. Infinity or NaN is an error.
func (t *Tensor) Read(to []float32, first int) error {
	if err := t.Readable(); err != nil {
		return err
	}
	size := elementSizes[t.dtype]
	if count := int(t.end-t.start) / size; first < 0 || first > count-len(to) {
		return fmt.Errorf("tensor %q has %d elements, so %d cannot be read from %d on", t.Name, count, len(to), first)
	}
	var buffer [8 << 10]byte
	for len(to) > 0 {
		n := min(len(to), len(buffer)/size)
		if _, err := t.file.ReadAt(buffer[:n*size], t.start+int64(first*size)); err != nil {
			return fmt.Errorf("reading tensor %q: %w", t.Name, err)
		}
		t.decode(to[:n], buffer[:])
		if !Finite(to[:n]) {
			return damaged("tensor %q holds infinity or NaN", t.Name)
		}
		to, first = to[n:], first+n
	}
	return nil
}

func (t *Tensor) decode(to []float32, from []byte) {
	switch t.dtype {
	case "F32":
		for i := range to {
			to[i] = math.Float32frombits(binary.LittleEndian.Uint32(from[4*i : 4*i+4]))
		}
	case "F16":
		for i := range to {
			to[i] = float16.Frombits(binary.LittleEndian.Uint16(from[2*i:])).Float32()
		}
	case "BF16":
		for i := range to {
			to[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(from[2*i:])) << 16)
		}
	}
}

// Finite reports whether x is free of infinities and NaNs.
func Finite(x []float32) bool {
	for _, v := range x {
		if v-v != 0 {
			return false
		}
	}
	return true
}
