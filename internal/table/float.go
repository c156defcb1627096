package table

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// Powers of ten in this range keep any 19-digit number normal and finite.
const lowestPower, highestPower = -300, 280

// powerTable holds the leading 64 bits of each power of ten, rounded down.
type powerTable [highestPower - lowestPower + 1]uint64

var powersOfTen = sync.OnceValue(func() *powerTable {
	var table powerTable
	power, ten, scratch := big.NewInt(1), big.NewInt(10), new(big.Int)
	for e := 0; e <= -lowestPower; e++ {
		size := uint(power.BitLen())
		table[-e-lowestPower] = scratch.Div(scratch.Lsh(big.NewInt(1), size+63), power).Uint64()
		if e <= highestPower {
			table[e-lowestPower] = scratch.Rsh(scratch.Lsh(power, 64), size).Uint64()
		}
		power.Mul(power, ten)
	}
	return &table
})

// scanSlack is how many bytes scanFloat may look at past the end of a number.
const scanSlack = 16

var smallPowers = [16]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// scanFloat reads the plain decimal number at data[i:] and returns where it
// ends. It is correctly rounded; where that would take more work (about one
// number in 500), or there is no plain number, it returns -1. It follows Lemire,
// "Number parsing at a gigabyte per second" (2021), with a one-word table.
func scanFloat(data []byte, i int, point byte, powers *powerTable) (float64, int) {
	var sign uint64
	if data[i] == '-' {
		sign = 1
	}
	i += int(sign)
	start := i
	var mantissa uint64
	for ; data[i]-'0' < 10; i++ {
		mantissa = mantissa*10 + uint64(data[i]-'0')
	}
	digits, exponent := i-start, 0
	if data[i] == point {
		i++
		first := i
		for {
			word := binary.LittleEndian.Uint64(data[i:]) ^ 0x3030303030303030
			others := (word + 0x7676767676767676 | word) & 0x8080808080808080
			if others == 0 && data[i+8]-'0' < 10 {
				mantissa = mantissa*1e8 + eightDigits(word)
				i += 8
				continue
			}
			count := bits.TrailingZeros64(others) >> 3
			mantissa = mantissa*smallPowers[count&15] + eightDigits(word<<uint(64-8*count))
			i += count
			break
		}
		exponent = first - i
		digits -= exponent
	}
	if digits == 0 || digits > 19 && digits-leadingZeros(data[start:i], point) > 19 {
		return 0, -1
	}
	if letter := data[i] | 0x20; letter == 'e' || letter == 'd' {
		i++
		negative := data[i] == '-'
		if negative || data[i] == '+' {
			i++
		}
		first, power := i, 0
		for ; data[i]-'0' < 10; i++ {
			power = power*10 + int(data[i]-'0')
		}
		if i == first || i > first+4 {
			return 0, -1
		}
		if negative {
			power = -power
		}
		exponent += power
	}
	if mantissa == 0 {
		return math.Float64frombits(sign << 63), i
	}
	if exponent < lowestPower || exponent > highestPower {
		return 0, -1
	}
	shift := bits.LeadingZeros64(mantissa)
	product, _ := bits.Mul64(mantissa<<(shift&63), powers[exponent-lowestPower])
	top := product >> 63
	product <<= (1 - top) & 63
	// The true product is less than 4 units higher, which matters only next to a tie.
	if product&0x7ff-0x3fd <= 3 {
		return 0, -1
	}
	// 217706 / 2¹⁶ is log₂ 10. The mantissa's leading bit adds one to the exponent.
	biased := uint64(217706*exponent>>16+63+1022-shift) + top
	return math.Float64frombits(sign<<63 | (biased<<52 + (product>>10+1)>>1)), i
}

// eightDigits returns the number whose digits are the bytes of word, the first one lowest.
func eightDigits(word uint64) uint64 {
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

func leadingZeros(number []byte, point byte) (zeros int) {
	for _, c := range number {
		if c == '0' {
			zeros++
		} else if c != point {
			break
		}
	}
	return zeros
}
