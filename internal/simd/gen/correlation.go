package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These match the plain twins'.
const (
	negligible = 1e-70
	largest    = 1e300
	nearest    = 1e-100
)

const allButSign = 1<<63 - 1

// eachAxis runs body for each axis and each of a group's vectors, with h set to
// the difference of the coordinates. It moves the other pointers on by a row for each axis.
func (t target) eachAxis(a, b, offset reg.Register, h, coordinate reg.Register, body func(j int), others ...reg.Register) {
	ak, bk := copyOf(a), sum(b, offset)
	while(load("dim"), 1, func() {
		VBROADCASTSD(at(ak, 0), coordinate)
		for j := range 3 {
			VSUBPD(at(bk, j*t.bytes), coordinate, h)
			body(j)
		}
		advance(rowBytes, append(others, ak, bk)...)
	})
}

func loadPolynomial(name string, coefficients []reg.VecPhysical) {
	pointer := load(name)
	for i, c := range coefficients {
		VBROADCASTSD(at(pointer, 8*i), c)
	}
}

// polynomial sets dst to c[0] + c[1]·x + c[2]·x².
func polynomial(c []reg.VecPhysical, x, dst reg.Register) {
	VMOVUPD(c[2], dst)
	VFMADD213PD(c[1], x, dst)
	VFMADD213PD(c[0], x, dst)
}

// correlate writes factor·exp(−distance), with both as the form defines them.
func (t target) correlate(form string) {
	t.function(form, "dst, a, b *float64, rows, dim int, p *float64", func() {
		dst, a, b := load("dst"), load("a"), load("b")
		distance, factor, p := t.v[0:3], t.v[3:6], t.v[6:9]
		h, coordinate, scratch, bound := t.v[9], t.v[10], t.v[11], t.v[12]
		while(load("rows"), 1, func() {
			t.eachGroup(func(offset reg.Register) {
				zero(distance)
				loadPolynomial("p", p)
				if form == "product" || form == "gaussian" {
					for _, f := range factor {
						broadcast(1, f)
					}
				}
				if form == "product" {
					broadcastBits(allButSign, bound)
					t.eachAxis(a, b, offset, h, coordinate, func(j int) {
						VANDPD(bound, h, h)
						VADDPD(h, distance[j], distance[j])
						polynomial(p, h, scratch)
						VMULPD(scratch, factor[j], factor[j])
					})
					broadcast(largest, bound)
					for _, f := range factor {
						VMINPD(f, bound, f)
					}
				} else {
					t.eachAxis(a, b, offset, h, coordinate, func(j int) { VFMADD231PD(h, h, distance[j]) })
				}
				for j, r := range distance {
					switch form {
					case "radial":
						VSQRTPD(r, r)
						polynomial(p, r, factor[j])
					case "radialSlope":
						VSQRTPD(r, r)
						broadcast(nearest, bound)
						VMAXPD(r, bound, r)
						polynomial(p, r, factor[j])
						VDIVPD(r, factor[j], factor[j])
					}
				}
				t.decay(sum(dst, offset))
			})
			advance(8, a)
			advance(rowBytes, dst)
		})
	})
}

// decay stores factor·exp(−x), less negligible and no less than zero, for x in
// registers 0 to 2 and factor in 3 to 5. It writes −x as k·ln 2 − r with
// |r| ≤ ½ ln 2, and sums Taylor's series of exp(−r) to its 13th power.
func (t target) decay(dst reg.Register) {
	x, factor, square, even, odd, c := t.v[0:3], t.v[3:6], t.v[6:9], t.v[9:12], t.v[12:15], t.v[15]
	with := func(value float64, body func(j int)) {
		broadcast(value, c)
		for j := range 3 {
			body(j)
		}
	}
	// Adding this rounds to a whole number, and leaves its biased exponent in the last bits.
	const rounder = 0x1.8p52 + 1023
	const ln2High = 0x1.62e42feep-1
	k, power := even, odd
	// At 709 the biased exponent is 0, and so is the result.
	with(709, func(j int) { VMINPD(x[j], c, x[j]) })
	with(-math.Log2E, func(j int) {
		broadcast(rounder, k[j])
		VFMADD231PD(c, x[j], k[j])
		VPSLLQ(U8(52), k[j], power[j])
		VMULPD(power[j], factor[j], factor[j])
	})
	with(rounder, func(j int) { VSUBPD(c, k[j], k[j]) })
	with(ln2High, func(j int) { VFMADD231PD(c, k[j], x[j]) })
	with(math.Ln2-ln2High, func(j int) {
		VFMADD231PD(c, k[j], x[j])
		VMULPD(x[j], x[j], square[j])
	})
	coefficient := func(n int) float64 { return math.Pow(-1, float64(n)) / math.Gamma(float64(n+1)) }
	with(coefficient(12), func(j int) { VMOVUPD(c, even[j]) })
	with(coefficient(13), func(j int) { VMOVUPD(c, odd[j]) })
	for n := 10; n >= 2; n -= 2 {
		with(coefficient(n), func(j int) { VFMADD213PD(c, square[j], even[j]) })
		with(coefficient(n+1), func(j int) { VFMADD213PD(c, square[j], odd[j]) })
	}
	with(negligible, func(j int) {
		VFMADD231PD(x[j], odd[j], even[j])
		VFMSUB213PD(x[j], square[j], even[j])
		VFMADD213PD(factor[j], factor[j], even[j])
		VSUBPD(c, even[j], even[j])
	})
	with(0, func(j int) {
		VMAXPD(even[j], c, even[j])
		VMOVUPD(even[j], at(dst, j*t.bytes))
	})
}

// stretches sums weight·slope·lever times sign(h)·q(|h|)/p(|h|) for a product, and else times gain·h.
func (t target) stretches(name string, product bool) {
	t.function(name, "sums, weights, slopes, a, b, leverA, leverB *float64, rows, dim int, p, q *float64, gain float64", func() {
		sums, weights, slopes, a, b, leverA := load("sums"), load("weights"), load("slopes"), load("a"), load("b"), load("leverA")
		weight, p, q := t.v[0:3], t.v[3:6], t.v[6:9]
		h, coordinate, above, below, mask, gain, lever := t.v[9], t.v[10], t.v[11], t.v[12], t.v[13], t.v[14], t.v[15]
		if product {
			loadPolynomial("p", p)
			loadPolynomial("q", q)
			broadcastBits(allButSign, mask)
		}
		broadcastParameter("gain", gain)
		while(load("rows"), 1, func() {
			t.eachGroup(func(offset reg.Register) {
				first, second := sum(weights, offset), sum(slopes, offset)
				for j, w := range weight {
					VMULPD(at(first, j*t.bytes), gain, w)
					VMULPD(at(second, j*t.bytes), w, w)
				}
				total, from, to := sum(sums, offset), copyOf(leverA), load("leverB")
				ADDQ(offset, to)
				t.eachAxis(a, b, offset, h, coordinate, func(j int) {
					VBROADCASTSD(at(from, 0), lever)
					VSUBPD(at(to, j*t.bytes), lever, lever)
					if product {
						// h and its size differ in the sign alone.
						VXORPD(h, lever, lever)
						VANDPD(mask, h, h)
						VXORPD(h, lever, lever)
						polynomial(q, h, above)
						polynomial(p, h, below)
						VDIVPD(below, above, h)
					}
					VMULPD(lever, h, h)
					VFMADD213PD(at(total, j*t.bytes), weight[j], h)
					VMOVUPD(h, at(total, j*t.bytes))
				}, total, from, to)
			})
			advance(8, a, leverA)
			advance(rowBytes, weights, slopes)
		})
	})
}
