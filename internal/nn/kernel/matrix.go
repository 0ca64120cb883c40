package kernel

import "unsafe"

const cacheLine = 64

// Matrix is a view of rows of numbers, each Stride after the one before.
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Dense views data as rows of cols numbers with no gaps.
func Dense(data []float32, cols int) Matrix {
	return Matrix{data, len(data) / cols, cols, cols}
}

// Resize gives m a new shape and unspecified contents, and keeps its memory if that is enough.
func (m *Matrix) Resize(rows, cols int) {
	// An odd number of cache lines for each row spreads a column over all the cache's sets.
	stride := roundUp(cols, panelWidth) | panelWidth
	*m = Matrix{resize(m.Data, rows*stride), rows, cols, stride}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// RowRange views the rows from one index up to another.
func (m Matrix) RowRange(from, to int) Matrix {
	return Matrix{m.Data[from*m.Stride:], to - from, m.Cols, m.Stride}
}

// ColRange views the columns from one index up to another.
func (m Matrix) ColRange(from, to int) Matrix {
	return Matrix{m.Data[from:], m.Rows, to - from, m.Stride}
}

// resize returns n elements that start on a cache line, in old's memory if that is enough.
func resize[T float32 | int32 | int8 | uint8](old []T, n int) []T {
	if n <= cap(old) {
		return old[:n]
	}
	size := int(unsafe.Sizeof(T(0)))
	fresh := make([]T, n+cacheLine/size)
	skip := int(-uintptr(unsafe.Pointer(&fresh[0]))%cacheLine) / size
	return fresh[skip : skip+n]
}
