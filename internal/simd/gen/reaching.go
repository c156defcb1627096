package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// packings holds, for each mask of four doubles, the permutation of singles that moves those doubles to the front.
func packings() Mem {
	table := GLOBL("packings", RODATA|NOPTR)
	for mask := range 16 {
		var order []uint64
		for lane := range uint64(4) {
			if mask>>lane&1 == 1 {
				order = append(order, 2*lane|(2*lane+1)<<32)
			}
		}
		for i, pair := range append(order, 0, 0, 0, 0)[:4] {
			DATA(32*mask+8*i, U64(pair))
		}
	}
	return table
}

// packer returns the step that moves to the front of dst the values of z that are not below floor, and counts them.
func (t target) packer(floor, z, dst reg.VecPhysical, count reg.GPVirtual) func() {
	const notLess = 0x15
	if t.bytes == 64 {
		return func() {
			VCMPPD(U8(notLess), floor, z, reg.K1)
			VCOMPRESSPD_Z(z, reg.K1, dst)
			KMOVW(reg.K1, count.As32())
			POPCNTQ(count, count)
		}
	}
	table := GP64()
	LEAQ(packings(), table)
	return func() {
		VCMPPD(U8(notLess), floor, z, dst)
		VMOVMSKPD(dst, count.As32())
		SHLQ(U8(5), count)
		VMOVUPS(Mem{Base: table, Index: count, Scale: 1}, dst)
		VPERMPS(z, dst, dst)
		POPCNTQ(count, count)
	}
}

func (t target) reaching() {
	t.function("reaching", "dst, x *float64, n int, sign, floor float64, count *int", func() {
		const ahead = 2048
		dst, x, count := load("dst"), load("x"), GP64()
		start := copyOf(dst)
		sign, floor, nought, z, packed := t.v[0], t.v[1], t.v[2], t.v[3], t.v[4]
		broadcastParameter("sign", sign)
		broadcastParameter("floor", floor)
		zero([]reg.VecPhysical{nought})
		pack := t.packer(floor, z, packed, count)
		while(load("n"), 8, func() {
			PREFETCHT0(at(x, ahead))
			for offset := 0; offset < 64; offset += t.bytes {
				VMULPD(at(x, offset), sign, z)
				// 0·z + z is NaN unless z is finite.
				VFMADD231PD(z, nought, z)
				pack()
				VMOVUPD(packed, at(dst, 0))
				LEAQ(Mem{Base: dst, Index: count, Scale: 8}, dst)
			}
			advance(64, x)
		})
		SUBQ(start, dst)
		SHRQ(U8(3), dst)
		MOVQ(dst, at(load("count"), 0))
	})
}

// moments leaves four sums of products, and then four of their squares. Both widths would add in one order, so there is one.
func (t target) moments() {
	if t.bytes != 32 {
		return
	}
	t.function("moments", "a, b, c *float64, n int, sums *[8]float64", func() {
		a, b, c := load("a"), load("b"), load("c")
		sums, squares, product := t.v[:4], t.v[4:8], t.v[8]
		zero(t.v[:8])
		while(load("n"), 16, func() {
			for i := range 4 {
				VMOVUPD(at(a, 32*i), product)
				VMULPD(at(b, 32*i), product, product)
				VMULPD(at(c, 32*i), product, product)
				VADDPD(product, sums[i], sums[i])
				VFMADD231PD(product, product, squares[i])
			}
			advance(128, a, b, c)
		})
		for i, parts := range [][]reg.VecPhysical{sums, squares} {
			for _, part := range parts[1:] {
				VADDPD(part, parts[0], parts[0])
			}
			VMOVUPD(parts[0], at(load("sums"), 32*i))
		}
	})
}
