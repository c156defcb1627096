package main

import (
	"runtime"
	"time"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// hardware is what all the cores can do in a second.
type hardware struct{ flops, bytes float64 }

// measureHardware multiplies matrices that fit in the first cache, and scans more memory than fits in any.
func measureHardware() hardware {
	const depth, products, values = 96, 4000, 1 << 24
	cores := runtime.NumCPU()
	onAll := func(work func(core int)) float64 {
		return fastest(func() float64 {
			start := time.Now()
			parallel.For(cores, work)
			return time.Since(start).Seconds() / float64(cores)
		})
	}
	multiplying := onAll(func(int) {
		a, c := make([]simd.Row, depth), make([]simd.Row, simd.Width)
		for range products {
			simd.MulAdd(c, a, a, 1)
		}
	})
	memory := num.Rows(num.Filled(cores*values, -1), values)
	reading := onAll(func(core int) { simd.Reaching(memory[core], memory[core], 1, 0) })
	return hardware{2 * depth * simd.Width * simd.Width * products / multiplying, 8 * values / reading}
}

// floor is the least time that a feature can take, or 0 if its work is not known.
func (h hardware) floor(f feature, n int) (seconds float64) {
	if f.flops != nil {
		seconds += f.flops(float64(n)) / h.flops
	}
	if f.bytes != nil {
		seconds += f.bytes(float64(n)) / h.bytes
	}
	return seconds
}
