package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"example.com/sonde/internal/simd"
)

// scanSlack is how many bytes the quick paths may look at past the end of their text.
const scanSlack = simd.RowSlack

var smallPowers = [16]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// scanFloat reads the plain decimal number at data[i:] and returns where it
// ends, which strconv must be told. It is correctly rounded. Where the number is not plain enough, it returns -1.
func scanFloat(data []byte, i int, point byte, powers *simd.Powers) (float64, int) {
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
	x, ok := powers.Decimal(mantissa, exponent)
	if !ok {
		var err error
		if x, err = strconv.ParseFloat(string(data[start:i]), 64); err != nil || point != '.' {
			return 0, -1
		}
	}
	return math.Float64frombits(sign<<63 | math.Float64bits(x)), i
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
