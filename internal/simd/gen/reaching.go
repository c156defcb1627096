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

// reaching waits on memory, so wider vectors would not help.
func (t target) reaching() {
	permutations := packings()
	t.function("reaching", "dst, x *float64, n int, sign, floor float64, count *int", func() {
		const notLess, ahead = 0x15, 2048
		dst, x, table, mask := load("dst"), load("x"), GP64(), GP64()
		start := copyOf(dst)
		sign, floor, nought, z, test, order := t.v[0], t.v[1], t.v[2], t.v[3], t.v[4], t.v[5]
		broadcastParameter("sign", sign)
		broadcastParameter("floor", floor)
		zero([]reg.VecPhysical{nought})
		LEAQ(permutations, table)
		while(load("n"), 8, func() {
			PREFETCHT0(at(x, ahead))
			for offset := 0; offset < 64; offset += t.bytes {
				VMULPD(at(x, offset), sign, z)
				// 0·z + z is NaN unless z is finite.
				VFMADD231PD(z, nought, z)
				VCMPPD(U8(notLess), floor, z, test)
				VMOVMSKPD(test, mask.As32())
				SHLQ(U8(5), mask)
				VMOVUPS(Mem{Base: table, Index: mask, Scale: 1}, order)
				VPERMPS(z, order, test)
				VMOVUPD(test, at(dst, 0))
				POPCNTQ(mask, mask)
				LEAQ(Mem{Base: dst, Index: mask, Scale: 8}, dst)
			}
			advance(64, x)
		})
		SUBQ(start, dst)
		SHRQ(U8(3), dst)
		MOVQ(dst, at(load("count"), 0))
	})
}
