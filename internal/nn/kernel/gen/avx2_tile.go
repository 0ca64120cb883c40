package main

import (
	"fmt"
	"math"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A panelRow is 16 numbers, in two registers or in one of AVX-512.
type panelRow []reg.VecVirtual

func (m *avx2) panelRow() panelRow {
	if m.wide {
		return panelRow{m.ZMM()}
	}
	return panelRow{m.YMM(), m.YMM()}
}

func at(base reg.Register, offset int) op.Mem { return op.Mem{Base: base, Disp: offset} }

func (m *avx2) integer(name string) reg.Register { return m.Load(m.Param(name), m.GP64()) }

// stride loads a distance in floats as one in bytes.
func (m *avx2) stride(name string) reg.Register {
	r := m.integer(name)
	m.SHLQ(op.U8(2), r)
	return r
}

// eachTile emits a body for each height of tile, and runs them down the rows. The body starts with
// fresh pointers to its inputs and its panel, and leaves its results in the sums.
func (m *avx2) eachTile(tallest int, aStride op.Op, body func(sums []panelRow, a, b, depth reg.Register)) {
	rows, wanted := m.integer("rows"), m.GP64()
	m.Label("tile")
	m.MOVQ(rows, wanted)
	m.CMPQ(rows, op.U8(tallest))
	m.JLE(op.LabelRef("pick"))
	m.CMPQ(rows, op.U8(max(halveBelow, 2*tallest-4)))
	m.JGE(op.LabelRef("pick"))
	m.SHRQ(op.U8(1), wanted)
	m.Label("pick")
	for height := tallest; height > 0; height-- {
		next := fmt.Sprint("below", height)
		m.CMPQ(wanted, op.U8(height))
		m.JLT(op.LabelRef(next))
		sums, a, c := make([]panelRow, height), m.GP64(), m.GP64()
		cStride := m.stride("cStride")
		m.MOVQ(m.slices["c"], c)
		m.MOVQ(m.slices["a"], a)
		for r := range sums {
			sums[r] = m.panelRow()
			m.PREFETCHT0(at(c, 0))
			m.ADDQ(cStride, c)
			m.ADDQ(aStride, m.slices["a"])
		}
		body(sums, a, m.Load(m.Param("b").Base(), m.GP64()), m.integer("depth"))
		m.eachOutput(sums, "c", func(r, half int, place op.Mem) { m.VMOVUPS(sums[r][half], place) })
		m.SUBQ(op.U8(height), rows)
		m.JMP(op.LabelRef("tile"))
		m.Label(next)
	}
	m.leave()
}

// countDown repeats body while depth holds another step.
func (m *avx2) countDown(label string, depth reg.Register, step int, body func()) {
	m.JMP(op.LabelRef(label + "Test"))
	m.align()
	m.Label(label)
	body()
	m.SUBQ(op.U8(step), depth)
	m.Label(label + "Test")
	m.CMPQ(depth, op.U8(step))
	m.JGE(op.LabelRef(label))
}

// eachOutput visits the sums with their places in a slice.
func (m *avx2) eachOutput(sums []panelRow, slice string, visit func(r, half int, place op.Mem)) {
	stride := m.stride(slice + "Stride")
	for r := range sums {
		for half := range sums[r] {
			visit(r, half, at(m.slices[slice], 32*half))
		}
		m.ADDQ(stride, m.slices[slice])
	}
}

func (m *avx2) prefetcher() (prefetch func()) {
	ahead, pace := m.integer("ahead"), m.integer("pace")
	m.ADDQ(m.slices["b"], ahead)
	return func() {
		m.PREFETCHT1(at(ahead, 0))
		m.ADDQ(pace, ahead)
	}
}

func (m *avx2) tileFloat() {
	m.begin("tileFloat", tileFloatSignature)
	stride, prefetch := m.stride("aStride"), m.prefetcher()
	m.eachTile(tileRows, stride, func(sums []panelRow, a, b, depth reg.Register) {
		lower := m.GP64() // row 3 of a
		m.LEAQ(op.Mem{Base: a, Index: stride, Scale: 2}, lower)
		m.ADDQ(stride, lower)
		m.eachOutput(sums, "start", func(r, half int, place op.Mem) { m.VMOVUPS(place, sums[r][half]) })
		advance := func(steps int) {
			for k := range steps {
				weights := m.panelRow()
				m.VMOVUPS(at(b, 64*k), weights[0])
				m.VMOVUPS(at(b, 64*k+32), weights[1])
				for r, sum := range sums {
					place, input := at([]reg.Register{a, lower}[r/3], 4*k), m.YMM()
					if r%3 > 0 {
						place = place.Idx(stride, uint8(r%3))
					}
					m.VBROADCASTSS(place, input)
					m.VFMADD231PS(weights[0], input, sum[0])
					m.VFMADD231PS(weights[1], input, sum[1])
				}
			}
			m.ADDQ(op.U8(4*steps), a)
			m.ADDQ(op.U8(4*steps), lower)
			m.ADDQ(op.U32(64*steps), b)
		}
		m.countDown(fmt.Sprint("fours", len(sums)), depth, 4, func() { prefetch(); advance(4) })
		m.countDown(fmt.Sprint("ones", len(sums)), depth, 1, func() { advance(1) })
	})
}

func (m *avx2) tileInt() {
	m.begin("tileInt", tileIntSignature)
	prefetch := m.prefetcher()
	ones := m.clone(m.constant(math.Float32frombits(1<<16 | 1))).(op.Op)
	// One row fewer leaves registers for the ones and for a product.
	m.eachTile(tileRows-1, op.U32(roundedStride), func(sums []panelRow, a, b, depth reg.Register) {
		for _, sum := range sums {
			for half, v := range sum {
				m.VPXOR(v, v, v)
				m.VPSUBD(at(m.slices["bSums"], 32*half), v, v)
			}
		}
		m.countDown(fmt.Sprint("sixteens", len(sums)), depth, intStep, func() {
			prefetch()
			for group := range intStep / 4 {
				weights := m.panelRow()
				m.VMOVDQU(at(b, 64*group), weights[0])
				m.VMOVDQU(at(b, 64*group+32), weights[1])
				for r, sum := range sums {
					input := m.YMM()
					m.VPBROADCASTD(at(a, roundedStride*r+4*group), input)
					for half := range sum {
						product := m.YMM()
						m.VPMADDUBSW(weights[half], input, product)
						m.VPMADDWD(ones, product, product)
						m.VPADDD(product, sum[half], sum[half])
					}
				}
			}
			m.ADDQ(op.U8(intStep), a)
			m.ADDQ(op.U32(16*intStep), b)
		})
		m.eachOutput(sums, "start", func(r, half int, place op.Mem) {
			sum, scale := sums[r][half], m.YMM()
			m.VBROADCASTSS(at(m.slices["aScales"], 4*r), scale)
			m.VMULPS(at(m.slices["bScales"], 32*half), scale, scale)
			m.VCVTDQ2PS(sum, sum)
			m.VFMADD213PS(place, scale, sum)
		})
		m.ADDQ(op.U8(4*len(sums)), m.slices["aScales"])
	})
}
