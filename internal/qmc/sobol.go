package qmc

import (
	_ "embed"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Joe and Kuo's table; joekuo.LICENSE has its layout, source and licence.
//
//go:embed joekuo.txt
var joeKuo string

const (
	// indexBits sets the period of the sequence, 2^40 points.
	indexBits = 40
	// A coordinate is kept as the bits of a float64 in [1, 2).
	fractionBits = 52
	bitsOfOne    = 0x3ff << fractionBits
)

// Sobol is a Sobol' sequence in Gray-code order. It is safe for concurrent use.
type Sobol struct {
	// directions holds, for each bit of the index, one number for each dimension.
	directions []uint64
	origin     []uint64
}

// NewSobol returns a sequence under Matoušek's linear scrambling and a digital
// shift, whose points lie strictly inside (0, 1). If random is nil it is not
// scrambled, and its first point is the origin.
func NewSobol(dim int, random *rand.Rand) (*Sobol, error) {
	if err := checkDim(dim); err != nil {
		return nil, err
	}
	s := &Sobol{directions: make([]uint64, indexBits*dim), origin: make([]uint64, dim)}
	line, table := "", joeKuo
	for k := range dim {
		numbers := directionNumbers(line)
		line, table, _ = strings.Cut(table, "\n")
		s.origin[k] = bitsOfOne
		if random != nil {
			scramble(&numbers, random)
			// No direction number has the last bit, so no coordinate is 0.
			s.origin[k] |= random.Uint64()>>(64-fractionBits) | 1
		}
		for bit, number := range numbers {
			s.directions[bit*dim+k] = number
		}
	}
	return s, nil
}

// directionNumbers expands a line of the table by Bratley and Fox's recurrence.
// The first dimension has no line.
func directionNumbers(line string) (v [indexBits]uint64) {
	first, initial, _ := strings.Cut(line, " ")
	if line == "" {
		for i := range v {
			v[i] = 1 << (fractionBits - 1 - i)
		}
		return v
	}
	polynomial, _ := strconv.ParseUint(first, 10, 64)
	degree := 0
	for field := range strings.FieldsSeq(initial) {
		m, _ := strconv.ParseUint(field, 10, 64)
		v[degree] = m << (fractionBits - 1 - degree)
		degree++
	}
	for i := degree; i < indexBits; i++ {
		v[i] = v[i-degree] >> degree
		for terms := polynomial &^ (1 << degree); terms != 0; terms &= terms - 1 {
			v[i] ^= v[i-degree+bits.TrailingZeros64(terms)]
		}
	}
	return v
}

// scramble multiplies each number by one random unit lower-triangular bit matrix.
func scramble(numbers *[indexBits]uint64, random *rand.Rand) {
	var columns [64]uint64
	for bit := fractionBits - indexBits; bit < fractionBits; bit++ {
		columns[bit] = (1<<bit | random.Uint64()>>(64-bit)) &^ 1
	}
	for i, number := range numbers {
		var product uint64
		for ; number != 0; number &= number - 1 {
			product ^= columns[bits.TrailingZeros64(number)%64]
		}
		numbers[i] = product
	}
}

// Points returns the n points from index start on.
func (s *Sobol) Points(start, n int) [][]float64 { return points(s.Fill, len(s.origin), start, n) }

// Fill writes to dst, row after row, as many points as it holds, from index start on.
func (s *Sobol) Fill(dst []float64, start int) {
	dim := len(s.origin)
	state := append(make([]uint64, 0, 64), s.origin...)
	index := uint64(start) % (1 << indexBits)
	for gray := index ^ index>>1; gray != 0; gray &= gray - 1 {
		for k, direction := range s.directions[bits.TrailingZeros64(gray)*dim:][:dim] {
			state[k] ^= direction
		}
	}
	for ; len(dst) >= dim; dst = dst[dim:] {
		index++
		bit := bits.TrailingZeros64(index | 1<<(indexBits-1))
		row, step := dst[:len(state)], s.directions[bit*dim:][:len(state)]
		for k, value := range state {
			row[k] = math.Float64frombits(value) - 1
			state[k] = value ^ step[k]
		}
	}
}
