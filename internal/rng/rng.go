// Package rng derives independent random streams from one seed, so that a
// result does not depend on the order in which its parts are computed.
package rng

import (
	"encoding/binary"
	"hash/fnv"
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
func Open(random *rand.Rand) float64 {
	return (float64(random.Uint64()>>12) + 0.5) * 0x1p-52
}

// mix is the output function of Steele, Lea and Flood's SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
