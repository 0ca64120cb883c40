package kernel

import "fmt"

// bandRows is the most rows that meet each panel in turn. A block of them stays in the second-level cache.
const bandRows = 24 * tileRows

// ColumnStep divides the first column that [Scratch.MulFrom] may be given.
const ColumnStep = panelWidth

// Scratch is the working memory of products, for one goroutine at a time. The zero value is ready.
type Scratch struct {
	quantizer quantizer
	rounded   []uint8
	scales    [bandRows]float32
	edge      [bandRows * panelWidth]float32 // stands in for outputs that do not fill a panel
	zeros     [panelWidth]float32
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
	panelBytes, turns := 4*panelSize, w.block/floatStep
	if isInt {
		panelBytes, turns = panelSize, w.block/intStep
		s.rounded = resize(s.rounded, a.Rows*roundedStride)
		for r := range a.Rows {
			s.scales[r] = s.quantizer.activations(a.Row(r), s.rounded[r*roundedStride:])
		}
	}
	// The next panel's prefetches are spread over all the work on this one.
	turns *= (a.Rows + tileRows - 1) / tileRows
	pace := min((panelBytes+turns-1)/turns, cacheLine)
	for col := 0; col < c.Cols; col, panel = col+panelWidth, panel+1 {
		out, outStride := c.Data[col:], c.Stride
		start, startStride := s.zeros[:], 0
		if accumulate {
			start, startStride = out, outStride
		} else if bias != nil {
			start = bias[col:]
		}
		width := min(panelWidth, c.Cols-col)
		if width < panelWidth {
			copyTile(s.edge[:], start, a.Rows, width, panelWidth, startStride)
			out, outStride, start, startStride = s.edge[:], panelWidth, s.edge[:], panelWidth
		}
		if isInt {
			active.tileInt(out, start, s.rounded, w.ints[panel*panelSize:], w.sums[panel*panelWidth:], s.scales[:], w.scales[panel*panelWidth:],
				a.Rows, roundUp(a.Cols, rotationSize), outStride, startStride, panelBytes, pace)
		} else {
			active.tileFloat(out, start, a.Data, w.floats[panel*panelSize:],
				a.Rows, a.Cols, outStride, startStride, a.Stride, panelBytes, pace)
		}
		if width < panelWidth {
			copyTile(c.Data[col:], out, a.Rows, width, c.Stride, panelWidth)
		}
	}
}

func copyTile(to, from []float32, rows, width, toStride, fromStride int) {
	for r := range rows {
		copy(to[r*toStride:][:width], from[r*fromStride:])
	}
}
