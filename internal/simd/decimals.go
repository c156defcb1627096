package simd

import (
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// Powers of ten in this range keep any 64-bit mantissa normal and finite.
const (
	LowestPower  = -300
	HighestPower = 280
)

// Powers holds the leading 64 bits of each power of ten, rounded down.
type Powers [HighestPower - LowestPower + 1]uint64

// PowersOfTen builds the table on first use.
var PowersOfTen = sync.OnceValue(func() *Powers {
	var table Powers
	power, ten, scratch := big.NewInt(1), big.NewInt(10), new(big.Int)
	for e := 0; e <= -LowestPower; e++ {
		size := uint(power.BitLen())
		table[-e-LowestPower] = scratch.Div(scratch.Lsh(big.NewInt(1), size+63), power).Uint64()
		if e <= HighestPower {
			table[e-LowestPower] = scratch.Rsh(scratch.Lsh(power, 64), size).Uint64()
		}
		power.Mul(power, ten)
	}
	return &table
})

// Decimal returns the double nearest to mantissa × 10^exponent, or false where
// that would take more work: about one number in 500. It follows Lemire,
// "Number parsing at a gigabyte per second" (2021), with a one-word table.
func (p *Powers) Decimal(mantissa uint64, exponent int) (float64, bool) {
	if mantissa == 0 || exponent < LowestPower || exponent > HighestPower {
		return 0, mantissa == 0
	}
	shift := bits.LeadingZeros64(mantissa)
	product, _ := bits.Mul64(mantissa<<(shift&63), p[exponent-LowestPower])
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
	// Wanted says for each column whether its numbers are read. The other cells may hold anything.
	Wanted                    []bool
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
	if at < 33 || at >= len(text) || len(dst) < len(format.Wanted) {
		return 0, at
	}
	_ = text[:len(text)+RowSlack]
	return scanRows(dst, text, at, format)
}
