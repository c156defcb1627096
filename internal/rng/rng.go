// Package rng derives independent random streams from one seed, so that a
// result does not depend on the order in which its parts are computed.
package rng

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// New returns the stream that belongs to a seed, a purpose and an index.
func New(seed uint64, purpose string, index int) *rand.Rand {
	state := Seed(seed, purpose, index)
	return rand.New(rand.NewPCG(state, mix(state)))
}

// Seed returns the seed of the stream that New gives for the same arguments.
func Seed(seed uint64, purpose string, index int) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(binary.LittleEndian.AppendUint64([]byte(purpose), mix(seed)))
	return mix(mix(hash.Sum64()) + uint64(index))
}

// Open returns a uniform number strictly between 0 and 1, which every law maps
// to a finite value.
func Open(random *rand.Rand) float64 { return open(random.Uint64()) }

func open(bits uint64) float64 { return math.Float64frombits(0x3ff<<52|bits>>12) - (1 - 0x1p-53) }

// Indexed is the stream of SplitMix64 from a seed. Any of its numbers can be had at once, so it suits parallel work.
type Indexed uint64

// At returns the number of an index.
func (s Indexed) At(i int) uint64 { return mix(uint64(s) + uint64(i)*golden) }

// Fill writes numbers such as Open's, from an index on.
func (s Indexed) Fill(dst []float64, start int) {
	state := uint64(s) + uint64(start)*golden
	for i := range dst {
		dst[i] = open(mix(state))
		state += golden
	}
}

const golden = 0x9e3779b97f4a7c15

// mix is the output function of Steele, Lea and Flood's SplitMix64.
func mix(x uint64) uint64 {
	x += golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
