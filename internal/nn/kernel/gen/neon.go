package main

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
)

// neon is the machine for arm64, which avo does not know. Its vectors are register numbers.
// Go's assembler lacks most vector arithmetic, so that is emitted as words.
type neon struct {
	lines     []string
	entry     int // where in lines the current routine loads its constants
	offsets   map[string]int64
	slices    map[string]string // the register that points into each
	visited   []string          // the pointers that the current loop has loaded from
	constants map[uint32]int
	vectors   int // in use
	integers  int // in use
}

// An encoding is an instruction whose register fields are zero.
type encoding struct {
	name string
	bits uint32
}

var (
	neonOperations = [...]encoding{
		add: {"fadd", 0x4e20d400}, subtract: {"fsub", 0x4ea0d400}, multiply: {"fmul", 0x6e20dc00},
		divide: {"fdiv", 0x6e20fc00}, maximum: {"fmax", 0x4e20f400}, minimum: {"fmin", 0x4ea0f400},
		and: {"and", 0x4e201c00}, addInt: {"add", 0x4ea08400},
	}
	neonPairwise = [...]encoding{add: {"faddp", 0x6e20d400}, maximum: {"fmaxp", 0x6e20f400}}

	floatToInt  = encoding{"fcvtns", 0x4e21a800}
	intToFloat  = encoding{"scvtf", 0x4e21d800}
	narrow      = encoding{"sqxtn", 0x0e614800}
	narrowAgain = encoding{"sqxtn", 0x0e214800}
)

// neonSpare is a vector register that holds nothing between operations.
const neonSpare = 31

func generateNEON() string {
	m := &neon{lines: []string{`#include "textflag.h"`}}
	m.tileFloat()
	m.tileInt()
	m.rotate()
	for _, r := range vectorRoutines {
		m.begin(r.name, r.signature)
		r.emit(m)
		m.emit("RET")
	}
	return strings.Join(m.lines, "\n") + "\n"
}

func (m *neon) emit(format string, args ...any) {
	m.lines = append(m.lines, "\t"+fmt.Sprintf(format, args...))
}

func (m *neon) label(name string) { m.lines = append(m.lines, "", name+":") }

// word emits an instruction, given its destination and then its sources.
func (m *neon) word(e encoding, registers ...vector) {
	var names []string
	for i, r := range registers {
		e.bits |= uint32(r.(int)) << [...]int{0, 5, 16}[i]
		names = append(names, fmt.Sprint("v", r))
	}
	m.emit("WORD $0x%08x // %s %s", e.bits, e.name, strings.Join(names, ", "))
}

func (m *neon) begin(name, signature string) {
	list := parameters(signature)
	*m = neon{lines: m.lines, offsets: map[string]int64{}, slices: map[string]string{}, constants: map[uint32]int{}}
	m.lines = append(m.lines, "", "// func "+name+"Asm"+signature,
		fmt.Sprintf("TEXT ·%sAsm(SB), NOSPLIT, $0-%d", name, list[len(list)-1].end))
	for _, p := range list {
		m.offsets[p.name] = p.offset
		if p.slice {
			m.offsets[p.name+"_base"], m.offsets[p.name+"_len"] = p.offset, p.offset+8
			m.slices[p.name] = m.integer(p.name + "_base")
		}
	}
	m.entry = len(m.lines)
}

func (m *neon) frame(name string) string { return fmt.Sprintf("%s+%d(FP)", name, m.offsets[name]) }

// newInteger returns a free register. R0 is left as a spare.
func (m *neon) newInteger() string {
	if m.integers++; m.integers > 17 {
		log.Fatal("out of integer registers")
	}
	return fmt.Sprint("R", m.integers)
}

func (m *neon) newVector() int {
	if m.vectors++; m.vectors > neonSpare {
		log.Fatal("out of vector registers")
	}
	return m.vectors - 1
}

func (m *neon) integer(name string) string {
	r := m.newInteger()
	m.emit("MOVD %s, %s", m.frame(name), r)
	return r
}

func (m *neon) constant(v float32) vector {
	bits := math.Float32bits(v)
	if _, ok := m.constants[bits]; !ok {
		m.constants[bits] = m.newVector()
		m.lines = slices.Insert(m.lines, m.entry,
			fmt.Sprintf("\tMOVD $0x%08x, R0 // %g", bits, v), fmt.Sprintf("\tVDUP R0, V%d.S4", m.constants[bits]))
	}
	return m.constants[bits]
}

func (m *neon) scalar(name string) vector {
	v := m.newVector()
	m.emit("FMOVS %s, F%d", m.frame(name), v)
	m.emit("VDUP V%d.S[0], V%[1]d.S4", v)
	return v
}

func (m *neon) move(to, from vector) { m.emit("VMOV V%d.B16, V%d.B16", from, to) }

func (m *neon) clone(v vector) vector {
	to := m.newVector()
	m.move(to, v)
	return to
}

func (m *neon) do(op operation, x, y vector) { m.word(neonOperations[op], x, x, y) }

func (m *neon) mulAdd(x, y, z vector) {
	m.move(neonSpare, z)
	m.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", x, y, neonSpare)
	m.move(x, neonSpare)
}

func (m *neon) toExponent(x vector) { m.emit("VSHL $23, V%d.S4, V%[1]d.S4", x) }

// countDown repeats body while count holds another step.
func (m *neon) countDown(label, count string, step int, body func()) {
	m.emit("B %sTest", label)
	m.label(label)
	body()
	m.emit("SUB $%d, %s", step, count)
	m.label(label + "Test")
	m.emit("CMP $%d, %s", step, count)
	m.emit("BGE %s", label)
}

// loop moves each slice of floats along; storeByte moves its own.
func (m *neon) loop(body func()) {
	m.countDown("loop", m.integer("x_len"), 4, func() {
		m.visited = nil
		body()
		slices.Sort(m.visited)
		for _, pointer := range slices.Compact(m.visited) {
			m.emit("ADD $16, %s", pointer)
		}
	})
}

func (m *neon) load(slice string) vector {
	v := m.newVector()
	m.emit("VLD1 (%s), [V%d.S4]", m.slices[slice], v)
	m.visited = append(m.visited, m.slices[slice])
	return v
}

func (m *neon) store(slice string, v vector) { m.emit("VST1 [V%d.S4], (%s)", v, m.slices[slice]) }

func (m *neon) storeByte(slice string, v vector) {
	m.word(floatToInt, v, v)
	m.word(narrow, v, v)
	m.word(narrowAgain, v, v)
	m.emit("VEOR V%d.B16, V%d.B16, V%[2]d.B16", m.constant(math.Float32frombits(zeroByte*0x01010101)), v)
	m.emit("FMOVS.P F%d, 4(%s)", v, m.slices[slice])
}

func (m *neon) result(op operation, v vector) {
	m.word(neonPairwise[op], v, v, v)
	m.word(neonPairwise[op], v, v, v)
	m.emit("FMOVS F%d, %s", v, m.frame("ret"))
}
