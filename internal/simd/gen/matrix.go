package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mulAdd works on tiles of four rows by three vectors, whose twelve sums keep both multipliers busy.
func (t target) mulAdd() {
	t.function("mulAdd", "c, a, b *float64, rows, depth int, sign float64", func() {
		c, a, b, rows, depth := load("c"), load("a"), load("b"), load("rows"), load("depth")
		sums, right, left := t.v[:12], t.v[12:15], t.v[15]
		// The tiles between them fetch the rows that follow a and b, which the next call will want.
		size := copyOf(depth)
		IMUL3Q(U32(rowBytes), size, size)
		nextA, nextB := sum(a, size), sum(b, size)
		while(rows, 4, func() {
			t.eachGroup(func(offset reg.Register) {
				ak, bk, k := copyOf(a), sum(b, offset), copyOf(depth)
				steps := func(count int) {
					for step := range count {
						for j, r := range right {
							VMOVUPD(at(bk, step*rowBytes+j*t.bytes), r)
						}
						for i := range 4 {
							VBROADCASTSD(at(ak, step*rowBytes+8*i), left)
							for j, r := range right {
								VFMADD231PD(r, left, sums[3*i+j])
							}
						}
					}
					advance(count*rowBytes, ak, bk)
				}
				zero(sums)
				while(k, 4, func() {
					PREFETCHT1(at(nextA, 0))
					PREFETCHT1(at(nextB, 0))
					advance(2*t.bytes, nextA, nextB)
					steps(4)
				})
				while(k, 1, func() { steps(1) })
				broadcastParameter("sign", left)
				tile := sum(c, offset)
				for i := range 4 {
					t.addTo(tile, i*rowBytes, sums[3*i:3*i+3], left)
				}
			})
			advance(4*8, a)
			advance(4*rowBytes, c)
		})
	})
}

// addTo adds sign times some vectors to memory.
func (t target) addTo(dst reg.Register, offset int, vectors []reg.VecPhysical, sign reg.Register) {
	for j, v := range vectors {
		VFMADD213PD(at(dst, offset+j*t.bytes), sign, v)
		VMOVUPD(v, at(dst, offset+j*t.bytes))
	}
}

// row returns enough registers for a row.
func (t target) row() []reg.VecPhysical { return t.v[:rowBytes/t.bytes] }

// weigh sets the row's registers to a weighted sum of count rows of b. It spends all its arguments but stride.
func (t target) weigh(weights, stride, b, count reg.Register) {
	weight := t.v[15]
	zero(t.row())
	while(count, 1, func() {
		VBROADCASTSD(at(weights, 0), weight)
		for j, v := range t.row() {
			VFMADD231PD(at(b, j*t.bytes), weight, v)
		}
		ADDQ(stride, weights)
		advance(rowBytes, b)
	})
}

func (t target) combine() {
	t.function("combine", "dst, weights *float64, stride int, b *float64, depth int, sign float64", func() {
		t.weigh(load("weights"), load("stride"), load("b"), load("depth"))
		broadcastParameter("sign", t.v[15])
		t.addTo(load("dst"), 0, t.row(), t.v[15])
	})
}

func (t target) squares() {
	t.function("squares", "dst, b *float64, depth int, sign float64", func() {
		b, value := load("b"), t.v[15]
		zero(t.row())
		while(load("depth"), 1, func() {
			for j, v := range t.row() {
				VMOVUPD(at(b, j*t.bytes), value)
				VFMADD231PD(value, value, v)
			}
			advance(rowBytes, b)
		})
		broadcastParameter("sign", value)
		t.addTo(load("dst"), 0, t.row(), value)
	})
}

func (t target) products() {
	t.function("products", "dst, a, factors *float64, rows int", func() {
		dst, a, factors, value := load("dst"), load("a"), load("factors"), t.v[15]
		for j, v := range t.row() {
			VMOVUPD(at(factors, j*t.bytes), v)
		}
		while(load("rows"), 1, func() {
			for j, v := range t.row() {
				VMOVUPD(at(a, j*t.bytes), value)
				t.addTo(dst, j*t.bytes, t.v[15:], v)
			}
			advance(rowBytes, dst, a)
		})
	})
}

// substitute is forward substitution, a row at a time. With b = u and each pivot
// the root of what is left on the diagonal, it is Cholesky's factorisation.
func (t target) substitute(name string, takeRoot bool) {
	t.function(name, "b, u *float64, rows int", func() {
		b, column := load("b"), load("u")
		current, diagonal, done, stride := copyOf(b), copyOf(column), GP64(), GP64()
		MOVQ(U32(0), done)
		MOVQ(U32(rowBytes), stride)
		pivot, scratch := t.v[14], t.v[15]
		while(load("rows"), 1, func() {
			t.weigh(copyOf(column), stride, copyOf(b), copyOf(done))
			broadcast(-1, scratch)
			t.addTo(current, 0, t.row(), scratch)
			VBROADCASTSD(at(diagonal, 0), pivot)
			if takeRoot {
				VSQRTPD(pivot, pivot)
			}
			broadcast(1, scratch)
			VDIVPD(pivot, scratch, pivot)
			for j, v := range t.row() {
				VMULPD(pivot, v, v)
				VMOVUPD(v, at(current, j*t.bytes))
			}
			advance(1, done)
			advance(8, column)
			advance(rowBytes, current)
			advance(rowBytes+8, diagonal)
		})
	})
}
