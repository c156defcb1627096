package rng

import "testing"

func TestStreamsRepeatAndDiffer(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range uint64(20) {
		for _, purpose := range []string{"run", "design"} {
			for index := range 20 {
				first := New(seed, purpose, index).Uint64()
				if seen[first] || first != New(seed, purpose, index).Uint64() {
					t.Fatalf("stream (%d, %s, %d) is shared or does not repeat", seed, purpose, index)
				}
				seen[first] = true
			}
		}
	}
}
