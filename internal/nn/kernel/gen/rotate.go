package main

import op "github.com/mmcloughlin/avo/operand"

// A rotation holds all its values in registers. For a butterfly within a register, each lane is given
// its sign and added to its partner; those signs follow the first rotationSize in the slice signs.

func laneSignsOffset(stage int) int { return 4 * (rotationSize + 8*stage) }

// eachButterfly visits the pairs of whole registers, in the order of the portable routine.
func eachButterfly(registers int, visit func(low, high int)) {
	for span := 1; span < registers; span *= 2 {
		for low := range registers {
			if low&span == 0 {
				visit(low, low+span)
			}
		}
	}
}

func (m *avx2) rotate() {
	m.begin("rotate", rotateSignature)
	m.loopBy(rotationSize, func() {
		var values [rotationSize / 8]op.Op
		for i := range values {
			x := m.clone(m.element("x", 4).Offset(32 * i)).(op.Op)
			m.do(multiply, x, at(m.slices["signs"], 32*i))
			for stage := range 3 {
				partner := m.YMM()
				if stage < 2 {
					m.VPERMILPS([]op.U8{0b10_11_00_01, 0b01_00_11_10}[stage], x, partner)
				} else {
					m.VPERM2F128(op.U8(1), x, x, partner)
				}
				m.VFMADD132PS(at(m.slices["signs"], laneSignsOffset(stage)), partner, x)
			}
			values[i] = x
		}
		eachButterfly(len(values), func(low, high int) {
			sum := m.YMM()
			m.VADDPS(values[high], values[low], sum)
			m.VSUBPS(values[high], values[low], values[high])
			values[low] = sum
		})
		for i, v := range values {
			m.VMOVUPS(v, m.element("to", 4).Offset(32*i))
		}
	})
	m.leave()
}

func (m *neon) rotate() {
	const values = rotationSize / 4 // in the first registers
	const laneSigns = values
	m.begin("rotate", rotateSignature)
	for stage := range 2 {
		m.emit("FMOVQ %d(%s), F%d", laneSignsOffset(stage), m.slices["signs"], laneSigns+stage)
	}
	m.countDown("loop", m.integer("x_len"), rotationSize, func() {
		for x := range values {
			m.emit("VLD1.P 16(%s), [V%d.S4]", m.slices["x"], x)
			m.emit("FMOVQ %d(%s), F%d", 16*x, m.slices["signs"], neonSpare)
			m.do(multiply, x, neonSpare)
			m.emit("VREV64 V%d.S4, V%d.S4", x, neonSpare)
			m.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", x, laneSigns, neonSpare)
			m.emit("VEXT $8, V%d.B16, V%[1]d.B16, V%d.B16", neonSpare, x)
			m.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", neonSpare, laneSigns+1, x)
		}
		eachButterfly(values, func(low, high int) {
			m.move(neonSpare, low)
			m.do(add, low, high)
			m.word(neonOperations[subtract], high, neonSpare, high)
		})
		for x := range values {
			m.emit("VST1.P [V%d.S4], 16(%s)", x, m.slices["to"])
		}
	})
	m.emit("RET")
}
