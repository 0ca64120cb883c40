package main

import "fmt"

// A tile uses all 32 registers: one for each row's inputs, two for weights, and four for each row's sums.
const (
	neonWeights = tileRows
	neonSums    = tileRows + 2
)

func sumRegister(row, quarter int) int { return neonSums + 4*row + quarter }

func sumRegisters(row int) string {
	v := sumRegister(row, 0)
	return fmt.Sprintf("[V%d.S4, V%d.S4, V%d.S4, V%d.S4]", v, v+1, v+2, v+3)
}

// floatLaneProduct adds the product of a vector and one lane of another.
func floatLaneProduct(lane uint32) encoding {
	return encoding{fmt.Sprintf("fmla by lane %d:", lane), 0x4f801000 | lane&1<<21 | lane>>1<<11}
}

// intLaneProduct adds the dot products of each four bytes of a vector with one such lane of another.
func intLaneProduct(lane uint32) encoding {
	return encoding{fmt.Sprintf("sdot by lane %d:", lane), 0x4f80e000 | lane&1<<21 | lane>>1<<11}
}

// products multiplies the next 16 lanes of the panel by one lane of each row's inputs.
func (m *neon) products(height int, product encoding) {
	for quarter := range 4 {
		weights := neonWeights + quarter%2
		m.emit("VLD1.P 16(%s), [V%d.S4]", m.slices["b"], weights)
		for r := range height {
			m.word(product, sumRegister(r, quarter), weights, r)
		}
	}
}

// stride loads a distance in floats as one in bytes.
func (m *neon) stride(name string) string {
	r := m.integer(name)
	m.emit("LSL $2, %s", r)
	return r
}

// eachTile emits a body for each height of tile, and runs them down the rows. The body starts at the
// top of the panel, may call loadInputs, and leaves its results in the sums.
func (m *neon) eachTile(aStride string, body func(height int, depth string, loadInputs func(instruction string, bytes int))) {
	rows, cStride, a, depth := m.integer("rows"), m.stride("cStride"), m.newInteger(), m.newInteger()
	m.label("tile")
	m.emit("MOVD %s, %s", m.slices["a"], a)
	m.emit("MOVD %s, %s", m.frame("b_base"), m.slices["b"])
	m.emit("MOVD %s, %s", m.frame("depth"), depth)
	m.emit("MOVD %s, R0", rows)
	m.emit("CMP $%d, R0", tileRows)
	m.emit("BLE pick")
	m.emit("CMP $%d, R0", halveBelow)
	m.emit("BGE pick")
	m.emit("LSR $1, R0")
	m.label("pick")
	for height := tileRows; height > 0; height-- {
		m.emit("CMP $%d, R0", height)
		m.emit("BLT below%d", height)
		// This loads the next bytes of each row of a, by an instruction that moves that many.
		body(height, depth, func(instruction string, bytes int) {
			m.emit("MOVD %s, R0", a)
			for r := range height {
				m.emit("%s (R0), F%d", instruction, r)
				m.emit("ADD %s, R0", aStride)
			}
			m.emit("ADD $%d, %s", bytes, a)
		})
		for r := range height {
			m.emit("VST1.P %s, (%s)(%s)", sumRegisters(r), m.slices["c"], cStride)
			m.emit("ADD %s, %s", aStride, m.slices["a"])
		}
		m.emit("SUB $%d, %s", height, rows)
		m.emit("B tile")
		m.label(fmt.Sprint("below", height))
	}
	m.emit("RET")
}

func (m *neon) prefetcher() (prefetch func()) {
	ahead, pace := m.integer("ahead"), m.integer("pace")
	m.emit("ADD %s, %s", m.slices["b"], ahead)
	return func() {
		m.emit("PRFM (%s), PLDL2KEEP", ahead)
		m.emit("ADD %s, %s", pace, ahead)
	}
}

func (m *neon) tileFloat() {
	m.begin("tileFloat", tileFloatSignature)
	startStride, prefetch := m.stride("startStride"), m.prefetcher()
	m.eachTile(m.stride("aStride"), func(height int, depth string, loadInputs func(string, int)) {
		for r := range height {
			m.emit("VLD1.P (%s)(%s), %s", m.slices["start"], startStride, sumRegisters(r))
		}
		advance := func(instruction string, steps int) {
			loadInputs(instruction, 4*steps)
			for k := range uint32(steps) {
				m.products(height, floatLaneProduct(k))
			}
		}
		m.countDown(fmt.Sprint("fours", height), depth, 4, func() { prefetch(); advance("FMOVQ", 4) })
		m.countDown(fmt.Sprint("ones", height), depth, 1, func() { advance("FMOVS", 1) })
	})
}

func (m *neon) tileInt() {
	m.begin("tileInt", tileIntSignature)
	startStride, prefetch := m.stride("startStride"), m.prefetcher()
	m.eachTile(fmt.Sprint("$", roundedStride), func(height int, depth string, loadInputs func(string, int)) {
		for v := neonSums; v < sumRegister(height, 0); v++ {
			m.emit("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", v)
		}
		m.countDown(fmt.Sprint("sixteens", height), depth, intStep, func() {
			prefetch()
			loadInputs("FMOVQ", intStep)
			// The instruction takes signed bytes, so bSums is not needed.
			m.emit("VMOVI $%d, V%d.B16", zeroByte, neonWeights)
			for r := range height {
				m.emit("VEOR V%d.B16, V%d.B16, V%[2]d.B16", neonWeights, r)
			}
			for group := range uint32(intStep / 4) {
				m.products(height, intLaneProduct(group))
			}
		})
		const columnScales, rowScale, start = 0, 4, 5
		m.emit("VLD1 (%s), [V0.S4, V1.S4, V2.S4, V3.S4]", m.slices["bScales"])
		for r := range height {
			m.emit("VLD1R.P 4(%s), [V%d.S4]", m.slices["aScales"], rowScale)
			for quarter := range 4 {
				sum := sumRegister(r, quarter)
				m.emit("FMOVQ %d(%s), F%d", 16*quarter, m.slices["start"], start)
				m.word(intToFloat, sum, sum)
				m.do(multiply, sum, rowScale)
				m.do(multiply, sum, columnScales+quarter)
				m.do(add, sum, start)
			}
			m.emit("ADD %s, %s", startStride, m.slices["start"])
		}
	})
}
