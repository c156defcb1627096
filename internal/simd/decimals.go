package simd

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// Powers of ten in this range keep any 64-bit mantissa normal and finite.
const (
	lowestPower  = -300
	highestPower = 280
)

// Powers holds the leading 128 bits of each power of ten, rounded down.
type Powers struct {
	high, low [highestPower - lowestPower + 1]uint64
}

// PowersOfTen builds the table on first use.
var PowersOfTen = sync.OnceValue(func() *Powers {
	var table Powers
	set := func(e int, leading *big.Int) {
		var words [16]byte
		leading.FillBytes(words[:])
		table.high[e-lowestPower], table.low[e-lowestPower] = binary.BigEndian.Uint64(words[:]), binary.BigEndian.Uint64(words[8:])
	}
	power, ten, scratch := big.NewInt(1), big.NewInt(10), new(big.Int)
	for e := 0; e <= -lowestPower; e++ {
		size := uint(power.BitLen())
		if e > 0 {
			set(-e, scratch.Div(scratch.Lsh(big.NewInt(1), size+127), power))
		}
		if e <= highestPower {
			set(e, scratch.Rsh(scratch.Lsh(power, 128), size))
		}
		power.Mul(power, ten)
	}
	return &table
})

// Shortest returns the fewest digits that read back as a positive x, padded with zeros to 17,
// and the power of ten of the first. It returns false for a power of two, at the ends of the
// range, and next to a tie.
//
// In units of a power of ten that make the gap between doubles from 1 to 10, at most one multiple
// of ten reads back as x. It is the answer if it exists, and else the nearest integer is.
func (p *Powers) Shortest(x float64) (digits uint64, exponent int, ok bool) {
	fraction, twos := math.Float64bits(x)&(1<<52-1), int(math.Float64bits(x)>>52)-1075
	// 315653 / 2²⁰ is log₁₀ 2.
	tens := twos * 315653 >> 20
	index := uint(-tens - lowestPower)
	if fraction == 0 || index >= uint(len(p.high)) || twos == 972 {
		return 0, 0, false
	}
	shift := uint(twos + 217706*-tens>>16 + 1)
	mantissa := (fraction | 1<<52) << (shift & 63)
	whole, part := bits.Mul64(mantissa, p.high[index])
	low, _ := bits.Mul64(mantissa, p.low[index])
	part, carry := bits.Add64(part, low, 0)
	whole += carry
	// These have 60 binary places.
	past, reach := whole%10<<60|part>>4, p.high[index]>>((5-shift)&63)
	if past-reach+2 <= 4 || past+reach-10<<60+2 <= 4 || part-1<<63+2 <= 4 {
		return 0, 0, false
	}
	digits, down := whole+part>>63, whole-whole%10
	if past < reach {
		digits = down
	}
	if past+reach > 10<<60 {
		digits = down + 10
	}
	exponent = tens + 16
	if digits < 1e16 {
		digits, exponent = 10*digits, exponent-1
	}
	return digits, exponent, true
}

// Decimal returns the double nearest to mantissa × 10^exponent, or false where
// that would take more work: about one number in 500. It follows Lemire,
// "Number parsing at a gigabyte per second" (2021), with a one-word table.
func (p *Powers) Decimal(mantissa uint64, exponent int) (float64, bool) {
	if mantissa == 0 || exponent < lowestPower || exponent > highestPower {
		return 0, mantissa == 0
	}
	shift := bits.LeadingZeros64(mantissa)
	product, _ := bits.Mul64(mantissa<<(shift&63), p.high[exponent-lowestPower])
	top := product >> 63
	product <<= (1 - top) & 63
	// 217706 / 2¹⁶ is log₂ 10. The mantissa's leading bit adds one to the exponent.
	biased := uint64(217706*exponent>>16+63+1022-shift) + top
	// The true product is less than 4 units higher, which matters only next to a tie.
	return math.Float64frombits(biased<<52 + (product>>10+1)>>1), product&0x7ff-0x3fd > 3
}

// RowSlack is how many bytes ScanRows may look at past the end of its text.
const RowSlack = 40

// RowFormat describes rows of delimited text.
type RowFormat struct {
	// Skips is 0 for a column whose numbers are read. The other cells may hold anything. From 2 up,
	// it says that so many cells from this one on can be passed over by counting separators.
	Skips                     []uint16
	Separator, Newline, Point byte
	// Alarms are lower-case letters. The scan stops at a cell that starts with them, in any case.
	Alarms [4][3]byte
}

// ScanRows puts in dst the wanted numbers of whole rows from text[at:], one row after
// another, and returns their count and where the next row starts.
// The text must end in a newline and have RowSlack bytes of spare capacity.
//
// It is a shortcut for the caller's own parser, and may stop at any row. It takes
// spaces, a minus, digits, a point and an exponent, and a carriage return before the newline.
func ScanRows(dst []float64, text []byte, at int, format *RowFormat) (count, next int) {
	// The kernel also looks 33 bytes back.
	if at < 33 || at >= len(text) || len(dst) < len(format.Skips) {
		return 0, at
	}
	_ = text[:len(text)+RowSlack]
	return scanRows(dst, text, at, format)
}
