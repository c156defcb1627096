package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets of the words that simd.scanRows passes.
const (
	scanAt = 8 * iota
	scanDst
	scanEnd
	scanLastDst
	scanColumns
	scanSeparator
	scanNewline
	scanPoint
	scanAlarms
)

// As in package simd.
const lowestPower, highestPower = -300, 280

// numberScanner holds the registers of scanRows. Any surprise jumps to the label stop.
type numberScanner struct {
	target
	scan, text, at, sign, mantissa, exponent reg.GPVirtual
}

// scanRows reads a number with one vector of 32 bytes, so it has no wider form.
func (t target) scanRows() {
	if t.bytes != 32 {
		return
	}
	// The 32 bytes from offset n of this table mask the last n bytes of a vector.
	masks := GLOBL("lastBytes", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(-uint64(i/4)))
	}
	t.function("scanRows", "scan *[10]int, text *byte, skips *uint16, numbers *float64, powers *uint64", func() {
		s := numberScanner{t, GP64(), GP64(), GP64(), GP64(), GP64(), GP64()}
		Load(Param("scan"), s.scan)
		Load(Param("text"), s.text)
		dst, column := GP64(), GP64()
		MOVQ(at(s.scan, scanAt), s.at)
		MOVQ(at(s.scan, scanDst), dst)
		for i, word := range []uint64{0x5050505050505050, 0x8989898989898989, 0x0f0f0f0f0f0f0f0f, 0x010a010a010a010a, 0x0001006400010064, 0x0001271000012710} {
			broadcastBits(word, t.v[10+i])
		}
		VPBROADCASTB(at(s.scan, scanSeparator), t.v[9])
		broadcastBits(0x2222222222222222, t.v[8])
		broadcastBits(0x0d0d0d0d0d0d0d0d, t.v[7])

		Label("row")
		MOVQ(s.at, at(s.scan, scanAt))
		MOVQ(dst, at(s.scan, scanDst))
		CMPQ(s.at, at(s.scan, scanEnd))
		JGE(LabelRef("stop"))
		CMPQ(dst, at(s.scan, scanLastDst))
		JG(LabelRef("stop"))
		XORL(column.As32(), column.As32())

		Label("cell")
		first := s.next()
		CMPQ(first, U8(' '))
		JE(LabelRef("space"))
		cells := GP64()
		MOVWQZX(Mem{Base: load("skips"), Index: column, Scale: 2}, cells)
		CMPQ(cells, U8(1))
		JB(LabelRef("number"))
		JE(LabelRef("one"))
		s.skipMany(cells, column)
		Label("one")
		s.skip(s.next())
		JMP(LabelRef("cellEnd"))
		Label("number")
		s.digits(first, masks)
		s.power()
		s.round()
		MOVQ(s.mantissa, Mem{Base: load("numbers"), Index: dst, Scale: 8})
		INCQ(dst)
		Label("cellEnd")
		next := s.next()
		INCQ(s.at)
		INCQ(column)
		CMPQ(column, at(s.scan, scanColumns))
		JE(LabelRef("lastCell"))
		CMPQ(next, at(s.scan, scanSeparator))
		JE(LabelRef("cell"))
		JMP(LabelRef("stop"))

		Label("lastCell")
		CMPQ(next, at(s.scan, scanNewline))
		JE(LabelRef("row"))
		CMPQ(next, U8('\r'))
		JNE(LabelRef("stop"))
		next = s.next()
		INCQ(s.at)
		CMPQ(next, at(s.scan, scanNewline))
		JE(LabelRef("row"))
		JMP(LabelRef("stop"))

		Label("space")
		INCQ(s.at)
		JMP(LabelRef("cell"))
		Label("stop")
	})
}

func (s numberScanner) here(offset int) Mem {
	return Mem{Base: s.text, Index: s.at, Scale: 1, Disp: offset}
}

// next loads the character at hand.
func (s numberScanner) next() reg.GPVirtual {
	c := GP64()
	MOVBQZX(s.here(0), c)
	return c
}

// skip passes over a cell, which may be in quotes.
func (s numberScanner) skip(first reg.GPVirtual) {
	separator, quote := s.v[9], s.v[8]
	CMPQ(first, U8('"'))
	JE(LabelRef("quoted"))
	CMPQ(first, U8('#'))
	JE(LabelRef("stop"))
	CMPQ(first, U8('\r'))
	JLE(LabelRef("stop"))
	s.skipTo(separator)
	JMP(LabelRef("cellEnd"))
	Label("quoted")
	INCQ(s.at)
	s.skipTo(quote)
	CMPQ(s.next(), U8('"'))
	JNE(LabelRef("stop"))
	INCQ(s.at)
}

// skipMany passes over some cells and their separators, and goes on with the next cell. If it meets
// a quote or a control character, it stops at the start of that cell, for skip to take.
func (s numberScanner) skipMany(cells, column reg.GPVirtual) {
	v, odd, separator, quote, lastControl := s.v[0], s.v[1], s.v[9], s.v[8], s.v[7]
	place, marks, odds, count := copyOf(s.at), GP64(), GP64(), GP64()
	Label("stretch")
	VMOVDQU(Mem{Base: s.text, Index: place, Scale: 1}, v)
	VPMINUB(v, lastControl, odd)
	VPCMPEQB(v, odd, odd)
	VPCMPEQB(v, quote, s.v[2])
	VPOR(s.v[2], odd, odd)
	VPCMPEQB(v, separator, v)
	VPANDN(odd, v, odd)
	VPMOVMSKB(v, marks.As32())
	VPMOVMSKB(odd, odds.As32())
	BLSMSKQ(odds, count)
	ANDQ(count, marks)
	POPCNTQ(marks, count)
	CMPQ(count, cells)
	JAE(LabelRef("reached"))
	SUBQ(count, cells)
	ADDQ(count, column)
	// Without a separator the cell's start stays where it is.
	LEAQ(at(place, 64), count)
	LZCNTQ(marks, marks)
	SUBQ(marks, count)
	CMPQ(marks, U8(64))
	CMOVQNE(count, s.at)
	ADDQ(U8(32), place)
	TESTQ(odds, odds)
	JZ(LabelRef("stretch"))
	CMPQ(s.next(), U8(' '))
	JE(LabelRef("space"))
	JMP(LabelRef("one"))

	Label("reached")
	ADDQ(cells, column)
	DECQ(cells)
	MOVQ(U32(1), count)
	SHLXQ(cells, count, count)
	PDEPQ(marks, count, count)
	TZCNTQ(count, count)
	LEAQ(Mem{Base: place, Index: count, Scale: 1, Disp: 1}, s.at)
	JMP(LabelRef("cell"))
}

// skipTo moves to the next closing character, or control character up to a carriage return.
func (s numberScanner) skipTo(closing reg.VecPhysical) {
	v, control, lastControl, found, more := s.v[0], s.v[1], s.v[7], GP32(), newLabel("more")
	MOVL(s.here(0), found)
	ORL(U32(0xff202020), found)
	VMOVD(found, reg.X0)
	VPBROADCASTD(reg.X0, reg.X0)
	VPCMPEQD(at(s.scan, scanAlarms), reg.X0, reg.X0)
	VPTEST(reg.X0, reg.X0)
	JNZ(LabelRef("stop"))
	count := GP64()
	Label(more)
	VMOVDQU(s.here(0), v)
	VPMINUB(v, lastControl, control)
	VPCMPEQB(v, control, control)
	VPCMPEQB(v, closing, v)
	VPOR(control, v, v)
	VPMOVMSKB(v, found)
	TZCNTL(found, count.As32())
	ADDQ(count, s.at)
	TESTL(found, found)
	JZ(LabelRef(more))
}

// digits reads the sign and the digits on both sides of the point, and sets exponent to minus the number of decimals.
func (s numberScanner) digits(first reg.GPVirtual, masks Mem) {
	toLowest, nine, nibble, tens, hundreds, myriads := s.v[10], s.v[11], s.v[12], s.v[13], s.v[14], s.v[15]
	v, mask := s.v[0], s.v[1]
	others, count, step, table := GP64(), GP64(), GP64(), GP64()
	XORL(s.sign.As32(), s.sign.As32())
	CMPQ(first, U8('-'))
	SETEQ(s.sign.As8())
	VPADDB(s.here(0), toLowest, v)
	VPCMPGTB(nine, v, v)
	VPMOVMSKB(v, others.As32())
	XORL(s.sign.As32(), others.As32())
	TZCNTL(others.As32(), count.As32())
	ADDQ(count, s.at)
	XORL(s.exponent.As32(), s.exponent.As32())
	CMPQ(s.next(), at(s.scan, scanPoint))
	JE(LabelRef("point"))
	VMOVDQU(s.here(-32), v)
	LEAQ(masks, table)
	JMP(LabelRef("aligned"))

	// Loaded one byte early, the whole digits join the decimals, and the point is gone.
	Label("point")
	BLSRL(others.As32(), others.As32())
	TZCNTL(others.As32(), step.As32())
	SUBQ(count, step)
	JZ(LabelRef("stop"))
	ADDQ(step, s.at)
	LEAQ(at(step, -1), s.exponent)
	ADDQ(s.exponent, count)
	LEAQ(masks, table)
	VMOVDQU(Mem{Base: table, Index: s.exponent, Scale: 1}, mask)
	VMOVDQU(s.here(-33), v)
	VPBLENDVB(mask, s.here(-32), v, v)
	NEGQ(s.exponent)

	Label("aligned")
	CMPQ(count, U8(30))
	JA(LabelRef("stop"))
	SUBQ(s.sign, count)
	JZ(LabelRef("stop"))
	VPAND(Mem{Base: table, Index: count, Scale: 1}, nibble, mask)
	VPAND(mask, v, v)
	VPMADDUBSW(tens, v, v)
	VPMADDWD(hundreds, v, v)
	VPACKUSDW(v, v, v)
	VPMADDWD(myriads, v, v)
	// Each half now starts with two numbers of eight digits. Above 1843, the first two would overflow.
	high, low, factor := GP64(), GP64(), GP64()
	VMOVQ(reg.X0, high)
	VEXTRACTI128(U8(1), v, reg.X0)
	VMOVQ(reg.X0, low)
	RORQ(U8(32), high)
	CMPQ(high, U32(1843))
	JA(LabelRef("stop"))
	MOVQ(U64(1e16), factor)
	IMULQ(factor, high)
	MOVL(low.As32(), s.mantissa.As32())
	IMUL3Q(U32(1e8), s.mantissa, s.mantissa)
	SHRQ(U8(32), low)
	ADDQ(high, low)
	ADDQ(low, s.mantissa)
}

// power adds to exponent what follows an e, if there is one.
func (s numberScanner) power() {
	letter, power, negative, plus := s.next(), GP64(), GP64(), GP64()
	ORQ(U8(0x20), letter)
	CMPQ(letter, U8('e'))
	JNE(LabelRef("scaled"))
	INCQ(s.at)
	sign := s.next()
	XORL(negative.As32(), negative.As32())
	XORL(plus.As32(), plus.As32())
	CMPQ(sign, U8('-'))
	SETEQ(negative.As8())
	CMPQ(sign, U8('+'))
	SETEQ(plus.As8())
	ADDQ(negative, plus)
	ADDQ(plus, s.at)
	XORL(power.As32(), power.As32())
	// A fourth digit stays, and ends the scan as any stray character does.
	for _, done := range []string{"stop", "signed", "signed"} {
		digit := s.next()
		SUBQ(U8('0'), digit)
		CMPQ(digit, U8(9))
		JA(LabelRef(done))
		IMUL3Q(U32(10), power, power)
		ADDQ(digit, power)
		INCQ(s.at)
	}
	Label("signed")
	NEGQ(negative)
	XORQ(negative, power)
	SUBQ(negative, power)
	ADDQ(power, s.exponent)
	Label("scaled")
}

// round leaves in mantissa the bits of the nearest double, as simd.Powers.Decimal does.
func (s numberScanner) round() {
	shift, index, product, top := GP64(), GP64(), GP64(), GP64()
	LZCNTQ(s.mantissa, shift)
	JCS(LabelRef("rounded"))
	LEAQ(at(s.exponent, -lowestPower), index)
	CMPQ(index, U32(highestPower-lowestPower))
	JA(LabelRef("stop"))
	SHLXQ(shift, s.mantissa, reg.RDX)
	MULXQ(Mem{Base: load("powers"), Index: index, Scale: 8}, index, product)
	LZCNTQ(product, top)
	SHLXQ(top, product, product)
	ADDQ(top, shift)
	LEAQ(at(product, -0x3fd), top)
	TESTL(U32(0x7fc), top.As32())
	JZ(LabelRef("stop"))
	IMUL3Q(U32(217706), s.exponent, s.exponent)
	SARQ(U8(16), s.exponent)
	SUBQ(shift, s.exponent)
	ADDQ(U32(64+1022), s.exponent)
	SHLQ(U8(52), s.exponent)
	SHRQ(U8(10), product)
	INCQ(product)
	SHRQ(U8(1), product)
	LEAQ(Mem{Base: s.exponent, Index: product, Scale: 1}, s.mantissa)
	Label("rounded")
	SHLQ(U8(63), s.sign)
	ORQ(s.sign, s.mantissa)
}
