package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"example.com/sonde/internal/simd"
)

// AppendNumber appends the shortest digits that read back as x. Integers have no exponent.
// It writes what strconv does, which is over twice as slow, and leaves the rare cases to it.
func AppendNumber(text []byte, x float64) []byte {
	size := math.Abs(x)
	if size >= 1 && size < 1e15 && x == float64(int64(x)) {
		return strconv.AppendInt(text, int64(x), 10)
	}
	format := byte('e')
	if size == 0 || size >= 1e-5 && size < 1e21 {
		format = 'f'
	}
	digits, exponent, ok := simd.PowersOfTen().Shortest(size)
	if !ok || format == 'f' && size >= 1e15 {
		return strconv.AppendFloat(text, x, format, -1, 64)
	}

	// The digits are written in words, and so beyond the number's end.
	text = slices.Grow(text, 48)
	out, at := (*[48]byte)(text[len(text):len(text)+48]), int(math.Float64bits(x)>>63)
	out[0] = '-'
	whole := exponent + 1
	if format == 'e' {
		whole = 1
	}
	if whole <= 0 {
		*(*[8]byte)(out[at:]) = [8]byte{'0', '.', '0', '0', '0', '0', '0', '0'}
		at += 2 - whole
		return text[:len(text)+at+putDigits((*[17]byte)(out[at:]), digits)]
	}
	count := putDigits((*[17]byte)(out[at+1:]), digits)
	for i := at; i < at+whole; i++ {
		out[i] = out[i+1]
	}
	if out[at+whole] = '.'; count > whole {
		count++
	}
	if text = text[:len(text)+at+count]; format == 'f' {
		return text
	}
	sign := byte('+')
	if exponent < 0 {
		sign, exponent = '-', -exponent
	}
	if text = append(text, 'e', sign); exponent >= 100 {
		text = append(text, byte('0'+exponent/100))
	}
	return append(text, byte('0'+exponent/10%10), byte('0'+exponent%10))
}

// putDigits writes a number of 17 digits, and counts them without the zeros at their end.
func putDigits(out *[17]byte, digits uint64) int {
	const zeros = 0x3030303030303030
	high := digits / 1e8
	first := high / 1e8
	middle, last := spreadDigits(high-first*1e8), spreadDigits(digits-high*1e8)
	out[0] = byte('0' + first)
	binary.LittleEndian.PutUint64(out[1:], middle+zeros)
	binary.LittleEndian.PutUint64(out[9:], last+zeros)
	if last == 0 {
		return 9 - bits.LeadingZeros64(middle)>>3
	}
	return 17 - bits.LeadingZeros64(last)>>3
}

// spreadDigits undoes eightDigits. It divides all the parts of a word at once, by multiplying.
func spreadDigits(n uint64) uint64 {
	high := n * 109951163 >> 40
	fours := high | (n-1e4*high)<<32
	high = fours * 10486 >> 20 & 0x0000007f0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f
	return high | (twos-10*high)<<8
}
