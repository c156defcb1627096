// Command risk measures the coverage, accuracy, speed and memory of package risk and 'sonde risk'.
//
//	go run ./bench/risk [coverage|heavy|streaming|speed|memory]...
package main

import (
	"flag"
	"fmt"
	"log"
)

var (
	samples = flag.Int("samples", 2000, "samples for each coverage figure")
	streams = flag.Int("streams", 300, "streams for each error figure")
	rows    = flag.Int("rows", 10_000_000, "values for the speed figures; the memory figures take ten times as many")
	sonde   = flag.String("sonde", "sonde", "the binary to time")
)

func main() {
	flag.Parse()
	parts := map[string]func(){"coverage": coverage, "heavy": heavy, "streaming": streaming, "speed": speed, "memory": memory}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"coverage", "heavy", "streaming", "speed", "memory"}
	}
	for _, name := range names {
		if parts[name] == nil {
			log.Fatalf("no part is named %q", name)
		}
		fmt.Printf("\n%s\n", name)
		parts[name]()
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
