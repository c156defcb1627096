// Command risk measures the coverage, accuracy and memory of package risk and 'sonde risk'.
//
//	go run ./bench/risk [coverage,heavy,streaming,memory]
package main

import (
	"cmp"
	"flag"

	"example.com/sonde/bench/internal/bench"
)

var (
	samples = flag.Int("samples", 2000, "samples for each coverage figure")
	streams = flag.Int("streams", 300, "streams for each error figure")
	rows    = flag.Int("rows", 100_000_000, "values for the memory figures")
	sonde   = flag.String("sonde", "sonde", "the binary to measure")
)

func main() {
	flag.Parse()
	bench.Parts(cmp.Or(flag.Arg(0), "coverage,heavy,streaming,memory"), map[string]func(){"coverage": coverage, "heavy": heavy, "streaming": streaming, "memory": memory})
}
