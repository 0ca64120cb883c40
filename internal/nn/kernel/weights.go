package kernel

// Weights is the right-hand side of a product, packed for [Scratch.Mul]. The zero value is ready
// to be packed, and packing again reuses its memory.
type Weights struct {
	depth, cols int
	block       int // the depth of each block but the last
	panels      int // in each block

	floats []float32
	ints   []int8
	scales []float32 // for each column of each block of ints
	sums   []int32   // likewise; see routines.tileInt
}

// Cols returns the number of outputs.
func (w *Weights) Cols() int { return w.cols }

func (w *Weights) reshape(depth, cols, step int) (size int) {
	blocks := (depth + blockDepth - 1) / blockDepth
	w.depth, w.cols = depth, cols
	w.block = roundUp((depth+blocks-1)/blocks, step)
	w.panels = roundUp(cols, panelWidth) / panelWidth
	w.floats, w.ints = w.floats[:0], w.ints[:0]
	return blocks * w.panels * w.block * panelWidth
}

// panel numbers, in memory order, the panel that holds a column at a depth.
func (w *Weights) panel(k, col int) int { return k/w.block*w.panels + col/panelWidth }

// Pack packs m, which has a row for each input and a column for each output.
func (w *Weights) Pack(m Matrix) {
	w.floats = resize(w.floats, w.reshape(m.Rows, m.Cols, floatStep))
	for from := 0; from < m.Rows; from += w.block {
		for col := 0; col < m.Cols; col += panelWidth {
			panel := w.floats[w.panel(from, col)*w.block*panelWidth:]
			width := min(panelWidth, m.Cols-col)
			for k := range min(w.block, m.Rows-from) {
				to, row := panel[k*panelWidth:], m.Data[(from+k)*m.Stride+col:]
				if width == panelWidth {
					whole := [panelWidth]float32(row) // by way of a variable, this needs no call
					*(*[panelWidth]float32)(to) = whole
				} else {
					copy(to, row[:width])
				}
			}
		}
	}
}

// PackTransposed packs m, which has a row for each output, as PyTorch's linear layers do.
func (w *Weights) PackTransposed(m Matrix) {
	w.floats = resize(w.floats, w.reshape(m.Cols, m.Rows, floatStep))
	for from := 0; from < m.Cols; from += w.block {
		depth := min(w.block, m.Cols-from)
		for col := 0; col < m.Rows; col += 4 {
			panel := w.floats[w.panel(from, col)*w.block*panelWidth+col%panelWidth:]
			// Past the last output, repeat it: those columns are never kept.
			row := func(i int) []float32 { return m.Data[min(col+i, m.Rows-1)*m.Stride+from:] }
			r0, r1, r2, r3 := row(0)[:depth], row(1)[:depth], row(2)[:depth], row(3)[:depth]
			for k := range r0 {
				to := (*[4]float32)(panel[k*panelWidth:])
				to[0], to[1], to[2], to[3] = r0[k], r1[k], r2[k], r3[k]
			}
		}
	}
}

// PackInt8 is [Weights.PackTransposed] with the weights rounded to 8 bits.
func (w *Weights) PackInt8(m Matrix) {
	size := w.reshape(m.Cols, m.Rows, rotationSize)
	w.ints, w.scales, w.sums = resize(w.ints, size), resize(w.scales, size/w.block), resize(w.sums, size/w.block)
	q, rounded := new(quantizer), make([]uint8, w.block)
	for col := range m.Rows {
		for from := 0; from < m.Cols; from += w.block {
			source := m.Row(col)[from:min(from+w.block, m.Cols)]
			scale := q.weights(source, rounded)
			p, lane := w.panel(from, col), col%panelWidth
			var sum int32
			for k := range roundUp(len(source), rotationSize) / intGroup {
				to := (*[intGroup]int8)(w.ints[p*w.block*panelWidth+intOffset(k*intGroup, lane):])
				for i, v := range (*[intGroup]uint8)(rounded[k*intGroup:]) {
					to[i] = int8(v - zeroByte)
					sum += int32(to[i])
				}
			}
			w.scales[p*panelWidth+lane], w.sums[p*panelWidth+lane] = scale, zeroByte*sum
		}
	}
}
