// Command gen writes the assembly of package simd. One description gives the
// AVX2 and the AVX-512 form of each kernel. They use the same instructions and
// the same 16 registers, and differ only in the width of a vector.
package main

import (
	"flag"
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rowBytes is the size of a simd.Row.
const rowBytes = 24 * 8

type target struct {
	suffix string
	// bytes is the size of a vector.
	bytes int
	v     []reg.VecPhysical
}

func main() {
	scans := flag.Bool("scans", false, "write the kernels that scan samples and text")
	flag.Parse()
	ConstraintExpr("!noasm")
	for _, t := range []target{
		{"AVX2", 32, []reg.VecPhysical{
			reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7,
			reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15,
		}},
		{"AVX512", 64, []reg.VecPhysical{
			reg.Z0, reg.Z1, reg.Z2, reg.Z3, reg.Z4, reg.Z5, reg.Z6, reg.Z7,
			reg.Z8, reg.Z9, reg.Z10, reg.Z11, reg.Z12, reg.Z13, reg.Z14, reg.Z15,
		}},
	} {
		if *scans {
			t.reaching()
			t.scanRows()
			t.moments()
			continue
		}
		t.mulAdd()
		t.combine()
		t.squares()
		t.products()
		t.trade()
		t.tradeEnergy()
		t.slacks()
		t.substitute("solve", false)
		t.substitute("factor", true)
		for _, form := range []string{"radial", "radialSlope", "product", "gaussian"} {
			t.correlate(form)
		}
		t.stretches("stretchSquare", false)
		t.stretches("stretchProduct", true)
	}
	Generate()
}

func (t target) function(name, parameters string, body func()) {
	TEXT(name+t.suffix, NOSPLIT, "func("+parameters+")")
	Pragma("noescape")
	body()
	VZEROUPPER()
	RET()
}

func load(name string) reg.Register { return Load(Param(name), GP64()) }

func broadcastParameter(name string, dst reg.Register) {
	parameter, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	VBROADCASTSD(parameter.Addr, dst)
}

func at(base reg.Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func copyOf(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func sum(a, b reg.Register) reg.Register {
	c := copyOf(a)
	ADDQ(b, c)
	return c
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		ADDQ(U32(bytes), p)
	}
}

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}

// while repeats body as long as count is at least step, and takes step off it each time.
func while(count reg.Register, step int, body func()) {
	top, end := newLabel("loop"), newLabel("done")
	CMPQ(count, U32(step))
	JL(LabelRef(end))
	Label(top)
	body()
	SUBQ(U32(step), count)
	CMPQ(count, U32(step))
	JGE(LabelRef(top))
	Label(end)
}

// eachGroup runs body for each group of three vectors in a row, with its offset in bytes.
func (t target) eachGroup(body func(offset reg.Register)) {
	offset, top := GP64(), newLabel("group")
	MOVQ(U32(0), offset)
	Label(top)
	body(offset)
	advance(3*t.bytes, offset)
	CMPQ(offset, U32(rowBytes))
	JL(LabelRef(top))
}

var constants = map[uint64]Mem{}

func broadcastBits(bits uint64, dst reg.Register) {
	if _, ok := constants[bits]; !ok {
		constants[bits] = ConstData(fmt.Sprint("constant", len(constants)), U64(bits))
	}
	VBROADCASTSD(constants[bits], dst)
}

func broadcast(value float64, dst reg.Register) { broadcastBits(math.Float64bits(value), dst) }

func zero(registers []reg.VecPhysical) {
	for _, r := range registers {
		VXORPD(r, r, r)
	}
}
