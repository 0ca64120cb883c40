package kernel

import (
	"fmt"
	"math"
)

// bandRows is the most rows that meet each panel in turn. A block of them stays in the second-level cache.
const bandRows = 24 * tileRows

// ColumnStep divides the first column that [Scratch.MulFrom] may be given.
const ColumnStep = panelWidth

// Scratch is the working memory of products, for one goroutine at a time. The zero value is ready.
type Scratch struct {
	rounded []int16
	scales  [bandRows]float32
	edge    [tileRows * panelWidth]float32 // stands in for outputs that do not fill a panel
	zeros   [panelWidth]float32
}

// Mul sets c to a*w, plus bias in each row unless that is nil. It panics if the shapes disagree.
func (s *Scratch) Mul(c, a Matrix, w *Weights, bias []float32) {
	s.MulFrom(c, a, w, 0, bias)
}

// MulFrom is [Scratch.Mul] for the c.Cols columns of w that begin at first.
func (s *Scratch) MulFrom(c, a Matrix, w *Weights, first int, bias []float32) {
	if a.Rows != c.Rows || a.Cols != w.depth || first%ColumnStep != 0 || first+c.Cols > w.cols || bias != nil && len(bias) != c.Cols {
		panic(fmt.Sprintf("kernel: %dx%d times %dx%d from column %d, with %d biases, is not %dx%d",
			a.Rows, a.Cols, w.depth, w.cols, first, len(bias), c.Rows, c.Cols))
	}
	// The assembly checks no bounds.
	_, _ = a.Row(a.Rows-1), c.Row(c.Rows-1)
	for row, bands := 0, (a.Rows+bandRows-1)/bandRows; bands > 0; bands-- {
		end := row + (a.Rows-row)/bands
		for k := 0; k < w.depth; k += w.block {
			block := a.RowRange(row, end).ColRange(k, min(k+w.block, w.depth))
			s.mulBlock(c.RowRange(row, end), block, w, w.panel(k, first), bias, k > 0)
		}
		row = end
	}
}

// mulBlock multiplies a by the panels of one block, from a given one on, and adds the bias or else,
// to accumulate, what c holds.
func (s *Scratch) mulBlock(c, a Matrix, w *Weights, panel int, bias []float32, accumulate bool) {
	isInt := len(w.ints) > 0
	panelSize := w.block * panelWidth
	// A tile prefetches one cache line for each four depths of floats, or eight of ints.
	panelBytes, shares := 4*panelSize, 4
	if isInt {
		panelBytes, shares = panelSize, 2
		s.rounded = resize(s.rounded, a.Rows*roundedStride)
		for r := range a.Rows {
			s.scales[r] = quantize(a.Row(r), s.rounded[r*roundedStride:], math.MaxInt16)
		}
	}
	// Tiles are of even height, since one of a row or two would leave the multipliers idle.
	tiles := (a.Rows + tileRows - 1) / tileRows
	height, taller := a.Rows/tiles, a.Rows%tiles
	for col := 0; col < c.Cols; col, panel = col+panelWidth, panel+1 {
		width := min(panelWidth, c.Cols-col)
		for t, row := 0, 0; t < tiles; t++ {
			rows := height
			if t < taller {
				rows++
			}
			out, outStride := c.Data[row*c.Stride+col:], c.Stride
			start, startStride := s.zeros[:], 0
			if accumulate {
				start, startStride = out, outStride
			} else if bias != nil {
				start = bias[col:]
			}
			if width < panelWidth {
				copyTile(s.edge[:], start, rows, width, panelWidth, startStride)
				out, outStride, start, startStride = s.edge[:], panelWidth, s.edge[:], panelWidth
			}
			ahead := panelBytes + min(t, shares-1)*(panelBytes/shares)
			if isInt {
				active.tileInt(out, start, s.rounded[row*roundedStride:], w.ints[panel*panelSize:], s.scales[row:],
					w.scales[panel*panelWidth:], rows, roundUp(a.Cols, intStep), outStride, startStride, ahead)
			} else {
				active.tileFloat(out, start, a.Data[row*a.Stride:], w.floats[panel*panelSize:],
					rows, a.Cols, outStride, startStride, a.Stride, ahead)
			}
			if width < panelWidth {
				copyTile(c.Data[row*c.Stride+col:], out, rows, width, c.Stride, panelWidth)
			}
			row += rows
		}
	}
}

func copyTile(to, from []float32, rows, width, toStride, fromStride int) {
	for r := range rows {
		copy(to[r*toStride:][:width], from[r*fromStride:])
	}
}
