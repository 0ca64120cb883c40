package main

import (
	"fmt"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// With AVX-512 a panel's row is one register, so tiles are taller to keep as many sums in flight.
const (
	wideFloatRows = 9 // three pointers reach three rows each
	wideIntRows   = 12
)

func wideDeclarations() string {
	return "//go:build !purego\n\npackage kernel\n" +
		"\n//go:noescape\nfunc tileFloatWideAsm" + tileFloatSignature + "\n" +
		"\n//go:noescape\nfunc tileIntWideAsm" + tileIntSignature + "\n"
}

func (m *avx2) wideTiles() {
	m.wide = true
	m.tileFloatWide()
	m.tileIntWide()
	m.wide = false
}

func (m *avx2) tileFloatWide() {
	m.begin("tileFloatWide", tileFloatSignature)
	stride, prefetch := m.stride("aStride"), m.prefetcher()
	m.eachTile(wideFloatRows, stride, func(sums []panelRow, a, b, depth reg.Register) {
		m.eachOutput(sums, "start", func(r, _ int, place op.Mem) { m.VMOVUPS(place, sums[r][0]) })
		thirds := []reg.Register{a} // every third row of a
		for 3*len(thirds) < len(sums) {
			next := m.GP64()
			m.LEAQ(op.Mem{Base: thirds[len(thirds)-1], Index: stride, Scale: 2}, next)
			m.ADDQ(stride, next)
			thirds = append(thirds, next)
		}
		advance := func(steps int) {
			for k := range steps {
				weights := m.ZMM()
				m.VMOVUPS(at(b, 64*k), weights)
				for r, sum := range sums {
					place := at(thirds[r/3], 4*k)
					if r%3 > 0 {
						place = place.Idx(stride, uint8(r%3))
					}
					m.VFMADD231PS_BCST(place, weights, sum[0])
				}
			}
			for _, row := range thirds {
				m.ADDQ(op.U8(4*steps), row)
			}
			m.ADDQ(op.U32(64*steps), b)
		}
		m.countDown(fmt.Sprint("fours", len(sums)), depth, 4, func() { prefetch(); advance(4) })
		m.countDown(fmt.Sprint("ones", len(sums)), depth, 1, func() { advance(1) })
	})
}

// tileIntWide gives the same sums as tileInt, with VNNI's one instruction in place of its three.
func (m *avx2) tileIntWide() {
	m.begin("tileIntWide", tileIntSignature)
	prefetch := m.prefetcher()
	m.eachTile(wideIntRows, op.U32(roundedStride), func(sums []panelRow, a, b, depth reg.Register) {
		for _, sum := range sums {
			m.VPBROADCASTD(m.constant(0).(op.Op), sum[0]) // avo takes VPXORD for a use of the old value
			m.VPSUBD(at(m.slices["bSums"], 0), sum[0], sum[0])
		}
		m.countDown(fmt.Sprint("sixteens", len(sums)), depth, intStep, func() {
			prefetch()
			prefetch() // a tile twice as tall has half the turns
			for group := range intStep / 4 {
				weights := m.ZMM()
				m.VMOVDQU32(at(b, 64*group), weights)
				for r, sum := range sums {
					input := m.ZMM()
					m.VPBROADCASTD(at(a, roundedStride*r+4*group), input)
					m.VPDPBUSD(weights, input, sum[0])
				}
			}
			m.ADDQ(op.U8(intStep), a)
			m.ADDQ(op.U32(16*intStep), b)
		})
		m.eachOutput(sums, "start", func(r, _ int, place op.Mem) {
			sum, scale := sums[r][0], m.ZMM()
			m.VBROADCASTSS(at(m.slices["aScales"], 4*r), scale)
			m.VMULPS(at(m.slices["bScales"], 0), scale, scale)
			m.VCVTDQ2PS(sum, sum)
			m.VFMADD213PS(place, scale, sum)
		})
		m.ADDQ(op.U8(4*len(sums)), m.slices["aScales"])
	})
}
