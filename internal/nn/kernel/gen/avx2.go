package main

import (
	"fmt"
	"log"
	"math"
	"strings"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// avx2 is the machine for x86-64 with AVX2 and FMA.
type avx2 struct {
	*avo.Context
	constants map[uint32]op.Mem
	slices    map[string]reg.Register
	index     reg.Register
	wide      bool // the tile being written uses AVX-512
}

func generateAVX2() string {
	m := &avx2{Context: avo.NewContext(), constants: map[uint32]op.Mem{}}
	m.tileFloat()
	m.tileInt()
	m.wideTiles()
	m.rotate()
	for _, r := range vectorRoutines {
		m.begin(r.name, r.signature)
		r.emit(m)
		m.leave()
	}
	var text []byte
	file, err := m.Result()
	if err == nil {
		err = pass.Compile.Execute(file)
	}
	if err == nil {
		text, err = printer.NewGoAsm(printer.Config{}).Print(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	_, body, _ := strings.Cut(string(text), "\n\n") // drops avo's own header
	return body
}

func (m *avx2) begin(name, signature string) {
	m.Function(name + "Asm")
	m.Attributes(avo.NOSPLIT)
	m.SignatureExpr("func" + signature)
	m.slices = map[string]reg.Register{}
	for _, p := range parameters(signature) {
		if p.slice {
			m.slices[p.name] = m.Load(m.Param(p.name).Base(), m.GP64())
		}
	}
}

func (m *avx2) leave() {
	m.VZEROUPPER()
	m.RET()
}

func (m *avx2) constant(v float32) vector {
	bits := math.Float32bits(v)
	if _, ok := m.constants[bits]; !ok {
		m.constants[bits] = m.StaticGlobal(fmt.Sprintf("lanes%08x", bits))
		m.DataAttributes(avo.RODATA | avo.NOPTR)
		for range 4 {
			m.AppendDatum(op.U64(uint64(bits)<<32 | uint64(bits)))
		}
	}
	return m.constants[bits]
}

func (m *avx2) scalar(name string) vector {
	parameter, err := m.Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	v := m.YMM()
	m.VBROADCASTSS(parameter.Addr, v)
	return v
}

func (m *avx2) clone(v vector) vector {
	to := m.YMM()
	m.VMOVUPS(v.(op.Op), to)
	return to
}

func (m *avx2) do(o operation, x, y vector) {
	[...]func(...op.Op){
		add: m.VADDPS, subtract: m.VSUBPS, multiply: m.VMULPS, divide: m.VDIVPS,
		maximum: m.VMAXPS, minimum: m.VMINPS, and: m.VANDPS, addInt: m.VPADDD,
	}[o](y.(op.Op), x.(op.Op), x.(op.Op))
}

func (m *avx2) mulAdd(x, y, z vector) { m.VFMADD213PS(z.(op.Op), y.(op.Op), x.(op.Op)) }

func (m *avx2) toExponent(x vector) { m.VPSLLD(op.U8(23), x.(op.Op), x.(op.Op)) }

func (m *avx2) loop(body func()) { m.loopBy(8, body) }

func (m *avx2) loopBy(step op.U8, body func()) {
	n := m.Load(m.Param("x").Len(), m.GP64())
	m.index = m.GP64()
	m.XORQ(m.index, m.index)
	m.JMP(op.LabelRef("test"))
	m.Label("loop")
	body()
	m.ADDQ(step, m.index)
	m.Label("test")
	m.CMPQ(m.index, n)
	m.JLT(op.LabelRef("loop"))
}

func (m *avx2) element(slice string, size uint8) op.Mem {
	return op.Mem{Base: m.slices[slice], Index: m.index, Scale: size}
}

func (m *avx2) load(slice string) vector { return m.clone(m.element(slice, 4)) }

func (m *avx2) store(slice string, v vector) { m.VMOVUPS(v.(op.Op), m.element(slice, 4)) }

func (m *avx2) storeByte(slice string, v vector) {
	x, high := v.(reg.VecVirtual), m.XMM()
	m.VCVTPS2DQ(x, x)
	m.VEXTRACTI128(op.U8(1), x, high)
	m.VPACKSSDW(high, x.AsX(), high)
	m.VPACKSSWB(high, high, high)
	m.VPXOR(m.constant(math.Float32frombits(zeroByte*0x01010101)).(op.Op), high, high)
	m.VMOVQ(high, m.element(slice, 1))
}

func (m *avx2) result(o operation, v vector) {
	x, other := v.(reg.VecVirtual), m.XMM()
	m.VEXTRACTF128(op.U8(1), x, other)
	m.do(o, x.AsX(), other)
	for _, swap := range []op.U8{0b01_00_11_10, 0b10_11_00_01} {
		m.VPERMILPS(swap, x.AsX(), other)
		m.do(o, x.AsX(), other)
	}
	value, err := m.ReturnIndex(0).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	m.VMOVSS(x.AsX(), value.Addr)
}

// align starts a hot loop on a boundary of the instruction cache.
func (m *avx2) align() {
	m.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []op.Op{op.U8(64)}})
}
