package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanes is simd.Lanes.
const lanes = 16

func broadcastSingle(name string, dst reg.Register) {
	parameter, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	VBROADCASTSS(parameter.Addr, dst)
}

// eachShift runs body for each vector of a and b, with shift set to slope·x + offset.
// It uses registers 14 and 15.
func (t target) eachShift(shift reg.Register, body func(a, b Mem)) {
	a, b, x, slope, offset := load("a"), load("b"), load("x"), t.v[14], t.v[15]
	broadcastSingle("slope", slope)
	broadcastSingle("offset", offset)
	while(load("n"), lanes, func() {
		for j := range 4 * lanes / t.bytes {
			VMOVUPS(at(x, j*t.bytes), shift)
			VFMADD213PS(offset, slope, shift)
			body(at(a, j*t.bytes), at(b, j*t.bytes))
		}
		advance(4*lanes, a, b, x)
	})
}

func (t target) trade() {
	t.function("trade", "a, b, x *float32, n int, slope, offset float32", func() {
		shift, value := t.v[0], t.v[1]
		t.eachShift(shift, func(a, b Mem) {
			VMOVUPS(a, value)
			VSUBPS(shift, value, value)
			VMOVUPS(value, a)
			VADDPS(b, shift, value)
			VMOVUPS(value, b)
		})
	})
}

func (t target) tradeEnergy() {
	t.function("tradeEnergy", "a, b, x *float32, n int, slope, offset float32, sum *float32", func() {
		sums, nought, shift, before, after := t.v[:4], t.v[4], t.v[5], t.v[6], t.v[7]
		zero(t.v[:5])
		t.eachShift(shift, func(a, b Mem) {
			for side, row := range []Mem{a, b} {
				VMOVUPS(row, before)
				if side == 0 {
					VSUBPS(shift, before, after)
				} else {
					VADDPS(shift, before, after)
				}
				VMAXPS(nought, before, before)
				VMAXPS(nought, after, after)
				VFNMADD231PS(before, before, sums[2*side])
				VFMADD231PS(after, after, sums[2*side+1])
			}
		})
		VADDPS(sums[1], sums[0], sums[0])
		VADDPS(sums[3], sums[2], sums[2])
		VADDPS(sums[2], sums[0], sums[0])
		if t.bytes == 64 {
			VEXTRACTF64X4(U8(1), reg.Z0, reg.Y1)
			VADDPS(reg.Y1, reg.Y0, reg.Y0)
		}
		VEXTRACTF128(U8(1), reg.Y0, reg.X1)
		VADDPS(reg.X1, reg.X0, reg.X0)
		VMOVHLPS(reg.X0, reg.X0, reg.X1)
		VADDPS(reg.X1, reg.X0, reg.X0)
		VMOVSHDUP(reg.X0, reg.X1)
		VADDSS(reg.X1, reg.X0, reg.X0)
		VMOVSS(reg.X0, at(load("sum"), 0))
	})
}

// slacks takes four vectors at a time while it can, so that their sums do not wait on one another.
func (t target) slacks() {
	t.function("slacks", "dst, columns *float32, n, strideBytes int, point *float32, dim int, target float32", func() {
		dst, columns, n, stride := load("dst"), load("columns"), load("n"), load("strideBytes")
		own, gap := t.v[14], t.v[15]
		for _, sums := range [][]reg.VecPhysical{t.v[:4], t.v[:1]} {
			while(n, len(sums)*t.bytes/4, func() {
				for _, s := range sums {
					broadcastSingle("target", s)
				}
				column, point := copyOf(columns), load("point")
				while(load("dim"), 1, func() {
					VBROADCASTSS(at(point, 0), own)
					for j, s := range sums {
						VSUBPS(at(column, j*t.bytes), own, gap)
						VFNMADD231PS(gap, gap, s)
					}
					ADDQ(stride, column)
					advance(4, point)
				})
				for j, s := range sums {
					VMOVUPS(s, at(dst, j*t.bytes))
				}
				advance(len(sums)*t.bytes, dst, columns)
			})
		}
	})
}
